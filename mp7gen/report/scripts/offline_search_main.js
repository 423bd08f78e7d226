// The entry point of the offline page for search hits.

import { CardBoard } from "../../web/scripts/card_board.js";
import { CardFilters } from "../../web/scripts/card_filters.js";
import { enableThemeButton } from "../../web/scripts/theme.js";

enableThemeButton();
const board = new CardBoard();
new CardFilters(board);
board.showFirstCard();
