// The editing state of the video page, and the update of that page after each edit.

/** @import { Storyboard } from "../../web/scripts/storyboard.js" */
/** @import { CommandSource, SavedEdit } from "./edit_queue.js" */
/** @import { TextTarget } from "./text_drafts.js" */

import { dispatchAppEvent } from "../../web/scripts/app_events.js";
import { isNarrowLayout, isVisibleInPane } from "../../web/scripts/card_pane.js";
import {
  findElement,
  isFocusOn,
  queryElement,
  queryElements,
  queryElementsAs,
  readEmbeddedJson,
  waitForEvent,
} from "../../web/scripts/dom.js";
import { TRACK_LABEL_SELECTOR } from "../../web/scripts/timeline.js";
import { BoundaryModel } from "./boundary_model.js";
import { EditQueue, getEditTime } from "./edit_queue.js";
import { PATH_PREFIX, sendRequest } from "./http.js";
import { waitForPointerRelease } from "./pointer_state.js";
import { TextDrafts } from "./text_drafts.js";
import { showErrorToast } from "./toast.js";

// The fields that the scripts use of the server's `SegmentDetails`, `ShotDetails` and `VideoDetails`.
/** @typedef {{ start: number, end: number, title: string | null, notes: string[] }} AnnotatedRange */
/** @typedef {AnnotatedRange & { id: string, set_by: string }} Segment */
/** @typedef {Segment & { scene: string, transition: string | null }} Shot */
/** @typedef {AnnotatedRange & { video: string, revision: string, scenes: Segment[], shots: Shot[] }} VideoDetails */

// The elements whose children an edit can change.
const REFRESHED_SELECTORS = [
  "#heading",
  "#contents",
  "#index",
  "#transcript",
  "#timeline script",
  ".metadata dl",
  "#review-link",
  "#scene-detail",
  "#form-data",
];

export class VideoEditor {
  /** @type {VideoDetails} */
  details = readEmbeddedJson("#video-details");
  boundaries = new BoundaryModel(this.details);
  queue = new EditQueue(readEmbeddedJson("#api-url"), this.details.revision, (savedEdit) =>
    this.boundaries.applyChanges(savedEdit),
  );
  drafts = new TextDrafts(readEmbeddedJson("#api-url"), this.queue, (pendingSave) =>
    this.#refreshAfterSave(pendingSave),
  );
  #refreshCount = 0;

  /** @param {Storyboard} storyboard */
  constructor(storyboard) {
    this.storyboard = storyboard;
    this.player = storyboard.board.player;
    this.source = storyboard.board.sources[0];
    this.drafts.recoverDrafts();
    if (this.queue.isPageOutdated) this.#refreshAfterSave(this.queue.waitUntilSaved());
  }

  /** Return the time to send in an edit for the frame that the player shows. */
  getCurrentEditTime() {
    return getEditTime(this.source, this.player.currentSeconds);
  }

  /** @param {CommandSource} command */
  applyEdit(command) {
    const pendingSave = this.queue.saveEdit(command);
    this.#refreshAfterSave(pendingSave);
    return pendingSave;
  }

  /**
   * Save typed `text`. If that fails, the user can still read, change and save it in the panel of unsaved texts.
   * @param {TextTarget} target
   * @param {string} text
   */
  saveText(target, text) {
    return this.drafts.submitDraft(this.drafts.createDraft(target, text));
  }

  undoEdit() {
    this.#refreshAfterSave(this.queue.undoEdit());
  }

  redoEdit() {
    this.#refreshAfterSave(this.queue.redoEdit());
  }

  /**
   * Wait for `pendingSave`, and then update the page unless more edits are pending.
   * @param {Promise<SavedEdit | undefined>} pendingSave
   */
  async #refreshAfterSave(pendingSave) {
    const savedEdit = await pendingSave;
    try {
      if (!this.queue.pendingCount) await this.#refreshPage();
    } catch (error) {
      if (savedEdit) showErrorToast(error); // Otherwise the toast already says why the save failed.
    }
    dispatchAppEvent("editcomplete");
  }

  /** Fetch the page again and swap in the parts that can change. The player and the scroll position are kept. */
  async #refreshPage() {
    const refreshNumber = ++this.#refreshCount;
    const query = new URLSearchParams(location.search);
    for (const name of ["t", "end"]) query.delete(name);
    const response = await sendRequest(`${PATH_PREFIX}/watch?${query}`);
    const newDocument = new DOMParser().parseFromString(await response.text(), "text/html");
    /** @type {VideoDetails} */
    const details = readEmbeddedJson("#video-details", newDocument);
    await waitUntilContentIsIdle();
    if (refreshNumber !== this.#refreshCount || this.queue.pendingCount) return;
    this.details = details;
    this.boundaries = new BoundaryModel(details);
    this.queue.revision = details.revision;

    const { board } = this.storyboard;
    const pane = queryElement(".pane");
    const { scrollTop } = pane;
    const oldCard = board.findDisplayedCurrentCard();
    const oldCardTop = isVisibleInPane(oldCard) ? oldCard?.getBoundingClientRect().top : undefined;
    const wasCardFocused = isFocusOn(".card");
    replaceContent(newDocument);
    this.storyboard.readContent();
    pane.scrollTop = scrollTop;
    const newCard = board.findDisplayedCurrentCard();
    if (newCard && oldCardTop !== undefined && !isNarrowLayout()) {
      pane.scrollTop += newCard.getBoundingClientRect().top - oldCardTop;
    }
    if (wasCardFocused) newCard?.focus({ preventScroll: true });
    dispatchAppEvent("pagerefresh");
  }
}

/** Resolve when replacing the content would interrupt neither a click or a drag, nor the typing in one of its fields. */
async function waitUntilContentIsIdle() {
  const fieldSelector = `:is(${REFRESHED_SELECTORS.join()}) :is(input, textarea, select)`;
  await waitForPointerRelease();
  while (isFocusOn(fieldSelector)) {
    // A field that is removed loses the focus without an event in Firefox, so check after other input too.
    await waitForEvent(document, "focusout", "keyup", "pointerup");
    await waitForPointerRelease();
  }
}

/**
 * Move the changeable parts of `newDocument` into the page. Collapsed sections and loaded thumbnails are kept.
 * @param {Document} newDocument
 */
function replaceContent(newDocument) {
  const collapsedIds = new Set(queryElements("#contents details:not([open])").map((section) => section.dataset.id));
  const imageByUrl = new Map(queryElements("#contents .card img").map((image) => [image.getAttribute("src"), image]));
  for (const selector of REFRESHED_SELECTORS) {
    findElement(selector)?.replaceChildren(...(findElement(selector, newDocument)?.childNodes ?? []));
  }
  for (const selector of ["#review-link", '[aria-controls="transcript"]']) {
    queryElement(selector).hidden = queryElement(selector, newDocument).hidden;
  }
  for (const label of queryElements(TRACK_LABEL_SELECTOR)) label.remove();
  queryElement(".track-names").append(...queryElements(TRACK_LABEL_SELECTOR, newDocument));
  for (const image of queryElements("#contents .card img")) {
    image.replaceWith(imageByUrl.get(image.getAttribute("src")) ?? image);
  }
  for (const section of queryElementsAs(HTMLDetailsElement, "#contents details")) {
    section.open = !collapsedIds.has(section.dataset.id);
  }
  document.title = newDocument.title;
}
