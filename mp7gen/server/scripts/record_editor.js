// The form of the catalogue record. Each value has its own input, and a repeated field ends with an empty one.

/** @import { RecordField } from "./form_data.js" */
/** @import { VideoEditor } from "./video_editor.js" */

import { addAppEventListener } from "../../web/scripts/app_events.js";
import { isNarrowLayout } from "../../web/scripts/card_pane.js";
import { createElement, queryElement, queryElementAs, queryElements } from "../../web/scripts/dom.js";
import { enableFieldEditing, isUnsaved } from "./editable_field.js";
import { focusAfterEnter, readFormData } from "./form_data.js";

const MAX_VALUE_CHARACTERS = 20_000;

export class RecordEditor {
  #container = queryElement("#record-fields");
  #editor;

  /** @param {VideoEditor} editor */
  constructor(editor) {
    this.#editor = editor;
    this.#enableNewFieldForm();
    queryElement('[aria-controls="record"]').addEventListener("click", () => {
      if (isNarrowLayout()) queryElement("main").scrollIntoView(); // The fields would be below the viewport.
    });
    addAppEventListener("pagerefresh", () => this.#renderFields());
    this.#renderFields();
  }

  /** Show the stored values. A field stays as it is if it already shows them, or if the user is typing in it. */
  #renderFields() {
    const oldGroups = new Map(queryElements("fieldset", this.#container).map((group) => [group.dataset.key, group]));
    /** @type {HTMLElement | undefined} */
    let previousGroup;
    for (const field of readFormData().record) {
      const key = JSON.stringify([field.name, field.is_repeated, field.is_private]);
      let group = oldGroups.get(key);
      if (!oldGroups.delete(key) || !group) {
        group = createFieldGroup(field, key);
        if (previousGroup) previousGroup.after(group);
        else this.#container.prepend(group);
      }
      this.#renderValues(group, field);
      previousGroup = group;
    }
    for (const group of oldGroups.values()) if (!listInputs(group).some(isUnsaved)) group.remove();
  }

  /**
   * @param {HTMLElement} group
   * @param {RecordField} field
   */
  #renderValues(group, field) {
    const oldInputs = listInputs(group);
    const values = field.is_repeated || !field.values.length ? [...field.values, ""] : field.values;
    const isCurrent = JSON.stringify(oldInputs.map((input) => input.defaultValue)) === JSON.stringify(values);
    if (isCurrent || oldInputs.some(isUnsaved)) return;
    const focusedValue = oldInputs.find((input) => input === document.activeElement)?.defaultValue;
    const inputs = values.map((value) => this.#createInput(group, field, value));
    queryElement(".values", group).replaceChildren(...inputs);
    if (focusedValue !== undefined) inputs.at(values.indexOf(focusedValue))?.focus({ preventScroll: true });
  }

  /**
   * Create a text area, since any value may contain line breaks.
   * @param {HTMLElement} group
   * @param {RecordField} field
   * @param {string} value
   */
  #createInput(group, field, value) {
    const { name, label, is_repeated: isRepeated } = field;
    const isBlank = isRepeated && !value;
    const input = createElement("textarea", {
      name,
      defaultValue: value,
      rows: Math.min(8, Math.max(name === "summary" ? 4 : 1, value.split("\n").length)),
      maxLength: MAX_VALUE_CHARACTERS,
      ariaLabel: isBlank ? `Add a value to ${label}` : label,
      placeholder: isBlank ? "Add…" : "",
    });
    enableFieldEditing(this.#editor, input, {
      getTarget: () => ({
        label: `the field ${label}`,
        edit: isRepeated ? ["set-value", name, input.defaultValue] : ["set", name],
      }),
      onSubmit: () => {
        if (isRepeated && listInputs(group).at(-1) === input) input.after(this.#createInput(group, field, ""));
      },
    });
    focusAfterEnter(input, () => listInputs(group).at(-1));
    return input;
  }

  #enableNewFieldForm() {
    const form = queryElement("#new-field-form");
    const nameInput = queryElementAs(HTMLInputElement, "[name=heading]", form);
    const valueInput = queryElementAs(HTMLInputElement, "[name=value]", form);
    queryElement("datalist", form).append(...readFormData().suggested_headings.map((text) => new Option(text)));
    form.addEventListener("submit", (event) => event.preventDefault());
    nameInput.addEventListener("input", () => (valueInput.disabled = !nameInput.value.trim()));
    nameInput.addEventListener("keydown", ({ key }) => key === "Enter" && valueInput.focus());
    enableFieldEditing(this.#editor, valueInput, {
      getTarget: () => ({ label: `the field ${nameInput.value}`, edit: ["set-value", nameInput.value, ""] }),
      onSubmit: () => {
        for (const input of [nameInput, valueInput]) Object.assign(input, { defaultValue: "", value: "" });
        valueInput.disabled = true;
      },
    });
    focusAfterEnter(valueInput, () => nameInput);
  }
}

/**
 * @param {RecordField} field
 * @param {string} key
 */
function createFieldGroup({ label, is_private: isPrivate, hint }, key) {
  const badges = isPrivate ? [" ", createElement("span", { className: "verdict" }, "private")] : [];
  const group = createElement(
    "fieldset",
    {},
    createElement("legend", {}, label, ...badges),
    createElement("div", { className: "values" }),
    hint && createElement("p", { className: "note" }, hint),
  );
  group.dataset.key = key;
  return group;
}

/** @param {HTMLElement} group */
function listInputs(group) {
  return [...group.querySelectorAll("textarea")];
}
