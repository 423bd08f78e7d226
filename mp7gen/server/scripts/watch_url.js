// Keep the video page's frame and open tab in its URL.

/** @import { CardBoard } from "../../web/scripts/card_board.js" */
/** @import { Player } from "../../web/scripts/player.js" */

import { addAppEventListener } from "../../web/scripts/app_events.js";
import { queryElements } from "../../web/scripts/dom.js";

const URL_DEBOUNCE_MS = 300; // Browsers limit the rate of `history.replaceState`.
const FINAL_URL_KEY = "final-watch-url";

/**
 * Seek to the URL's `t`, stop playback at its `end`, and update the URL whenever the player is paused.
 * @param {CardBoard} board
 */
export function enableUrlTime(board) {
  const { player } = board;
  restoreFinalUrl();
  seekToUrlTime(board);
  let updateTimer = 0;
  const scheduleUpdate = () => {
    clearTimeout(updateTimer);
    updateTimer = setTimeout(() => {
      if (!player.isPlaying) history.replaceState(history.state, "", buildWatchUrl(player));
    }, URL_DEBOUNCE_MS);
  };
  addAppEventListener("timechange", scheduleUpdate);
  addAppEventListener("playchange", scheduleUpdate);
  addEventListener("pagehide", () => {
    sessionStorage.setItem(FINAL_URL_KEY, JSON.stringify([location.href, buildWatchUrl(player)]));
  });
}

/** Open the tab that the URL's `tab` names, and update the URL when the user opens another. */
export function enableUrlTab() {
  const tabs = queryElements("main .tabs button");
  const initialPanelId = new URLSearchParams(location.search).get("tab");
  for (const tab of tabs) {
    const panelId = tab.getAttribute("aria-controls") ?? "";
    if (panelId === initialPanelId && !tab.hidden) tab.click();
    tab.addEventListener("click", () => {
      const url = new URL(location.href);
      if (tab === tabs[0]) url.searchParams.delete("tab");
      else url.searchParams.set("tab", panelId);
      history.replaceState(history.state, "", url);
    });
  }
}

/**
 * Return the page's URL for the current frame and audio track of `player`.
 * @param {Player} player
 * @param {Record<string, string | undefined>} [overrides] Other query parameters. An empty value removes one.
 */
export function buildWatchUrl(player, overrides = {}) {
  const url = new URL(location.href);
  const { source, currentSeconds, stopSeconds } = player;
  const end = url.searchParams.get("end");
  const parameters = {
    t: source && currentSeconds > source.start ? currentSeconds.toFixed(3) : "",
    end: Number(end) === stopSeconds ? end : "",
    audio: source?.audioTrackId,
    ...overrides,
  };
  for (const [name, value] of Object.entries(parameters)) {
    if (value) url.searchParams.set(name, value);
    else url.searchParams.delete(name);
  }
  return url.href;
}

/** The URL lags during playback and just after a seek. After a reload or Back, return to the last frame shown. */
function restoreFinalUrl() {
  const [staleUrl, finalUrl] = JSON.parse(sessionStorage.getItem(FINAL_URL_KEY) ?? "[]");
  const [navigation] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
  if (staleUrl === location.href && navigation?.type !== "navigate") history.replaceState(history.state, "", finalUrl);
}

/** @param {CardBoard} board */
function seekToUrlTime(board) {
  const { player } = board;
  const query = new URLSearchParams(location.search);
  const [start, end] = ["t", "end"].map((name) => Number(query.get(name)) || 0);
  player.seek(start);
  if (board.currentCard) player.showPoster(board.currentCard.querySelector("img"));
  if (end > start) player.stopSeconds = end;
  if (start) board.revealCurrentCard({ shouldFocus: false });
}
