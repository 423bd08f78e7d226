// The entry point of the served pages that have no player.

import { enableServerLayout } from "./server_layout.js";

enableServerLayout();
