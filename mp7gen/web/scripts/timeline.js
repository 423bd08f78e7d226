// The zoomable timeline of a storyboard. Only the visible part is drawn, so any video can be zoomed to single frames.

/** @import { CardBoard } from "./card_board.js" */
/** @import { TimelineTrack } from "./timeline_painter.js" */

import { addAppEventListener } from "./app_events.js";
import { getShortcutKey, queryElement, queryElementAs, queryElements, readEmbeddedJson } from "./dom.js";
import { getFrameStart } from "./player_source.js";
import { DARK_SCHEME_QUERY } from "./theme.js";
import { formatClockTime, TimelinePainter } from "./timeline_painter.js";

export const TRACK_LABEL_SELECTOR = ".track-names > div:not(.zoom-controls)";
const MIN_VISIBLE_SECONDS = 4;
const ZOOM_STEP = 2.5;
const MARKER_HIT_RADIUS_PIXELS = 6;
const TOOLTIP_WIDTH_PIXELS = 180; // The width of `.tooltip` in page.css.

export class Timeline {
  root = queryElement("#timeline");
  canvas = queryElementAs(HTMLCanvasElement, "canvas", this.root);
  tooltip = queryElement(".tooltip", this.root);
  #scroller = queryElement(".scroller", this.root);
  #playhead = queryElement(".playhead", this.root);
  /** @type {TimelineTrack[]} */
  #tracks = [];
  /** @type {HTMLElement[]} The label of each track. Its position and height are the track's. */
  #trackLabels = [];
  #zoom = 1;
  #board;
  #painter;
  /** @type {number} */
  #startSeconds;
  #durationSeconds;

  /** @param {CardBoard} board */
  constructor(board) {
    const { start, end } = readEmbeddedJson("script", this.root);
    this.#startSeconds = start;
    this.#durationSeconds = Math.max(end - start, 0.001);
    this.#board = board;
    this.#painter = new TimelinePainter(this.canvas, board);
    this.#addRedrawListeners();
    this.#addZoomListeners();
    this.#addCanvasListeners();
    this.readTracks();
  }

  get pixelsPerSecond() {
    return (this.#scroller.clientWidth * this.#zoom) / this.#durationSeconds;
  }

  /** Read the tracks from the document, and draw them. Call it again after replacing them. */
  readTracks() {
    this.#tracks = readEmbeddedJson("script", this.root).tracks;
    this.#trackLabels = queryElements(TRACK_LABEL_SELECTOR, this.root);
    this.#drawCanvas();
  }

  /**
   * Return the position of `seconds`, in pixels from the left edge of the canvas.
   * @param {number} seconds
   */
  getX(seconds) {
    return (seconds - this.#startSeconds) * this.pixelsPerSecond - this.#scroller.scrollLeft;
  }

  /**
   * @param {MouseEvent} event
   * @returns {TimelineTrack | undefined}
   */
  findTrackAt({ clientY }) {
    const labels = this.#trackLabels;
    if (!labels.length || clientY < labels[0].getBoundingClientRect().top) return undefined;
    return this.#tracks[labels.findIndex((label) => clientY < label.getBoundingClientRect().bottom + 1)];
  }

  #addRedrawListeners() {
    const scroller = this.#scroller;
    addAppEventListener("timechange", ({ player, isSeek }) => {
      // Keep the playhead in view, unless the user scrolled away from it during playback.
      const x = this.getX(player.currentSeconds);
      const isOutOfView = x < 0 || x > scroller.clientWidth;
      if (isOutOfView && (isSeek || !this.#playhead.hidden)) scroller.scrollLeft += x - scroller.clientWidth / 4;
      this.#positionPlayhead();
    });
    addAppEventListener("currentcardchange", () => {
      this.canvas.ariaValueNow = String(this.#board.currentIndex + 1);
      this.#drawCanvas();
    });
    const redrawWithNewColours = () => {
      this.#painter.clearColourCache();
      this.#drawCanvas();
    };
    addAppEventListener("viewchange", redrawWithNewColours);
    matchMedia(DARK_SCHEME_QUERY).addEventListener("change", redrawWithNewColours);
    new ResizeObserver(() => requestAnimationFrame(() => this.#drawCanvas())).observe(scroller);
    scroller.addEventListener("scroll", () => this.#drawCanvas());
  }

  #addZoomListeners() {
    queryElement("#zoom-in").addEventListener("click", () => this.#multiplyZoom(ZOOM_STEP));
    queryElement("#zoom-out").addEventListener("click", () => this.#multiplyZoom(1 / ZOOM_STEP));
    this.canvas.addEventListener("wheel", (event) => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      this.#multiplyZoom(Math.exp(-event.deltaY / 200), event.offsetX);
    });
    document.addEventListener("keydown", (event) => {
      const factor = { "+": ZOOM_STEP, "=": ZOOM_STEP, "-": 1 / ZOOM_STEP }[getShortcutKey(event)];
      if (factor) this.#multiplyZoom(factor);
    });
  }

  #addCanvasListeners() {
    this.canvas.addEventListener("keydown", (event) => {
      const direction = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
      if (!direction) return;
      event.preventDefault();
      this.#board.stepCards(direction);
    });
    this.canvas.addEventListener("click", (event) => this.#handleClick(event));
    this.canvas.addEventListener("pointermove", (event) => this.#showTooltip(event));
    this.canvas.addEventListener("pointerleave", () => {
      this.tooltip.hidden = true;
    });
  }

  /** @param {number} x In pixels from the left edge of the canvas. */
  #getSeconds(x) {
    return this.#startSeconds + (x + this.#scroller.scrollLeft) / this.pixelsPerSecond;
  }

  /** @param {MouseEvent} event */
  #findBlockAt(event) {
    const track = this.findTrackAt(event);
    if (!track || track.style === "colour") return undefined;
    const seconds = this.#getSeconds(event.offsetX);
    const toleranceSeconds = track.style === "review" ? MARKER_HIT_RADIUS_PIXELS / this.pixelsPerSecond : 0;
    return track.blocks.find(([start, end]) => start - toleranceSeconds <= seconds && seconds < end + toleranceSeconds);
  }

  #drawCanvas() {
    const columnTop = queryElement(".track-names", this.root).getBoundingClientRect().top;
    const lastLabel = this.#trackLabels.at(-1) ?? queryElement(".zoom-controls", this.root);
    this.#painter.setViewport({
      width: this.#scroller.clientWidth,
      height: lastLabel.getBoundingClientRect().bottom - columnTop,
      startSeconds: this.#getSeconds(0),
      pixelsPerSecond: this.pixelsPerSecond,
    });
    this.#painter.drawRuler(this.#durationSeconds);
    for (const [index, track] of this.#tracks.entries()) {
      const labelRect = this.#trackLabels[index].getBoundingClientRect();
      this.#painter.drawTrack(track, labelRect.top - columnTop, labelRect.height);
    }
    this.#positionPlayhead();
  }

  #positionPlayhead() {
    const x = this.getX(this.#board.player.currentSeconds);
    this.#playhead.hidden = x < -1 || x > this.#scroller.clientWidth + 1;
    this.#playhead.style.left = `${x}px`;
  }

  /**
   * Zoom by `factor`, keeping the time at `anchorX` fixed.
   * @param {number} factor
   * @param {number} [anchorX] By default the playhead, or the centre if the playhead is out of view.
   */
  #multiplyZoom(factor, anchorX) {
    anchorX ??= this.#playhead.hidden ? this.#scroller.clientWidth / 2 : this.getX(this.#board.player.currentSeconds);
    const anchorSeconds = this.#getSeconds(anchorX);
    const maxZoom = Math.max(1, this.#durationSeconds / MIN_VISIBLE_SECONDS);
    this.#zoom = Math.min(Math.max(this.#zoom * factor, 1), maxZoom);
    queryElement(".extent", this.root).style.width = `${100 * this.#zoom}%`;
    this.#scroller.scrollLeft = (anchorSeconds - this.#startSeconds) * this.pixelsPerSecond - anchorX;
    this.#drawCanvas();
  }

  /**
   * Play the clicked block. A click anywhere else seeks to the frame under the pointer.
   * @param {MouseEvent} event
   */
  #handleClick(event) {
    const { player } = this.#board;
    const [source] = this.#board.sources;
    const block = this.#findBlockAt(event);
    if (block) {
      const [start, end] = block;
      player.showSource(source, start, end > start ? end : null);
    } else {
      player.seek(getFrameStart(source, this.#getSeconds(event.offsetX)));
    }
    this.#board.revealCurrentCard();
  }

  /**
   * Show the shot, the block and the time under the pointer.
   * @param {PointerEvent} event
   */
  #showTooltip(event) {
    const { tooltip } = this;
    const seconds = this.#getSeconds(event.offsetX);
    const card = this.#board.cards[this.#board.findCardIndexAt(seconds)];
    tooltip.hidden = !card || event.pointerType === "touch";
    if (tooltip.hidden) return;
    const thumbnail = card.querySelector("img");
    const image = queryElementAs(HTMLImageElement, "img", tooltip);
    image.hidden = !thumbnail;
    if (thumbnail) image.src = thumbnail.src;
    const [, , , blockLabels] = this.#findBlockAt(event) ?? [];
    const labels = new Set([queryElement("b", card).textContent, blockLabels?.[0]]);
    const timeText = formatClockTime(seconds, { showTenths: true });
    queryElement("span", tooltip).textContent = [...labels, timeText].filter(Boolean).join(" · ");
    const maxLeft = this.#scroller.clientWidth - TOOLTIP_WIDTH_PIXELS;
    tooltip.style.left = `${Math.max(0, Math.min(event.offsetX - TOOLTIP_WIDTH_PIXELS / 2, maxLeft))}px`;
  }
}
