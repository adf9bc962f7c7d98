// Forms over JSON. The server validates, and its errors appear beside the field that they name.

import { footer, openDialog } from "./dialog.js";
import { fill, h, newId } from "./dom.js";
import { capital } from "./format.js";
import { button, notice, prose } from "./parts.js";

/**
 * A field is { name, label, type, hint, help, width, options, fallback, ... }, or { section } for a
 * subheading. `name` may be dotted. A field that is left empty is left out of the value.
 */
export function form(fields, initial, onSubmit) {
  const controls = fields.filter((field) => field.name).map((field) => control(field, initial));
  const problem = h(".stack", { role: "alert" });
  const byName = (name) => controls.find((one) => one.field.name === name);
  const grid = h(
    ".fields",
    fields.map((field) => (field.section ? h("h3", field.section) : byName(field.name).element)),
  );

  function value() {
    const result = structuredClone(initial);
    for (const { field, read } of controls) put(result, field, read());
    return result;
  }

  /** An action that runs `quietly`, while somebody types, leaves the focus where it is. */
  async function run(action, { quietly = false } = {}) {
    fill(problem);
    for (const one of controls) one.complain("");
    const unreadable = controls.find((one) => one.input.validity?.badInput);
    if (unreadable) return unreadable.complain("Enter a number.");
    try {
      await action(value());
    } catch (error) {
      const place = `.${error.field ?? ""}`.replace(/\[\d+\]$/, "");
      const named = controls.find(({ field }) => place.endsWith(`.${field.name}`));
      if (named) named.complain(sentence(error.reason), quietly);
      else if (error.name !== "AbortError")
        fill(problem, notice("bad", error.message)).scrollIntoView({ block: "nearest" });
    }
  }

  async function onsubmit(event) {
    event.preventDefault();
    if (element.hasAttribute("aria-busy")) return;
    element.setAttribute("aria-busy", "true");
    await run(onSubmit);
    element.removeAttribute("aria-busy");
  }

  const onkeydown = (event) =>
    event.key === "Enter" && (event.metaKey || event.ctrlKey) && element.requestSubmit();
  const element = h("form.stack", { novalidate: true, onsubmit, onkeydown }, grid, problem);
  return { element, value, run };
}

/** An error that a form shows beside the field `name`. */
export const refusal = (name, reason) => Object.assign(new Error(reason), { field: name, reason });

export const submitButton = (label) => h("button.button.primary", { type: "submit" }, label);

/** `extras(form, close)` gives { content, actions } to put under the fields and in the footer. */
export function formDialog({
  title,
  intro,
  fields,
  value,
  submit = "Save",
  onSubmit,
  extras,
  broad,
}) {
  const content = (close) => {
    const made = form(fields, value, async (edited) => {
      await onSubmit(edited);
      close();
    });
    const more = extras?.(made, close) ?? {};
    const cancel = button("Cancel", close, { kind: "push" });
    made.element.append(
      h(".stack", more.content),
      footer(more.actions, cancel, submitButton(submit)),
    );
    return [intro, made.element];
  };
  openDialog(title, content, { broad });
}

function control(field, initial) {
  const id = newId();
  const given =
    field.name.split(".").reduce((inner, key) => inner?.[key], initial) ?? field.fallback;
  const described = { id, "aria-describedby": `${id}-error ${id}-hint` };
  const { input, read } = (INPUTS[field.type] ?? INPUTS.text)(field, given, described);
  const error = h("p.error", { id: `${id}-error` });
  const notes = [error, h("p", { id: `${id}-hint` }, prose(field.hint ?? ""))];
  if (field.help) notes.push(field.help());
  const label = h("label", { for: id }, field.label);
  const layouts = {
    switch: () => h(".field", h(".row", input, label), notes),
    several: () => h("fieldset.field", h("legend", field.label), input, notes),
  };
  const element = layouts[field.type]?.() ?? h(".field", label, input, notes);
  if (field.width) element.classList.add(field.width);
  const complain = (text, quietly) => {
    fill(error, prose(text));
    input.ariaInvalid = text ? "true" : null;
    if (text && !quietly) input.focus();
  };
  return { field, element, input, read, complain };
}

function typed(tag, field, text, attributes) {
  const { placeholder, rows, mono } = field;
  const input = h(tag, {
    ...attributes,
    placeholder,
    rows,
    class: mono && "mono",
    autocomplete: "off",
    spellcheck: String(!mono),
  });
  input.value = text ?? "";
  return input;
}

const INPUTS = {
  text(field, given, attributes) {
    const input = typed(field.rows ? "textarea" : "input", field, given, {
      ...attributes,
      type: field.type,
    });
    return { input, read: () => input.value || undefined };
  },
  number(field, given, attributes) {
    const input = typed("input", field, given, { ...attributes, type: "number", step: "any" });
    return { input, read: () => (input.value === "" ? undefined : input.valueAsNumber) };
  },
  list(field, given = [], attributes) {
    const input = typed("input", field, given.join(", "), attributes);
    const split = () =>
      input.value
        .split(/[,，、،](?![^{]*})/)
        .map((one) => one.trim())
        .filter(Boolean);
    // An item may hold a comma itself, so a list that was not touched is not split again.
    const items = () => (input.value === given.join(", ") ? given : split());
    return { input, read: () => (items().length ? items() : undefined) };
  },
  choice(field, given = "", attributes) {
    const known = field.options.some(([value]) => value === given);
    const options = known ? field.options : [...field.options, [given, given]];
    const input = h(
      "select",
      attributes,
      options.map(([value, text]) => h("option", { value, selected: value === given }, text)),
    );
    return { input, read: () => input.value || undefined };
  },
  several(field, given = [], attributes) {
    const boxes = field.options.map((value) =>
      h("input", { type: "checkbox", value, checked: given.includes(value) }),
    );
    const input = h(
      ".row.flow",
      { ...attributes, tabindex: -1 },
      boxes.map((box) => h("label.row.option", box, box.value)),
    );
    const checked = () => boxes.filter((box) => box.checked).map((box) => box.value);
    return {
      input,
      read: () => [...new Set([...given.filter((one) => checked().includes(one)), ...checked()])],
    };
  },
  switch(field, given, attributes) {
    const input = h("input.switch", {
      ...attributes,
      type: "checkbox",
      role: "switch",
      checked: Boolean(given),
    });
    return { input, read: () => input.checked };
  },
};

function put(target, field, value) {
  const keys = field.name.split(".");
  const last = keys.pop();
  const holder = keys.reduce((inner, key) => (inner[key] ??= {}), target);
  if (value === undefined) delete holder[last];
  else holder[last] = value;
}

/** The server says what is wrong with a field, as in "must be a number", and leaves out its name. */
function sentence(reason) {
  const whole = /^(is|must|cannot|holds)\b/.test(reason) ? `This ${reason}` : capital(reason);
  return /[.?]$/.test(whole) ? whole : `${whole}.`;
}
