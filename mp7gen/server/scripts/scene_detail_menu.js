// The menu that shows the video page at another scene detail, and the button that saves that detail.

/** @import { Player } from "../../web/scripts/player.js" */

import { addAppEventListener } from "../../web/scripts/app_events.js";
import { findElement, readEmbeddedJson } from "../../web/scripts/dom.js";
import { EditQueue } from "./edit_queue.js";
import { buildWatchUrl } from "./watch_url.js";

/** @param {Player} player */
export function enableSceneDetailMenu(player) {
  const menu = findElement("#scene-detail");
  if (!(menu instanceof HTMLSelectElement)) return;
  const openPage = (detail = "") => location.assign(buildWatchUrl(player, { scene_detail: detail }));
  menu.addEventListener("change", () => openPage(menu.selectedOptions[0].matches("[data-saved]") ? "" : menu.value));
  const selectShownDetail = () => {
    menu.selectedIndex = [...menu.options].findIndex((option) => option.defaultSelected);
  };
  addAppEventListener("pagerefresh", selectShownDetail);
  // The back/forward cache keeps the option with which the user left the page.
  addEventListener("pageshow", ({ persisted }) => persisted && selectShownDetail());
  findElement("#discard-scene-detail")?.addEventListener("click", () => openPage());
  findElement("#save-scene-detail")?.addEventListener("click", async () => {
    const queue = new EditQueue(readEmbeddedJson("#api-url"), readEmbeddedJson("#video-details").revision);
    if (await queue.saveEdit(["scene-detail", menu.value])) openPage();
  });
}
