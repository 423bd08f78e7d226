// Review the low-confidence boundaries of one video. The next one is shown while the last decision is being saved.

/** @import { Player } from "../../web/scripts/player.js" */
/** @import { PlayerSource } from "../../web/scripts/player_source.js" */
/** @import { Edit, SavedEdit } from "./edit_queue.js" */

import {
  createElement,
  findElement,
  queryElement,
  queryElementAs,
  queryElements,
  queryElementsAs,
} from "../../web/scripts/dom.js";
import { formatTimecode, SEEK_EPSILON_SECONDS } from "../../web/scripts/player_source.js";
import { EditQueue, getEditTime } from "./edit_queue.js";
import { formatQuery, PATH_PREFIX, sendRequest } from "./http.js";
import { showErrorToast } from "./toast.js";

/**
 * `LowConfidenceBoundary` on the server.
 * @typedef {object} Boundary
 * @property {string} segment The id of the shot or scene that starts here.
 * @property {"shot" | "scene"} level
 * @property {number} time In seconds.
 * @property {number} after The time of the previous boundary.
 * @property {number} before The time of the next boundary.
 * @property {number} confidence
 * @property {string} transition
 * @property {number[]} shot_starts For a scene, the start of each shot from `after` to `before`.
 */
/**
 * `ReviewQueue` on the server.
 * @typedef {object} ReviewQueue
 * @property {string} video The video's key in the HTTP API.
 * @property {string} revision
 * @property {PlayerSource} film
 * @property {string} address The video's URL in the HTTP API.
 * @property {string} content The cache-busting tag for image URLs.
 * @property {Boundary[]} boundaries
 */
/**
 * @typedef {object} ReviewProgress
 * @property {Boundary[]} boundaries
 * @property {number} index The current boundary's index. It equals the length of `boundaries` after the last one.
 * @property {number} skippedCount The number of boundaries before `index` that have no decision.
 */

const PREVIEW_MARGIN_SECONDS = 1.5;
const GRADUAL_STEP_SECONDS = 0.25;
const IMAGE_LONGEST_SIDE = 640;

export class BoundaryReview {
  /**
   * The progress before each step, and the saves of the step's edits.
   * @type {{ progress: ReviewProgress, saves: Promise<SavedEdit | undefined>[] }[]}
   */
  #history = [];
  /** How far the user has moved the current boundary: in frames for a shot, and in shots for a scene. */
  #offset = 0;
  #savedStepCount = 0;
  #renderCount = 0;
  #panel = queryElement("#boundary-review");
  #reviewQueue;
  /** @type {ReviewProgress} */
  #progress;
  #source;
  #player;

  /**
   * @param {ReviewQueue} reviewQueue
   * @param {Player} player
   */
  constructor(reviewQueue, player) {
    this.#reviewQueue = reviewQueue;
    this.#progress = { boundaries: reviewQueue.boundaries, index: 0, skippedCount: 0 };
    this.#source = reviewQueue.film;
    this.#player = player;
    this.editQueue = new EditQueue(reviewQueue.address, reviewQueue.revision);
    this.#renderBoundary();
  }

  /** Confirm the boundary, or move it if the user has shifted it. */
  acceptBoundary() {
    this.#recordDecision((boundary) => [this.#buildMoveEdit(boundary) ?? ["confirm", boundary.segment]]);
  }

  removeBoundary() {
    this.#recordDecision((boundary) => [["join", boundary.segment]]);
  }

  skipBoundary() {
    this.#recordDecision(() => []);
  }

  /** Start again with the boundaries that have no decision yet. The skipped ones come first. */
  async reviewSkipped() {
    await this.editQueue.waitUntilSaved();
    const progress = await this.#fetchProgress();
    this.#history.push({ progress: this.#progress, saves: [] });
    this.#showProgress(progress);
    queryElement("#accept").focus();
  }

  /** @param {string} kind */
  setTransition(kind) {
    if (this.#boundary?.level === "scene") return;
    if (kind === this.#boundary?.transition) {
      this.acceptBoundary();
      return;
    }
    this.#recordDecision((boundary) => {
      const moveEdit = this.#buildMoveEdit(boundary);
      /** @type {Edit} */
      const transitionEdit = ["transition", boundary.segment, kind];
      return moveEdit ? [moveEdit, transitionEdit] : [transitionEdit];
    });
  }

  /**
   * Move the boundary without saving, unless it would reach an adjacent boundary.
   * @param {number} step In frames for a shot, and in shots for a scene.
   */
  shiftBoundary(step) {
    const boundary = this.#boundary;
    if (!boundary) return;
    const halfFrameSeconds = 0.5 / this.#source.rate;
    const seconds = this.#getShiftedTime(boundary, this.#offset + step);
    if (seconds < boundary.after + halfFrameSeconds || seconds > boundary.before - halfFrameSeconds) return;
    this.#offset += step;
    this.#renderBoundary();
  }

  /** Play across the boundary, or pause. */
  togglePreview() {
    if (!this.#boundary) return;
    const seconds = this.#getShiftedTime(this.#boundary);
    if (this.#player.isPlaying) this.#player.pause();
    else this.#player.showSource(this.#source, seconds - PREVIEW_MARGIN_SECONDS, seconds + PREVIEW_MARGIN_SECONDS);
  }

  /** Go back to the previous boundary, and undo its edits. */
  undoDecision() {
    const step = this.#history.pop();
    if (!step) return;
    for (const save of step.saves.toReversed()) this.#recoverFromFailure(this.editQueue.undoEdit(save));
    this.#savedStepCount = Math.min(this.#savedStepCount, this.#history.length);
    this.#showProgress(step.progress);
  }

  /** @returns {Boundary | undefined} The current boundary, or undefined after the last one. */
  get #boundary() {
    return this.#progress.boundaries[this.#progress.index];
  }

  /** @param {Boundary} boundary */
  #getShiftedTime(boundary, offset = this.#offset) {
    if (boundary.level === "shot") return boundary.time + offset / this.#source.rate;
    return boundary.shot_starts[boundary.shot_starts.indexOf(boundary.time) + offset] ?? boundary.before;
  }

  /**
   * @param {Boundary} boundary
   * @returns {Edit | undefined}
   */
  #buildMoveEdit(boundary) {
    if (!this.#offset) return undefined;
    return ["move", boundary.segment, getEditTime(this.#source, this.#getShiftedTime(boundary))];
  }

  /**
   * Start saving the edits for the current boundary, and show the next one.
   * @param {(boundary: Boundary) => Edit[]} buildEdits It returns no edits to skip the boundary.
   */
  #recordDecision(buildEdits) {
    if (!this.#boundary) return;
    const edits = buildEdits(this.#boundary);
    if (edits.length && this.#panel.matches(".loading")) return; // The user has not seen the frames yet.
    const stepCount = this.#history.length + 1;
    const start = this.#boundary.time;
    const saves = edits.map((edit, editIndex) => {
      const expected = editIndex ? {} : { start }; // The first edit may move the boundary.
      const pendingSave = this.editQueue.saveEdit({ edit, expected }).then((savedEdit) => {
        if (savedEdit) this.#savedStepCount = stepCount;
        return savedEdit;
      });
      this.#recoverFromFailure(pendingSave);
      return pendingSave;
    });
    this.#history.push({ progress: this.#progress, saves });
    const { boundaries, index, skippedCount } = this.#progress;
    this.#showProgress({ boundaries, index: index + 1, skippedCount: skippedCount + (edits.length ? 0 : 1) });
  }

  /**
   * If `pendingSave` fails, the file may have changed, so fetch the boundaries again. If that fails too, go back to the
   * first unsaved boundary.
   * @param {Promise<SavedEdit | undefined>} pendingSave
   */
  async #recoverFromFailure(pendingSave) {
    if ((await pendingSave) || this.editQueue.pendingCount) return;
    const progress = await this.#fetchProgress().catch(() => undefined);
    if (progress) this.#savedStepCount = 0;
    const [firstUnsavedStep] = this.#history.splice(this.#savedStepCount);
    this.#showProgress(progress ?? firstUnsavedStep?.progress ?? this.#progress);
  }

  /** @returns {Promise<ReviewProgress>} The start of the boundaries that are now doubtful. */
  async #fetchProgress() {
    const response = await sendRequest(`${PATH_PREFIX}/api/review?${formatQuery({ video: this.#reviewQueue.video })}`);
    /** @type {ReviewQueue} */
    const { boundaries, revision } = await response.json();
    this.editQueue.revision = revision;
    return { boundaries, index: 0, skippedCount: 0 };
  }

  /** @param {ReviewProgress} progress */
  #showProgress(progress) {
    this.#progress = progress;
    this.#offset = 0;
    this.#renderBoundary();
  }

  #renderProgress() {
    const { boundaries, index, skippedCount } = this.#progress;
    const isFinished = index >= boundaries.length;
    Object.assign(queryElement("progress"), { max: boundaries.length, value: index - skippedCount });
    queryElementAs(HTMLButtonElement, "#undo").disabled = !this.#history.length;
    queryElement("#review-position").textContent = `${Math.min(index + 1, boundaries.length)} of ${boundaries.length}`;
    const textContent = `Review ${skippedCount} skipped`;
    Object.assign(queryElement("#show-skipped"), { textContent, hidden: !skippedCount || isFinished });
    queryElement("#skipped-notice h2").textContent =
      skippedCount === 1 ? "1 boundary was skipped" : `${skippedCount} boundaries were skipped`;
    queryElement("#skipped-notice").hidden = !skippedCount;
    queryElement("#finished-heading").hidden = Boolean(skippedCount);
    queryElement("#finished").hidden = !isFinished;
    this.#panel.hidden = isFinished;
    findElement("#next-video")?.classList.toggle("primary", !skippedCount);
    if (isFinished) findElement(skippedCount ? "#review-skipped" : "#next-video")?.focus();
  }

  #renderBoundary() {
    this.#renderCount += 1;
    this.#renderProgress();
    const boundary = this.#boundary;
    if (!boundary) {
      this.#player.pause();
      return;
    }
    const isScene = boundary.level === "scene";
    const seconds = this.#getShiftedTime(boundary);
    const transitionText = boundary.transition === "gradual" ? "gradual transition" : boundary.transition;
    queryElement(".review-actions h2").replaceChildren(
      `A ${isScene ? "new scene" : transitionText} at ${formatTimecode(this.#source, seconds)}? `,
      createElement("span", { className: "note" }, `confidence ${boundary.confidence.toFixed(2)}`),
    );
    const offsetText = `${this.#offset > 0 ? "+" : "−"}${Math.abs(this.#offset)}`;
    queryElement("#accept span").textContent = this.#offset ? `Move here (${offsetText})` : "Confirm";
    queryElement("#transition-kinds").hidden = isScene;
    queryElement("#shift-label").textContent = isScene ? "Move one shot" : "Move one frame";
    const query = formatQuery({ video: this.#reviewQueue.video, t: seconds.toFixed(3) });
    queryElementAs(HTMLAnchorElement, "#open").href = `${PATH_PREFIX}/watch?${query}`;
    this.#player.showSource(this.#source, seconds);
    this.#renderFrames(boundary, seconds).catch(showErrorToast);
  }

  /**
   * Show the frames around `seconds`, and then prefetch those of the next boundary.
   * @param {Boundary} boundary
   * @param {number} seconds
   */
  async #renderFrames(boundary, seconds) {
    const renderNumber = this.#renderCount;
    const frameTimes = this.#getFrameTimes(boundary, seconds);
    const enlargedIndexes = boundary.level === "scene" || boundary.transition === "cut" ? [2, 3] : [0, 5];
    for (const [side, caption] of queryElements(".pair .time").entries()) {
      caption.textContent = formatTimecode(this.#source, frameTimes[enlargedIndexes[side]]);
    }
    this.#panel.classList.add("loading");
    const imageUrls = await this.#prefetchFrames(boundary, frameTimes);
    if (renderNumber !== this.#renderCount) return;
    const enlargedImages = queryElementsAs(HTMLImageElement, ".pair img");
    const stripImages = queryElementsAs(HTMLImageElement, ".filmstrip img");
    for (const [index, image] of stripImages.entries()) image.src = imageUrls[index];
    for (const [side, image] of enlargedImages.entries()) image.src = imageUrls[enlargedIndexes[side]];
    await Promise.allSettled(enlargedImages.map((image) => image.decode()));
    if (renderNumber !== this.#renderCount) return;
    this.#panel.classList.remove("loading");
    const nextBoundary = this.#progress.boundaries[this.#progress.index + 1];
    // A failure here is reported when that boundary is shown.
    if (nextBoundary)
      this.#prefetchFrames(nextBoundary, this.#getFrameTimes(nextBoundary, nextBoundary.time)).catch(() => null);
  }

  /**
   * Return the times of three frames on each side of `seconds`: adjacent for a cut, and otherwise further apart.
   * For a scene, they are the middle frames of the adjacent shots.
   * @param {Boundary} boundary
   * @param {number} seconds
   */
  #getFrameTimes(boundary, seconds) {
    if (boundary.level === "scene") {
      const edges = [...boundary.shot_starts, boundary.before];
      return [-3, -2, -1, 0, 1, 2].map((offset) => {
        const index = Math.max(0, Math.min(edges.indexOf(seconds) + offset, edges.length - 2));
        return (edges[index] + edges[index + 1]) / 2;
      });
    }
    const { start, end, rate } = this.#source;
    const step = boundary.transition === "cut" ? 1 : Math.max(1, Math.round(GRADUAL_STEP_SECONDS * rate));
    const frameOffsets = [-2 * step - 1, -step - 1, -1, 0, step, 2 * step];
    return frameOffsets.map((offset) => Math.max(start, Math.min(seconds + offset / rate, end - 1 / rate)));
  }

  /**
   * Make the server decode the frames at `frameTimes` and return their image URLs.
   * @param {Boundary} boundary
   * @param {number[]} frameTimes
   */
  async #prefetchFrames(boundary, frameTimes) {
    const { address: apiUrl, content: contentTag } = this.#reviewQueue;
    const timeTexts = frameTimes.map((seconds) => (seconds + SEEK_EPSILON_SECONDS).toFixed(4));
    const imageUrls = timeTexts.map(
      (text) => `${apiUrl}/picture?t=${text}&side=${IMAGE_LONGEST_SIDE}&of=${contentTag}`,
    );
    // One request decodes in one pass, which suits only frames that are close together.
    const requestUrls = boundary.level === "scene" ? imageUrls : [[imageUrls[0], ...timeTexts.slice(1)].join("&also=")];
    await Promise.all(requestUrls.map((url) => sendRequest(url)));
    return imageUrls;
  }
}
