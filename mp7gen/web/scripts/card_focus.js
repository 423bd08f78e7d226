// Move the focus between cards with the arrow keys. Only one card is in the tab order (a roving tabindex).

import { findElement, getEventTarget, queryElement, queryElements } from "./dom.js";

// The adjacent row is searched for among this many cards, as measuring every card would be slow.
const MAX_ROW_SEARCH_CARDS = 60;

export function enableCardFocusKeys() {
  const main = queryElement("main");
  main.addEventListener("keydown", moveFocus);
  main.addEventListener("focusin", (event) => {
    const target = getEventTarget(event);
    if (target.matches(".card")) setTabStop(target);
  });
  setTabStop(findElement("main .card"));
}

/** Put the current card in the tab order if it is visible, and otherwise the first visible card. */
export function resetTabStop() {
  const candidates = [...queryElements(".card.current"), ...queryElements("main .card")];
  setTabStop(candidates.find((card) => card.checkVisibility()));
}

/** @param {HTMLElement | null | undefined} card */
function setTabStop(card) {
  for (const previousCard of queryElements('main .card[tabindex="0"]')) previousCard.tabIndex = -1;
  if (card) card.tabIndex = 0;
}

/** @param {KeyboardEvent} event */
function moveFocus(event) {
  const focusedCard = getEventTarget(event);
  if (!focusedCard.matches(".card, .frame-button") || event.altKey) return;
  const cards = queryElements("main .card, main .frame-button").filter((card) => card.checkVisibility());
  const index = cards.indexOf(focusedCard);
  const findNextCard = {
    ArrowRight: () => cards[index + 1],
    ArrowLeft: () => cards[index - 1],
    ArrowDown: () => findInAdjacentRow(focusedCard, cards.slice(index, index + MAX_ROW_SEARCH_CARDS), 1),
    ArrowUp: () => findInAdjacentRow(focusedCard, cards.slice(Math.max(0, index - MAX_ROW_SEARCH_CARDS), index), -1),
    Home: () => cards[0],
    End: () => cards.at(-1),
  }[event.key];
  if (!findNextCard) return;
  event.preventDefault();
  findNextCard()?.focus();
}

/**
 * Return the nearest of `candidates` in a row below or above `origin`, or `origin` if there is none.
 * @param {HTMLElement} origin
 * @param {HTMLElement[]} candidates
 * @param {1 | -1} direction 1 for below.
 */
function findInAdjacentRow(origin, candidates, direction) {
  const originRect = origin.getBoundingClientRect();
  /** @param {HTMLElement} card */
  const computeCost = (card) => {
    const rect = card.getBoundingClientRect();
    const verticalDistance = direction * (rect.top - originRect.top);
    if (verticalDistance <= originRect.height / 2) return Infinity;
    return 3 * verticalDistance + Math.abs(rect.left - originRect.left);
  };
  return candidates.reduce((bestCard, card) => (computeCost(card) < computeCost(bestCard) ? card : bestCard), origin);
}
