// The form that edits the title and the notes of the current shot, the current scene or the whole video.

/** @import { AnnotatedRange, VideoEditor } from "./video_editor.js" */
/** @import { TextTarget } from "./text_drafts.js" */

import { addAppEventListener } from "../../web/scripts/app_events.js";
import { createElement, getShortcutKey, queryElement, queryElementAs, queryElements } from "../../web/scripts/dom.js";
import { SEEK_EPSILON_SECONDS } from "../../web/scripts/player_source.js";
import { findSegmentIndex } from "./boundary_model.js";
import { enableFieldEditing, isUnsaved } from "./editable_field.js";

/**
 * The form's segment, given by level and time rather than by id. A title that is typed right after a split therefore
 * goes to the new shot, even if the page does not show that shot yet.
 * @typedef {{ level: "shot" | "scene" | "video", seconds: number }} SegmentLocator
 */
/** @typedef {{ locator: SegmentLocator, action: "title" | "note", text: string }} SubmittedText */

const AUDIO_NOUN_BY_LEVEL = new Map([
  ["video", "recording"],
  ["scene", "section"],
  ["shot", "passage"],
]);

export class AnnotationForm {
  #form = queryElement("#annotation-form");
  #titleField = queryElementAs(HTMLInputElement, "[name=title]", this.#form);
  #noteField = queryElementAs(HTMLInputElement, "[name=note]", this.#form);
  /** @type {SegmentLocator} It follows the player, except while a field has unsaved text. */
  #locator = { level: "video", seconds: 0 };
  /** @type {Set<SubmittedText>} The texts that `editor.details` does not have yet. */
  #submittedTexts = new Set();
  #editor;

  /** @param {VideoEditor} editor */
  constructor(editor) {
    this.#editor = editor;
    this.#enableField(this.#titleField, "title");
    this.#enableField(this.#noteField, "note");
    const tabs = queryElements(".tabs button", this.#form);
    for (const selectedTab of tabs) {
      selectedTab.addEventListener("click", () => {
        for (const tab of tabs) tab.ariaPressed = String(tab === selectedTab);
        this.#renderForm();
        this.#titleField.focus();
      });
    }
    this.#form.addEventListener("submit", (event) => event.preventDefault());
    document.addEventListener("keydown", (event) => {
      const field = { t: this.#titleField, a: this.#noteField }[getShortcutKey(event)];
      if (!field) return;
      event.preventDefault();
      field.focus();
    });
    addAppEventListener("currentcardchange", () => this.#renderForm());
    addAppEventListener("pagerefresh", () => {
      this.#submittedTexts.clear();
      this.#renderForm();
    });
    this.#renderForm();
  }

  /**
   * @param {HTMLInputElement} field
   * @param {"title" | "note"} action
   */
  #enableField(field, action) {
    field.addEventListener("focus", () => this.#renderForm());
    enableFieldEditing(this.#editor, field, {
      getTarget: () => this.#buildTarget(action),
      onSubmit: async (text, pendingSave) => {
        const submittedText = { locator: this.#locator, action, text: text.trim() };
        this.#submittedTexts.add(submittedText);
        if (await pendingSave) return;
        this.#submittedTexts.delete(submittedText);
        this.#renderForm();
      },
      onClose: () => this.#renderForm(),
    });
  }

  /**
   * @param {"title" | "note"} action
   * @returns {TextTarget}
   */
  #buildTarget(action) {
    const { level, seconds } = this.#locator;
    const { name } = this.#findSegment(this.#locator);
    const label = action === "title" ? `the title of ${name}` : `a note on ${name}`;
    return { label, edit: [action, level], at: level === "video" ? undefined : seconds + SEEK_EPSILON_SECONDS / 4 };
  }

  /**
   * Return the segment at `locator`. Its `id` is null if the user has just created it, and undefined if there is none.
   * @param {SegmentLocator} locator
   * @returns {Pick<AnnotatedRange, "start" | "title" | "notes"> & { id?: string | null, name: string }}
   */
  #findSegment({ level, seconds }) {
    const { details, boundaries } = this.#editor;
    const noun = this.#editor.source.audio_only ? AUDIO_NOUN_BY_LEVEL.get(level) : level;
    if (level === "video") return { ...details, id: "video", name: `the ${noun}` };
    const segments = level === "shot" ? details.shots : details.scenes;
    const startSeconds = segments.map((segment) => segment.start);
    const index = findSegmentIndex(startSeconds, seconds);
    const requestedStarts = boundaries.requestedStarts[level];
    const start = boundaries.predictStart(level, seconds);
    const isNew =
      start > startSeconds[index] && requestedStarts.some((time) => Math.abs(time - start) < SEEK_EPSILON_SECONDS);
    if (isNew) return { id: null, name: `the new ${noun}`, start, title: null, notes: [] };
    return { ...segments[index], name: `${noun} ${index + 1}` };
  }

  /**
   * Return the texts of `action` that were submitted for the form's segment, which starts at `start`.
   * @param {"title" | "note"} action
   * @param {number} start
   */
  #listSubmittedTexts(action, start) {
    return [...this.#submittedTexts]
      .filter((item) => item.action === action && item.locator.level === this.#locator.level)
      .filter(({ locator }) => this.#findSegment(locator).start === start)
      .map(({ text }) => text);
  }

  #renderForm() {
    const titleField = this.#titleField;
    if (!isUnsaved(titleField) && !isUnsaved(this.#noteField)) {
      const { value } = queryElementAs(HTMLButtonElement, '[aria-pressed="true"]', this.#form);
      const level = /** @type {SegmentLocator["level"]} */ (value);
      this.#locator = { level, seconds: this.#editor.player.currentSeconds };
    }
    const { id, name, start, title, notes } = this.#findSegment(this.#locator);
    if (id === undefined) return;
    titleField.placeholder = `Title of ${name} (T)`;
    this.#noteField.placeholder = `Add a note to ${name} (A)`;
    const savedTitle = (this.#listSubmittedTexts("title", start).at(-1) ?? title ?? "").replace(/\s+/g, " ");
    if (!isUnsaved(titleField) && titleField.defaultValue !== savedTitle) {
      titleField.defaultValue = savedTitle;
      titleField.value = savedTitle;
    }
    const submittedNotes = this.#listSubmittedTexts("note", start).filter((text) => !notes.includes(text));
    queryElement("ul", this.#form).replaceChildren(
      ...notes.map((text) => this.#createNoteItem(id ?? "", text)),
      ...submittedNotes.map((text) => createElement("li", { className: "note" }, text)),
    );
  }

  /**
   * @param {string} segmentId
   * @param {string} text
   */
  #createNoteItem(segmentId, text) {
    const onclick = () => this.#editor.applyEdit({ edit: ["unnote", segmentId, text], expected: {} });
    const removeButton = createElement("button", { type: "button", title: "Remove this note", onclick }, "✕");
    return createElement("li", {}, createElement("span", {}, text), removeButton);
  }
}
