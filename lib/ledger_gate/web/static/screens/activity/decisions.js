// The live list of decisions.

import { here, remember } from "../../core/address.js";
import { ACTIVITY, get, request } from "../../core/api.js";
import { debounced, every, latestOnly } from "../../core/timers.js";
import { fill, h } from "../../ui/dom.js";
import { plural } from "../../ui/format.js";
import {
  attempt,
  button,
  card,
  dot,
  download,
  empty,
  failureIn,
  segments,
  select,
} from "../../ui/parts.js";
import { table, tableRow } from "../../ui/table.js";
import { toast } from "../../ui/toast.js";
import { decisionColumns, howToStart, oldestFirst, showDecision } from "./decision.js";
import { CHIPS, chips } from "./filters.js";

const PAGE = 60;
const MOST_LIVE_ROWS = 300;
const HOLD_MS = 2500;
const PATIENCE_MS = 5000;
const VERDICTS = [
  ["", "All"],
  ["deny", "Denied"],
  ["ask", "Asked"],
  ["pass", "Passed"],
];
const newestFirst = (rows) => rows.toSorted(oldestFirst).reverse();
const FILTERS = ["verdict", "rule", "tool", "text", ...Object.keys(CHIPS)];

export async function renderDecisions(root, { parameters, since, session, signal }) {
  const filter = Object.fromEntries(FILTERS.map((name) => [name, parameters[name] ?? ""]));
  filter.since = since;
  const feed = new Feed(filter, session, signal);
  const change = (changes) => {
    Object.assign(filter, changes);
    remember({ ...here().parameters, ...changes });
    return feed.restart();
  };
  const [names] = await Promise.all([get(`${ACTIVITY}/names`, {}, signal), feed.restart()]);
  root.append(card({}, toolbar(session, filter, names, change), feed.list, feed.foot));
  every(1000, signal, () => feed.takeNew());
}

function toolbar(session, filter, names, change) {
  const oninput = debounced(200, () => attempt(() => change({ text: search.value })));
  const search = h("input", {
    type: "search",
    value: filter.text,
    placeholder: session.isTeam
      ? "Search developers, tools and rules"
      : "Search commands, paths and reasons",
    "aria-label": "Search",
    oninput,
  });
  const among = (name, label, any) => {
    const values = [...new Set([...names[name], filter[name]])].filter(Boolean);
    return select(
      label,
      [["", any], ...values.map((value) => [value, value])],
      filter[name],
      (value) => change({ [name]: value }),
    );
  };
  return h(
    ".row.flow.toolbar",
    search,
    chips(filter),
    segments("Verdict", VERDICTS, filter.verdict, (verdict) => change({ verdict })),
    among("rule", "Rule", "Any rule"),
    among("tool", "Tool", "Any tool"),
    button("Export CSV", () => exportCsv(filter), { picture: "download" }),
  );
}

async function exportCsv(filter) {
  const response = await request("GET", `${ACTIVITY}/decisions.csv`, { query: filter });
  download("decisions.csv", await response.blob());
  if (response.headers.get("X-Truncated") === "true")
    toast("The file holds the newest 50,000. Filter to reach older ones.", { tone: "warn" });
}

class Feed {
  list = h("div");
  #state = h("span.row");
  #more = button("Show more", () => this.#takeOlder(this.#rows.length + PAGE), {
    kind: "compact push",
  });
  foot = h("footer.row", this.#state, this.#more);
  #rows = []; // in the order of their ids, by which the server pages
  #pointedAt = -Infinity;
  #isDown = false;

  constructor(filter, session, signal) {
    Object.assign(this, { filter, session });
    this.columns = decisionColumns(session);
    this.options = { onOpen: (row) => showDecision(row, session) };
    this.nextSignal = latestOnly(signal);
    this.list.addEventListener("pointermove", () => (this.#pointedAt = performance.now()));
  }

  async restart() {
    this.signal = this.nextSignal();
    [this.#rows, this.older, this.newest] = [[], null, null];
    const page = await this.#ask({}).catch(failureIn(this.list, () => this.restart()));
    [this.#rows, this.older, this.newest] = [page.decisions, page.older, page.newest];
    this.#draw();
    if (this.#rows.length < PAGE) attempt(() => this.#takeOlder(PAGE));
  }

  async takeNew() {
    // Rows must not move under a pointer that is about to click one.
    const isHeld = performance.now() - this.#pointedAt < HOLD_MS;
    this.#drawFoot(isHeld);
    if (isHeld) return;
    if (this.newest === null) return this.#isDown && this.restart();
    const page = await this.#ask({ after: this.newest }, AbortSignal.timeout(PATIENCE_MS));
    if (page.older !== null) return this.restart();
    this.newest = page.newest;
    if (!page.decisions.length) return;
    const tableBody = !this.list.querySelector(".empty") && this.list.querySelector("tbody");
    const room = Math.max(MOST_LIVE_ROWS, this.#rows.length);
    const shown = newestFirst(this.#rows);
    this.#rows.unshift(...page.decisions);
    if (this.#rows.splice(room).length) this.older = this.#rows.at(-1).id;
    if (!tableBody) return this.#draw();
    // Rows that stay are not moved, so that one with the focus keeps it.
    const elements = new Map(shown.map((row, place) => [row, tableBody.children[place]]));
    for (const [row, element] of elements) if (!this.#rows.includes(row)) element.remove();
    const fresh = { ...this.options, rowClass: () => "fresh" };
    for (const [place, row] of newestFirst(this.#rows).entries())
      if (!elements.has(row))
        tableBody.insertBefore(tableRow(this.columns, row, fresh), tableBody.children[place]);
    this.#drawFoot();
  }

  // The server reads only a part of a large journal at a time.
  async #takeOlder(wanted) {
    const { signal } = this;
    while (this.older !== null && this.#rows.length < wanted && !signal.aborted) {
      const before = this.older;
      const page = await this.#ask({ before });
      if (before !== this.older) return;
      this.#rows.push(...page.decisions);
      this.older = page.older;
      if (page.decisions.length || this.older === null) this.#draw();
    }
  }

  get #isFiltered() {
    return Object.values(this.filter).some(Boolean);
  }

  async #ask(place, ...limits) {
    const query = { ...this.filter, limit: PAGE, ...place };
    const signal = AbortSignal.any([this.signal, ...limits]);
    try {
      const page = await get(`${ACTIVITY}/decisions`, query, signal);
      this.#isDown = false;
      return page;
    } catch (error) {
      this.#isDown ||= error.name !== "AbortError";
      throw error;
    } finally {
      this.#drawFoot();
    }
  }

  #draw() {
    const rows = newestFirst(this.#rows);
    const listed = rows.length > 0 && table("Decisions", this.columns, rows, this.options);
    // A fresh install has recorded its starter files, and nothing else.
    const isFresh =
      !this.#isFiltered &&
      this.older === null &&
      this.#rows.every((row) => row.event === "PolicyChange");
    fill(this.list, (!listed || isFresh) && this.#nothing(), listed);
    this.#drawFoot();
  }

  #nothing() {
    if (this.older !== null)
      return empty(
        "search",
        "Searching…",
        "Nothing recent matches, so older decisions are being read.",
      );
    if (this.#isFiltered)
      return empty(
        "search",
        "No decisions match",
        "Loosen a filter, or wait: new matches appear as they happen.",
      );
    return empty("activity", "No calls yet", howToStart(this.session));
  }

  // The button is never replaced, or a click that spans a redraw would be lost.
  #drawFoot(isHeld) {
    const working = isHeld ? ["plain", "Paused while you point at the list"] : ["good", "Live"];
    const [tone, state] = this.#isDown ? ["bad", "Not updating: no answer"] : working;
    fill(this.#state, dot(tone), `${state} · ${plural(this.#rows.length, "decision")} shown`);
    this.#more.hidden = this.older === null;
  }
}
