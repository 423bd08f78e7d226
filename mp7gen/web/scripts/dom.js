// Typed helpers for finding and creating elements, and for reading events.

/**
 * Return the first element that matches `selector`, or null.
 * @param {string} selector
 * @param {ParentNode} [root]
 * @returns {HTMLElement | null}
 */
export function findElement(selector, root = document) {
  return root.querySelector(selector);
}

/**
 * Return the first element that matches `selector`. Throw unless it is an instance of `type`.
 * @template {Element} T
 * @param {new () => T} type
 * @param {string} selector
 * @param {ParentNode} [root]
 * @returns {T}
 */
export function queryElementAs(type, selector, root = document) {
  const element = root.querySelector(selector);
  if (!(element instanceof type)) throw new TypeError(`no ${type.name} matches the selector "${selector}"`);
  return element;
}

/**
 * Return the first element that matches `selector`. Throw if there is none.
 * @param {string} selector
 * @param {ParentNode} [root]
 */
export function queryElement(selector, root = document) {
  return queryElementAs(HTMLElement, selector, root);
}

/**
 * Return all the elements that match `selector` and are instances of `type`.
 * @template {Element} T
 * @param {new () => T} type
 * @param {string} selector
 * @param {ParentNode} [root]
 * @returns {T[]}
 */
export function queryElementsAs(type, selector, root = document) {
  return [...root.querySelectorAll(selector)].flatMap((element) => (element instanceof type ? [element] : []));
}

/**
 * Return all the HTML elements that match `selector`.
 * @param {string} selector
 * @param {ParentNode} [root]
 */
export function queryElements(selector, root = document) {
  return queryElementsAs(HTMLElement, selector, root);
}

/**
 * Create an element, assign `properties` to it and append `children`.
 * @template {keyof HTMLElementTagNameMap} TagName
 * @param {TagName} tagName
 * @param {Partial<HTMLElementTagNameMap[TagName]>} properties
 * @param {...(Node | string)} children
 * @returns {HTMLElementTagNameMap[TagName]}
 */
export function createElement(tagName, properties, ...children) {
  const element = Object.assign(document.createElement(tagName), properties);
  element.append(...children);
  return element;
}

/**
 * Parse the JSON in the script element that matches `selector`.
 * @param {string} selector
 * @param {ParentNode} [root]
 */
export function readEmbeddedJson(selector, root = document) {
  return JSON.parse(queryElement(selector, root).textContent);
}

/** @param {string} selector */
export function isFocusOn(selector) {
  return document.activeElement?.matches(selector) ?? false;
}

/**
 * Return the element on which a keyboard, pointer or focus event was dispatched.
 * @param {Event} event
 */
export function getEventTarget(event) {
  return /** @type {HTMLElement} */ (event.target);
}

/**
 * Return the pressed key in lower case, or "" if it is text input, has a modifier or is already handled.
 * @param {KeyboardEvent} event
 */
export function getShortcutKey(event) {
  const isTextInput = getEventTarget(event).matches("select, textarea, input:not([type=range], [type=checkbox])");
  const hasModifier = event.ctrlKey || event.metaKey || event.altKey;
  return isTextInput || hasModifier || event.defaultPrevented ? "" : event.key.toLowerCase();
}

/**
 * Resolve when `target` dispatches any of the events in `names`.
 * @param {EventTarget} target
 * @param {...string} names
 * @returns {Promise<Event>}
 */
export function waitForEvent(target, ...names) {
  return new Promise((resolve) => {
    for (const name of names) target.addEventListener(name, resolve, { once: true });
  });
}
