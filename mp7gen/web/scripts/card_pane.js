// The layout of the scrolling pane that holds the cards.

import { queryElement } from "./dom.js";

const MIN_CARD_WIDTH_PIXELS = { portrait: 124, landscape: 156 };
const PANE_MARGIN_PIXELS = 5;

/** Whether the stylesheet's narrow layout applies, in which the whole page scrolls instead of the pane. */
export function isNarrowLayout() {
  return getComputedStyle(queryElement(".pane")).overflowY === "visible";
}

/** @param {Element | null | undefined} element */
export function isVisibleInPane(element) {
  if (!element) return false;
  const elementRect = element.getBoundingClientRect();
  const paneRect = queryElement(".pane").getBoundingClientRect();
  return elementRect.bottom > paneRect.top && elementRect.top < paneRect.bottom;
}

/** Set the card width so that a whole number of columns fills the pane. */
export function fitCardsToPane() {
  const pane = queryElement(".pane");
  const rootStyle = getComputedStyle(document.documentElement);
  const [gap, scenePadding, aspectRatio] = ["--gap", "--scene-padding", "--aspect-ratio"].map((name) =>
    Number.parseFloat(rootStyle.getPropertyValue(name)),
  );
  const availableWidth = pane.clientWidth - PANE_MARGIN_PIXELS - 2 * scenePadding + gap;
  const minCardWidth = MIN_CARD_WIDTH_PIXELS[aspectRatio < 1 ? "portrait" : "landscape"];
  const columnCount = Math.max(2, Math.floor(availableWidth / (minCardWidth + gap)));
  pane.style.setProperty("--card-width", `${Math.floor(availableWidth / columnCount) - gap}px`);
}
