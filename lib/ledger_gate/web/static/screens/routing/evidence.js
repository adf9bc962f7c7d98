// Pass rate against cost, and publishing the table that follows from it.

import { GOVERNANCE, get } from "../../core/api.js";
import { scatter } from "../../ui/charts.js";
import { fill, h } from "../../ui/dom.js";
import { dollars, percent } from "../../ui/format.js";
import { badge, body, button, card, empty, line, select, soft } from "../../ui/parts.js";
import { table } from "../../ui/table.js";
import { publish } from "./publish.js";

const ABOUT = {
  title: "Pass rate against cost",
  about: "Replayed tasks and contracts together, with 95% intervals. The dashed line is the rate needed.",
};

export function evidenceCard(file, initial, signal) {
  const element = h("div");
  let boundaries = initial;
  let category;

  async function reload() {
    boundaries = await get(`${GOVERNANCE}/replay/boundaries`, {}, signal);
    draw();
  }

  function draw() {
    const byCategory = Map.groupBy(boundaries.evidence, (rate) => rate.category);
    if (!byCategory.size)
      return fill(
        element,
        card(
          ABOUT,
          empty(
            "flask",
            "Nothing is measured yet",
            "Run a replay, or let agents work under contracts: verified work counts too, for free.",
          ),
        ),
      );
    const hardest = boundaries.evidence.reduce((one, other) =>
      other.passRate < one.passRate ? other : one,
    );
    if (!byCategory.has(category)) category = hardest.category;
    const chooser = select(
      "Category",
      [...byCategory.keys()].map((name) => [name, name]),
      category,
      (chosen) => ((category = chosen), draw()),
    );
    chooser.dataset.key = "category";
    const publisher = button("Publish table", () => publish(file), { "data-key": "publish" });
    fill(
      element,
      card(
        { ...ABOUT, actions: [chooser, publisher] },
        measurements(byCategory.get(category), boundaries),
      ),
    );
  }

  draw();
  addEventListener("policy-saved", reload, { signal });
  return { element, reload };
}

const share = (passed, samples) => (samples ? `${passed} of ${samples}` : soft("–"));

function measurements(rates, { buckets, threshold, minSamples }) {
  const isChosen = (rate) => buckets[rate.category]?.model === rate.model;
  const point = (rate) => ({
    name: rate.model,
    x: rate.meanCostUsd,
    y: rate.passRate,
    interval: rate.interval,
    tone: isChosen(rate) ? "good" : "info",
  });
  const finding = (rate) => {
    if (isChosen(rate)) return badge("Cheapest that passes", "good");
    return soft(
      rate.samples < minSamples
        ? "Too few samples"
        : rate.passRate < threshold
          ? "Below the line"
          : "Costs more",
    );
  };
  const columns = [
    { title: "Model", cell: (rate) => line(rate.model) },
    {
      title: "Replayed",
      cell: (rate) => share(rate.passed - rate.verifiedPassed, rate.samples - rate.verified),
      class: "end",
      width: 84,
    },
    {
      title: "Contracts",
      cell: (rate) => share(rate.verifiedPassed, rate.verified),
      class: "end",
      width: 84,
    },
    {
      title: "Interval",
      cell: (rate) => soft(rate.interval.map((end) => percent(end)).join("–")),
      class: "end wide",
      width: 96,
    },
    {
      title: "Per task",
      cell: (rate) => (rate.meanCostUsd === null ? soft("–") : dollars(rate.meanCostUsd)),
      class: "end wide",
      width: 90,
    },
    { title: "Finding", cell: finding, class: "end wide", width: 170 },
  ];
  const points = rates.filter((rate) => rate.meanCostUsd !== null).map(point);
  return [
    points.length > 0 &&
      body(scatter("Pass rate against cost per task", points, threshold, dollars)),
    table("Pass rates", columns, rates),
  ];
}
