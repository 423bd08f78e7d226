// Show the server's ingest jobs, and poll for their progress.

import { createElement, findElement, queryElement, queryElementAs } from "../../web/scripts/dom.js";
import { formatQuery, PATH_PREFIX, sendRequest } from "./http.js";
import { showErrorToast } from "./toast.js";

/** @typedef {{ source: string, action: string, video: string | null, messages: string[] }} FileResult */
/** @typedef {{ sources: string[], metadata: string | null, recognise: string[], language: string | null }} JobRequest */
/**
 * @typedef {object} Job
 * @property {number} id
 * @property {string} title
 * @property {JobRequest} request
 * @property {string} created
 * @property {"queued" | "running" | "finished" | "failed" | "cancelled"} state
 * @property {"scanning" | "downloading" | "processing" | "finishing"} stage
 * @property {number} progress
 * @property {boolean} is_resumed
 * @property {string | null} error
 * @property {Record<string, number>} counts
 * @property {number} record_count
 * @property {FileResult[]} files
 * @property {string[]} errors
 * @property {string[]} warnings
 * @property {number} omitted_count
 */

const ACTIVE_POLL_INTERVAL_MS = 700;
const IDLE_POLL_INTERVAL_MS = 3000;
const STAGE_LABELS = {
  scanning: "Looking for files",
  downloading: "Fetching the recognition models",
  processing: "Analysing",
  finishing: "Finishing",
};
const STATE_LABELS = { queued: "Waiting", finished: "Finished", failed: "Failed", cancelled: "Cancelled" };
/** @type {Record<string, string>} */
const ACTION_LABELS = {
  described: "added",
  copied: "added as a copy",
  relinked: "found in a new place",
  unchanged: "already here",
  withdrawn: "left out as withdrawn",
};

/** @param {Job} job */
const isActive = ({ state }) => state === "queued" || state === "running";
/** @param {Job} job */
const hasFailures = ({ counts, errors, error }) => Boolean(counts.failed || counts.corrupt || errors.length || error);

export class JobList {
  /** @type {Map<number, { element: HTMLElement, signature: string, wasActive: boolean }>} */
  #cardById = new Map();
  /** @type {Set<number>} The jobs that the user has seen running, which stay in view after they end. */
  #watchedIds = new Set();
  #pollTimer = 0;
  #requestCount = 0;
  #onChangeRequest;

  /** @param {(request: JobRequest) => void} onChangeRequest Called when the user chooses to correct a failed job. */
  constructor(onChangeRequest) {
    this.#onChangeRequest = onChangeRequest;
  }

  async refreshJobs() {
    clearTimeout(this.#pollTimer);
    const requestNumber = ++this.#requestCount;
    /** @type {Job[] | Error} */
    const result = await sendRequest(`${PATH_PREFIX}/api/jobs`)
      .then(async (response) => (await response.json()).jobs)
      .catch((error) => error);
    if (requestNumber !== this.#requestCount) return;
    const hasFailed = result instanceof Error;
    queryElement("#jobs-error").textContent = hasFailed ? result.message : "";
    if (!hasFailed) this.#renderJobs(result);
    const interval = hasFailed || result.some(isActive) ? ACTIVE_POLL_INTERVAL_MS : IDLE_POLL_INTERVAL_MS;
    this.#pollTimer = setTimeout(() => this.refreshJobs(), interval);
  }

  /**
   * Queue a job, and move the focus to it.
   * @param {object} request
   */
  async startJob(request) {
    const { id } = await (await sendRequest(`${PATH_PREFIX}/api/jobs`, { body: request })).json();
    await this.refreshJobs();
    this.#cardById.get(id)?.element.focus();
  }

  /** @param {Job[]} jobs */
  #renderJobs(jobs) {
    for (const job of jobs.filter(isActive)) this.#watchedIds.add(job.id);
    const isCurrent = (/** @type {Job} */ job) => job === jobs[0] || this.#watchedIds.has(job.id);
    const earlierJobs = jobs.filter((job) => !isCurrent(job));
    for (const [selector, group] of Object.entries({
      "#job-list": jobs.filter(isCurrent),
      "#earlier-jobs div": earlierJobs,
    })) {
      const container = queryElement(selector);
      const elements = group.map((job) => this.#updateCard(job));
      // Moving an element would drop its focus, so leave those that are in place.
      for (const child of [...container.children]) if (!elements.some((element) => element === child)) child.remove();
      for (const [index, element] of elements.entries()) {
        if (container.children[index] !== element) container.insertBefore(element, container.children[index] ?? null);
      }
    }
    queryElement("#jobs").hidden = !jobs.length;
    queryElement("#earlier-jobs").hidden = !earlierJobs.length;
  }

  /** @param {Job} job */
  #updateCard(job) {
    const card = this.#cardById.get(job.id) ?? { element: this.#createCard(job), signature: "", wasActive: false };
    const { element } = card;
    const statusText = formatStatus(job);
    element.dataset.state = job.state;
    queryElement(".job-status", element).textContent = statusText;
    const progress = queryElementAs(HTMLProgressElement, "progress", element);
    Object.assign(progress, { value: job.progress, hidden: job.state !== "running" });
    const button = queryElement(".job-action", element);
    button.textContent = isActive(job) ? "Cancel" : "Run again";
    button.hidden = job.state === "finished" && !hasFailures(job);
    queryElement(".change-job", element).hidden = job.state !== "failed";
    if (card.wasActive && !isActive(job)) queryElement("#job-announcement").textContent = `${job.title}: ${statusText}`;
    const signature = JSON.stringify([job.state, job.counts]);
    if (signature !== card.signature) renderResults(element, job);
    this.#cardById.set(job.id, { element, signature, wasActive: isActive(job) });
    return element;
  }

  /** @param {Job} job */
  #createCard({ id, title, request, created }) {
    const onclick = () => {
      const action = this.#cardById.get(id)?.wasActive
        ? sendRequest(`${PATH_PREFIX}/api/jobs/${id}/cancel`, { body: {} }).then(() => this.refreshJobs())
        : this.startJob(request);
      action.catch(showErrorToast);
    };
    const time = new Date(created).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
    const details = createElement("span", { className: "note" }, [time, ...request.recognise].join(" · "));
    return createElement(
      "article",
      { id: `job-${id}`, className: "panel job", tabIndex: -1 },
      createElement("h3", {}, title, " ", details),
      createElement(
        "div",
        { className: "actions" },
        createElement(
          "button",
          { className: "change-job", onclick: () => this.#onChangeRequest(request) },
          "Change it",
        ),
        createElement("button", { className: "job-action", onclick }),
      ),
      createElement("p", { className: "job-status" }),
      createElement("progress", { ariaLabel: `Progress of ${title}` }),
      createElement("div", { className: "job-results" }),
    );
  }
}

/** @param {Job} job */
function formatStatus(job) {
  const { state, stage, progress, counts, record_count } = job;
  let label = state === "running" ? STAGE_LABELS[stage] : STATE_LABELS[state];
  if (state === "running" && stage === "processing") label += `, ${Math.floor(100 * progress)}% done`;
  if (state === "finished" && hasFailures(job)) label += " with problems";
  if (isActive(job) && job.is_resumed) label += " (continuing after a restart)";
  const results = Object.entries(counts).map(([action, count]) => `${count} ${ACTION_LABELS[action] ?? action}`);
  if (record_count) results.push(`${record_count} updated from the catalogue`);
  return `${label}${results.length ? ": " : ""}${results.join(", ")}.`;
}

/**
 * Show the failures and notices of `job`, and its other files in a disclosure.
 * @param {HTMLElement} card
 * @param {Job} job
 */
function renderResults(card, job) {
  const messageItems = [
    ...[job.error, ...job.errors].flatMap((text) =>
      text ? [createElement("li", { className: "failure" }, text)] : [],
    ),
    ...job.files.filter(({ messages }) => messages.length).map(createFileItem),
    ...job.warnings.map((text) => createElement("li", {}, text)),
  ];
  const otherItems = job.files.filter(({ messages }) => !messages.length).map(createFileItem);
  const disclosure = createElement(
    "details",
    { open: Boolean(findElement("details[open]", card)), hidden: !otherItems.length },
    createElement("summary", {}, messageItems.length ? "Other files" : "Files"),
    createElement("ul", {}, ...otherItems),
  );
  const onclick = async () => {
    try {
      renderResults(card, await (await sendRequest(`${PATH_PREFIX}/api/jobs/${job.id}`)).json());
      queryElementAs(HTMLDetailsElement, "details", card).open = true;
      card.focus();
    } catch (error) {
      showErrorToast(error);
    }
  };
  const moreButton = createElement("button", { hidden: !job.omitted_count, onclick }, `Show ${job.omitted_count} more`);
  queryElement(".job-results", card).replaceChildren(createElement("ul", {}, ...messageItems), disclosure, moreButton);
}

/** @param {FileResult} result */
function createFileItem({ source, action, video, messages }) {
  const name = video
    ? createElement("a", { href: `${PATH_PREFIX}/watch?${formatQuery({ video })}` }, source)
    : createElement("b", {}, source);
  const className = action === "failed" || action === "corrupt" ? "failure" : "";
  return createElement("li", { className }, name, `: ${ACTION_LABELS[action] ?? action}. ${messages.join(" ")}`);
}
