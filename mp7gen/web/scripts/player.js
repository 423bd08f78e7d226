// A frame-accurate video player. Its times are the description's, whatever timeline the browser gives the file.

/** @import { PlayerSource } from "./player_source.js" */

import { dispatchAppEvent } from "./app_events.js";
import { queryElement, queryElementAs } from "./dom.js";
import { formatTimecode, getFrameStart, getLastFrameStart, SEEK_EPSILON_SECONDS } from "./player_source.js";
import { openVideoFile } from "./video_file.js";
import { VideoPosition } from "./video_position.js";

/**
 * Plays the sources that have a viewing copy. Served pages pass one to the player; offline pages have none.
 * @typedef {object} StreamBackend
 * @property {(source: PlayerSource) => Promise<void>} prepareSource Set `source.address` if the file is playable.
 * @property {(player: Player, source: PlayerSource, signal: AbortSignal, onError: (message: string) => void)
 *   => Promise<number | null>} openStream Return `video.currentTime` at time 0 of the description, or null if aborted.
 */

// A seek that comes this soon after another one is repeated after the same delay.
const SEEK_REPEAT_DELAY_MS = 400;

export class Player {
  /** @type {PlayerSource | null} */
  source = null;
  /** @type {number | null} The time at which playback stops. */
  stopSeconds = null;
  /** Also true while playback waits for the video to open. */
  isPlaying = false;

  #loadController = new AbortController();
  #lastSeekMs = -Infinity;
  #seekRepeatTimer = 0;
  #animationFrameId = 0;
  /** @type {number | null} The frame of the last seek that the page did not start, until the element has reached it. */
  #externalSeekSeconds = null;
  #position;
  #streamBackend;
  #slider;

  /**
   * @param {HTMLElement} root The element that the `render_player` macro produces.
   * @param {StreamBackend} [streamBackend]
   */
  constructor(root, streamBackend) {
    this.root = Object.assign(root, { player: this }); // Tests and benchmarks reach the player through its element.
    this.video = queryElementAs(HTMLVideoElement, "video", root);
    this.#position = new VideoPosition(this.video);
    this.poster = queryElementAs(HTMLImageElement, ".poster", root);
    this.errorPanel = queryElement(".player-error", root);
    this.#slider = queryElementAs(HTMLInputElement, ".slider", root);
    this.#streamBackend = streamBackend;
    this.#addVideoListeners();
    this.#addControlListeners();
  }

  get isOpen() {
    return this.#position.isAttached;
  }

  /** The start of the frame that the video element shows. The clock, the URL and edits all use it. */
  get currentSeconds() {
    return this.source ? this.#position.readFrameStart(this.source) : 0;
  }

  /** Like `currentSeconds`, but after a seek to a time within a frame, such as the start of a cue, it is that time. */
  get positionSeconds() {
    return this.source ? this.#position.readSeconds(this.source) : 0;
  }

  get isBusy() {
    return this.root.ariaBusy === "true";
  }

  /**
   * Show `source` at `seconds`. If `stopSeconds` is given, play from there until that time.
   * @param {PlayerSource} source
   * @param {number} seconds
   * @param {number | null} [stopSeconds]
   */
  showSource(source, seconds, stopSeconds = null) {
    if (source !== this.source) this.loadSource(source);
    this.seek(seconds);
    if (stopSeconds === null) {
      this.pause();
      return;
    }
    this.play();
    this.stopSeconds = this.isPlaying ? stopSeconds : null;
  }

  /**
   * Open `source` at `currentSeconds`, cancelling any earlier load. A failure is shown in the error panel.
   * @param {PlayerSource} source
   */
  async loadSource(source) {
    this.#loadController.abort();
    this.#loadController = new AbortController();
    const { signal } = this.#loadController;
    this.#position.detachElement(this.source);
    this.source = source;
    Object.assign(this.#slider, { min: source.start, max: source.end });
    this.errorPanel.hidden = true;
    this.root.classList.remove("unplayable");
    this.root.classList.toggle("audio-only", source.audio_only);
    this.#setBusy(true);
    this.video.pause();
    try {
      const offsetSeconds = await this.#openSource(source, signal);
      if (signal.aborted || offsetSeconds === null) return;
      if (source.end <= source.start && Number.isFinite(this.video.duration)) {
        source.end = source.start + this.video.duration;
        this.#slider.max = String(source.end);
      }
      this.#position.attachElement(offsetSeconds);
      if (this.isPlaying) this.#startPlayback();
    } catch (error) {
      if (!signal.aborted) this.#handleFailure(source, /** @type {Error} */ (error).message);
    }
  }

  /** @param {string} message If it is empty, as for a still image, the error panel is hidden. */
  showError(message) {
    this.errorPanel.hidden = !message;
    queryElement("span", this.errorPanel).textContent = message;
  }

  /**
   * Show `image` while the video is loading, or if it cannot be played. An audio recording always shows it.
   * @param {HTMLImageElement | null} image
   */
  showPoster(image) {
    if (this.isOpen && !this.source?.audio_only) return;
    if (image) this.poster.src = image.src;
    else this.poster.removeAttribute("src");
    this.poster.hidden = !image;
  }

  /** @param {number} seconds It is clamped to the frames of the video. */
  seek(seconds) {
    const { source } = this;
    if (!source) return;
    this.stopSeconds = null;
    this.#position.setTarget(source, seconds);
    this.#showTime(source, true);
    if (!this.isOpen) return;
    const isRapidSeek = performance.now() - this.#lastSeekMs < SEEK_REPEAT_DELAY_MS;
    this.#lastSeekMs = performance.now();
    clearTimeout(this.#seekRepeatTimer);
    if (isRapidSeek) this.#scheduleSeekRepeat();
  }

  /** Seek to the same frame again, in case the browser shows another one. */
  repeatSeek() {
    if (!this.isPlaying) this.#position.repeatSeek();
  }

  /** @param {number} frameCount Negative to step backwards. */
  stepFrames(frameCount) {
    if (!this.source) return;
    this.pause();
    this.seek(this.currentSeconds + frameCount / this.source.rate);
  }

  play() {
    if (!this.source) return;
    if (this.root.matches(".unplayable")) {
      if (!this.source.pieces) return;
      this.loadSource(this.source); // The server may have restarted.
    }
    this.#setPlaying(true);
    if (this.isOpen) this.#startPlayback();
  }

  /** Stop on exactly the frame whose timecode is displayed. */
  pause() {
    const { stopSeconds } = this;
    if (!this.isPlaying) return;
    this.#pauseAt(this.positionSeconds);
    this.stopSeconds = stopSeconds;
  }

  /** Pause or play. At the end of the video, play from its start. */
  togglePlayback() {
    if (!this.source) return;
    if (this.isPlaying) {
      this.pause();
      return;
    }
    if (this.currentSeconds >= getLastFrameStart(this.source) - SEEK_EPSILON_SECONDS) this.seek(this.source.start);
    this.play();
  }

  #addVideoListeners() {
    const { video } = this;
    video.addEventListener("timeupdate", () => this.#handleTimeUpdate());
    video.addEventListener("seeking", () => this.#handleSeekStart());
    video.addEventListener("play", () => {
      if (!video.paused) this.#setPlaying(true);
    });
    video.addEventListener("pause", () => {
      if (this.isOpen && video.paused) this.pause();
    });
    video.addEventListener("seeked", () => {
      if (this.#position.isAtTarget) this.#externalSeekSeconds = null;
      if (!this.source?.audio_only) this.poster.hidden = true;
    });
    for (const name of ["seeking", "waiting", "seeked", "playing", "pause"]) {
      video.addEventListener(name, () => {
        if (this.isOpen) this.#setBusy(video.seeking || name === "waiting");
      });
    }
    video.addEventListener("volumechange", () => {
      queryElement(".mute", this.root).ariaPressed = String(video.muted);
    });
    video.addEventListener("click", () => {
      if (!video.controls) this.togglePlayback();
    });
    this.poster.addEventListener("click", () => {
      if (this.source?.audio_only) this.togglePlayback();
    });
    video.addEventListener("fullscreenchange", () => {
      video.controls = Boolean(document.fullscreenElement);
      // While the button has the focus, Space presses it instead of playing.
      (video.controls ? video : queryElement(".fullscreen", this.root)).focus({ preventScroll: true });
    });
  }

  #addControlListeners() {
    this.#slider.addEventListener("input", () => {
      if (this.source) this.seek(getFrameStart(this.source, this.#slider.valueAsNumber));
    });
    const actionBySelector = {
      ".play": () => this.togglePlayback(),
      ".back": () => this.stepFrames(-1),
      ".forward": () => this.stepFrames(1),
      ".mute": () => {
        this.video.muted = !this.video.muted;
      },
      ".fullscreen": () => this.video.requestFullscreen?.(),
    };
    for (const [selector, action] of Object.entries(actionBySelector)) {
      queryElement(selector, this.root).addEventListener("click", action);
    }
  }

  /**
   * Open the local copy, the file or the viewing copy of `source`. Return the offset, or null if aborted.
   * @param {PlayerSource} source
   * @param {AbortSignal} signal
   */
  async #openSource(source, signal) {
    const streamBackend = source.pieces && !source.localCopyUrl ? this.#streamBackend : undefined;
    if (streamBackend) await streamBackend.prepareSource(source);
    if (signal.aborted) return null;
    const handlePlaybackError = () => {
      if (this.isOpen) this.#handleFailure(source, `This browser could not go on playing ${source.name}.`);
    };
    this.video.addEventListener("error", handlePlaybackError, { signal });
    const url = source.localCopyUrl ?? (source.audioTrackId ? null : source.address);
    if (url) return openVideoFile(this.video, source, url, signal);
    if (!streamBackend) throw new Error(source.problem ?? "");
    return streamBackend.openStream(this, source, signal, (message) => {
      if (!signal.aborted) this.#handleFailure(source, message);
    });
  }

  /**
   * Fall back from the file to the viewing copy if there is one. Otherwise close the video and show `message`.
   * @param {PlayerSource} source
   * @param {string} message
   */
  #handleFailure(source, message) {
    if (source.address && source.pieces && !source.audioTrackId) {
      source.address = null;
      this.loadSource(source);
      return;
    }
    this.#loadController.abort();
    this.#position.detachElement(source);
    this.stopSeconds = null;
    this.#setPlaying(false);
    this.#setBusy(false);
    this.video.removeAttribute("src");
    this.video.load();
    this.root.classList.add("unplayable");
    this.poster.hidden = !this.poster.hasAttribute("src");
    this.showError(message);
  }

  /** @param {number} seconds */
  #pauseAt(seconds) {
    this.video.pause();
    this.#lastSeekMs = performance.now(); // Playback changes frames as quickly as rapid seeks do.
    this.isPlaying = false;
    this.seek(seconds);
    this.#setPlaying(false);
  }

  /** Adopt a seek by the browser's controls, a media key or picture-in-picture, and align it to a frame. */
  #handleSeekStart() {
    if (!this.video.seeking || this.#position.isAtTarget) return;
    const seconds = this.currentSeconds;
    // A browser clamps a seek past the end of a file. Adopting that more than once would be an infinite loop.
    if (seconds === this.#externalSeekSeconds) return;
    this.#externalSeekSeconds = seconds;
    this.#lastSeekMs = performance.now();
    this.seek(seconds);
  }

  /** After rapid seeks, a busy Chromium may keep showing the frame of an earlier one. */
  #scheduleSeekRepeat() {
    this.#seekRepeatTimer = setTimeout(() => {
      if (!this.isOpen || this.isPlaying) return;
      if (this.video.seeking) this.#scheduleSeekRepeat();
      else this.repeatSeek();
    }, SEEK_REPEAT_DELAY_MS);
  }

  #startPlayback() {
    // `pause` rejects a pending `play` too, which is not an error. NotAllowedError means that autoplay is blocked.
    this.video.play().catch((error) => {
      if (error.name === "NotAllowedError") this.pause();
    });
  }

  /** Show the element's time, and pause on the last frame before `stopSeconds`. */
  #handleTimeUpdate() {
    const { source, stopSeconds } = this;
    if (!source || !this.isOpen || this.video.seeking) return;
    if (!this.isPlaying && this.#position.isAtTarget) return;
    const stopFrameStart = this.isPlaying && stopSeconds !== null ? stopSeconds - 1 / source.rate : Infinity;
    if (this.currentSeconds + SEEK_EPSILON_SECONDS < stopFrameStart) this.#showTime(source, !this.isPlaying);
    else this.#pauseAt(stopFrameStart);
  }

  /** @param {boolean} isPlaying */
  #setPlaying(isPlaying) {
    this.isPlaying = isPlaying;
    this.root.classList.toggle("playing", isPlaying);
    queryElement(".play", this.root).ariaLabel = isPlaying ? "Pause" : "Play";
    cancelAnimationFrame(this.#animationFrameId);
    const handleAnimationFrame = () => {
      this.#animationFrameId = requestAnimationFrame(handleAnimationFrame);
      this.#handleTimeUpdate();
    };
    if (isPlaying) this.#animationFrameId = requestAnimationFrame(handleAnimationFrame);
    dispatchAppEvent("playchange", { player: this });
  }

  /** @param {boolean} isBusy */
  #setBusy(isBusy) {
    this.root.ariaBusy = String(isBusy);
  }

  /**
   * @param {PlayerSource} source
   * @param {boolean} isSeek
   */
  #showTime(source, isSeek) {
    const seconds = this.currentSeconds;
    const timecode = formatTimecode(source, source.timecodes.length ? getFrameStart(source, seconds) : seconds);
    Object.assign(this.#slider, { value: seconds, ariaValueText: timecode });
    queryElement(".clock", this.root).textContent = timecode;
    dispatchAppEvent("timechange", { player: this, isSeek });
  }
}
