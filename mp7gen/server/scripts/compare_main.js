// The entry point of the served page that compares two versions.

import { CardBoard } from "../../web/scripts/card_board.js";
import { enableVersionPlayers } from "../../web/scripts/version_players.js";
import { FragmentStreamBackend } from "./fragment_stream.js";
import { enableServerLayout } from "./server_layout.js";

enableServerLayout();
enableVersionPlayers(new CardBoard({ streamBackend: new FragmentStreamBackend() }));
