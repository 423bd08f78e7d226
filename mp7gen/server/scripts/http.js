// Requests to the server's HTTP API.

import { waitForSignIn } from "./sign_in.js";

/** The path under which a reverse proxy publishes the server, without a trailing slash. It precedes every route. */
export const PATH_PREFIX = new URL("../../..", import.meta.url).pathname.slice(0, -1);

/**
 * Send a GET request, or a POST request if there is a JSON `body`. On failure, throw a message for the user.
 * The error's `cause` then has the response's `status` and the other keys of its body.
 * If the cookie has expired, ask for the token and send the request again.
 * @param {string} url
 * @param {{ body?: object, signal?: AbortSignal, keepalive?: boolean }} [options]
 * @returns {Promise<Response>}
 */
export async function sendRequest(url, { body, signal, keepalive } = {}) {
  const options = body && {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  };
  const response = await fetch(url, { ...options, signal, keepalive }).catch((error) => {
    throw signal?.aborted ? error : new Error("The server does not answer. It may have been stopped.");
  });
  if (response.ok) return response;
  if (response.status === 401) {
    await waitForSignIn();
    return sendRequest(url, { body, signal, keepalive });
  }
  const { status } = response;
  const { error: message, ...details } = await response
    .json()
    .catch(() => ({ error: `The server failed (${status}).` }));
  throw new Error(message, { cause: { ...details, status } });
}

/**
 * Return `parameters` as a query string, without the question mark.
 * @param {Record<string, string | number>} parameters
 */
export function formatQuery(parameters) {
  return new URLSearchParams(Object.entries(parameters).map(([name, value]) => [name, String(value)])).toString();
}
