// The page for one video: its cards, timeline and transcript, the tabs that switch views, and collapsible scenes.

/** @import { StreamBackend } from "./player.js" */

import { dispatchAppEvent } from "./app_events.js";
import { CardBoard } from "./card_board.js";
import { CardFilters } from "./card_filters.js";
import { resetTabStop } from "./card_focus.js";
import { findElement, queryElement, queryElements, queryElementsAs } from "./dom.js";
import { Timeline } from "./timeline.js";
import { TranscriptPanel } from "./transcript_panel.js";

const TOGGLE_DEBOUNCE_MS = 50;

export class Storyboard {
  #filters;
  #transcriptPanel;
  #toggleTimer = 0;

  /** @param {StreamBackend} [streamBackend] */
  constructor(streamBackend) {
    this.board = new CardBoard({ streamBackend, isSequential: true });
    this.timeline = new Timeline(this.board);
    this.#filters = new CardFilters(this.board);
    this.#transcriptPanel = new TranscriptPanel(this.board.player);
    for (const tab of queryElements("main .tabs button")) tab.addEventListener("click", () => this.#selectTab(tab));
    queryElement("#collapse-all").addEventListener("click", toggleAllScenes);
    // `toggle` does not bubble.
    queryElement("main").addEventListener("toggle", (event) => this.#handleToggle(event), { capture: true });
  }

  /** Read the cards, tracks and transcripts again, after their elements have been replaced. */
  readContent() {
    this.board.readCards();
    this.timeline.readTracks();
    this.#transcriptPanel.readTracks();
    if (!queryElement("#index").hidden) this.#fillIndex();
    this.#filters.applyFilters();
    dispatchAppEvent("timechange", { player: this.board.player, isSeek: false });
  }

  /** @param {HTMLElement} selectedTab */
  #selectTab(selectedTab) {
    for (const tab of queryElements("main .tabs button")) {
      tab.ariaPressed = String(tab === selectedTab);
      queryElement(`#${tab.getAttribute("aria-controls")}`).hidden = tab !== selectedTab;
    }
    this.#fillIndex();
    this.#filters.applyFilters();
    this.#updateToolbar();
    queryElement(".pane").scrollTop = 0;
    if (this.board.findDisplayedCurrentCard()?.checkVisibility()) this.board.revealCurrentCard({ shouldFocus: false });
    if (getOpenPanel().id === "transcript") this.#transcriptPanel.revealCurrentCue();
  }

  /** Clone the cards into the index, so that the HTML file contains each thumbnail only once. */
  #fillIndex() {
    for (const cluster of queryElements("[data-card-indexes]:not(:has(.card))")) {
      const cardIndexes = (cluster.dataset.cardIndexes ?? "").split(" ").map(Number);
      queryElement(".cards", cluster).append(...cardIndexes.map((index) => this.board.cards[index].cloneNode(true)));
    }
  }

  #updateToolbar() {
    const panel = getOpenPanel();
    const collapseButton = queryElement("#collapse-all");
    collapseButton.hidden = !panel.matches(".board");
    collapseButton.textContent = findElement(".scene[open]", panel) ? "Collapse all" : "Expand all";
    this.#filters.form.hidden = collapseButton.hidden;
  }

  /** @param {Event} event */
  #handleToggle({ target }) {
    if (target instanceof HTMLDetailsElement) addCoverImage(target);
    clearTimeout(this.#toggleTimer);
    this.#toggleTimer = setTimeout(() => {
      this.#updateToolbar();
      resetTabStop();
    }, TOGGLE_DEBOUNCE_MS);
  }
}

function getOpenPanel() {
  return queryElement(".pane > section:not([hidden])");
}

function toggleAllScenes() {
  const scenes = queryElementsAs(HTMLDetailsElement, ".scene", getOpenPanel());
  const shouldOpen = !scenes.some((scene) => scene.open);
  for (const scene of scenes) {
    scene.open = shouldOpen;
    addCoverImage(scene); // Waiting for each scene's `toggle` event would lay out the page once per scene.
  }
}

/**
 * If `section` is collapsed, copy its first thumbnail into its summary.
 * @param {HTMLDetailsElement} section
 */
function addCoverImage(section) {
  if (section.open || findElement(":scope > summary .frame", section)) return;
  const cover = findElement(".card .frame", section)?.cloneNode(true);
  if (!(cover instanceof HTMLElement)) return;
  for (const badge of queryElements(".duration-badge, .transition-badge, .boundary-badge", cover)) badge.remove();
  queryElement("summary", section).append(cover);
}
