// Browse the directories that the server may read, and choose sources and a catalogue.

import { createElement, queryElement, queryElementAs, queryElementsAs } from "../../web/scripts/dom.js";
import { formatQuery, PATH_PREFIX, sendRequest } from "./http.js";

/** @typedef {{ name: string, path: string, kind?: "directory" | "media" | "xml" | "table" }} SourceEntry */
/**
 * @typedef {object} SourceListing
 * @property {SourceEntry[]} ancestors
 * @property {SourceEntry[]} entries
 * @property {number} total
 * @property {number} other_file_count
 * @property {number} outside_link_count
 */

const PAGE_SIZE = 200;
const STORAGE_KEY = `source-selection:${PATH_PREFIX}`;

export class SourcePicker {
  /** @type {SourceEntry[]} */
  sources = [];
  /** @type {SourceEntry | null} */
  catalogue = null;
  #directoryPath = "";
  #pageCount = 0;
  #abortController = new AbortController();
  #filterInput = queryElementAs(HTMLInputElement, "#source-filter");

  constructor() {
    const { sources = [], catalogue = null, path = "" } = JSON.parse(sessionStorage.getItem(STORAGE_KEY) ?? "{}");
    Object.assign(this, { sources, catalogue });
    this.#directoryPath = path;
    this.#filterInput.addEventListener("input", () => this.#loadPage(1));
    queryElement("#more-sources").addEventListener("click", () => this.#loadPage(this.#pageCount + 1));
    this.#renderSelection();
    this.#loadPage(1);
  }

  /**
   * @param {string[]} sourcePaths
   * @param {string | null} cataloguePath
   */
  setSelection(sourcePaths, cataloguePath) {
    const createChoice = (/** @type {string} */ path) => ({ path, name: path.split(/[/\\]/).at(-1) || path });
    this.sources = sourcePaths.map(createChoice);
    this.catalogue = cataloguePath ? createChoice(cataloguePath) : null;
    this.#renderSelection();
  }

  /** @param {string} path */
  async #openDirectory(path) {
    this.#directoryPath = path;
    this.#filterInput.value = "";
    await this.#loadPage(1);
    queryElement("#picker-heading").focus(); // The button that had the focus is gone.
  }

  /** @param {number} page */
  async #loadPage(page) {
    this.#abortController.abort();
    this.#abortController = new AbortController();
    const { signal } = this.#abortController;
    const query = formatQuery({ path: this.#directoryPath, words: this.#filterInput.value, page, per_page: PAGE_SIZE });
    try {
      const response = await sendRequest(`${PATH_PREFIX}/api/sources?${query}`, { signal });
      this.#renderListing(await response.json(), page);
    } catch (error) {
      if (signal.aborted) return;
      this.#renderListing({ ancestors: [], entries: [], total: 0, other_file_count: 0, outside_link_count: 0 }, 1);
      queryElement("#source-note").textContent = error instanceof Error ? error.message : String(error);
    }
  }

  /**
   * @param {SourceListing} listing
   * @param {number} page
   */
  #renderListing({ ancestors, entries, total, other_file_count, outside_link_count }, page) {
    this.#pageCount = page;
    const pathButtons = [{ name: "All folders", path: "" }, ...ancestors].map(({ name, path }) =>
      createElement("button", { onclick: () => this.#openDirectory(path) }, name),
    );
    queryElement("#source-path").replaceChildren(...(this.#directoryPath ? pathButtons : []));
    this.#filterInput.hidden = !this.#directoryPath;
    const list = queryElement("#source-entries");
    if (page === 1) list.replaceChildren(...ancestors.slice(-1).map((entry) => this.#createRow(entry, true)));
    list.append(...entries.map((entry) => this.#createRow(entry, false)));
    queryElement("#more-sources").hidden = page * PAGE_SIZE >= total;
    const notes = [
      !total && "No videos, catalogues or folders are listed here.",
      other_file_count && `Files of other kinds, such as subtitles or scanned frames: ${other_file_count}.`,
      outside_link_count && `Links that leave the allowed folders, and are not read: ${outside_link_count}.`,
    ];
    queryElement("#source-note").textContent = notes.filter(Boolean).join(" ");
    this.#renderSelection();
  }

  /**
   * @param {SourceEntry} entry
   * @param {boolean} isCurrentDirectory
   */
  #createRow(entry, isCurrentDirectory) {
    const { name, path, kind } = entry;
    const label = createElement("label", { className: "choice" });
    const row = createElement("li", { className: isCurrentDirectory ? "current" : kind }, label);
    if (kind !== "table") {
      const checkbox = createElement("input", { type: "checkbox", value: path });
      checkbox.addEventListener("change", () => this.#setSourceSelected(entry, checkbox.checked));
      label.append(checkbox);
    }
    label.append(createElement("span", {}, isCurrentDirectory ? `Everything in ${name}` : name));
    if (kind === "directory" && !isCurrentDirectory) {
      const onclick = () => this.#openDirectory(path);
      row.append(createElement("button", { className: "open", ariaLabel: `Open ${name}`, onclick }, "Open"));
    } else if (kind !== "media") {
      const onclick = () => this.#setCatalogue(this.catalogue?.path === path ? null : entry);
      const properties = { className: "catalogue", value: path, ariaLabel: `Use as catalogue: ${name}`, onclick };
      row.append(createElement("button", properties, "Use as catalogue"));
    }
    return row;
  }

  /**
   * @param {SourceEntry} entry
   * @param {boolean} isSelected
   */
  #setSourceSelected(entry, isSelected) {
    this.sources = [...this.sources.filter(({ path }) => path !== entry.path), ...(isSelected ? [entry] : [])];
    this.#renderSelection();
  }

  /** @param {SourceEntry | null} entry */
  #setCatalogue(entry) {
    this.catalogue = entry;
    this.#renderSelection();
  }

  /** Show the selection in the listing and in the form, and keep it for a reload. */
  #renderSelection() {
    const { sources, catalogue } = this;
    sessionStorage.setItem(STORAGE_KEY, JSON.stringify({ sources, catalogue, path: this.#directoryPath }));
    const paths = new Set(sources.map(({ path }) => path));
    for (const input of queryElementsAs(HTMLInputElement, "#source-entries input"))
      input.checked = paths.has(input.value);
    for (const button of queryElementsAs(HTMLButtonElement, "#source-entries .catalogue")) {
      button.ariaPressed = String(button.value === catalogue?.path);
    }
    const sourceItems = sources.map((entry) => createChosenItem(entry, () => this.#setSourceSelected(entry, false)));
    queryElement("#chosen-sources").replaceChildren(...sourceItems);
    const catalogueItems = catalogue ? [createChosenItem(catalogue, () => this.#setCatalogue(null))] : [];
    queryElement("#chosen-catalogue").replaceChildren(...catalogueItems);
    queryElement("#no-sources").hidden = sources.length > 0;
    queryElement("#no-catalogue").hidden = Boolean(catalogue);
    queryElement("#encoding-field").hidden = !/\.(csv|tsv|txt)$/i.test(catalogue?.path ?? "");
  }
}

/**
 * @param {SourceEntry} entry
 * @param {() => void} onRemove
 */
function createChosenItem({ name }, onRemove) {
  const onclick = () => {
    onRemove();
    queryElement("#job-form .primary").focus({ preventScroll: true });
  };
  const button = createElement("button", { type: "button", ariaLabel: `Remove ${name}`, onclick }, "Remove");
  return createElement("li", {}, createElement("span", {}, name), button);
}
