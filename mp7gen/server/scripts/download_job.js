// Download the selected hits. The server prepares the file, and whichever page is open when it is ready saves it.

import { createElement, queryElement } from "../../web/scripts/dom.js";
import { getStorageKey, readSelectedHits } from "./hit_selection.js";
import { PATH_PREFIX, sendRequest } from "./http.js";

/** @import { SelectedHit } from "./hit_selection.js" */
/** @typedef {{ id: string, to: string, hits: SelectedHit[] }} PendingDownload */

const POLL_DELAY_MS = 250; // The server also holds each request for up to a second.
const KEY_PREFIX = "download of ";

/** Continue the downloads that earlier pages started. */
export function resumeDownloads() {
  for (const download of readPendingDownloads()) followDownload(download);
}

/** @param {string} format */
export function downloadSelectedHits(format) {
  // `crypto.randomUUID` needs HTTPS.
  const id = [...crypto.getRandomValues(new Uint8Array(16))].map((byte) => byte.toString(16).padStart(2, "0")).join("");
  const download = { id, to: format, hits: readSelectedHits() };
  writePendingDownloads([...readPendingDownloads(), download]);
  followDownload(download);
}

/** @returns {PendingDownload[]} */
function readPendingDownloads() {
  return JSON.parse(localStorage.getItem(KEY_PREFIX + getStorageKey()) ?? "[]");
}

/** @param {PendingDownload[]} downloads */
function writePendingDownloads(downloads) {
  localStorage.setItem(KEY_PREFIX + getStorageKey(), JSON.stringify(downloads));
}

/** @param {PendingDownload} download */
function isPending(download) {
  return readPendingDownloads().some(({ id }) => id === download.id);
}

/** @param {PendingDownload} download */
function forgetDownload(download) {
  writePendingDownloads(readPendingDownloads().filter(({ id }) => id !== download.id));
}

/** @param {PendingDownload} download */
async function followDownload(download) {
  const url = `${PATH_PREFIX}/api/downloads/${download.id}`;
  const content = createElement("div", {});
  const button = createElement("button", {}, "Cancel");
  const panel = createElement("div", { className: "download" }, content, button);
  button.addEventListener("click", () => {
    if (isPending(download)) fetch(url, { method: "DELETE" }).catch(() => {}); // The file expires anyway.
    forgetDownload(download);
    panel.remove();
  });
  const progressBar = createElement("progress", { ariaLabel: "Progress" });
  const text = download.to === "clips" ? "Cutting the clips. You can go on searching." : "Preparing the download…";
  const statusText = createElement("p", {}, text);
  content.append(statusText, progressBar);
  getDownloadList().append(panel);

  // The request is repeated whole, so that the download also survives a restart of the server.
  const body = { to: download.to, hits: download.hits };
  while (isPending(download)) {
    try {
      const status = await (await sendRequest(url, { body })).json();
      progressBar.value = status.share_done;
      if (statusText.textContent !== text) statusText.textContent = text; // Screen readers announce each change.
      if (status.file && isPending(download)) {
        forgetDownload(download);
        button.textContent = "Close";
        return saveFile(status, content);
      }
    } catch (error) {
      // Without a response, the server may be restarting, or the browser may be leaving this page.
      if (!(error instanceof Error) || error.cause) return showFailure(download, panel, error);
      statusText.textContent = "The server does not answer. The download will continue when it does.";
    }
    await new Promise((resolve) => setTimeout(resolve, POLL_DELAY_MS));
  }
  panel.remove(); // It was cancelled, or another tab saved it.
}

/**
 * Start the browser's own download, which continues across pages, and name what the file lacks.
 * @param {{ file: string, name: string, left_out: string[] }} status
 * @param {HTMLElement} content
 */
function saveFile({ file, name, left_out: omissions }, content) {
  const link = createElement("a", { href: file, download: name }, name);
  content.replaceChildren(createElement("p", {}, link, omissions.length ? " is ready, without these:" : " is ready."));
  if (omissions.length)
    content.append(createElement("ul", {}, ...omissions.map((text) => createElement("li", {}, text))));
  link.click();
}

/**
 * @param {PendingDownload} download
 * @param {HTMLElement} panel
 * @param {unknown} error
 */
function showFailure(download, panel, error) {
  forgetDownload(download);
  const message = `The download failed. ${error instanceof Error ? error.message : error}`;
  queryElement("div", panel).replaceChildren(createElement("p", {}, message));
  queryElement("button", panel).textContent = "Close";
}

function getDownloadList() {
  return (
    document.querySelector("#downloads") ??
    document.body.appendChild(createElement("div", { id: "downloads", role: "status" }))
  );
}
