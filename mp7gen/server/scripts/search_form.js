// The search form. It always shows the search in the URL, and new words start a new search.

import { queryElement, queryElementAs, queryElements } from "../../web/scripts/dom.js";

export function enableSearchForm() {
  const form = queryElementAs(HTMLFormElement, "#search-form");
  const queryInput = queryElementAs(HTMLInputElement, "[name=q]", form);
  form.addEventListener("formdata", ({ formData }) => {
    if (!queryInput.value.trim() || queryInput.value === queryInput.defaultValue) return;
    // The examples, and the sentence that refines them, belong to the previous search.
    formData.delete("like");
    const showsInput = document.querySelector("input[name=shows]");
    if (showsInput instanceof HTMLInputElement && showsInput.value === showsInput.defaultValue)
      formData.delete("shows");
  });
  // A page from the back/forward cache still has the values that were submitted to leave it.
  addEventListener("pageshow", ({ persisted }) => {
    if (persisted) form.reset();
  });
  for (const button of queryElements(".panel-toggle")) {
    button.addEventListener("click", () => {
      const isExpanded = queryElement(`#${button.getAttribute("aria-controls")}`).classList.toggle("expanded");
      button.ariaExpanded = String(isExpanded);
    });
  }
}
