// Keyboard shortcuts that click a button or follow a link.

import { findElement, getShortcutKey } from "../../web/scripts/dom.js";

/**
 * These shortcuts take precedence over the player's. Only arrow keys repeat when they are held down.
 * @param {Record<string, string>} selectorByKey The keys are lower-case values of `KeyboardEvent.key`.
 */
export function bindShortcuts(selectorByKey) {
  /** @param {KeyboardEvent} event */
  const clickBoundElement = (event) => {
    const selector = selectorByKey[getShortcutKey(event)];
    const element = selector && findElement(selector);
    if (!element || element.hidden) return;
    event.preventDefault();
    if (!event.repeat || event.key.startsWith("Arrow")) element.click();
  };
  document.addEventListener("keydown", clickBoundElement, { capture: true });
}
