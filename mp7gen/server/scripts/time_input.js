// Inputs for a time, which the user types or takes from the player. The server parses a typed time.

/** @import { VideoEditor } from "./video_editor.js" */

import { queryElement, queryElementAs } from "../../web/scripts/dom.js";
import { formatTimecode } from "../../web/scripts/player_source.js";

export class TimeInput {
  #seconds = 0;
  #source;

  /**
   * @param {VideoEditor} editor
   * @param {HTMLFormElement} form
   * @param {"start" | "end"} name
   */
  constructor({ player, source }, form, name) {
    this.#source = source;
    this.element = queryElementAs(HTMLInputElement, `[name=${name}]`, form);
    const button = queryElement(`[data-time-input=${name}]`, form);
    button.addEventListener("mousedown", (event) => event.preventDefault()); // A text that lost the focus would be saved.
    button.addEventListener("click", () => {
      this.value = player.currentSeconds;
      this.element.dispatchEvent(new Event("input", { bubbles: true }));
    });
  }

  /** @returns {number | string} The typed text, or else the exact seconds, which the displayed timecode rounds. */
  get value() {
    const { value, defaultValue } = this.element;
    return value && value === defaultValue ? this.#seconds : value.trim();
  }

  set value(time) {
    if (typeof time === "number") this.#seconds = time;
    this.element.defaultValue = typeof time === "number" ? formatTimecode(this.#source, time) : "";
    this.element.value = this.element.defaultValue || String(time);
  }
}
