// Charts laid out in percentages, so that they follow their card's width without being redrawn.

import { fill, h, svg } from "./dom.js";
import { count, percent, short } from "./format.js";
import { dot } from "./parts.js";

const at = (share) => `${(share * 100).toFixed(2)}%`;

/** The least round number, with a round half, that is at least `value`. */
function ceiling(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  const steps = power >= 10 ? [1, 1.2, 1.6, 2, 3, 4, 5, 6, 8, 10] : [1, 2, 4, 6, 8, 10];
  return power * steps.find((step) => step * power >= value);
}

export const legend = (entries) =>
  h(
    ".row.flow.legend",
    entries.map(([tone, text]) => h("span.row", tone && dot(tone), text)),
  );

const frame = (label, levels, plot, ticks, classes) =>
  h(
    ".chart",
    { class: classes, role: "img", "aria-label": label },
    h(
      ".levels",
      levels.map((level) => h("span", level)),
    ),
    h(".plot", plot),
    h(
      ".ticks",
      ticks.map(([share, text]) => h("span", { style: { left: at(share) } }, text)),
    ),
  );

/** Stacked columns. Each is { name, tick, values }, with a value for each [tone, name] of `series`. */
export function columnChart(label, series, columns, { low = false, ticks = 5 } = {}) {
  const sum = (values) => values.reduce((total, value) => total + value, 0);
  const highest = ceiling(Math.max(4, ...columns.map((column) => sum(column.values))));
  const totals = series.map((_, n) => sum(columns.map((column) => column.values[n])));
  const readout = h("div");
  const show = (name, values) =>
    fill(
      readout,
      legend([
        ...series.map(([tone, text], n) => [tone, `${text} ${count(values[n])}`]).reverse(),
        [null, name],
      ]),
    );
  const drawn = columns.map(({ name, values }) =>
    h(
      ".column",
      { onpointerenter: () => show(name, values), onpointerleave: () => show("", totals) },
      values.map(
        (value, n) =>
          value > 0 && h("i", { class: series[n][0], style: { height: at(value / highest) } }),
      ),
    ),
  );
  const every = Math.ceil(columns.length / ticks);
  const marks = columns
    .map((column, n) => [(n + 0.5) / columns.length, column.tick])
    .filter((_, n) => n % every === Math.floor(every / 2));
  show("", totals);
  const summary = `${label}: ${series.map(([, text], n) => `${text} ${count(totals[n])}`).join(", ")}`;
  return h(
    "figure.stack.tight",
    frame(summary, [highest, highest / 2, 0].map(short), drawn, marks, low && "low"),
    readout,
  );
}

export const meter = (share, tone) =>
  h("span.meter", { class: tone }, share > 0 && h("i", { style: { width: at(share) } }));

/** Items of { label, value, tone, href, note }, each with a bar for its value. */
export function ranking(items) {
  const most = Math.max(...items.map((item) => item.value));
  const entry = ({ label, value, tone, href, note }) =>
    h(
      href ? "a" : "div",
      { href },
      h(".row", label, h("span.push.soft.figures", count(value))),
      meter(value / most, tone),
      note,
    );
  return h(
    "ol.ranking",
    items.map((item) => h("li", entry(item))),
  );
}

/** Shares from 0 to 1 as a line, over a dashed `limit`. */
export function trend(label, shares, tone, limit) {
  const points = shares.map(
    (share, n) => `${(n / Math.max(1, shares.length - 1)) * 100},${(1 - share) * 100}`,
  );
  return svg(
    "svg.trend",
    {
      class: tone,
      viewBox: "0 0 100 100",
      preserveAspectRatio: "none",
      role: "img",
      "aria-label": label,
    },
    svg("line", { x1: 0, x2: 100, y1: (1 - limit) * 100, y2: (1 - limit) * 100 }),
    svg("polyline", { points: points.join(" ") }),
  );
}

/** Points of { name, x, y, interval, tone }, where y is a share, against a dashed `limit`. */
export function scatter(label, points, limit, formatX) {
  const widest = ceiling(Math.max(1e-6, ...points.map((point) => point.x)) * 1.15);
  const lowest =
    Math.floor(Math.min(limit - 0.05, ...points.map((point) => point.interval[0])) * 5) / 5;
  const bottom = Math.max(0, lowest);
  const height = (share) => at((1 - share) / (1 - bottom));
  const drawn = points.map(({ name, x, y, interval, tone }) => {
    const [left, top] = [at(x / widest), height(y)];
    return svg(
      "g",
      { class: tone },
      svg("line.whisker", { x1: left, x2: left, y1: height(interval[0]), y2: height(interval[1]) }),
      svg("circle.point", { cx: left, cy: top, r: 5.5 }),
      svg("text.name", { x: left, y: top, dx: 9, dy: 4 }, name),
    );
  });
  const threshold = svg("line.limit", { x1: 0, x2: "100%", y1: height(limit), y2: height(limit) });
  const ticks = [0.25, 0.5, 0.75].map((share) => [share, formatX(widest * share)]);
  return frame(
    label,
    [1, (1 + bottom) / 2, bottom].map((share) => percent(share)),
    svg("svg", threshold, drawn),
    ticks,
  );
}

/** A track of marks, each { kind, from, to, tone, title }, placed by shares of its width. */
export const lane = (label, marks) =>
  h(
    ".lane",
    { role: "img", "aria-label": label },
    marks.map(({ kind, from, to, tone = "", title }) =>
      h("i", {
        class: `${kind} ${tone}`,
        title,
        style: { left: at(from), width: to === undefined ? "" : at(to - from) },
      }),
    ),
  );
