// Read and set the position of a `<video>` element, in the description's times.
//
// The element holds the position, because the browser's controls, media keys and picture-in-picture move it too.

/** @import { PlayerSource } from "./player_source.js" */

import { getFrameStart, getLastFrameStart, SEEK_EPSILON_SECONDS } from "./player_source.js";

export class VideoPosition {
  /** @type {number | null} `video.currentTime` at time 0 of the description. Null while no video is open. */
  #offsetSeconds = null;
  #targetSeconds = 0;
  #targetFrameStart = 0;
  #video;

  /** @param {HTMLVideoElement} video */
  constructor(video) {
    this.#video = video;
  }

  get isAttached() {
    return this.#offsetSeconds !== null;
  }

  /** Whether the element is still where `setTarget` put it. */
  get isAtTarget() {
    if (this.#offsetSeconds === null) return true;
    const deltaSeconds = this.#video.currentTime - this.#offsetSeconds - this.#targetFrameStart;
    return Math.abs(deltaSeconds - 1.25 * SEEK_EPSILON_SECONDS) < 0.75 * SEEK_EPSILON_SECONDS;
  }

  /**
   * Start reading from the element, and seek it to the target.
   * @param {number} offsetSeconds `video.currentTime` at time 0 of the description.
   */
  attachElement(offsetSeconds) {
    this.#offsetSeconds = offsetSeconds;
    this.#seekElement(SEEK_EPSILON_SECONDS);
  }

  /**
   * Stop reading from the element, which shows `source`. Its position becomes the target.
   * @param {PlayerSource | null} source
   */
  detachElement(source) {
    if (source) [this.#targetSeconds, this.#targetFrameStart] = [this.readSeconds(source), this.readFrameStart(source)];
    this.#offsetSeconds = null;
  }

  /**
   * Return the start of the frame that the element shows or is seeking to.
   * @param {PlayerSource} source
   */
  readFrameStart(source) {
    if (this.#offsetSeconds === null || this.isAtTarget) return this.#targetFrameStart;
    const seconds = this.#video.currentTime - this.#offsetSeconds;
    const frameStart = clampToFrames(source, getFrameStart(source, seconds));
    // At a variable frame rate, the target can be later than the nominal start of its frame.
    return seconds >= this.#targetFrameStart ? Math.max(frameStart, this.#targetFrameStart) : frameStart;
  }

  /**
   * Return the target while its frame is shown, and otherwise the start of the frame.
   * @param {PlayerSource} source
   */
  readSeconds(source) {
    const frameStart = this.readFrameStart(source);
    return frameStart === this.#targetFrameStart ? this.#targetSeconds : frameStart;
  }

  /**
   * Seek to the frame of `source` that is displayed at `seconds`.
   * @param {PlayerSource} source
   * @param {number} seconds
   */
  setTarget(source, seconds) {
    this.#targetSeconds = clampToFrames(source, seconds);
    this.#targetFrameStart = source.constant_rate ? getFrameStart(source, this.#targetSeconds) : this.#targetSeconds;
    this.#seekElement(SEEK_EPSILON_SECONDS);
  }

  /** Seek to the target again, with another epsilon because a browser ignores a seek to its current time. */
  repeatSeek() {
    const deltaSeconds = this.#video.currentTime - (this.#offsetSeconds ?? 0) - this.#targetFrameStart;
    this.#seekElement((deltaSeconds > 1.375 * SEEK_EPSILON_SECONDS ? 1.25 : 1.5) * SEEK_EPSILON_SECONDS);
  }

  /** @param {number} epsilonSeconds */
  #seekElement(epsilonSeconds) {
    if (this.#offsetSeconds === null) return;
    this.#video.currentTime = this.#offsetSeconds + this.#targetFrameStart + epsilonSeconds;
  }
}

/**
 * @param {PlayerSource} source
 * @param {number} seconds
 */
function clampToFrames(source, seconds) {
  const maxSeconds = source.end > source.start ? getLastFrameStart(source) : Infinity;
  return Math.max(source.start, Math.min(seconds, maxSeconds));
}
