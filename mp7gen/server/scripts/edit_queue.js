// Save the user's edits to one video in order, with undo and redo.

/** @import { PlayerSource } from "../../web/scripts/player_source.js" */

import { dispatchAppEvent } from "../../web/scripts/app_events.js";
import { SEEK_EPSILON_SECONDS } from "../../web/scripts/player_source.js";
import { sendRequest } from "./http.js";
import { hideProgressToast, showToast } from "./toast.js";

/** @typedef {{ added: number[], removed: number[] }} StartChanges */
/**
 * The server's `EditResponse`, with a `message` from `ACTION_LABELS`.
 * @typedef {object} SavedEdit
 * @property {string} message
 * @property {string} before The revision before the edit.
 * @property {string} revision The revision after the edit.
 * @property {StartChanges} shot_starts
 * @property {StartChanges} scene_starts
 */
/** @typedef {keyof typeof ACTION_LABELS} EditAction */
/** @typedef {[action: EditAction, ...values: (string | number)[]]} Edit */
/**
 * An edit that the server applies to the current file, unless its target differs from `expected`.
 * @typedef {object} Command
 * @property {Edit} edit
 * @property {{ text?: string, start?: number, end?: number }} expected What the page showed of the edit's first value.
 * @property {number} [at] If set, the first value is "shot" or "scene", and means the one at this time.
 * @property {string} [id] If set, the server applies the command only once, however often it is sent.
 */
/**
 * A bare `Edit` applies only if the whole file is unchanged. A function is called after all the earlier edits have been
 * saved, and returns null if there is nothing to do.
 * @typedef {Edit | Command | (() => Command | null)} CommandSource
 */

// The server's own messages name segments by id, and after a split or a join the page's numbers differ from the ids.
const ACTION_LABELS = {
  split: "a new shot",
  join: "joined to the one before",
  move: "the boundary's new place",
  scene: "a new scene",
  "scene-detail": "the level of the scenes",
  transition: "the kind of transition",
  confirm: "the boundary is right",
  title: "the title",
  note: "the note",
  unnote: "the note removed",
  text: "the line's words",
  set: "the record",
  "set-value": "the record",
  "add-subject": "a new keyword",
  "remove-subject": "the keyword removed",
  "add-cue": "a new line",
  retime: "the line's times",
  "split-cue": "the line split in two",
  "join-cue": "the line joined to the one before",
  speaker: "the speaker",
};
const MAX_STORED_UNDO_STEPS = 200;
const SKIPPED_MESSAGE = "The change before this one failed.";

/** Each method that saves resolves to the edit concerned, or to undefined after showing why nothing was saved. */
export class EditQueue {
  pendingCount = 0;
  /** The number of pending tasks that would be lost if the page were closed. Typed text has a draft instead. */
  #volatileCount = 0;
  /** @type {Promise<SavedEdit | undefined>} */
  #lastTask = Promise.resolve(undefined);
  #failureCount = 0;
  #textFailureCount = 0;
  /** @type {SavedEdit[]} */
  #undoStack;
  /** @type {SavedEdit[]} */
  #redoStack;
  #apiUrl;
  #onSave;

  /**
   * @param {string} apiUrl The video's URL in the HTTP API.
   * @param {string} revision The revision that the page shows.
   * @param {(savedEdit: SavedEdit) => void} [onSave] Called after each edit, undo and redo, before the next one starts.
   */
  constructor(apiUrl, revision, onSave) {
    this.#apiUrl = apiUrl;
    this.revision = revision;
    this.#onSave = onSave;
    [this.#undoStack, this.#redoStack] = JSON.parse(sessionStorage.getItem(apiUrl) ?? "[[], []]");
    addEventListener("beforeunload", (event) => {
      if (this.#volatileCount) event.preventDefault();
    });
  }

  get undoableEdit() {
    return this.#undoStack.at(-1);
  }

  get redoableEdit() {
    return this.#redoStack.at(-1);
  }

  /** Whether this tab may have saved an edit after the page was rendered, as when it is reloaded during a save. */
  get isPageOutdated() {
    return [...this.#undoStack, ...this.#redoStack].some(({ before }) => before === this.revision);
  }

  /** Resolve to the result of the last task, when all the tasks have finished. */
  waitUntilSaved() {
    return this.#lastTask;
  }

  /** @param {CommandSource} source */
  saveEdit(source) {
    return this.#enqueueTask(async () => {
      const command = typeof source === "function" ? source() : source;
      return command ? this.#postCommand(command) : undefined;
    });
  }

  /**
   * Save typed text, of which the caller keeps a draft. A failure goes to `onFailure` instead of the toast.
   * @param {Command} command
   * @param {{ onFailure: (error: Error) => void, isUndoable: boolean }} options
   */
  saveText(command, { onFailure, isUndoable }) {
    return this.#enqueueTask(() => this.#postCommand(command, isUndoable), onFailure);
  }

  /**
   * Send `command` at once, in a request that outlives the page.
   * @param {Command} command
   */
  sendOnUnload(command) {
    const options = { body: this.#buildRequestBody(command), keepalive: true };
    sendRequest(`${this.#apiUrl}/edits`, options).catch(() => null); // The draft is sent again by the next page.
  }

  /** @param {Promise<SavedEdit | undefined>} [lastSave] If this save changed nothing, no earlier edit is reverted. */
  undoEdit(lastSave) {
    return this.#enqueueRevert(this.#undoStack, this.#redoStack, "Undone", lastSave);
  }

  redoEdit() {
    return this.#enqueueRevert(this.#redoStack, this.#undoStack, "Redone");
  }

  /**
   * Show the result of the current task, unless later ones are pending: "Saved" must mean that everything is.
   * @param {string} text
   */
  #showResult(text) {
    if (this.pendingCount === 1) showToast(text);
  }

  /** @param {Edit | Command} command */
  #buildRequestBody(command) {
    const { edit, ...conditions } = Array.isArray(command) ? { edit: command, revision: this.revision } : command;
    const [action, ...values] = edit;
    return { action, values, ...conditions };
  }

  /** @param {Edit | Command} command */
  async #postCommand(command, isUndoable = true) {
    const body = this.#buildRequestBody(command);
    const savedEdit = await this.#postChange("edits", body, ACTION_LABELS[body.action]);
    if (savedEdit.before === savedEdit.revision) return savedEdit;
    if (isUndoable) {
      this.#undoStack.push(savedEdit);
      this.#redoStack.length = 0;
    }
    this.#showResult(`Saved: ${savedEdit.message}`);
    return savedEdit;
  }

  /**
   * Revert the top of `sourceStack`, and push that reversal on `targetStack`. Other people's edits are kept.
   * @param {SavedEdit[]} sourceStack
   * @param {SavedEdit[]} targetStack
   * @param {string} toastPrefix
   * @param {Promise<SavedEdit | undefined>} [lastSave]
   */
  #enqueueRevert(sourceStack, targetStack, toastPrefix, lastSave) {
    const initialTextFailureCount = this.#textFailureCount;
    return this.#enqueueTask(async () => {
      // The user meant to undo the text that has just failed, rather than the edit before it.
      if (initialTextFailureCount !== this.#textFailureCount) return undefined;
      const lastEdit = await lastSave;
      if (lastEdit && lastEdit.before === lastEdit.revision) return lastEdit;
      const savedEdit = sourceStack.at(-1);
      if (!savedEdit) {
        this.#showResult("There is nothing to undo or redo.");
        return undefined;
      }
      const body = { revision: savedEdit.revision, to: savedEdit.before, merge: true };
      try {
        targetStack.push(await this.#postChange("restore", body, savedEdit.message));
      } catch (error) {
        // A step that the server refuses must not block the earlier steps.
        if ([400, 409].includes(getErrorDetails(error).status ?? 0)) sourceStack.pop();
        throw error;
      }
      this.#showResult(`${toastPrefix}: ${savedEdit.message}`);
      return sourceStack.pop();
    });
  }

  /**
   * @param {"edits" | "restore"} route
   * @param {object} body
   * @param {string} message
   */
  async #postChange(route, body, message) {
    const response = await sendRequest(`${this.#apiUrl}/${route}`, { body });
    /** @type {SavedEdit} */
    const savedEdit = { ...(await response.json()), message };
    // Otherwise the file has changes that the page does not show.
    if (savedEdit.before === this.revision) this.revision = savedEdit.revision;
    this.#onSave?.(savedEdit);
    return savedEdit;
  }

  /**
   * Run `task` after the pending ones. It is skipped if one of those fails, as it may depend on that one. Nothing
   * depends on typed text.
   * @param {() => Promise<SavedEdit | undefined>} task
   * @param {(error: Error) => void} [onTextFailure] Set if the task saves typed text.
   */
  #enqueueTask(task, onTextFailure) {
    const initialFailureCount = this.#failureCount;
    this.pendingCount += 1;
    if (!onTextFailure) this.#volatileCount += 1;
    showToast("Saving…", "progress");
    this.#lastTask = this.#lastTask.then(async () => {
      try {
        if (initialFailureCount === this.#failureCount) return await task();
        onTextFailure?.(new Error(SKIPPED_MESSAGE));
      } catch (error) {
        this.#reportFailure(/** @type {Error} */ (error), onTextFailure);
      } finally {
        this.pendingCount -= 1;
        if (!onTextFailure) this.#volatileCount -= 1;
        if (!this.pendingCount) hideProgressToast();
        const stacks = [this.#undoStack.slice(-MAX_STORED_UNDO_STEPS), this.#redoStack];
        sessionStorage.setItem(this.#apiUrl, JSON.stringify(stacks));
      }
      return undefined;
    });
    dispatchAppEvent("editstart");
    return this.#lastTask;
  }

  /**
   * @param {Error} error
   * @param {(error: Error) => void} [onTextFailure]
   */
  #reportFailure(error, onTextFailure) {
    if (onTextFailure) {
      this.#textFailureCount += 1;
      onTextFailure(error);
      return;
    }
    const skippedCount = this.pendingCount - 1;
    const skippedText = skippedCount === 1 ? "The change after it was" : `The ${skippedCount} changes after it were`;
    this.#failureCount += 1;
    showToast(skippedCount ? `${error.message} ${skippedText} not made either.` : error.message, "error");
  }
}

/**
 * Return the HTTP status and the JSON body of a request that failed with `error`. Both are missing without a response.
 * @param {unknown} error
 * @returns {{ status?: number, current_text?: string }}
 */
export function getErrorDetails(error) {
  return (error instanceof Error && error.cause) || {};
}

/**
 * Return the time to send in an edit for the frame that is displayed at `seconds`.
 *
 * The server rounds to the nearest frame start. With a variable frame rate, `seconds` could round to the next frame.
 * @param {PlayerSource} source
 * @param {number} seconds
 */
export function getEditTime(source, seconds) {
  return Math.max(source.start, seconds - 0.5 / source.rate + 1.5 * SEEK_EPSILON_SECONDS);
}
