// The form that adds lines to the transcript. It stays open after each line, with the times of the next one.

/** @import { VideoEditor } from "./video_editor.js" */

import { addAppEventListener } from "../../web/scripts/app_events.js";
import { queryElement, queryElementAs, queryElements } from "../../web/scripts/dom.js";
import { enableFieldEditing } from "./editable_field.js";
import { focusAfterEnter, readFormData } from "./form_data.js";
import { TimeInput } from "./time_input.js";

const DEFAULT_LINE_SECONDS = 3;
const MIN_LINE_SECONDS = 0.1;

export class NewCueForm {
  #form = queryElementAs(HTMLFormElement, "#new-line-form");
  #trackSelect = queryElementAs(HTMLSelectElement, "select", this.#form);
  #textField = queryElementAs(HTMLTextAreaElement, "textarea", this.#form);
  #start;
  #end;
  #source;

  /** @param {VideoEditor} editor */
  constructor(editor) {
    this.#source = editor.source;
    this.#start = new TimeInput(editor, this.#form, "start");
    this.#end = new TimeInput(editor, this.#form, "end");
    const toggleButton = queryElement("#add-line");
    toggleButton.addEventListener("click", () => {
      this.#form.hidden = !this.#form.hidden;
      toggleButton.ariaExpanded = String(!this.#form.hidden);
      toggleButton.textContent = this.#form.hidden ? "Add line" : "Done";
      if (this.#form.hidden) return;
      this.#setStart(editor.player.currentSeconds);
      this.#textField.focus();
    });
    this.#form.addEventListener("submit", (event) => event.preventDefault());
    this.#form.addEventListener("input", ({ target }) => {
      const [start, end] = [this.#start.value, this.#end.value];
      const isReversed = typeof start === "number" && typeof end === "number" && end <= start;
      if (target === this.#start.element && isReversed) this.#setStart(start);
      this.#requireTimes();
    });
    enableFieldEditing(editor, this.#textField, {
      getTarget: () => ({
        label: `the new line at ${this.#start.element.value}`,
        edit: ["add-cue", this.#trackSelect.value, this.#start.value, this.#end.value],
      }),
      onSubmit: () => this.#setStart(this.#end.value),
    });
    focusAfterEnter(this.#textField, () => (this.#textField.readOnly ? this.#end.element : this.#textField));
    addAppEventListener("pagerefresh", () => this.#renderTracks());
    this.#renderTracks();
  }

  /**
   * Set the start, and propose an end that is not after the start of the next line.
   * @param {number | string} start
   */
  #setStart(start) {
    this.#start.value = start;
    this.#end.value = "";
    if (typeof start === "number") {
      const nextStart = queryElements("#transcript .track:first-child .cue")
        .map((cue) => Number(cue.dataset.start))
        .find((seconds) => seconds > start + MIN_LINE_SECONDS);
      const end = Math.min(start + DEFAULT_LINE_SECONDS, nextStart ?? Infinity, this.#source.end);
      if (end > start) this.#end.value = end;
    }
    this.#requireTimes();
  }

  #requireTimes() {
    const isTimeMissing = this.#start.value === "" || this.#end.value === "";
    this.#textField.readOnly = isTimeMissing;
    this.#textField.placeholder = isTimeMissing ? "Set the start and the end first" : "Type the line, then press Enter";
  }

  #renderTracks() {
    const select = this.#trackSelect;
    // A new track is selected by its kind, and later by its id, but its name stays the same.
    const [selectedValue, selectedName] = [select.value, select.selectedOptions[0]?.text];
    const { tracks } = readFormData();
    select.replaceChildren(...tracks.map(([selector, name]) => new Option(name, selector)));
    const track = tracks.find(([value]) => value === selectedValue) ?? tracks.find(([, name]) => name === selectedName);
    if (track) select.value = track[0];
  }
}
