// The hits that the user has selected for download, across searches. They are kept in `localStorage`.

import { dispatchAppEvent } from "../../web/scripts/app_events.js";
import { createElement, queryElement, queryElementAs } from "../../web/scripts/dom.js";
import { formatQuery, PATH_PREFIX } from "./http.js";

/**
 * @typedef {object} SelectedHit
 * @property {string} video The video's key in the HTTP API.
 * @property {string} segment The segment's id.
 * @property {number} start In seconds.
 * @property {number} end In seconds.
 * @property {string} label
 * @property {string} [summary] It tells a camera move from the micro-segment that has the same id and times.
 */

export function enableSelectionMenu() {
  queryElement("#clear-selection").addEventListener("click", () => {
    queryElementAs(HTMLDetailsElement, "#selection").open = false;
    setHitsSelected(readSelectedHits(), false);
  });
  addEventListener("storage", renderSelectionMenu); // Another tab changed the selection.
  addEventListener("pageshow", renderSelectionMenu);
}

/** @returns {SelectedHit[]} */
export function readSelectedHits() {
  return JSON.parse(localStorage.getItem(getStorageKey()) ?? "[]");
}

/**
 * Whether one of `hits` has the video and time range of `hit`.
 * @param {SelectedHit[]} hits
 * @param {SelectedHit} hit
 */
export function includesHit(hits, hit) {
  return hits.some(({ video, start, end }) => video === hit.video && start === hit.start && end === hit.end);
}

/**
 * @param {HTMLElement} card
 * @param {string} videoKey
 * @returns {SelectedHit}
 */
export function createHitFromCard(card, videoKey) {
  const { id = "", start, end } = card.dataset;
  const label = `${queryElement("b", card).textContent}, ${queryElement(".time", card).textContent}`;
  return { video: videoKey, segment: id, start: Number(start), end: Number(end), label };
}

/**
 * @param {SelectedHit[]} hits
 * @param {boolean} isSelected
 */
export function setHitsSelected(hits, isSelected) {
  const otherHits = readSelectedHits().filter((hit) => !includesHit(hits, hit));
  localStorage.setItem(getStorageKey(), JSON.stringify(isSelected ? [...otherHits, ...hits] : otherHits));
  renderSelectionMenu();
}

/** The key contains the store's name, as different stores may be served at the same origin in turn. */
export function getStorageKey() {
  return `mp7gen chosen in ${queryElement(".brand b").textContent}${PATH_PREFIX}`;
}

function renderSelectionMenu() {
  const menu = queryElement("#selection");
  const hits = readSelectedHits();
  menu.hidden = !hits.length;
  queryElement("summary", menu).textContent = `${hits.length} chosen`;
  queryElement("ol", menu).replaceChildren(...hits.map(createMenuEntry));
  dispatchAppEvent("hitselectionchange");
}

/** @param {SelectedHit} hit */
function createMenuEntry(hit) {
  const href = `${PATH_PREFIX}/watch?${formatQuery({ video: hit.video, t: hit.start, end: hit.end })}`;
  const onclick = () => setHitsSelected([hit], false);
  return createElement(
    "li",
    {},
    createElement("a", { href }, hit.label),
    createElement("button", { title: "Leave it out", onclick }, "✕"),
  );
}
