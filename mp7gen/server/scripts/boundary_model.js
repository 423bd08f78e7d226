// The shot and scene starts that the user knows of: those that the page shows, plus the user's own saved edits.
// Other people's edits are left out until the page shows them, so that no command acts on an unseen boundary.

/** @import { Command, EditAction, SavedEdit, StartChanges } from "./edit_queue.js" */
/** @import { VideoDetails } from "./video_editor.js" */

import { findLastIndexAtMost } from "../../web/scripts/binary_search.js";
import { SEEK_EPSILON_SECONDS } from "../../web/scripts/player_source.js";

/** @typedef {"shot" | "scene"} Level */

export class BoundaryModel {
  /** @type {Record<Level, number[]>} Sorted, in seconds. */
  starts;
  /** @type {Record<Level, number[]>} The starts that the user has asked for since the page was last updated. */
  requestedStarts = { shot: [], scene: [] };

  /** @param {VideoDetails} details */
  constructor({ shots, scenes }) {
    this.starts = { shot: shots.map(({ start }) => start), scene: scenes.map(({ start }) => start) };
  }

  /** @param {SavedEdit} savedEdit */
  applyChanges(savedEdit) {
    this.starts = {
      shot: applyStartChanges(this.starts.shot, savedEdit.shot_starts),
      scene: applyStartChanges(this.starts.scene, savedEdit.scene_starts),
    };
  }

  /**
   * Return the index of the shot or scene that contains the frame at `seconds`.
   * @param {Level} level
   * @param {number} seconds
   */
  findIndex(level, seconds) {
    return findSegmentIndex(this.starts[level], seconds);
  }

  /**
   * Return the start that the segment at `seconds` will have when the requested starts have been saved.
   * @param {Level} level
   * @param {number} seconds
   */
  predictStart(level, seconds) {
    const requestedStarts = this.requestedStarts[level].filter((start) => start <= seconds + SEEK_EPSILON_SECONDS / 2);
    return Math.max(this.starts[level][this.findIndex(level, seconds)], ...requestedStarts);
  }
}

/**
 * Return the index in the sorted `starts` of the segment that contains the frame at `seconds`.
 * @param {number[]} starts
 * @param {number} seconds
 */
export function findSegmentIndex(starts, seconds) {
  return findLastIndexAtMost(starts, seconds + SEEK_EPSILON_SECONDS / 2);
}

/**
 * Return a command for the boundary at `start`. The server refuses it if that boundary has been moved or removed.
 * @param {EditAction} action
 * @param {Level} level
 * @param {number} start
 * @param {...(string | number)} values
 * @returns {Command}
 */
export function buildBoundaryCommand(action, level, start, ...values) {
  return { edit: [action, level, ...values], at: start, expected: { start } };
}

/**
 * @param {number[]} starts
 * @param {StartChanges} changes
 */
function applyStartChanges(starts, { added, removed }) {
  const newStarts = new Set([...starts.filter((start) => !removed.includes(start)), ...added]);
  return [...newStarts].sort((first, second) => first - second);
}
