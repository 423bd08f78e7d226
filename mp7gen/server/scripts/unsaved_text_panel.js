// The panel that shows typed text which could not be saved, beside the conflicting text if there is one.
// It never takes the focus, because the user may already be typing the next note.

/** @import { Draft, TextDrafts } from "./text_drafts.js" */

import { createElement, queryElement } from "../../web/scripts/dom.js";

export class UnsavedTextPanel {
  #root = createElement("section", { id: "unsaved-texts", ariaLabel: "Text that is not saved" });
  /** @type {Map<string, HTMLElement>} */
  #itemByDraftId = new Map();
  #drafts;

  /** @param {TextDrafts} drafts */
  constructor(drafts) {
    this.#drafts = drafts;
    this.#root.hidden = true;
    queryElement("#toast").after(this.#root);
  }

  /**
   * @param {Draft} draft
   * @param {string} reason
   * @param {string} [currentText] The text that someone else saved in its place.
   */
  showDraft(draft, reason, currentText) {
    const isConflict = currentText !== undefined;
    const field = createElement("textarea", { value: draft.text, rows: 2, maxLength: 20000 });
    field.addEventListener("input", () => this.#drafts.storeDraft(Object.assign(draft, { text: field.value })));
    const saveText = () => {
      const { target } = draft;
      const newTarget = isConflict ? { ...target, expected: { ...target.expected, text: currentText } } : target;
      // The id is kept, in case the first request was applied and only its response was lost.
      this.hideDraft(draft.id);
      this.#drafts.submitDraft({ ...this.#drafts.createDraft(newTarget, field.value), id: draft.id });
    };
    const discardText = () => this.#drafts.discardDraft(draft);
    const item = createElement(
      "div",
      {},
      createElement("p", { role: "alert" }, createElement("b", {}, `Not saved: ${draft.target.label}. `), reason),
      isConflict ? createElement("p", {}, "Their text", createElement("q", { dir: "auto" }, currentText)) : "",
      createElement("label", {}, "Your text", field),
      createElement("button", { className: "primary", onclick: saveText }, isConflict ? "Use mine" : "Save"),
      createElement("button", { onclick: discardText }, isConflict ? "Keep theirs" : "Discard"),
    );
    this.hideDraft(draft.id);
    this.#itemByDraftId.set(draft.id, item);
    this.#root.hidden = false;
    this.#root.append(item);
  }

  /** @param {string} draftId */
  hideDraft(draftId) {
    this.#itemByDraftId.get(draftId)?.remove();
    this.#itemByDraftId.delete(draftId);
    this.#root.hidden = !this.#itemByDraftId.size;
  }
}
