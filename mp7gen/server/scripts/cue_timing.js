// The form that retimes or splits one line of the transcript. It is shown below that line.

/** @import { Command } from "./edit_queue.js" */
/** @import { VideoEditor } from "./video_editor.js" */

import { addAppEventListener } from "../../web/scripts/app_events.js";
import {
  createElement,
  findElement,
  getEventTarget,
  getShortcutKey,
  queryElement,
  queryElementAs,
  queryElements,
} from "../../web/scripts/dom.js";
import { TimeInput } from "./time_input.js";
import { showToast } from "./toast.js";

const SPLIT_PREVIEW_CHARACTERS = 24;

export class CueTimingForm {
  #form = queryElementAs(HTMLFormElement, "#line-timing-form");
  #positionSelect = queryElementAs(HTMLSelectElement, "select", this.#form);
  /** The cue as it was when the form opened. */
  #cue = { id: "", start: 0, end: 0, text: "" };
  /** Whether the focus is in the form or on its cue. A page refresh removes both from the document. */
  #hasFocus = false;
  #start;
  #end;
  #editor;

  /** @param {VideoEditor} editor */
  constructor(editor) {
    this.#editor = editor;
    this.#start = new TimeInput(editor, this.#form, "start");
    this.#end = new TimeInput(editor, this.#form, "end");
    this.#form.addEventListener("submit", (event) => {
      event.preventDefault();
      const { id, start, end } = this.#cue;
      this.#applyEdit({ edit: ["retime", id, this.#start.value, this.#end.value], expected: { start, end } });
    });
    queryElement("[name=split]", this.#form).addEventListener("click", () => this.#splitCue());
    queryElement("[name=close]", this.#form).addEventListener("click", () => this.#closeForm());
    this.#form.addEventListener("keydown", (event) => {
      if (event.key === "Escape" && !event.defaultPrevented) this.#closeForm();
    });
    document.addEventListener("keydown", (event) => {
      if (getShortcutKey(event) !== "r") return;
      event.preventDefault();
      const target = getEventTarget(event);
      const cue = target.matches(".cue") ? target : findElement(".cue[aria-current]");
      if (cue) this.#openForm(cue);
    });
    for (const name of ["focusin", "pointerdown"]) {
      document.addEventListener(name, (event) => {
        const target = getEventTarget(event);
        this.#hasFocus = this.#form.contains(target) || target === this.#findCue();
      });
    }
    addAppEventListener("pagerefresh", () => this.#restoreControls());
    this.#restoreControls();
  }

  #findCue() {
    return findElement(`#transcript .cue[data-id="${CSS.escape(this.#cue.id)}"]`);
  }

  #restoreControls() {
    for (const cue of queryElements("#transcript .cue")) {
      const onclick = () => this.#openForm(cue);
      const title = "Retime or split this line (R)";
      cue.parentElement?.append(
        createElement("button", { className: "time-cue", tabIndex: -1, title, onclick }, "Timing"),
      );
    }
    const cue = this.#findCue();
    if (!cue) this.#form.hidden = true;
    else if (!this.#form.hidden) cue.parentElement?.after(this.#form);
    if (this.#hasFocus && document.activeElement === document.body) cue?.focus({ preventScroll: true });
  }

  /** @param {HTMLElement} cue */
  #openForm(cue) {
    const { id = "", start, end } = cue.dataset;
    const text = queryElement(".track-text", cue).textContent;
    this.#cue = { id, start: Number(start), end: Number(end), text };
    this.#start.value = this.#cue.start;
    this.#end.value = this.#cue.end;
    const wordOptions = [...text.matchAll(/(?<=\s)\S/gu)].map(({ index }) => {
      const remainder = text.slice(index);
      const preview = [...remainder].slice(0, SPLIT_PREVIEW_CHARACTERS).join("");
      return new Option(`before “${preview}${preview === remainder ? "" : "…"}”`, remainder);
    });
    this.#positionSelect.replaceChildren(new Option("at the player's time", ""), ...wordOptions);
    if (queryElement("#transcript").hidden) queryElement('[aria-controls="transcript"]').click();
    cue.closest("details")?.setAttribute("open", "");
    cue.parentElement?.after(this.#form);
    this.#form.hidden = false;
    this.#editor.player.pause();
    this.#start.element.focus();
  }

  #closeForm() {
    this.#form.hidden = true;
    this.#findCue()?.focus();
  }

  #splitCue() {
    const { id, start, end, text } = this.#cue;
    const expected = { start, end, text };
    const [remainder, seconds] = [this.#positionSelect.value, this.#editor.player.currentSeconds];
    if (remainder) this.#applyEdit({ edit: ["split-cue", id, remainder, "last"], expected });
    else if (start < seconds && seconds < end) this.#applyEdit({ edit: ["split-cue", id, seconds], expected });
    else showToast("Move the player to a time inside this line, or choose a word to split before.", "error");
  }

  /**
   * Save `command`, and close the form. After a failure it stays open, so that the times can be corrected.
   * @param {Command} command
   */
  async #applyEdit(command) {
    const cue = this.#cue;
    if ((await this.#editor.applyEdit(command)) && cue === this.#cue) this.#closeForm();
  }
}
