// Keep the position in the list of hits, so that Back, a reload and a shared link all return to it. The URL's fragment
// has the active hit and the player's time, and the history entry has the scroll offsets.

import { queryElement } from "../../web/scripts/dom.js";

/** @typedef {{ hitId: string, seconds: number }} SearchPosition */

/** @returns {SearchPosition | null} */
export function readSearchPosition() {
  const parameters = new URLSearchParams(location.hash.slice(1));
  const hitId = parameters.get("hit");
  return hitId ? { hitId, seconds: Number(parameters.get("t") ?? Number.NaN) } : null;
}

/** @param {SearchPosition | null} position */
export function writeSearchPosition(position) {
  const hash = position ? `#${new URLSearchParams({ hit: position.hitId, t: position.seconds.toFixed(4) })}` : "";
  if (hash !== location.hash) history.replaceState(history.state, "", location.pathname + location.search + hash);
}

/**
 * Restore the scroll offsets of this history entry, or else scroll to `activeCard`. Then keep them up to date.
 * @param {HTMLElement | undefined} activeCard
 */
export function trackScrollOffsets(activeCard) {
  const pane = queryElement(".pane"); // Browsers restore only the window's offset reliably.
  const offsets = history.state?.scrollOffsets;
  if (offsets) {
    pane.scrollTop = offsets.pane;
    scrollTo(0, offsets.window);
  } else {
    activeCard?.scrollIntoView({ block: "center" });
  }
  const saveOffsets = () =>
    history.replaceState({ ...history.state, scrollOffsets: { pane: pane.scrollTop, window: scrollY } }, "");
  document.addEventListener("scrollend", saveOffsets, { capture: true });
  document.addEventListener("click", saveOffsets, { capture: true }); // A link may be followed during a scroll.
}
