// The entry point of the video page.

import { addAppEventListener } from "../../web/scripts/app_events.js";
import { findElement, queryElement, queryElementAs, readEmbeddedJson } from "../../web/scripts/dom.js";
import { Storyboard } from "../../web/scripts/storyboard.js";
import { AnnotationForm } from "./annotation_form.js";
import { enableAudioTrackMenu } from "./audio_track_menu.js";
import { enableBoundaryDrag } from "./boundary_drag.js";
import { CueEditor } from "./cue_editor.js";
import { enableShotControls, enableUndoControls } from "./edit_controls.js";
import { enableEditForms } from "./edit_forms.js";
import { FragmentStreamBackend } from "./fragment_stream.js";
import { createHitFromCard, includesHit, readSelectedHits, setHitsSelected } from "./hit_selection.js";
import { formatQuery, PATH_PREFIX } from "./http.js";
import { enableSceneDetailMenu } from "./scene_detail_menu.js";
import { enableServerLayout } from "./server_layout.js";
import { bindShortcuts } from "./shortcuts.js";
import { VideoEditor } from "./video_editor.js";
import { enableUrlTab, enableUrlTime } from "./watch_url.js";

enableServerLayout();
const storyboard = new Storyboard(new FragmentStreamBackend());
const { board } = storyboard;
/** @type {string} */
const videoKey = readEmbeddedJson("#video-details").video;

enableShotActions();
if (findElement("#annotation-form")) enableEditing(); // A read-only server omits the editing controls.
enableAudioTrackMenu(board.player, board.sources[0]);
enableSceneDetailMenu(board.player);
board.showFirstCard();
enableUrlTime(board);
enableUrlTab();

function enableEditing() {
  const editor = new VideoEditor(storyboard);
  enableUndoControls(editor);
  if (board.cards.length) enableShotControls(editor);
  enableBoundaryDrag(editor);
  new AnnotationForm(editor);
  new CueEditor(editor);
  enableEditForms(editor);
}

/** Enable the button that selects the current shot for download, and the link that searches for similar shots. */
function enableShotActions() {
  const selectButton = queryElement("#select");
  const updateActions = () => {
    if (!board.currentCard) return;
    const hit = createHitFromCard(board.currentCard, videoKey);
    selectButton.ariaPressed = String(includesHit(readSelectedHits(), hit));
    queryElementAs(HTMLAnchorElement, "#like").href =
      `${PATH_PREFIX}/search?${formatQuery({ like: `${videoKey}#${hit.segment}` })}`;
  };
  selectButton.addEventListener("click", () => {
    if (!board.currentCard) return;
    const hit = createHitFromCard(board.currentCard, videoKey);
    hit.label = `${queryElement("h1").textContent}, ${hit.label}`;
    setHitsSelected([hit], !includesHit(readSelectedHits(), hit));
  });
  addAppEventListener("currentcardchange", updateActions);
  addAppEventListener("hitselectionchange", updateActions);
  bindShortcuts({ x: "#select", l: "#like" });
}
