// The entry point of the offline page that compares two versions.

import { CardBoard } from "../../web/scripts/card_board.js";
import { enableThemeButton } from "../../web/scripts/theme.js";
import { enableVersionPlayers } from "../../web/scripts/version_players.js";

enableThemeButton();
enableVersionPlayers(new CardBoard());
