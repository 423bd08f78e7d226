// The menu that chooses the audio track on the video page.

/** @import { Player } from "../../web/scripts/player.js" */
/** @import { PlayerSource } from "../../web/scripts/player_source.js" */

import { findElement } from "../../web/scripts/dom.js";
import { showToast } from "./toast.js";
import { buildWatchUrl } from "./watch_url.js";

/**
 * Select the track that the URL's `audio` names, and handle the menu. Call it before `player` loads `source`.
 * @param {Player} player
 * @param {PlayerSource} source
 */
export function enableAudioTrackMenu(player, source) {
  const element = findElement("#audio-track");
  const menu = element instanceof HTMLSelectElement ? element : null;
  const trackId = new URLSearchParams(location.search).get("audio") ?? "";
  if (menu && [...menu.options].some((option) => option.value === trackId)) {
    menu.value = trackId;
    source.audioTrackId = trackId;
  } else if (trackId && !source.problem) {
    showToast("The link names a sound track that is not there, so the main mix plays.", "error");
  }
  menu?.addEventListener("change", () => {
    source.audioTrackId = menu.value;
    history.replaceState(history.state, "", buildWatchUrl(player));
    player.loadSource(source); // It keeps the frame, and continues playback.
  });
}
