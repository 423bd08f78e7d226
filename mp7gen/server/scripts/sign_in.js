// Ask for the access token again when the cookie has expired, without leaving the page or losing what it holds.

import { createElement, queryElementsAs } from "../../web/scripts/dom.js";

const SESSION_URL = new URL("../../../api/session", import.meta.url);

/** @type {Promise<boolean> | null} All the requests that were refused wait for the same dialog. */
let pendingSignIn = null;
let hasWaitingRequest = false;
let isCheckingSession = false;

/** Resolve when the user has signed in again. Throw a message for the user if they close the dialog. */
export async function waitForSignIn() {
  hasWaitingRequest = true;
  if (!(await openSignInDialog()))
    throw new Error("You are signed out. Try again to sign in.", { cause: { status: 401 } });
}

/** Like `waitForSignIn` if the cookie has expired. Call it before a request that is too large to send twice. */
export async function ensureSignedIn() {
  if (await isSignedOut()) await waitForSignIn();
}

/** Images and videos do not report an HTTP status, so check the cookie when one of them fails to load. */
export function watchMediaErrors() {
  /** @param {Event} event */
  const handleError = async ({ target }) => {
    if (isCheckingSession || !(target instanceof HTMLImageElement || target instanceof HTMLMediaElement)) return;
    isCheckingSession = true;
    hasWaitingRequest &&= Boolean(pendingSignIn);
    const hasSignedIn = (await isSignedOut()) && (await openSignInDialog());
    isCheckingSession = false;
    if (!hasSignedIn) return;
    // A player cannot recover by itself, and the URL holds its position. But a reload would abort a retried request.
    if (!hasWaitingRequest && queryElementsAs(HTMLVideoElement, "video").some(({ error }) => error)) location.reload();
    for (const image of queryElementsAs(HTMLImageElement, "img[src]")) {
      if (!image.complete || image.naturalWidth) continue;
      image.classList.remove("missing");
      image.setAttribute("src", image.src);
    }
  };
  document.addEventListener("error", handleError, { capture: true });
}

async function isSignedOut() {
  const response = await fetch(SESSION_URL).catch(() => null);
  return response?.status === 401;
}

/** Resolve to whether the user signed in. */
function openSignInDialog() {
  pendingSignIn ??= new Promise((resolve) => {
    const dialog = createSignInDialog();
    dialog.addEventListener("close", () => {
      dialog.remove();
      pendingSignIn = null;
      resolve(dialog.returnValue === "signed-in");
    });
    document.body.append(dialog);
    dialog.showModal();
  });
  return pendingSignIn;
}

function createSignInDialog() {
  const input = createElement("input", { type: "password", required: true, autocomplete: "current-password" });
  /** @param {Event} event */
  const cancel = (event) => {
    event.preventDefault();
    dialog.close();
  };
  const errorText = createElement("p", { role: "alert" });
  const form = createElement(
    "form",
    {},
    createElement("h2", {}, "Sign in again"),
    createElement("p", {}, "Your sign-in has expired. Enter the archive's access token, and your work will continue."),
    createElement("label", {}, "Access token", input),
    errorText,
    createElement("button", { className: "primary" }, "Sign in"),
    createElement("button", { onclick: cancel }, "Cancel"),
  );
  const dialog = createElement("dialog", { id: "sign-in", ariaLabel: "Sign in again" }, form);
  dialog.addEventListener("keydown", (event) => event.stopPropagation()); // Keep the keys from the page's shortcuts.
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    // A header must be ASCII, as every valid token is.
    const headers = { Authorization: `Bearer ${input.value.trim().replace(/[^!-~]/g, "?")}` };
    const response = await fetch(SESSION_URL, { method: "POST", headers }).catch(() => null);
    if (response?.ok) return dialog.close("signed-in");
    errorText.textContent = response?.status === 401 ? "The token is incorrect." : "The server does not answer.";
    input.select();
  });
  return dialog;
}
