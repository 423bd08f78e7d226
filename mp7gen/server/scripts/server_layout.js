// The behaviour that every served page has: forms, menus, the search shortcut, uploads and downloads.

import { getShortcutKey, queryElementAs, queryElementsAs } from "../../web/scripts/dom.js";
import { enableSelectConfirmation } from "../../web/scripts/select_confirmation.js";
import { enableThemeButton } from "../../web/scripts/theme.js";
import { enableActionButtons } from "./action_buttons.js";
import { enableDownloads } from "./downloads.js";
import { enableSelectionMenu } from "./hit_selection.js";
import { enableMenus } from "./menus.js";
import { watchMediaErrors } from "./sign_in.js";
import { enableToastDismissal } from "./toast.js";
import { enableUploads } from "./uploads.js";

export function enableServerLayout() {
  enableThemeButton();
  enableToastDismissal();
  enableForms();
  enableSelectConfirmation();
  enableMenus();
  enableSearchShortcut();
  hideBrokenThumbnails();
  watchMediaErrors();
  enableUploads();
  enableSelectionMenu();
  enableDownloads();
  enableActionButtons();
}

function enableForms() {
  // Omit empty fields, to keep URLs short.
  for (const form of queryElementsAs(HTMLFormElement, "form[action]")) {
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      const fields = [...new FormData(form)].map(([name, value]) => [name, String(value)]);
      const query = new URLSearchParams(fields.filter(([, value]) => value.trim()));
      location.assign(form.getAttribute("action") + (query.size ? `?${query}` : ""));
    });
  }
  for (const select of queryElementsAs(HTMLSelectElement, ".auto-submit select")) {
    select.addEventListener("change", () => select.form?.requestSubmit());
  }
}

function enableSearchShortcut() {
  const searchInput = queryElementAs(HTMLInputElement, "#search-form [name=q]");
  document.addEventListener("keydown", (event) => {
    if (getShortcutKey(event) !== "/") return;
    event.preventDefault();
    searchInput.select();
    searchInput.focus();
  });
}

/** Leave the frame of a thumbnail that fails to load empty, instead of showing the browser's broken-image icon. */
function hideBrokenThumbnails() {
  /** @param {Event} event */
  const handleError = ({ target }) => {
    if (target instanceof HTMLImageElement && target.matches(".frame img")) target.classList.add("missing");
  };
  document.addEventListener("error", handleError, { capture: true });
  // Modules are deferred, so some images may have failed already.
  for (const image of queryElementsAs(HTMLImageElement, ".frame img[src]")) {
    if (image.complete && !image.naturalWidth) image.classList.add("missing");
  }
}
