// Restore the colour scheme that the user chose last, and store each new choice.
//
// This is the only classic script: a module is deferred, so the page would first be painted in the wrong scheme.

{
  const storageKey = "mp7gen scheme";
  const { style } = document.documentElement;
  style.colorScheme = localStorage.getItem(storageKey) ?? "";
  document.addEventListener("viewchange", () => localStorage.setItem(storageKey, style.colorScheme));
}
