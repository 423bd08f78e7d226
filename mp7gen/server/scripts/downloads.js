// The download menus. An export is fetched by script, so that an error shows as a toast, not as a file.

import { createElement, queryElementAs, queryElements, queryElementsAs } from "../../web/scripts/dom.js";
import { downloadSelectedHits, resumeDownloads } from "./download_job.js";
import { sendRequest } from "./http.js";
import { showErrorToast } from "./toast.js";

const OBJECT_URL_LIFETIME_MS = 60_000;

export function enableDownloads() {
  for (const button of queryElements("#selection [data-format]")) {
    button.addEventListener("click", () => {
      queryElementAs(HTMLDetailsElement, "#selection").open = false;
      downloadSelectedHits(button.dataset.format ?? "");
    });
  }
  resumeDownloads();
  for (const link of queryElementsAs(HTMLAnchorElement, ".menu a[download]")) {
    link.addEventListener("click", (event) => {
      event.preventDefault();
      sendRequest(link.href).then(saveResponse).catch(showErrorToast);
    });
  }
}

/** @param {Response} response Its `Content-Disposition` header ends in `filename*=UTF-8''NAME`. */
async function saveResponse(response) {
  const [, encodedFileName] = (response.headers.get("Content-Disposition") ?? "").split("''");
  const href = URL.createObjectURL(await response.blob());
  createElement("a", { href, download: decodeURIComponent(encodedFileName) }).click();
  setTimeout(() => URL.revokeObjectURL(href), OBJECT_URL_LIFETIME_MS);
}
