// Upload a still image or a clip that the user chooses, drops or pastes, and open the page that identifies it.

import { queryElement, queryElementAs } from "../../web/scripts/dom.js";
import { formatQuery, PATH_PREFIX } from "./http.js";
import { ensureSignedIn } from "./sign_in.js";
import { showErrorToast, showToast } from "./toast.js";

export function enableUploads() {
  const fileInput = queryElementAs(HTMLInputElement, "#upload");
  fileInput.addEventListener("change", () => {
    if (fileInput.files?.length) uploadFile(fileInput.files[0]);
    fileInput.value = "";
  });
  document.addEventListener("paste", ({ clipboardData, target }) => {
    // A word processor copies a picture of the text along with it, and a text field takes the text.
    const isTextField = target instanceof Element && target.matches("textarea, input:read-write");
    if (isTextField && clipboardData?.getData("text/plain")) return;
    if (clipboardData?.files.length) uploadFile(clipboardData.files[0]);
  });
  enableFileDrop();
}

function enableFileDrop() {
  const dropOverlay = queryElement("#drop");
  let isInternalDrag = false; // An image that is dragged from this page counts as a file too.
  document.addEventListener("dragstart", () => {
    isInternalDrag = true;
  });
  document.addEventListener("dragend", () => {
    isInternalDrag = false;
  });
  document.addEventListener("dragover", (event) => {
    if (isInternalDrag || !event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    dropOverlay.hidden = false;
  });
  dropOverlay.addEventListener("dragleave", () => {
    dropOverlay.hidden = true;
  });
  document.addEventListener("drop", (event) => {
    dropOverlay.hidden = true;
    const files = event.dataTransfer?.files;
    if (isInternalDrag || !files?.length) return;
    event.preventDefault();
    if (files.length > 1) showToast("Drop one file at a time.", "error");
    else uploadFile(files[0]);
  });
}

/** @param {File} file */
async function uploadFile(file) {
  const maxBytes = Number(queryElement("#upload").dataset.maxBytes);
  if (file.size > maxBytes) {
    const advice = "Cut a piece from it, and try that.";
    showToast(`${file.name} is larger than the limit of ${maxBytes / 2 ** 30} GiB. ${advice}`, "error");
    return;
  }
  try {
    await ensureSignedIn();
  } catch (error) {
    showErrorToast(error);
    return;
  }
  const request = new XMLHttpRequest(); // `fetch` does not report upload progress.
  request.responseType = "json";
  request.open("POST", `${PATH_PREFIX}/api/uploads?${formatQuery({ name: file.name })}`);
  request.upload.onprogress = ({ loaded, total }) => {
    showToast(`Sending ${file.name}: ${Math.floor((100 * loaded) / total)}%`, "progress");
  };
  request.upload.onload = () => showToast(`Looking for ${file.name}…`, "progress");
  request.onloadend = () => {
    if (request.status === 200) location.assign(request.response.page);
    else showToast(request.response?.error ?? `${file.name} could not be sent.`, "error");
  };
  request.send(file);
}
