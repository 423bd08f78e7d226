// Browsers dispatch `input` and `change` at every arrow key or letter that is pressed on a closed <select>. This module
// defers both events until the user confirms the option with Enter, or leaves the element. Escape restores the old one.

// On macOS an arrow key opens the list, which swallows `keyup`. A later change is therefore a choice from that list.
const KEY_EFFECT_TIMEOUT_MS = 500;
const STEP_KEY_PATTERN = /^(Arrow\w+|Home|End|PageUp|PageDown|\S)$/u;

/** @type {{ select: HTMLSelectElement, confirmedIndex: number } | null} The element whose events are deferred. */
let pendingChoice = null;
/** @type {{ indexBefore: number, timeMs: number } | null} The step key that is down. */
let stepKeyPress = null;

export function enableSelectConfirmation() {
  // Capturing on the window precedes every other listener, also for elements that are added later.
  const options = { capture: true };
  addEventListener("keydown", handleSelectKeyDown, options);
  addEventListener("input", deferStepEvent, options);
  addEventListener("change", deferStepEvent, options);
  for (const name of ["keyup", "pointerdown"]) addEventListener(name, () => (stepKeyPress = null), options);
  addEventListener("focusout", () => document.hasFocus() && confirmPendingChoice(), options);
}

/** @param {KeyboardEvent} event */
function handleSelectKeyDown(event) {
  const { target: select, key } = event;
  stepKeyPress = null;
  if (!(select instanceof HTMLSelectElement)) return;
  if (STEP_KEY_PATTERN.test(key) && !event.altKey) {
    stepKeyPress = { indexBefore: select.selectedIndex, timeMs: performance.now() };
  } else if (pendingChoice && (key === "Enter" || key === "Escape")) {
    event.preventDefault();
    if (key === "Escape") select.selectedIndex = pendingChoice.confirmedIndex;
    confirmPendingChoice();
  }
}

/** @param {Event} event */
function deferStepEvent(event) {
  const { target: select } = event;
  if (!(select instanceof HTMLSelectElement && event.isTrusted)) return;
  if (stepKeyPress && performance.now() - stepKeyPress.timeMs < KEY_EFFECT_TIMEOUT_MS) {
    event.stopImmediatePropagation();
    pendingChoice ??= { select, confirmedIndex: stepKeyPress.indexBefore };
  } else {
    pendingChoice = null;
  }
}

function confirmPendingChoice() {
  if (!pendingChoice) return;
  const { select, confirmedIndex } = pendingChoice;
  pendingChoice = null;
  if (select.selectedIndex === confirmedIndex) return;
  for (const name of ["input", "change"]) select.dispatchEvent(new Event(name, { bubbles: true }));
}
