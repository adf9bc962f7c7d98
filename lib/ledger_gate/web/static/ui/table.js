import { fill, h, withKey } from "./dom.js";
import { attempt, button } from "./parts.js";

/**
 * A column is { title, cell(item), width, class, opens, unnamed }. The class `end` aligns it right,
 * `wide` hides it on a phone and `roomy` on a tablet too. With `onOpen` a click on a row opens it,
 * and the cell of the column that `opens` is the button for the keyboard.
 */
export function table(label, columns, items, options = {}) {
  const head = columns.map(({ title, width, unnamed, class: classes }) =>
    h(
      "th",
      { scope: "col", class: classes, style: width && { width: `${width}px` } },
      unnamed ? h("span.unseen", title) : title,
    ),
  );
  const rows = items.map((item, place) => tableRow(columns, item, options, place));
  return h("table", { "aria-label": label }, h("thead", h("tr", head)), h("tbody", rows));
}

/** The first rows, and a button for the rest. */
export function shortTable(label, columns, items, options, shown = 8) {
  const showAll = () =>
    withKey(fill(element, table(label, columns, items, options)), shown)?.focus();
  const more =
    items.length > shown &&
    h(".more", button(`Show all ${items.length}`, showAll, { kind: "quiet compact" }));
  const element = h("div", table(label, columns, items.slice(0, shown), options), more);
  return element;
}

export function tableRow(columns, item, { onOpen, rowClass }, place) {
  const cells = columns.map((column) => {
    const content = column.cell(item);
    const opener =
      onOpen && column.opens && h("button.opener", { type: "button", "data-key": place }, content);
    return h("td", { class: column.class }, opener || content);
  });
  const onclick = ({ target }) => {
    if (!target.closest("a, input, .button")) attempt(() => onOpen(item));
  };
  return h(
    onOpen ? "tr.opens" : "tr",
    { class: rowClass?.(item), onclick: onOpen && onclick },
    cells,
  );
}
