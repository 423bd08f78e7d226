// Keep typed text in `localStorage` from its first keystroke until the server has saved it.
//
// A draft is submitted when the user leaves its field or the page. The next page of the same video submits it again,
// which is safe because the server applies each id once.

/** @import { Command, Edit, EditQueue, SavedEdit } from "./edit_queue.js" */

import { queryElement } from "../../web/scripts/dom.js";
import { getErrorDetails } from "./edit_queue.js";
import { UnsavedTextPanel } from "./unsaved_text_panel.js";

/**
 * Where typed text goes. The text is appended to `edit` as its last value.
 * @typedef {object} TextTarget
 * @property {string} label Names the text for the user, such as "the title of shot 3".
 * @property {Edit} edit
 * @property {number} [at] See `Command`.
 * @property {Command["expected"]} [expected]
 */
/** @typedef {{ id: string, tabId: string, target: TextTarget, text: string, isSubmitted: boolean }} Draft */

const TAB_ID_KEY = "mp7gen-tab-id";
const UNFINISHED_MESSAGE = "It was typed in a page that closed unexpectedly, or that is still open.";

export class TextDrafts {
  /** @type {Map<string, Draft>} The drafts that this page has submitted and the server has not saved, by id. */
  #submittedDrafts = new Map();
  /** @type {Set<() => void>} Each submits the text of a field that is being edited. */
  openFieldFinishers = new Set();
  #tabId = sessionStorage.getItem(TAB_ID_KEY) ?? createUniqueId();
  #panel = new UnsavedTextPanel(this);
  #keyPrefix;
  #queue;
  #onSubmit;

  /**
   * @param {string} apiUrl The video's URL in the HTTP API.
   * @param {EditQueue} queue
   * @param {(pendingSave: Promise<SavedEdit | undefined>) => void} onSubmit
   */
  constructor(apiUrl, queue, onSubmit) {
    // Different stores are often served at the same origin, one after the other.
    this.#keyPrefix = `mp7gen-draft ${JSON.stringify([queryElement(".brand").textContent, apiUrl])} `;
    this.#queue = queue;
    this.#onSubmit = onSubmit;
    sessionStorage.setItem(TAB_ID_KEY, this.#tabId);
    addEventListener("pagehide", () => {
      for (const finishField of this.openFieldFinishers) finishField();
      for (const draft of this.#submittedDrafts.values()) queue.sendOnUnload(buildCommand(draft));
    });
    addEventListener("storage", ({ key, newValue }) => {
      if (key?.startsWith(this.#keyPrefix) && !newValue) this.#forgetDraft(key.slice(this.#keyPrefix.length));
    });
  }

  /** Submit the drafts that earlier pages left, and show those that were never finished. */
  recoverDrafts() {
    const keys = Object.keys(localStorage).filter((key) => key.startsWith(this.#keyPrefix));
    for (const key of keys.sort()) {
      /** @type {Draft | null} Another tab may have just removed it. */
      const draft = JSON.parse(localStorage.getItem(key) ?? "null");
      if (draft?.isSubmitted) this.submitDraft(draft);
      else if (draft) this.#panel.showDraft(draft, UNFINISHED_MESSAGE);
    }
  }

  /**
   * Return a new draft, which is not stored yet.
   * @param {TextTarget} target
   * @param {string} text
   * @returns {Draft}
   */
  createDraft(target, text) {
    return { id: createUniqueId(), tabId: this.#tabId, target, text, isSubmitted: false };
  }

  /** @param {Draft} draft */
  storeDraft(draft) {
    localStorage.setItem(this.#keyPrefix + draft.id, JSON.stringify(draft));
  }

  /** @param {Draft} draft */
  discardDraft({ id }) {
    localStorage.removeItem(this.#keyPrefix + id);
    this.#forgetDraft(id);
  }

  /**
   * Save `draft`. If that fails, it is shown in the panel.
   * @param {Draft} draft
   */
  async submitDraft(draft) {
    draft.isSubmitted = true;
    this.storeDraft(draft);
    this.#submittedDrafts.set(draft.id, draft);
    const pendingSave = this.#queue.saveText(buildCommand(draft), {
      onFailure: (error) => this.#panel.showDraft(draft, error.message, getErrorDetails(error).current_text),
      isUndoable: draft.tabId === this.#tabId,
    });
    this.#onSubmit(pendingSave);
    const savedEdit = await pendingSave;
    if (savedEdit) this.discardDraft(draft);
    return savedEdit;
  }

  /** @param {string} id */
  #forgetDraft(id) {
    this.#submittedDrafts.delete(id);
    this.#panel.hideDraft(id);
  }
}

/**
 * @param {Draft} draft
 * @returns {Command}
 */
function buildCommand({ id, target: { edit, at, expected = {} }, text }) {
  return { edit: [...edit, text], at, expected, id };
}

/** Return an id that sorts by time. `crypto.randomUUID` is missing on a page that is served by plain HTTP. */
function createUniqueId() {
  return `${Date.now()}-${crypto.getRandomValues(new Uint32Array(2)).join("-")}`;
}
