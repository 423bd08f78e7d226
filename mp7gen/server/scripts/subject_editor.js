// The subject keywords of the current shot, with controls that remove one or add one.

/** @import { VideoEditor } from "./video_editor.js" */

import { addAppEventListener } from "../../web/scripts/app_events.js";
import { createElement, queryElement, queryElementAs } from "../../web/scripts/dom.js";
import { SEEK_EPSILON_SECONDS } from "../../web/scripts/player_source.js";
import { enableFieldEditing, isUnsaved } from "./editable_field.js";
import { focusAfterEnter, readFormData } from "./form_data.js";

export class SubjectEditor {
  #input = queryElementAs(HTMLInputElement, "#subjects input");
  #list = queryElement("#subjects ul");
  #subjectsByShotId = readFormData().subjects;
  /** The time of the shot that gets a typed keyword. It follows the player until the user types. */
  #seconds = 0;
  #editor;

  /** @param {VideoEditor} editor */
  constructor(editor) {
    this.#editor = editor;
    this.#input.addEventListener("beforeinput", () => {
      if (!isUnsaved(this.#input)) this.#seconds = editor.player.currentSeconds + SEEK_EPSILON_SECONDS / 4;
    });
    enableFieldEditing(editor, this.#input, {
      getTarget: () => ({ label: "a subject keyword", edit: ["add-subject", "shot"], at: this.#seconds }),
    });
    focusAfterEnter(this.#input, () => this.#input);
    addAppEventListener("currentcardchange", () => this.#renderSubjects());
    addAppEventListener("pagerefresh", () => {
      this.#subjectsByShotId = readFormData().subjects;
      this.#renderSubjects();
    });
    this.#renderSubjects();
  }

  #renderSubjects() {
    const shotId = this.#editor.storyboard.board.currentCard?.dataset.id ?? "";
    const subjects = Object.hasOwn(this.#subjectsByShotId, shotId) ? this.#subjectsByShotId[shotId] : [];
    const hadFocus = this.#list.contains(document.activeElement);
    this.#list.replaceChildren(...subjects.map(([label, isManual]) => this.#createItem(shotId, label, isManual)));
    if (hadFocus) (this.#list.querySelector("button") ?? this.#list).focus();
  }

  /**
   * @param {string} shotId
   * @param {string} label
   * @param {boolean} isManual
   */
  #createItem(shotId, label, isManual) {
    const onclick = () => this.#editor.applyEdit({ edit: ["remove-subject", shotId, label], expected: {} });
    const title = `Remove the keyword ${label}`;
    return createElement(
      "li",
      {},
      createElement("span", { className: isManual ? "" : "machine" }, label),
      createElement("button", { type: "button", title, ariaLabel: title, onclick }, "✕"),
    );
  }
}
