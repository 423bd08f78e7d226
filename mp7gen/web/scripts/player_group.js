// The players of a page, and the keyboard shortcuts that control the active one.

/** @import { StreamBackend } from "./player.js" */

import { getEventTarget, getShortcutKey, queryElements } from "./dom.js";
import { Player } from "./player.js";

// On these buttons, Space controls playback instead of pressing the button.
const SEGMENT_BUTTONS = ".card, .frame-button, .cue";

export class PlayerGroup {
  /** @param {StreamBackend} [streamBackend] */
  constructor(streamBackend) {
    this.players = queryElements(".player").map((root) => new Player(root, streamBackend));
    this.activePlayer = this.players[0];
    document.addEventListener("keydown", (event) => {
      const action = this.#findKeyAction(event);
      if (!action) return;
      event.preventDefault();
      action();
    });
    // Firefox presses a button when Space is released, even if the keydown event was cancelled.
    document.addEventListener("keyup", (event) => {
      if (event.key === " " && getEventTarget(event).matches(SEGMENT_BUTTONS)) event.preventDefault();
    });
  }

  /**
   * @param {KeyboardEvent} event
   * @returns {(() => void) | undefined}
   */
  #findKeyAction(event) {
    const player = this.activePlayer;
    if (!player.source) return undefined;
    const target = getEventTarget(event);
    const targetUsesArrows = target.matches(".card, .frame-button, canvas, [type=checkbox]");
    const targetUsesSpace = target.matches(`button:not(${SEGMENT_BUTTONS}), summary, [type=checkbox]`);
    const arrowFrameCount = event.shiftKey ? Math.round(player.source.rate) : 1;
    return {
      k: () => player.togglePlayback(),
      " ": targetUsesSpace ? undefined : () => player.togglePlayback(),
      ",": () => player.stepFrames(-1),
      ".": () => player.stepFrames(1),
      arrowleft: targetUsesArrows ? undefined : () => player.stepFrames(-arrowFrameCount),
      arrowright: targetUsesArrows ? undefined : () => player.stepFrames(arrowFrameCount),
    }[getShortcutKey(event)];
  }
}
