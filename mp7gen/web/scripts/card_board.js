// The cards and frame buttons of a page: play one when it is clicked, and highlight the one at the player's time.

/** @import { StreamBackend } from "./player.js" */
/** @import { PlayerSource } from "./player_source.js" */

import { addAppEventListener, dispatchAppEvent } from "./app_events.js";
import { findLastIndexAtMost } from "./binary_search.js";
import { enableCardFocusKeys } from "./card_focus.js";
import { fitCardsToPane, isNarrowLayout, isVisibleInPane } from "./card_pane.js";
import {
  createElement,
  findElement,
  getEventTarget,
  getShortcutKey,
  isFocusOn,
  queryElement,
  queryElements,
  readEmbeddedJson,
} from "./dom.js";
import { enableLocalCopyPicker } from "./local_copy.js";
import { PlayerGroup } from "./player_group.js";
import { SEEK_EPSILON_SECONDS } from "./player_source.js";

export class CardBoard {
  /** @type {HTMLElement[]} The cards and frame buttons, in document order. */
  cards = [];
  /** The index in `cards` of the one at the player's time, or -1. */
  currentIndex = -1;
  /** @type {PlayerSource[]} */
  sources = readEmbeddedJson("#player-sources");
  /** @type {number[]} */
  #startSeconds = [];
  #isSequential;

  /**
   * Create the page's players, and start handling its cards.
   * @param {object} [options]
   * @param {StreamBackend} [options.streamBackend]
   * @param {boolean} [options.isSequential] Whether the cards are the consecutive shots of one video.
   */
  constructor({ streamBackend, isSequential = false } = {}) {
    this.#isSequential = isSequential;
    this.playerGroup = new PlayerGroup(streamBackend);
    for (const player of this.playerGroup.players) enableLocalCopyPicker(player, this.sources);
    addAppEventListener("timechange", ({ player }) => {
      if (player !== this.player) return;
      this.#updateCurrentCard();
      this.#positionWaveformPlayhead();
    });
    document.addEventListener("click", (event) => {
      const element = getEventTarget(event).closest("[data-start]");
      if (element instanceof HTMLElement) this.seekToElement(element, { shouldPlay: true });
    });
    document.addEventListener("keydown", (event) => {
      const direction = { n: 1, p: -1 }[getShortcutKey(event)];
      if (direction) this.stepCards(direction);
    });
    addEventListener("resize", fitCardsToPane);
    fitCardsToPane();
    this.readCards();
    enableCardFocusKeys();
  }

  /** The active player. */
  get player() {
    return this.playerGroup.activePlayer;
  }

  /** @returns {HTMLElement | undefined} */
  get currentCard() {
    return this.cards[this.currentIndex];
  }

  /** Read the cards from the document. Call it again after replacing them. */
  readCards() {
    this.cards = queryElements("main .card, main .frame-button");
    for (const [index, card] of this.cards.entries()) card.dataset.cardIndex = String(index);
    this.#startSeconds = this.cards.map((card) => Number(card.dataset.start));
    this.currentIndex = -1;
  }

  /**
   * Return the index of the shot at `seconds`. The board must be sequential.
   * @param {number} seconds
   */
  findCardIndexAt(seconds) {
    return findLastIndexAtMost(this.#startSeconds, seconds);
  }

  /** Return the current card, or its clone if the index is the open tab. */
  findDisplayedCurrentCard() {
    return findElement("main section:not([hidden]) .current, main .change .current");
  }

  /** Show the first card, paused. */
  showFirstCard() {
    // A match page starts with the query, which may be a still image, so prefer the source's strip.
    const firstCard = findElement(".strip + .strip button") ?? this.cards[0];
    if (firstCard) this.seekToElement(firstCard);
    else if (this.sources.length) this.player.showSource(this.sources[0], 0);
  }

  /**
   * Seek to the `data-start` of `element`. With `shouldPlay`, play until its `data-end`, if it has one.
   * @param {HTMLElement} element
   */
  seekToElement(element, { shouldPlay = false } = {}) {
    const { sourceIndex = "0", start, end, cardIndex } = element.dataset;
    const source = this.sources[Number(sourceIndex)];
    const { players } = this.playerGroup;
    this.playerGroup.activePlayer = players[Number(sourceIndex)] ?? players[0];
    const hasSeveralFrames = Number(end) - Number(start) > 1.5 / source.rate;
    this.player.showSource(source, Number(start), shouldPlay && hasSeveralFrames ? Number(end) : null);
    if (cardIndex) this.#setCurrentIndex(Number(cardIndex));
    const thumbnail = element.querySelector("img");
    if (thumbnail) this.player.showPoster(thumbnail);
  }

  /**
   * Go to the next or previous card that passes the filters. It plays if the player was playing.
   * @param {number} direction 1 or -1.
   */
  stepCards(direction) {
    const displayedCards = queryElements(
      "main section:not([hidden]) :is(.card, .frame-button), main .change .frame-button",
    );
    const cards = displayedCards.length ? displayedCards : this.cards;
    let index = cards.findIndex((card) => card.matches(".current")) + direction;
    while (cards[index]?.hidden) index += direction;
    if (cards[index]) this.seekToElement(cards[index], { shouldPlay: this.player.isPlaying });
    this.revealCurrentCard();
  }

  /** Expand the current card's sections and scroll to it. By default it takes the focus if another card has it. */
  revealCurrentCard({ shouldFocus = isFocusOn(".card, .frame-button") } = {}) {
    const card = this.findDisplayedCurrentCard();
    if (!card || card.hidden) return;
    for (let ancestor = card.parentElement; ancestor; ancestor = ancestor.parentElement) {
      if (ancestor instanceof HTMLDetailsElement) ancestor.open = true;
    }
    if (shouldFocus) card.focus({ preventScroll: true });
    if (shouldFocus || !isNarrowLayout()) card.scrollIntoView({ block: "nearest" });
  }

  #updateCurrentCard() {
    if (!this.cards.length) return;
    if (this.#isSequential) {
      this.#setCurrentIndex(this.findCardIndexAt(this.player.currentSeconds + SEEK_EPSILON_SECONDS / 2));
    } else if (!this.currentCard || !this.#containsPlayerTime(this.currentCard)) {
      this.#setCurrentIndex(this.cards.findIndex((card) => this.#containsPlayerTime(card)));
    }
  }

  /**
   * Whether the player is within the time range of `card`. For a frame of a match, that is the whole match.
   * @param {HTMLElement} card
   */
  #containsPlayerTime(card) {
    const { source, positionSeconds } = this.player;
    const { sourceIndex, start, rangeStart = start, end = start } = card.dataset;
    return (
      this.sources[Number(sourceIndex)] === source &&
      Number(rangeStart) - SEEK_EPSILON_SECONDS <= positionSeconds &&
      (positionSeconds < Number(end) - SEEK_EPSILON_SECONDS || positionSeconds <= Number(start) + SEEK_EPSILON_SECONDS)
    );
  }

  /**
   * Highlight the card at `index` and show its details beside the player. With -1, show the video's name.
   * @param {number} index
   */
  #setCurrentIndex(index) {
    if (index === this.currentIndex) return;
    const wasInView = isVisibleInPane(this.findDisplayedCurrentCard());
    this.currentIndex = index;
    for (const card of queryElements(".current")) {
      card.classList.remove("current");
      card.ariaCurrent = null;
    }
    for (const card of queryElements(`[data-card-index="${index}"]`)) {
      card.classList.add("current");
      card.ariaCurrent = "true";
    }
    const detailsTemplate = this.currentCard?.closest(".card, .strip, .change")?.querySelector("template");
    queryElement("#segment-details").replaceChildren(
      detailsTemplate?.content.cloneNode(true) ?? createElement("h2", {}, this.player.source?.name ?? ""),
    );
    if (this.currentCard) this.player.showPoster(this.currentCard.querySelector("img"));
    // Scroll with playback, unless the user has scrolled away.
    if (wasInView && this.player.isPlaying && !isNarrowLayout()) {
      this.findDisplayedCurrentCard()?.scrollIntoView({ block: "nearest" });
    }
    dispatchAppEvent("currentcardchange");
  }

  /** The player of an audio recording shows the current card's waveform. Mark the player's time on it. */
  #positionWaveformPlayhead() {
    const { root, source, currentSeconds } = this.player;
    if (!source?.audio_only) return;
    const { start, end } = this.currentCard?.matches(".card") ? this.currentCard.dataset : {};
    const fraction = (currentSeconds - Number(start)) / (Number(end) - Number(start));
    root.style.setProperty("--playhead-fraction", String(Number.isFinite(fraction) ? fraction : -1));
  }
}
