// The custom events through which the components of a page notify each other. They are dispatched on `document`.

/** @import { Player } from "./player.js" */

/**
 * The detail of each event, by name.
 * @typedef {object} AppEvents
 * @property {{ player: Player, isSeek: boolean }} timechange A player's time changed, by a seek or by playback.
 * @property {{ player: Player }} playchange A player started or stopped.
 * @property {null} currentcardchange Another card is now the current one.
 * @property {null} viewchange The colour scheme or the filters changed.
 * @property {null} hitselectionchange The hits that are selected for download changed.
 * @property {null} pagerefresh The video page was updated after an edit.
 * @property {null} editstart An edit was added to the queue of those to be saved.
 * @property {null} editcomplete An edit was saved or rejected, and any update of the page has finished.
 */

/**
 * @template {keyof AppEvents} Name
 * @param {Name} name
 * @param {AppEvents[Name]} [detail]
 */
export function dispatchAppEvent(name, detail) {
  document.dispatchEvent(new CustomEvent(name, { detail }));
}

/**
 * @template {keyof AppEvents} Name
 * @param {Name} name
 * @param {(detail: AppEvents[Name]) => void} listener
 * @param {AddEventListenerOptions} [options]
 */
export function addAppEventListener(name, listener, options) {
  document.addEventListener(name, (event) => listener(/** @type {CustomEvent} */ (event).detail), options);
}
