// A card that lists one array of a policy file, and adds, edits, switches and deletes its entries.

import { requireUnchanged, same } from "../core/policy-file.js";
import { fill, h } from "./dom.js";
import { formDialog } from "./form.js";
import { capital } from "./format.js";
import { button, card, empty, toggle } from "./parts.js";
import { PagedTable } from "./table.js";

const FILTERED_FROM = 12;

/**
 * `kind` is { key, noun, title, about, columns, fields, picture, advice } and optionally `blank`, a
 * new entry; `offList`, the key of a list of ids that are off; `nameOf`, `broad`, `onRename`;
 * `toForm` and `fromForm`, where a form holds more than its entry; and `trials`, which are buttons
 * as { label, show(draft of the file, value of the form) }.
 */
export function collection(file, kind) {
  const list = h("div");
  const filter = h("input", {
    type: "search",
    placeholder: "Filter",
    "aria-label": `Filter ${kind.title}`,
    oninput: () => draw(),
  });
  const add = button(`Add ${kind.noun}`, () => editEntry(file, kind), { picture: "plus" });
  const nameOf = kind.nameOf ?? ((entry) => entry.id);
  const isOn = (entry) => entry.enabled !== false && !file.value[kind.offList]?.includes(entry.id);
  const switchOf = (entry) =>
    toggle(`Enable ${nameOf(entry)}`, isOn(entry), (enabled) =>
      file.save(`${capital(kind.noun)} turned ${enabled ? "on" : "off"}`, (content) => {
        replacing(kind, entry, { ...entry, enabled: enabled ? undefined : false })(content);
        if (enabled && kind.offList)
          content[kind.offList] = content[kind.offList].filter((id) => id !== entry.id);
      }),
    );
  const columns = [...kind.columns, { title: "On", cell: switchOf, width: 56, class: "end" }];
  let found = [];
  const pages = new PagedTable(kind.title, columns, () => found, {
    onOpen: (entry) => editEntry(file, kind, entry),
    rowClass: (entry) => !isOn(entry) && "off",
    nothing: empty("search", "Nothing matches", "Try fewer letters."),
    isWhole: true,
  });

  function draw() {
    const entries = file.value[kind.key];
    filter.hidden = entries.length < FILTERED_FROM;
    const wanted = filter.hidden ? "" : filter.value.toLowerCase();
    found = entries.filter(
      (entry) => !wanted || JSON.stringify(Object.values(entry)).toLowerCase().includes(wanted),
    );
    if (!entries.length)
      return fill(list, empty(kind.picture, `No ${kind.title.toLowerCase()} yet`, kind.advice));
    fill(list, pages.draw(found));
  }

  file.watch(draw);
  return card({ title: kind.title, about: kind.about, actions: [filter, add] }, list);
}

function editEntry(file, kind, entry) {
  const noun = capital(kind.noun);
  const { toForm = (one) => one, fromForm = (one) => one, trials = [] } = kind;
  const change = (edited) => replacing(kind, entry, fromForm(edited));
  const extras = (form, close) => {
    const result = h(".stack", { "aria-live": "polite" });
    const remove = async () => {
      await file.save(`${noun} deleted`, replacing(kind, entry));
      close();
    };
    const attempt = (show) => async (edited) => {
      fill(result, await show(file.draft(change(edited)), edited));
      result.scrollIntoView({ block: "center" });
    };
    const actions = [
      entry && button("Delete", () => form.run(remove), { kind: "danger" }),
      trials.map(({ label, show }) => button(label, () => form.run(attempt(show)))),
    ];
    form.element.addEventListener("input", () => fill(result)); // it was about another draft
    return { content: result, actions };
  };
  formDialog({
    title: `${entry ? "Edit" : "Add"} ${kind.noun}`,
    fields: kind.fields,
    value: entry ? toForm(entry) : (kind.blank ?? {}),
    broad: kind.broad,
    extras,
    onSubmit: (edited) => file.save(`${noun} ${entry ? "saved" : "added"}`, change(edited)),
  });
}

/** The change that puts `edited` in the place of `entry`. Either may be missing. */
const replacing = (kind, entry, edited) => (content) => {
  const entries = content[kind.key];
  const place = entry ? entries.findIndex((one) => same(one, entry)) : entries.length;
  requireUnchanged(place >= 0);
  entries.splice(place, 1, ...(edited ? [edited] : []));
  if (entry && edited && entry.id !== edited.id) kind.onRename?.(content, entry.id, edited.id);
};
