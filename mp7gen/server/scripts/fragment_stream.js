// Play a viewing copy through Media Source Extensions. The server encodes each fragment when it is requested.

/** @import { Player, StreamBackend } from "../../web/scripts/player.js" */
/** @import { PlayerSource } from "../../web/scripts/player_source.js" */

import { addAppEventListener } from "../../web/scripts/app_events.js";
import { waitForEvent } from "../../web/scripts/dom.js";
import { SEEK_EPSILON_SECONDS } from "../../web/scripts/player_source.js";
import { formatQuery, sendRequest } from "./http.js";

/**
 * The response of the `/copy` route: `ViewingCopy` on the server.
 * @typedef {object} Manifest
 * @property {string} type The MIME type of the fragments.
 * @property {number} start In seconds.
 * @property {number} end In seconds.
 * @property {number} piece_seconds The duration of a fragment.
 * @property {number} pieces The number of fragments.
 * @property {number} at_once The maximum number of concurrent requests.
 * @property {string | null} file The URL of the original file, if browsers can play it.
 */

const PREFETCH_SECONDS = { playing: 12, paused: 1.5 };
const RETAINED_SECONDS = 40; // On each side of the playhead. Browsers limit the size of a source buffer.
const STALL_LOOKAHEAD_SECONDS = 0.2; // A browser stalls this long before the end of its buffered data.
const RETRY_DELAY_MS = 1000;

/** @implements {StreamBackend} */
export class FragmentStreamBackend {
  /** @type {WeakMap<PlayerSource, Manifest>} */
  #manifestBySource = new WeakMap();

  /** @type {StreamBackend["prepareSource"]} */
  async prepareSource(source) {
    if (this.#manifestBySource.has(source)) return;
    /** @type {Manifest} */
    const manifest = await (await sendRequest(`${source.pieces}`)).json();
    this.#manifestBySource.set(source, manifest);
    source.address = manifest.file;
  }

  /** @type {StreamBackend["openStream"]} */
  async openStream(player, source, signal, onError) {
    const { video } = player;
    const manifest = /** @type {Manifest} */ (this.#manifestBySource.get(source));
    /** @type {typeof MediaSource | undefined} */
    const MediaSourceClass = window.MediaSource ?? Reflect.get(window, "ManagedMediaSource"); // iOS has only the latter.
    if (!MediaSourceClass?.isTypeSupported(manifest.type)) {
      throw new Error(
        `This browser cannot play ${source.audio_only ? "AAC" : "H.264"}, which viewing copies are made in.`,
      );
    }
    const mediaSource = new MediaSourceClass();
    video.disableRemotePlayback = true; // Otherwise Safari does not open a ManagedMediaSource.
    video.src = URL.createObjectURL(mediaSource);
    await waitForEvent(mediaSource, "sourceopen");
    URL.revokeObjectURL(video.src);
    if (signal.aborted) return null;
    const query = source.audioTrackId ? `?${formatQuery({ audio: source.audioTrackId })}` : "";
    const buildFragmentUrl = (/** @type {number} */ index) => `${source.pieces}/${index}${query}`;
    new FragmentLoader({ player, buildFragmentUrl, manifest, mediaSource, signal, onError }).fillBuffer();
    await waitForEvent(video, "loadedmetadata", "error");
    if (video.error) throw new Error(`This browser cannot play the viewing copy: ${video.error.message}`);
    return 0; // The fragments have the description's timestamps.
  }
}

/** Keep the fragments around the playhead in a source buffer, until `signal` is aborted. */
class FragmentLoader {
  /** @type {Set<number>} */
  #bufferedIndexes = new Set();
  /** @type {Map<number, AbortController>} */
  #requestByIndex = new Map();
  #lastBufferOperation = Promise.resolve();
  #firstFragmentLoad = Promise.resolve();
  #player;
  #buildFragmentUrl;
  #manifest;
  #mediaSource;
  #sourceBuffer;
  #signal;
  #onError;

  /**
   * @param {object} options
   * @param {Player} options.player
   * @param {(index: number) => string} options.buildFragmentUrl
   * @param {Manifest} options.manifest
   * @param {MediaSource} options.mediaSource It must be open.
   * @param {AbortSignal} options.signal
   * @param {(message: string) => void} options.onError Called if a fragment that is needed now fails to load.
   */
  constructor({ player, buildFragmentUrl, manifest, mediaSource, signal, onError }) {
    this.#player = player;
    this.#buildFragmentUrl = buildFragmentUrl;
    this.#manifest = manifest;
    this.#mediaSource = mediaSource;
    this.#signal = signal;
    this.#onError = onError;
    this.#sourceBuffer = mediaSource.addSourceBuffer(manifest.type);
    mediaSource.duration = manifest.end;
    addAppEventListener("timechange", () => this.fillBuffer(), { signal });
    addAppEventListener("playchange", () => this.fillBuffer(), { signal });
    player.video.addEventListener("waiting", () => this.#reloadEvictedFragment(), { signal });
    signal.addEventListener("abort", () => {
      for (const request of this.#requestByIndex.values()) request.abort();
    });
  }

  /** Request the missing fragments near the playhead, and cancel or remove the distant ones. */
  fillBuffer() {
    if (this.#signal.aborted) return;
    const { isPlaying } = this.#player;
    const currentIndex = this.#getIndexAhead(0);
    const lastIndex = this.#getIndexAhead(PREFETCH_SECONDS[isPlaying ? "playing" : "paused"]);
    const upcomingIndexes = Array.from({ length: lastIndex - currentIndex + 1 }, (_, offset) => currentIndex + offset);
    // While paused, the user may step backwards too.
    const requiredIndexes = isPlaying || !currentIndex ? upcomingIndexes : [...upcomingIndexes, currentIndex - 1];
    for (const [index, request] of this.#requestByIndex) {
      if (index >= currentIndex - 1 && index <= currentIndex + PREFETCH_SECONDS.playing) continue;
      request.abort();
      this.#requestByIndex.delete(index);
    }
    this.#removeDistantFragments(currentIndex);
    for (const index of requiredIndexes) {
      if (this.#bufferedIndexes.has(index) || this.#requestByIndex.has(index)) continue;
      if (index !== currentIndex && this.#requestByIndex.size >= this.#manifest.at_once) continue;
      const load = this.#loadFragment(index);
      if (index === 0) this.#firstFragmentLoad = load;
    }
    // A browser plays the last frames only after `endOfStream`.
    const isBufferedToEnd =
      lastIndex === this.#manifest.pieces - 1 && upcomingIndexes.every((index) => this.#bufferedIndexes.has(index));
    if (isBufferedToEnd && this.#mediaSource.readyState === "open") {
      this.#enqueueBufferOperation(() => {
        if (this.#mediaSource.readyState === "open") this.#mediaSource.endOfStream();
      });
    }
  }

  /** @param {number} index */
  #getFragmentStart(index) {
    return this.#manifest.start + index * this.#manifest.piece_seconds;
  }

  /**
   * Return the index of the fragment that is `secondsAhead` after the playhead.
   * @param {number} secondsAhead
   */
  #getIndexAhead(secondsAhead) {
    const { start, piece_seconds: fragmentSeconds, pieces: fragmentCount } = this.#manifest;
    const seconds = this.#player.currentSeconds + secondsAhead + SEEK_EPSILON_SECONDS - start;
    return Math.max(0, Math.min(Math.floor(seconds / fragmentSeconds), fragmentCount - 1));
  }

  /**
   * Run `operation` after the previous ones have finished. A source buffer allows only one update at a time.
   * @param {() => void} operation
   */
  #enqueueBufferOperation(operation) {
    this.#lastBufferOperation = this.#lastBufferOperation.then(async () => {
      if (this.#signal.aborted) return;
      operation();
      if (this.#sourceBuffer.updating) await waitForEvent(this.#sourceBuffer, "updateend");
    });
    return this.#lastBufferOperation;
  }

  /** @param {number} index */
  async #loadFragment(index) {
    const player = this.#player;
    const request = new AbortController();
    this.#requestByIndex.set(index, request);
    // Chromium treats data that starts within a second of 0 as the start. A repeated seek does not always correct that.
    const precedingLoad = index === 1 ? this.#firstFragmentLoad : null;
    try {
      const response = await sendRequest(this.#buildFragmentUrl(index), { signal: request.signal });
      const data = await response.arrayBuffer();
      await precedingLoad;
      await this.#enqueueBufferOperation(() => this.#sourceBuffer.appendBuffer(data));
    } catch (error) {
      if (request.signal.aborted) return;
      // Playback may never reach a later fragment, so its failure is only retried.
      if (index <= this.#getIndexAhead(STALL_LOOKAHEAD_SECONDS)) this.#onError(/** @type {Error} */ (error).message);
      setTimeout(() => {
        if (this.#requestByIndex.delete(index)) this.fillBuffer();
      }, RETRY_DELAY_MS);
      return;
    }
    this.#bufferedIndexes.add(index);
    // If the next fragment arrived first, Firefox completed the seek with that fragment's first frame. Seek again.
    const isOutOfOrder = index === this.#getIndexAhead(0) && this.#bufferedIndexes.has(index + 1);
    if (isOutOfOrder && !this.#signal.aborted && player.isOpen) player.repeatSeek();
    if (this.#requestByIndex.get(index) === request) this.#requestByIndex.delete(index);
    this.fillBuffer();
  }

  /**
   * Once a fragment is 1.5 times `RETAINED_SECONDS` from the playhead, remove all those beyond `RETAINED_SECONDS`.
   * @param {number} currentIndex
   */
  #removeDistantFragments(currentIndex) {
    const radius = Math.ceil(RETAINED_SECONDS / this.#manifest.piece_seconds);
    if (![...this.#bufferedIndexes].some((index) => Math.abs(index - currentIndex) > 1.5 * radius)) return;
    for (const index of this.#bufferedIndexes) {
      if (Math.abs(index - currentIndex) >= radius) this.#bufferedIndexes.delete(index);
    }
    if (currentIndex > radius) {
      const retainedStart = this.#getFragmentStart(currentIndex - radius);
      this.#enqueueBufferOperation(() => this.#sourceBuffer.remove(0, retainedStart));
    }
    if (currentIndex + radius < this.#manifest.pieces - 1) {
      const retainedEnd = this.#getFragmentStart(currentIndex + radius + 1);
      this.#enqueueBufferOperation(() => this.#sourceBuffer.remove(retainedEnd, Infinity));
    }
  }

  /** A browser that is short of memory may evict fragments by itself. Reload the one that playback is waiting for. */
  #reloadEvictedFragment() {
    const index = this.#getIndexAhead(STALL_LOOKAHEAD_SECONDS);
    const fragmentEnd = Math.min(this.#getFragmentStart(index + 1), this.#manifest.end);
    const midpoint = (this.#getFragmentStart(index) + fragmentEnd) / 2;
    const { buffered } = this.#sourceBuffer;
    for (let rangeIndex = 0; rangeIndex < buffered.length; rangeIndex++) {
      if (buffered.start(rangeIndex) <= midpoint && midpoint <= buffered.end(rangeIndex)) return;
    }
    if (this.#bufferedIndexes.delete(index)) this.fillBuffer();
  }
}
