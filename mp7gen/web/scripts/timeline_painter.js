// Draw the ruler and the tracks of the timeline on its canvas.

/** @import { CardBoard } from "./card_board.js" */
/** @import { WaveformData } from "./waveform_painter.js" */

import { drawWaveform } from "./waveform_painter.js";

/**
 * `TimelineBlock` in timeline_tracks.py: start and end in seconds, a colour name or bands, and labels, longest first.
 * @typedef {[number, number, string | string[], string[]]} TimelineBlock
 */
/** @typedef {{ name: string, style: string, blocks: TimelineBlock[], waveform?: WaveformData }} TimelineTrack */
/** @typedef {{ width: number, height: number, startSeconds: number, pixelsPerSecond: number }} Viewport */

const TICK_INTERVALS_SECONDS = [0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 86400];
const MIN_TICK_SPACING_PIXELS = 70;
const TICK_LABEL_WIDTH_PIXELS = 36;
const MIN_WIDTH_FOR_GAP_PIXELS = 3;
const MIN_WIDTH_FOR_LABEL_PIXELS = 9;
const MIN_WIDTH_FOR_TRUNCATED_LABEL_PIXELS = 40;

export class TimelinePainter {
  /** @type {Map<string, string>} */
  #colourByName = new Map();
  /** @type {Viewport} */
  #viewport = { width: 0, height: 0, startSeconds: 0, pixelsPerSecond: 1 };
  #context;
  #board;

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {CardBoard} board It says which shot is current, and which are hidden by the filters.
   */
  constructor(canvas, board) {
    this.#context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    this.#board = board;
  }

  clearColourCache() {
    this.#colourByName.clear();
  }

  /**
   * Resize and clear the canvas. The `draw` methods then draw the part of the timeline that is in `viewport`.
   * @param {Viewport} viewport
   */
  setViewport(viewport) {
    const context = this.#context;
    const { canvas } = context;
    const { width, height } = viewport;
    this.#viewport = viewport;
    Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
    Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
    context.scale(devicePixelRatio, devicePixelRatio);
    context.font = `11px ${getComputedStyle(canvas).fontFamily}`;
    context.textBaseline = "middle";
  }

  /** @param {number} durationSeconds The duration of the whole timeline. */
  drawRuler(durationSeconds) {
    const context = this.#context;
    const { width, startSeconds, pixelsPerSecond } = this.#viewport;
    const intervalSeconds =
      TICK_INTERVALS_SECONDS.find((seconds) => seconds * pixelsPerSecond > MIN_TICK_SPACING_PIXELS) ?? durationSeconds;
    context.textAlign = "left";
    for (let tick = Math.ceil(startSeconds / intervalSeconds); this.#getX(tick * intervalSeconds) < width; tick++) {
      const x = this.#getX(tick * intervalSeconds);
      context.fillStyle = this.#resolveColour("border");
      context.fillRect(x, 4, 1, 18);
      context.fillStyle = this.#resolveColour("muted-text");
      const label = formatClockTime(tick * intervalSeconds, { showTenths: intervalSeconds < 1 });
      if (x < width - TICK_LABEL_WIDTH_PIXELS) context.fillText(label, x + 4, 11);
    }
  }

  /**
   * @param {TimelineTrack} track
   * @param {number} top
   * @param {number} height
   */
  drawTrack(track, top, height) {
    const context = this.#context;
    const { width } = this.#viewport;
    context.fillStyle = this.#resolveColour("background");
    context.fillRect(0, top, width, height);
    if (track.waveform) {
      context.fillStyle = this.#resolveColour("accent");
      drawWaveform(context, track.waveform, new DOMRect(0, top, width, height), this.#viewport);
    }
    context.textAlign = "center";
    for (const [index, [start, end, colour, labels]] of track.blocks.entries()) {
      const left = Math.max(this.#getX(start), -2);
      const right = Math.min(this.#getX(end), width + 2);
      if (right < 0 || left > width) continue;
      const rect = new DOMRect(left, top, right - left, height);
      if (Array.isArray(colour)) this.#drawColourBands(rect, colour);
      else if (track.style === "review") this.#drawMarker(rect, colour);
      else this.#drawBlock(rect, colour, labels, index);
    }
  }

  /**
   * @param {DOMRect} rect
   * @param {string[]} bands From top to bottom.
   */
  #drawColourBands({ left, right, top, height }, bands) {
    const gradient = this.#context.createLinearGradient(0, top, 0, top + height);
    for (const [index, band] of bands.entries()) gradient.addColorStop((index + 0.5) / bands.length, band);
    this.#context.fillStyle = gradient;
    this.#context.fillRect(Math.floor(left), top, Math.ceil(right) - Math.floor(left), height);
  }

  /**
   * Draw a triangle at the left edge of `rect`.
   * @param {DOMRect} rect
   * @param {string} colourName
   */
  #drawMarker({ left, top, height }, colourName) {
    this.#context.fillStyle = this.#resolveColour(colourName);
    this.#context.fill(new Path2D(`M${left} ${top + 2}l5 ${height - 4}h-10z`));
  }

  /**
   * @param {DOMRect} rect
   * @param {string} kind The kind of segment, which is also the name of its colour.
   * @param {string[]} labels
   * @param {number} index The index of the block in its track.
   */
  #drawBlock({ left, top, width, height }, kind, labels, index) {
    const context = this.#context;
    const isShot = kind === "shot";
    const isNarrow = width < MIN_WIDTH_FOR_GAP_PIXELS;
    if (isShot && this.#board.cards[index].hidden) context.globalAlpha = 0.15;
    else if (isNarrow && kind === "cut") context.globalAlpha = 0.45;
    // Blocks that are too narrow for a gap between them alternate in opacity.
    if (isNarrow && index % 2 && (isShot || kind === "scene")) context.globalAlpha *= 0.55;
    context.fillStyle = this.#resolveColour(isShot && index === this.#board.currentIndex ? "accent" : kind);
    context.fillRect(left, top, isNarrow ? Math.max(width, 1) : width - 1, height);
    const label = this.#fitLabel(labels, kind, width);
    context.fillStyle = kind === "fixed" ? this.#resolveColour("text") : "#fff";
    if (label) context.fillText(label, left + width / 2, top + height / 2 + 0.5);
    context.globalAlpha = 1;
  }

  /**
   * Return the first of `labels` that fits in `width`. If none does, the text of a cue is truncated.
   * @param {string[]} labels
   * @param {string} kind
   * @param {number} width
   */
  #fitLabel(labels, kind, width) {
    if (width <= MIN_WIDTH_FOR_LABEL_PIXELS) return undefined;
    const label = labels.find((candidate) => this.#context.measureText(candidate).width < width - 3);
    const isCue = kind === "cue" || kind === "machine";
    if (label !== undefined || !isCue || width < MIN_WIDTH_FOR_TRUNCATED_LABEL_PIXELS) return label;
    const [text] = labels;
    return `${text.slice(0, (text.length * (width - 20)) / this.#context.measureText(text).width)}…`;
  }

  /** @param {number} seconds */
  #getX(seconds) {
    return (seconds - this.#viewport.startSeconds) * this.#viewport.pixelsPerSecond;
  }

  /**
   * Return the value of the CSS custom property `--name`. A canvas context cannot resolve `var()` or `light-dark()`.
   * @param {string} name
   */
  #resolveColour(name) {
    let colour = this.#colourByName.get(name);
    if (colour === undefined) {
      const { canvas } = this.#context;
      canvas.style.color = `var(--${name})`;
      colour = getComputedStyle(canvas).color;
      this.#colourByName.set(name, colour);
    }
    return colour;
  }
}

/**
 * Return `seconds` as "M:SS" or "H:MM:SS".
 * @param {number} seconds
 * @param {{ showTenths: boolean }} options
 */
export function formatClockTime(seconds, { showTenths }) {
  const hours = Math.floor(seconds / 3600);
  const minutes = Math.floor(seconds / 60) % 60;
  const secondsText = (seconds % 60).toFixed(showTenths ? 1 : 0).padStart(showTenths ? 4 : 2, "0");
  return hours ? `${hours}:${String(minutes).padStart(2, "0")}:${secondsText}` : `${minutes}:${secondsText}`;
}
