// Start the forms of the video page that edit the record, the transcript's lines and the subjects.

/** @import { VideoEditor } from "./video_editor.js" */

import { findElement, queryElement, queryElements } from "../../web/scripts/dom.js";
import { CueTimingForm } from "./cue_timing.js";
import { NewCueForm } from "./new_cue_form.js";
import { RecordEditor } from "./record_editor.js";
import { SubjectEditor } from "./subject_editor.js";

/** @param {VideoEditor} editor */
export function enableEditForms(editor) {
  new RecordEditor(editor);
  new NewCueForm(editor);
  new CueTimingForm(editor);
  if (findElement("#subjects")) new SubjectEditor(editor);
  enablePanelToggle();
}

/** On a narrow screen the annotation panel is a bar with only the note field. A button shows the rest. */
function enablePanelToggle() {
  const toggleButton = queryElement("#annotation-toggle");
  toggleButton.addEventListener("click", () => {
    toggleButton.ariaExpanded = String(toggleButton.ariaExpanded !== "true");
  });
  for (const tab of queryElements("#annotation-form .tabs button")) {
    tab.addEventListener("click", () => (toggleButton.textContent = tab.textContent));
  }
}
