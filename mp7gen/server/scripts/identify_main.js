// The entry point of the page for an upload's matches. Its link opens the matched video at the player's time.

import { addAppEventListener } from "../../web/scripts/app_events.js";
import { CardBoard } from "../../web/scripts/card_board.js";
import { queryElementAs, readEmbeddedJson } from "../../web/scripts/dom.js";
import { FragmentStreamBackend } from "./fragment_stream.js";
import { enableServerLayout } from "./server_layout.js";
import { bindShortcuts } from "./shortcuts.js";

enableServerLayout();
const board = new CardBoard({ streamBackend: new FragmentStreamBackend() });
/** @type {Record<number, string | undefined>} The upload itself has no page. */
const pageUrlBySourceIndex = readEmbeddedJson("#page-urls");
const openLink = queryElementAs(HTMLAnchorElement, "#open");

addAppEventListener("timechange", ({ player }) => {
  const pageUrl = player.source && pageUrlBySourceIndex[board.sources.indexOf(player.source)];
  openLink.hidden = !pageUrl;
  if (pageUrl) openLink.href = `${pageUrl}&t=${player.currentSeconds.toFixed(3)}`;
});
bindShortcuts({ o: "#open" });
board.showFirstCard();
