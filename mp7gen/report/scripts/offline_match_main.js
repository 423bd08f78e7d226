// The entry point of the offline page for matches.

import { CardBoard } from "../../web/scripts/card_board.js";
import { enableThemeButton } from "../../web/scripts/theme.js";

enableThemeButton();
new CardBoard().showFirstCard();
