// Load the counts by decade, genre and keyword into the search page.

import { queryElement } from "../../web/scripts/dom.js";
import { PATH_PREFIX, sendRequest } from "./http.js";

export async function loadFacets() {
  const container = queryElement("#facet-counts");
  try {
    container.innerHTML = await (await sendRequest(`${PATH_PREFIX}/search/facets${location.search}`)).text();
  } catch (error) {
    container.textContent = `The hits could not be counted. ${error instanceof Error ? error.message : ""}`;
  }
  container.ariaBusy = null;
}
