// The entry point of the review page, when it has boundaries to review.

import { findElement, getShortcutKey, queryElement, queryElements, readEmbeddedJson } from "../../web/scripts/dom.js";
import { PlayerGroup } from "../../web/scripts/player_group.js";
import { BoundaryReview } from "./boundary_review.js";
import { FragmentStreamBackend } from "./fragment_stream.js";
import { enableServerLayout } from "./server_layout.js";
import { bindShortcuts } from "./shortcuts.js";
import { showErrorToast } from "./toast.js";

enableServerLayout();
const playerGroup = new PlayerGroup(new FragmentStreamBackend());
const review = new BoundaryReview(readEmbeddedJson("#review-queue"), playerGroup.activePlayer);

/** @type {[selector: string, key: string, action: () => void][]} */
const commands = [
  ["#accept", "y", () => review.acceptBoundary()],
  ["#remove", "n", () => review.removeBoundary()],
  ["#skip", "s", () => review.skipBoundary()],
  ["#undo", "u", () => review.undoDecision()],
  ["#earlier", "arrowleft", () => review.shiftBoundary(-1)],
  ["#later", "arrowright", () => review.shiftBoundary(1)],
  ["#preview", " ", () => review.togglePreview()],
];
for (const { id: kind } of queryElements("#transition-kinds button")) {
  commands.push([`#${kind}`, kind[0], () => review.setTransition(kind)]);
}
for (const [selector, , action] of commands) queryElement(selector).addEventListener("click", action);
bindShortcuts(Object.fromEntries(commands.map(([selector, key]) => [key, selector])));
for (const button of queryElements("#show-skipped, #review-skipped")) {
  button.addEventListener("click", () => review.reviewSkipped().catch(showErrorToast));
}

// Firefox presses the focused button when Space is released, even if the keydown event was cancelled.
document.addEventListener("keyup", (event) => {
  if (getShortcutKey(event) === " ") event.preventDefault();
});

const nextVideoLink = findElement("#next-video");
if (nextVideoLink instanceof HTMLAnchorElement) {
  nextVideoLink.addEventListener("click", async (event) => {
    if (!review.editQueue.pendingCount) return;
    event.preventDefault();
    if (await review.editQueue.waitUntilSaved()) location.assign(nextVideoLink.href);
  });
}
