// Edit the text of a cue in the transcript, in a text area below it.

/** @import { VideoEditor } from "./video_editor.js" */

import { addAppEventListener } from "../../web/scripts/app_events.js";
import {
  createElement,
  findElement,
  getEventTarget,
  getShortcutKey,
  queryElement,
  queryElements,
} from "../../web/scripts/dom.js";
import { enableFieldEditing } from "./editable_field.js";

export class CueEditor {
  #editor;

  /** @param {VideoEditor} editor */
  constructor(editor) {
    this.#editor = editor;
    document.addEventListener("keydown", (event) => {
      if (getShortcutKey(event) !== "e") return;
      event.preventDefault();
      const target = getEventTarget(event);
      const cue = target.matches(".cue") ? target : findElement(".cue[aria-current]");
      if (cue) this.#openField(cue);
    });
    addAppEventListener("pagerefresh", () => this.#addEditButtons());
    this.#addEditButtons();
  }

  #addEditButtons() {
    for (const cue of queryElements("#transcript .cue")) {
      const onclick = () => this.#openField(cue);
      cue.after(createElement("button", { className: "edit-cue", tabIndex: -1, onclick }, "Edit"));
    }
  }

  /** @param {HTMLElement} cue */
  #openField(cue) {
    const { id = "" } = cue.dataset;
    const textElement = queryElement(".track-text", cue);
    const text = textElement.textContent;
    const field = createElement("textarea", {
      className: "cue-editor",
      defaultValue: text,
      rows: Math.max(2, text.split("\n").length),
      ariaLabel: "Text of the line",
    });
    field.dataset.id = id;
    enableFieldEditing(this.#editor, field, {
      getTarget: () => ({ label: `the line “${text}”`, edit: ["text", id] }),
      // The page is not updated while another line is being edited, so show the new text now.
      onSubmit: async (newText, pendingSave) => {
        textElement.textContent = newText;
        if (!(await pendingSave)) textElement.textContent = text;
      },
      onClose: () => field.remove(),
    });
    if (queryElement("#transcript").hidden) queryElement('[aria-controls="transcript"]').click();
    cue.closest("details")?.setAttribute("open", "");
    cue.parentElement?.after(field);
    field.focus();
    field.setSelectionRange(text.length, text.length);
  }
}
