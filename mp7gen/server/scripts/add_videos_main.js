// The entry point of the page that adds videos.

import { queryElement, queryElementAs, queryElementsAs } from "../../web/scripts/dom.js";
import { JobList } from "./job_list.js";
import { enableServerLayout } from "./server_layout.js";
import { SourcePicker } from "./source_picker.js";

enableServerLayout();
const picker = new SourcePicker();
const jobList = new JobList(fillForm);
const form = queryElementAs(HTMLFormElement, "#job-form");
const errorElement = queryElement("#job-error");
let isSubmitting = false;

jobList.refreshJobs();
form.addEventListener("change", () => {
  const hasLanguage = new FormData(form).getAll("recognise").some((name) => name !== "pictures");
  queryElement("#language-field").hidden = !hasLanguage;
  queryElementAs(HTMLInputElement, "[name=language]", form).disabled = !hasLanguage;
});
form.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (isSubmitting) return;
  const fields = new FormData(form);
  const request = {
    sources: picker.sources.map(({ path }) => path),
    metadata: picker.catalogue?.path,
    encoding: (!queryElement("#encoding-field").hidden && fields.get("encoding")) || undefined,
    recognise: fields.getAll("recognise"),
    language: fields.get("language") || undefined,
  };
  const isEmpty = !(request.sources.length || request.metadata || request.recognise.length);
  errorElement.textContent = isEmpty ? "Choose videos, a catalogue or an analysis first." : "";
  if (isEmpty) return;
  isSubmitting = true;
  try {
    await jobList.startJob(request);
    // Passes without sources would apply to the whole store, so a second click must not send them.
    setFormValues({ sources: [], metadata: null, recognise: [], language: null });
  } catch (error) {
    errorElement.textContent = error instanceof Error ? error.message : String(error);
  } finally {
    isSubmitting = false;
  }
});

/** @param {import("./job_list.js").JobRequest} request */
function setFormValues({ sources, metadata, recognise, language }) {
  form.reset();
  picker.setSelection(sources, metadata);
  for (const input of queryElementsAs(HTMLInputElement, "[name=recognise]", form)) {
    input.checked = recognise.includes(input.value);
  }
  queryElementAs(HTMLInputElement, "[name=language]", form).value = language ?? "";
  form.dispatchEvent(new Event("change"));
}

/** @param {import("./job_list.js").JobRequest} request */
function fillForm(request) {
  setFormValues(request);
  queryElement(".primary", form).focus();
}
