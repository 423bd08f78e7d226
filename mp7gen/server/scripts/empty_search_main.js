// The entry point of the search page when it has no hits.

import { enableSearchForm } from "./search_form.js";
import { enableServerLayout } from "./server_layout.js";

enableServerLayout();
enableSearchForm();
