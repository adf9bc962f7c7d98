import { fill, h, withKey } from "./dom.js";
import { count } from "./format.js";
import { attempt, button, soft } from "./parts.js";

const PAGE = 100;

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

/** The first rows of `items`, and a button for more. */
export function shortTable(label, columns, items, options, shown = 8) {
  const list = new PagedTable(label, columns, () => items, { ...options, shown, isWhole: true });
  return list.draw(items);
}

/**
 * The one way to page. `load(limit)` gives the first `limit` items, or all of them if the options
 * say `isWhole`. Each page is read from the top, so a list that moves repeats and skips no row.
 * Further options are `shown`, the size of the first page, and `nothing`, for an empty list.
 */
export class PagedTable {
  element = h("div");

  constructor(label, columns, load, options = {}) {
    Object.assign(this, { label, columns, load, options, shown: options.shown ?? PAGE });
  }

  async refresh() {
    return this.draw(await this.load(this.shown + 1));
  }

  draw(items) {
    const { label, columns, options, shown, element } = this;
    const drawn = JSON.stringify([shown, items]);
    if (drawn === this.drawn && !options.isWhole) return element;
    this.drawn = drawn;
    if (!items.length && options.nothing) return fill(element, options.nothing);
    const showMore = async () => {
      this.shown = shown + Math.max(PAGE, shown);
      withKey(await this.refresh(), shown)?.focus();
    };
    const more =
      items.length > shown &&
      h(
        ".more.row",
        button("Show more", showMore, { kind: "quiet compact" }),
        soft(`The first ${count(shown)}`, options.isWhole && ` of ${count(items.length)}`),
      );
    return fill(element, table(label, columns, items.slice(0, shown), options), more);
  }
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
