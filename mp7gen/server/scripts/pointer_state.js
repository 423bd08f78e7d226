// Whether a click or a drag is in progress. A click is lost if its element moves or is replaced before the release.

import { waitForEvent } from "../../web/scripts/dom.js";

const pointerEvents = new EventTarget();
let isPointerDown = false;

document.addEventListener("pointerdown", () => setPointerDown(true), { capture: true });
document.addEventListener("pointermove", ({ buttons }) => buttons || setPointerDown(false), { capture: true });
// A native menu swallows the `pointerup` event.
for (const name of ["pointerup", "pointercancel", "contextmenu", "change"]) {
  document.addEventListener(
    name,
    ({ target, type }) => {
      if (type !== "change" || target instanceof HTMLSelectElement) setPointerDown(false);
    },
    { capture: true },
  );
}

/** @param {boolean} isDown */
function setPointerDown(isDown) {
  if (isPointerDown && !isDown) pointerEvents.dispatchEvent(new Event("release"));
  isPointerDown = isDown;
}

/** Resolve in a later task, when no pointer is down and the `click` event of the last release has been dispatched. */
export async function waitForPointerRelease() {
  do {
    if (isPointerDown) await waitForEvent(pointerEvents, "release");
    await new Promise((resolve) => setTimeout(resolve));
  } while (isPointerDown);
}
