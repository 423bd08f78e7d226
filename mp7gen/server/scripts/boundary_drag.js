// Move the start of a shot or a scene by dragging it on the timeline. The player previews the new first frame.

/** @import { Segment, VideoEditor } from "./video_editor.js" */

import { getFrameStart, SEEK_EPSILON_SECONDS } from "../../web/scripts/player_source.js";
import { buildBoundaryCommand } from "./boundary_model.js";

/**
 * @typedef {object} Drag
 * @property {"shot" | "scene"} level
 * @property {Segment} segment The segment whose start is dragged.
 * @property {Segment} previousSegment
 * @property {number} startX
 * @property {boolean} hasMoved
 */

const HANDLE_RADIUS_PIXELS = 5;
const DRAG_THRESHOLD_PIXELS = 2;

/** @param {VideoEditor} editor */
export function enableBoundaryDrag(editor) {
  const { player } = editor;
  const { timeline } = editor.storyboard;
  const { canvas } = timeline;
  /** @type {Drag | null} */
  let drag = null;

  /** @param {MouseEvent} event */
  const finishDrag = (event) => {
    const finishedDrag = drag;
    drag = null;
    if (!finishedDrag?.hasMoved) return;
    event.stopPropagation(); // Otherwise the canvas would play the block under the pointer.
    const { start } = finishedDrag.segment;
    if (Math.abs(player.currentSeconds - start) > SEEK_EPSILON_SECONDS) {
      editor.applyEdit(buildBoundaryCommand("move", finishedDrag.level, start, editor.getCurrentEditTime()));
    }
  };

  canvas.addEventListener("pointerdown", (event) => {
    drag = event.button || event.pointerType === "touch" ? null : findDragAt(editor, event);
    if (drag) canvas.setPointerCapture(event.pointerId);
  });
  canvas.addEventListener("pointermove", (event) => {
    if (!drag) {
      canvas.style.cursor = findDragAt(editor, event) ? "col-resize" : "";
      return;
    }
    timeline.tooltip.hidden = true;
    drag.hasMoved ||= Math.abs(event.offsetX - drag.startX) > DRAG_THRESHOLD_PIXELS;
    if (drag.hasMoved) player.showSource(editor.source, getDraggedTime(editor, drag, event.offsetX));
  });
  timeline.root.addEventListener("click", finishDrag, { capture: true });
  canvas.addEventListener("pointercancel", () => {
    drag = null;
  });
  document.addEventListener("keydown", ({ key }) => {
    if (key !== "Escape" || !drag) return;
    player.seek(drag.segment.start);
    drag = null;
  });
}

/**
 * Return the drag that would start at the pointer, or null if there is no boundary under it.
 * @param {VideoEditor} editor
 * @param {PointerEvent} event
 * @returns {Drag | null}
 */
function findDragAt({ details, storyboard: { timeline } }, event) {
  const trackStyle = timeline.findTrackAt(event)?.style;
  if (trackStyle !== "shots" && trackStyle !== "scenes") return null;
  /** @type {Segment[]} */
  const segments = details[trackStyle];
  if (segments.length < 2) return null;
  /** @param {Segment} candidate */
  const getDistance = (candidate) => Math.abs(timeline.getX(candidate.start) - event.offsetX);
  const segment = segments
    .slice(1)
    .reduce((nearest, candidate) => (getDistance(candidate) < getDistance(nearest) ? candidate : nearest));
  const segmentWidth = (segment.end - segment.start) * timeline.pixelsPerSecond;
  if (getDistance(segment) > Math.min(HANDLE_RADIUS_PIXELS, segmentWidth / 3)) return null;
  const level = trackStyle === "shots" ? "shot" : "scene";
  return {
    level,
    segment,
    previousSegment: segments[segments.indexOf(segment) - 1],
    startX: event.offsetX,
    hasMoved: false,
  };
}

/**
 * Return the frame start nearest to the dragged boundary that leaves both segments at least one frame.
 * @param {VideoEditor} editor
 * @param {Drag} drag
 * @param {number} x
 */
function getDraggedTime({ source, storyboard: { timeline } }, { segment, previousSegment, startX }, x) {
  const frameSeconds = 1 / source.rate;
  const seconds = segment.start + (x - startX) / timeline.pixelsPerSecond + frameSeconds / 2;
  const minSeconds = previousSegment.start + frameSeconds;
  return getFrameStart(source, Math.max(minSeconds, Math.min(seconds, segment.end - frameSeconds)));
}
