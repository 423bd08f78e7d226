// Text fields that save on Enter, on losing the focus and on leaving the page, and revert on Escape.
// `defaultValue` is the saved text.

/** @import { SavedEdit } from "./edit_queue.js" */
/** @import { Draft, TextTarget } from "./text_drafts.js" */
/** @import { VideoEditor } from "./video_editor.js" */

import { waitForPointerRelease } from "./pointer_state.js";

/** @typedef {HTMLInputElement | HTMLTextAreaElement} TextField */

// These actions add a text instead of replacing one, so their field is empty again afterwards.
const ADDING_ACTIONS = ["note", "add-cue", "add-subject"];

/** @param {TextField} field */
export function isUnsaved(field) {
  return field.value.trim() !== field.defaultValue.trim();
}

/**
 * Keep a draft of what is typed in `field`, and save it when the user leaves. The player pauses meanwhile.
 * @param {VideoEditor} editor
 * @param {TextField} field
 * @param {object} options
 * @param {() => TextTarget} options.getTarget
 * @param {(text: string, pendingSave: Promise<SavedEdit | undefined>) => void} [options.onSubmit]
 * @param {(submittedText: string | null) => void} [options.onClose] Called after any click that left the field.
 */
export function enableFieldEditing({ drafts, player }, field, { getTarget, onSubmit, onClose }) {
  /** @type {Draft | null} */
  let draft = null;

  const updateDraft = () => {
    if (!isUnsaved(field)) {
      if (draft) drafts.discardDraft(draft);
      draft = null;
      drafts.openFieldFinishers.delete(finishEditing);
      return;
    }
    const target = getTarget();
    // The precondition is the text that the user began with, even if the page has been updated since.
    const expected = { ...target.expected, text: draft?.target.expected?.text ?? field.defaultValue };
    draft = Object.assign(draft ?? drafts.createDraft(target, ""), {
      target: { ...target, expected },
      text: field.value,
    });
    drafts.storeDraft(draft);
    drafts.openFieldFinishers.add(finishEditing);
  };

  const finishEditing = () => {
    updateDraft();
    const submittedDraft = draft;
    draft = null;
    drafts.openFieldFinishers.delete(finishEditing);
    if (submittedDraft && !ADDING_ACTIONS.includes(submittedDraft.target.edit[0])) field.defaultValue = field.value;
    field.value = field.defaultValue;
    if (submittedDraft) {
      const pendingSave = drafts.submitDraft(submittedDraft);
      onSubmit?.(submittedDraft.text, pendingSave);
    }
    waitForPointerRelease().then(() => onClose?.(submittedDraft?.text ?? null));
  };

  /** @type {HTMLElement} */
  const element = field;
  element.addEventListener("focus", () => player.pause());
  element.addEventListener("input", updateDraft);
  element.addEventListener("blur", () => {
    if (document.activeElement !== field) finishEditing(); // Switching to another window does not finish the edit.
  });
  element.addEventListener("keydown", (event) => {
    const isEscape = event.key === "Escape";
    if (event.isComposing || !(isEscape || (event.key === "Enter" && !event.shiftKey))) return;
    event.preventDefault();
    if (isEscape) field.value = field.defaultValue;
    field.blur();
  });
}
