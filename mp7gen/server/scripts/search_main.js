// The entry point of the search page, when it has hits: play them, select them for download, and follow links from the
// last one that was played.

import { addAppEventListener } from "../../web/scripts/app_events.js";
import { CardBoard } from "../../web/scripts/card_board.js";
import { getEventTarget, getShortcutKey, queryElement, queryElementAs, queryElements } from "../../web/scripts/dom.js";
import { FragmentStreamBackend } from "./fragment_stream.js";
import { createHitFromCard, includesHit, readSelectedHits, setHitsSelected } from "./hit_selection.js";
import { formatQuery, PATH_PREFIX } from "./http.js";
import { loadFacets } from "./search_facets.js";
import { enableSearchForm } from "./search_form.js";
import { readSearchPosition, trackScrollOffsets, writeSearchPosition } from "./search_position.js";
import { enableServerLayout } from "./server_layout.js";
import { bindShortcuts } from "./shortcuts.js";

const SELECTOR_BY_KEY = { x: "#select", o: "#open", l: "#like" };

enableServerLayout();
enableSearchForm();
loadFacets();
const board = new CardBoard({ streamBackend: new FragmentStreamBackend() });
const hitViews = queryElements(".hit").map(readHitView); // In the order of `board.cards`.
const sections = queryElements(".hit-section:has(.hit)");
let activeView = hitViews[0]; // It remains active when playback passes its end.

for (const { hit, card, checkbox } of hitViews) {
  checkbox.addEventListener("change", () => setHitsSelected([hit], checkbox.checked));
  card.addEventListener("click", handleCardClick);
}
for (const section of sections) {
  const hits = hitViews.filter(({ checkbox }) => section.contains(checkbox)).map(({ hit }) => hit);
  queryElement(".select-all", section).addEventListener("click", () =>
    setHitsSelected(hits, hasUnselectedHit(section)),
  );
}
queryElement("#select").addEventListener("click", () => activeView.checkbox.click());
queryElement("#close-player").addEventListener("click", closePlayer);
addAppEventListener("hitselectionchange", renderSelection);
addAppEventListener("currentcardchange", renderActiveHit);
// This listener must precede the shortcuts' own, so that they act on the focused hit.
document.addEventListener("keydown", activateFocusedHit, { capture: true });
bindShortcuts(SELECTOR_BY_KEY);
restorePosition();
addAppEventListener("currentcardchange", () => {
  document.body.classList.add("has-active-hit");
  savePosition();
});
addAppEventListener("playchange", savePosition);
addAppEventListener("timechange", ({ isSeek }) => {
  if (isSeek && !board.player.isPlaying) savePosition();
});
queryElement("#open").addEventListener("click", savePosition);

/** @param {HTMLElement} element */
function readHitView(element) {
  const { video = "", summary } = element.dataset;
  const card = queryElementAs(HTMLAnchorElement, ".card", element);
  const hit = { ...createHitFromCard(card, video), summary };
  const id = `${element.closest("section")?.id}/${video}/${hit.start.toFixed(3)}-${hit.end.toFixed(3)}`;
  return { id, hit, card, checkbox: queryElementAs(HTMLInputElement, "input", element) };
}

/**
 * A hit is a link to its video. A plain click plays it here instead.
 * @param {MouseEvent} event
 */
function handleCardClick(event) {
  if (event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return event.stopPropagation();
  event.preventDefault();
  document.body.classList.add("has-active-hit");
}

function renderActiveHit() {
  activeView = hitViews[board.currentIndex] ?? activeView;
  const example = `${activeView.hit.video}#${activeView.hit.segment}`;
  queryElementAs(HTMLAnchorElement, "#open").href = activeView.card.href;
  queryElementAs(HTMLAnchorElement, "#like").href = `${PATH_PREFIX}/search?${formatQuery({ like: example })}`;
  const parameters = new URLSearchParams(location.search);
  parameters.delete("page");
  parameters.append("like", example);
  queryElementAs(HTMLAnchorElement, "#add-example").href = `${PATH_PREFIX}/search?${parameters}`;
  queryElement("#like").hidden = Boolean(board.player.source?.audio_only);
  renderSelection();
}

function restorePosition() {
  const position = readSearchPosition();
  const view = hitViews.find(({ id }) => id === position?.hitId);
  if (position && view) {
    document.body.classList.add("has-active-hit");
    board.seekToElement(view.card);
    if (view.hit.start < position.seconds && position.seconds < view.hit.end && board.player.source) {
      board.player.showSource(board.player.source, position.seconds);
    }
    view.card.focus({ preventScroll: true });
  } else {
    board.showFirstCard();
  }
  trackScrollOffsets(view?.card);
}

/** The URL has no position until the user has played a hit or moved to another. */
function savePosition() {
  const { classList } = document.body;
  if (board.player.isPlaying) classList.add("has-active-hit");
  if (classList.contains("has-active-hit")) {
    writeSearchPosition({ hitId: activeView.id, seconds: board.player.currentSeconds });
  }
}

/** On a phone, the player covers part of the list. */
function closePlayer() {
  board.player.pause();
  document.body.classList.remove("has-active-hit");
  writeSearchPosition(null);
  activeView.card.focus({ preventScroll: true });
}

/** @param {HTMLElement} section */
function hasUnselectedHit(section) {
  return Boolean(section.querySelector("input:not(:checked)"));
}

function renderSelection() {
  const selectedHits = readSelectedHits();
  for (const { hit, checkbox } of hitViews) checkbox.checked = includesHit(selectedHits, hit);
  for (const section of sections) {
    queryElement(".select-all", section).textContent = hasUnselectedHit(section) ? "Choose all" : "Choose none";
  }
  queryElement("#select").ariaPressed = String(activeView.checkbox.checked);
}

/** @param {KeyboardEvent} event */
function activateFocusedHit(event) {
  const target = getEventTarget(event);
  if (getShortcutKey(event) in SELECTOR_BY_KEY && target.matches(".card:not(.current)")) board.seekToElement(target);
}
