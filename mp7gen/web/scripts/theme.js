// The button that switches between the light and the dark colour scheme.

import { dispatchAppEvent } from "./app_events.js";
import { queryElement } from "./dom.js";

export const DARK_SCHEME_QUERY = "(prefers-color-scheme: dark)";

export function enableThemeButton() {
  queryElement("#theme").addEventListener("click", () => {
    const { style } = document.documentElement;
    const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia(DARK_SCHEME_QUERY).matches;
    style.colorScheme = isDark ? "light" : "dark";
    dispatchAppEvent("viewchange");
  });
}
