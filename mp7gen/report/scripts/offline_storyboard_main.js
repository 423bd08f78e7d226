// The entry point of the offline page for one description.

import { enableSelectConfirmation } from "../../web/scripts/select_confirmation.js";
import { Storyboard } from "../../web/scripts/storyboard.js";
import { enableThemeButton } from "../../web/scripts/theme.js";

enableThemeButton();
enableSelectConfirmation();
new Storyboard().board.showFirstCard();
