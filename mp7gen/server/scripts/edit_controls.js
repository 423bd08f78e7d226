// The buttons and shortcuts of the video page that edit shots and scenes, and those for undo and redo.

/** @import { Command, SavedEdit } from "./edit_queue.js" */
/** @import { VideoEditor } from "./video_editor.js" */

import { addAppEventListener } from "../../web/scripts/app_events.js";
import { getEventTarget, queryElement, queryElementAs } from "../../web/scripts/dom.js";
import { buildBoundaryCommand } from "./boundary_model.js";
import { getEditTime } from "./edit_queue.js";
import { bindShortcuts } from "./shortcuts.js";

/**
 * Each builds the command of a button for the frame at `seconds`, or returns null if the button does not apply there.
 * @type {Record<string, (editor: VideoEditor, seconds: number) => Command | null>}
 */
const COMMAND_BUILDERS = {
  "#split": (editor, seconds) =>
    isAtShotStart(editor, seconds) ? null : { edit: ["split", getEditTime(editor.source, seconds)], expected: {} },
  "#join": (editor, seconds) => buildShotCommand(editor, seconds, "join"),
  "#confirm": (editor, seconds) => buildShotCommand(editor, seconds, "confirm"),
  "#toggle-scene": (editor, seconds) => {
    const command = buildShotCommand(editor, seconds, "scene");
    if (!command || !isSceneStart(editor, seconds)) return command;
    return buildBoundaryCommand("join", "scene", findShotStart(editor, seconds));
  },
  "#move": buildMoveCommand,
};

/** @param {VideoEditor} editor */
export function enableUndoControls(editor) {
  const undoButton = queryElementAs(HTMLButtonElement, "#undo");
  const redoButton = queryElementAs(HTMLButtonElement, "#redo");
  undoButton.addEventListener("click", () => editor.undoEdit());
  redoButton.addEventListener("click", () => editor.redoEdit());
  document.addEventListener("keydown", (event) => {
    const isTextInput = getEventTarget(event).matches("input:not([type=range]), textarea");
    if (isTextInput || !(event.ctrlKey || event.metaKey)) return;
    const key = event.key.toLowerCase();
    if (key !== "z" && key !== "y") return;
    event.preventDefault();
    if (key === "z" && !event.shiftKey) editor.undoEdit();
    else editor.redoEdit();
  });
  const updateButtons = () => {
    updateUndoButton(undoButton, editor.queue.undoableEdit);
    if (editor.queue.pendingCount) undoButton.disabled = false;
    updateUndoButton(redoButton, editor.queue.redoableEdit);
  };
  addAppEventListener("editstart", updateButtons);
  addAppEventListener("pagerefresh", updateButtons);
  addAppEventListener("editcomplete", updateButtons);
  updateButtons();
}

/**
 * Enable the controls that edit the shot at the player's time. The video must have shots.
 * @param {VideoEditor} editor
 */
export function enableShotControls(editor) {
  for (const [selector, buildCommand] of Object.entries(COMMAND_BUILDERS)) {
    const button = queryElement(selector);
    button.addEventListener("click", () => {
      editor.player.pause();
      button.blur(); // Otherwise Space would press the button again instead of playing.
      // The frame is the one shown now, but its shot is looked up only when the earlier edits have been saved.
      const { boundaries, player } = editor;
      const seconds = player.currentSeconds;
      if (selector === "#split") boundaries.requestedStarts.shot.push(seconds);
      if (selector === "#toggle-scene") boundaries.requestedStarts.scene.push(boundaries.predictStart("shot", seconds));
      editor.applyEdit(() => buildCommand(editor, seconds));
    });
  }
  const transitionSelect = queryElementAs(HTMLSelectElement, "#transition");
  let isPointerChoice = false;
  transitionSelect.addEventListener("pointerdown", () => (isPointerChoice = true));
  transitionSelect.addEventListener("keydown", () => (isPointerChoice = false));
  transitionSelect.addEventListener("focus", () => editor.player.pause());
  transitionSelect.addEventListener("change", () => {
    const [seconds, kind] = [editor.player.currentSeconds, transitionSelect.value];
    editor.applyEdit(() => buildShotCommand(editor, seconds, "transition", kind));
    if (isPointerChoice) transitionSelect.blur(); // Shortcuts are inactive while it has the focus.
  });
  bindShortcuts({ s: "#split", j: "#join", m: "#move", c: "#confirm", g: "#toggle-scene" });
  addAppEventListener("timechange", () => updateShotControls(editor));
  addAppEventListener("editstart", () => updateShotControls(editor));
  addAppEventListener("editcomplete", () => updateShotControls(editor));
  updateShotControls(editor);
}

/**
 * @param {HTMLButtonElement} button
 * @param {SavedEdit | undefined} savedEdit The edit that `button` would revert.
 */
function updateUndoButton(button, savedEdit) {
  button.disabled = !savedEdit;
  button.title = savedEdit?.message ?? "";
}

/** @param {VideoEditor} editor */
function updateShotControls(editor) {
  const seconds = editor.player.currentSeconds;
  const isFirstShot = !editor.boundaries.findIndex("shot", seconds);
  const shot = editor.details.shots[editor.storyboard.board.currentIndex];
  // The pending edits may change which commands apply, so none is disabled until they have been saved.
  const isIdle = !editor.queue.pendingCount;
  for (const [selector, buildCommand] of Object.entries(COMMAND_BUILDERS)) {
    const isConfirmed =
      selector === "#confirm" && shot?.set_by === "person" && shot.start === findShotStart(editor, seconds);
    queryElement(selector).toggleAttribute("disabled", isIdle && (isConfirmed || !buildCommand(editor, seconds)));
  }
  const transitionSelect = queryElementAs(HTMLSelectElement, "#transition");
  transitionSelect.disabled = isIdle && isFirstShot;
  if (isIdle) transitionSelect.value = shot?.transition ?? "cut";
  const startsScene = isSceneStart(editor, seconds);
  const sceneButton = queryElement("#toggle-scene");
  const sceneLabel = queryElement("span", sceneButton);
  const [sceneNoun, shotNoun] = editor.source.audio_only ? ["section", "passage"] : ["scene", "shot"];
  const labelText = startsScene && !isFirstShot ? `Join ${sceneNoun}s` : `New ${sceneNoun}`;
  if (sceneLabel.textContent !== labelText) sceneLabel.textContent = labelText;
  sceneButton.title = startsScene
    ? `Join this ${sceneNoun} to the one before`
    : `Start a new ${sceneNoun} with this ${shotNoun}`;
}

/**
 * @param {VideoEditor} editor
 * @param {number} seconds
 */
function findShotStart({ boundaries }, seconds) {
  return boundaries.starts.shot[boundaries.findIndex("shot", seconds)];
}

/**
 * @param {VideoEditor} editor
 * @param {number} seconds
 */
function isAtShotStart(editor, seconds) {
  return seconds - findShotStart(editor, seconds) < 0.5 / editor.source.rate;
}

/**
 * Return whether the shot at `seconds` is the first of its scene.
 * @param {VideoEditor} editor
 * @param {number} seconds
 */
function isSceneStart(editor, seconds) {
  const { boundaries } = editor;
  return boundaries.starts.scene[boundaries.findIndex("scene", seconds)] === findShotStart(editor, seconds);
}

/**
 * Return a command for the start of the shot at `seconds`, or null for the first shot, which starts at no boundary.
 * @param {VideoEditor} editor
 * @param {number} seconds
 * @param {"join" | "confirm" | "scene" | "transition"} action
 * @param {...string} values
 */
function buildShotCommand(editor, seconds, action, ...values) {
  if (!editor.boundaries.findIndex("shot", seconds)) return null;
  return buildBoundaryCommand(action, "shot", findShotStart(editor, seconds), ...values);
}

/**
 * Return a command that moves the nearer end of the shot at `seconds` to that frame. The video's own ends cannot move.
 * @param {VideoEditor} editor
 * @param {number} seconds
 */
function buildMoveCommand(editor, seconds) {
  const starts = editor.boundaries.starts.shot;
  if (starts.length < 2 || isAtShotStart(editor, seconds)) return null;
  const index = editor.boundaries.findIndex("shot", seconds);
  const [start, nextStart = Infinity] = starts.slice(index, index + 2);
  const movedStart = !index || nextStart - seconds < seconds - start ? nextStart : start;
  return buildBoundaryCommand("move", "shot", movedStart, getEditTime(editor.source, seconds));
}
