// The status message at the bottom of a served page.

import { queryElement } from "../../web/scripts/dom.js";

const TOAST_TIMEOUT_MS = 4000;
let hideTimer = 0;

export function enableToastDismissal() {
  queryElement("#toast").addEventListener("click", hideToast);
  addEventListener("pageshow", ({ persisted }) => {
    if (persisted) hideToast(); // The page comes from the back/forward cache, so its message is stale.
  });
}

/**
 * Show `text`. An "info" toast disappears after a timeout; the others stay until they are clicked or replaced.
 * @param {string} text
 * @param {"info" | "progress" | "error"} [kind]
 */
export function showToast(text, kind = "info") {
  Object.assign(queryElement("#toast"), { textContent: text, className: kind, hidden: !text });
  clearTimeout(hideTimer);
  if (kind === "info") hideTimer = setTimeout(hideToast, TOAST_TIMEOUT_MS);
}

/** @param {unknown} error */
export function showErrorToast(error) {
  showToast(error instanceof Error ? error.message : String(error), "error");
}

export function hideToast() {
  queryElement("#toast").hidden = true;
}

export function hideProgressToast() {
  if (queryElement("#toast").matches(".progress")) hideToast();
}
