// The form that hides cards by camera motion, transition and duration.

/** @import { CardBoard } from "./card_board.js" */

import { dispatchAppEvent } from "./app_events.js";
import { resetTabStop } from "./card_focus.js";
import { queryElement, queryElementAs, queryElements } from "./dom.js";

export class CardFilters {
  form = queryElementAs(HTMLFormElement, "#filters");
  #board;

  /** @param {CardBoard} board */
  constructor(board) {
    this.#board = board;
    this.form.addEventListener("input", () => {
      this.applyFilters();
      board.revealCurrentCard({ shouldFocus: false });
    });
    this.form.addEventListener("reset", () => {
      // The fields are cleared only after this event.
      setTimeout(() => {
        this.applyFilters();
        board.revealCurrentCard({ shouldFocus: true }); // The reset button had the focus, and is now hidden.
      });
    });
    this.form.addEventListener("submit", (event) => event.preventDefault());
  }

  /** Hide the cards that fail a filter and the sections that become empty, and update the count. */
  applyFilters() {
    const values = /** @type {Record<string, string>} */ (Object.fromEntries(new FormData(this.form)));
    for (const card of queryElements("main .card")) card.hidden = !matchesFilters(card, values);
    for (const section of queryElements("main details:has(.card)")) {
      const shotCount = queryElements(".card:not([hidden])", section).length;
      section.hidden = !shotCount;
      section.style.setProperty("--shot-count", String(shotCount));
    }
    const isFiltered = Object.values(values).some(Boolean);
    const { cards } = this.#board;
    const visibleCount = cards.filter((card) => !card.hidden).length;
    const countOutput = queryElement("#count");
    countOutput.textContent = isFiltered ? `${visibleCount} of ${cards.length} ${countOutput.dataset.noun}s` : "";
    queryElement("[type=reset]", this.form).hidden = !isFiltered;
    resetTabStop();
    dispatchAppEvent("viewchange");
  }
}

/**
 * @param {HTMLElement} card
 * @param {Record<string, string>} values The form's fields. An empty one matches every card.
 */
function matchesFilters(card, { motion, transition, minSeconds, maxSeconds }) {
  const { start, end, motions = "", transitions = "" } = card.dataset;
  const seconds = Number((Number(end) - Number(start)).toFixed(3));
  return (
    (!motion || motions.split(" ").includes(motion)) &&
    (!transition || transitions.split(" ").includes(transition)) &&
    (!minSeconds || seconds >= Number(minSeconds)) &&
    (!maxSeconds || seconds <= Number(maxSeconds))
  );
}
