// What the forms of the video page share: their data, which each page refresh replaces, and the handling of Enter.

import { readEmbeddedJson } from "../../web/scripts/dom.js";

/**
 * `RecordField` in record_form.py.
 * @typedef {object} RecordField
 * @property {string} name
 * @property {string} label
 * @property {string[]} values
 * @property {boolean} is_repeated
 * @property {boolean} is_private
 * @property {string} hint
 */
/**
 * @typedef {object} FormData
 * @property {RecordField[]} record
 * @property {string[]} suggested_headings
 * @property {Record<string, [label: string, isManual: boolean][]>} subjects By shot id.
 * @property {[selector: string, name: string][]} tracks The tracks to which a line can be added.
 */

/** @returns {FormData} */
export function readFormData() {
  return readEmbeddedJson("#form-data");
}

/**
 * Enter saves `field` and blurs it, after which typed letters would be shortcuts. Focus the next input instead.
 * Call this after `enableFieldEditing`.
 * @param {HTMLElement} field
 * @param {() => HTMLElement | undefined} getNextInput
 */
export function focusAfterEnter(field, getNextInput) {
  field.addEventListener("keydown", ({ key, defaultPrevented }) => {
    if (key === "Enter" && defaultPrevented) getNextInput()?.focus();
  });
}
