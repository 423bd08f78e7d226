// Buttons that send one POST request, after any confirmation. The server's templates configure them with data attributes.

import { createElement, queryElementsAs, waitForEvent } from "../../web/scripts/dom.js";
import { PATH_PREFIX, sendRequest } from "./http.js";
import { showErrorToast } from "./toast.js";

/** Enable the buttons with `data-post`, which reload the page, and those with `data-job`, which queue an ingest job. */
export function enableActionButtons() {
  for (const button of queryElementsAs(HTMLButtonElement, "button:is([data-post], [data-job])")) {
    button.addEventListener("click", () => runAction(button));
  }
}

/** @param {HTMLButtonElement} button */
async function runAction(button) {
  const { post, body, job, confirmation } = button.dataset;
  if (button.ariaDisabled === "true") return;
  if (confirmation && !(await requestConfirmation(confirmation, button.textContent.replace("…", "")))) return;
  button.ariaDisabled = "true"; // Unlike `disabled`, this keeps the focus.
  try {
    await sendRequest(post ?? `${PATH_PREFIX}/api/jobs`, { body: JSON.parse(job ?? body ?? "{}") });
    if (post) return location.reload();
    const link = createElement("a", { href: `${PATH_PREFIX}/add`, className: "job-link" }, "Started: see its progress");
    button.replaceWith(link);
    link.focus();
  } catch (error) {
    button.ariaDisabled = null;
    showErrorToast(error);
  }
}

/**
 * Show `question` in a modal dialog, and return whether the user confirms it.
 * @param {string} question
 * @param {string} confirmLabel
 */
async function requestConfirmation(question, confirmLabel) {
  const buttons = createElement(
    "form",
    { method: "dialog", className: "actions" },
    createElement("button", { autofocus: true }, "Cancel"),
    createElement("button", { value: "confirmed", className: "primary" }, confirmLabel),
  );
  const text = createElement("p", {}, question);
  const dialog = createElement("dialog", { id: "confirmation", ariaLabel: question }, text, buttons);
  dialog.addEventListener("keydown", (event) => event.stopPropagation()); // The page's shortcuts would edit the video.
  document.body.append(dialog);
  dialog.showModal();
  await waitForEvent(dialog, "close");
  dialog.remove();
  return dialog.returnValue === "confirmed";
}
