// The keyboard and focus handling of menus: the drop-down <details class="menu">, and a <select> that reloads the page.

import { findElement, getEventTarget, queryElement, queryElements, queryElementsAs } from "../../web/scripts/dom.js";

const FOCUS_STORAGE_KEY = "focus-after-reload";

export function enableMenus() {
  document.addEventListener("click", (event) => {
    const target = getEventTarget(event);
    // A target that is no longer connected was a button that removed its own menu entry.
    if (target.isConnected) closeMenus(target.closest("a") ? null : target.closest(".menu"));
  });
  addEventListener("keydown", handleMenuKeyDown, { capture: true }); // It precedes the player's arrow keys.
  preserveFocusAcrossReload();
}

/** @param {Element | null} exceptMenu */
function closeMenus(exceptMenu) {
  for (const menu of queryElementsAs(HTMLDetailsElement, ".menu[open]")) {
    if (menu === exceptMenu) continue;
    if (menu.contains(document.activeElement)) queryElement("summary", menu).focus();
    menu.open = false;
  }
}

/**
 * Escape closes every menu. The up and down arrows open the focused menu, and move between its items.
 * @param {KeyboardEvent} event
 */
function handleMenuKeyDown(event) {
  if (event.key === "Escape") closeMenus(null);
  const target = getEventTarget(event);
  const menu = target.closest(".menu");
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step || !(menu instanceof HTMLDetailsElement) || target.matches("select, input, textarea")) return;
  event.preventDefault();
  menu.open = true;
  const items = queryElements("summary, a[href], button:enabled", menu).filter((item) => item.checkVisibility());
  items.at((items.indexOf(target) + step) % items.length)?.focus();
}

/** If a change of a <select> loads the same page with another query, focus the same form control there. */
function preserveFocusAcrossReload() {
  const storedSelector = sessionStorage.getItem(FOCUS_STORAGE_KEY + location.pathname);
  sessionStorage.removeItem(FOCUS_STORAGE_KEY + location.pathname);
  // The timer lets the page's entry module finish first, as it may move the focus.
  if (storedSelector) setTimeout(() => findElement(storedSelector)?.focus());

  let hasChanged = false;
  document.addEventListener("change", (event) => {
    hasChanged = getEventTarget(event).matches(".auto-submit select");
  });
  addEventListener("pagehide", () => {
    const control = document.activeElement;
    const name = control?.getAttribute("name");
    if (hasChanged && control && name) {
      sessionStorage.setItem(FOCUS_STORAGE_KEY + location.pathname, `${control.localName}[name="${CSS.escape(name)}"]`);
    }
    hasChanged = false;
  });
}
