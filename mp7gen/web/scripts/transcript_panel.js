// Highlight the transcript's cues at the player's time, and show the first spoken track as captions.

/** @import { Player } from "./player.js" */

import { addAppEventListener } from "./app_events.js";
import { findLastIndexAtMost } from "./binary_search.js";
import { isNarrowLayout, isVisibleInPane } from "./card_pane.js";
import { findElement, isFocusOn, queryElement, queryElements } from "./dom.js";
import { SEEK_EPSILON_SECONDS } from "./player_source.js";

/**
 * @typedef {object} TrackState
 * @property {HTMLElement[]} cues
 * @property {number[]} startSeconds
 * @property {boolean} isCaptioned
 * @property {HTMLElement | null} currentCue The cue at the player's time.
 * @property {HTMLElement} latestCue The last cue that has started, or the first cue.
 */

export class TranscriptPanel {
  /** @type {TrackState[]} */
  #tracks = [];
  #caption = queryElement(".caption");
  #captionsButton = queryElement(".captions");
  #player;

  /** @param {Player} player */
  constructor(player) {
    this.#player = player;
    addAppEventListener("timechange", ({ isSeek }) => {
      this.#updateTracks({ skipUnchanged: !isSeek, alwaysScroll: isSeek });
    });
    this.#captionsButton.addEventListener("click", () => {
      this.#caption.hidden = !this.#caption.hidden;
      this.#captionsButton.ariaPressed = String(!this.#caption.hidden);
    });
    this.readTracks();
  }

  /** Read the tracks from the document. Call it again after replacing them. */
  readTracks() {
    const captionedTrack = findElement("#transcript .spoken");
    this.#tracks = queryElements("#transcript .track").map((track) => {
      const cues = queryElements(".cue", track);
      const startSeconds = cues.map((cue) => Number(cue.dataset.start));
      return { cues, startSeconds, isCaptioned: track === captionedTrack, currentCue: null, latestCue: cues[0] };
    });
    this.#captionsButton.hidden = !captionedTrack;
    this.#caption.replaceChildren();
    this.#updateTracks({ skipUnchanged: true, alwaysScroll: true });
  }

  /** Scroll to the cue at the player's time. */
  revealCurrentCue() {
    this.#updateTracks({ skipUnchanged: false, alwaysScroll: true });
  }

  /**
   * @param {object} options
   * @param {boolean} options.skipUnchanged Whether to skip a track whose current cue is the same as before.
   * @param {boolean} options.alwaysScroll Whether to scroll even if the user has scrolled away from the latest cue.
   */
  #updateTracks({ skipUnchanged, alwaysScroll }) {
    const seconds = this.#player.positionSeconds + SEEK_EPSILON_SECONDS;
    const firstVisibleTrack = this.#tracks.find(({ cues }) => cues[0].checkVisibility());
    for (const track of this.#tracks) {
      const latestCue = track.cues[findLastIndexAtMost(track.startSeconds, seconds)];
      const { start, end } = latestCue.dataset;
      const currentCue = Number(start) <= seconds && seconds < Number(end) ? latestCue : null;
      if (skipUnchanged && currentCue === track.currentCue) continue;
      const shouldScroll = track === firstVisibleTrack && (alwaysScroll || isVisibleInPane(track.latestCue));
      track.currentCue?.removeAttribute("aria-current");
      currentCue?.setAttribute("aria-current", "true");
      Object.assign(track, { currentCue, latestCue });
      if (track.isCaptioned) {
        this.#caption.replaceChildren(currentCue ? queryElement(".track-text", currentCue).cloneNode(true) : "");
      }
      if (shouldScroll && !isNarrowLayout() && !isFocusOn("main input, main textarea")) {
        const isNextCueVisible = isVisibleInPane(latestCue.parentElement?.nextElementSibling);
        latestCue.scrollIntoView({ block: this.#player.isPlaying && !isNextCueVisible ? "center" : "nearest" });
      }
    }
  }
}
