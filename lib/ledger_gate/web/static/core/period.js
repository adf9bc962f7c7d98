// The one time filter. An address names a period, and every count and list starts at its `sinceOf`.

import { day, dayAndHour, hour } from "../ui/format.js";
import { select } from "../ui/parts.js";

const HOUR = 3600;
const upTo = (length, at) => Array.from({ length }, (_, n) => at(n + 1 - length));
const hours = (length) => upTo(length, (n) => (Math.floor(Date.now() / 1000 / HOUR) + n) * HOUR);

// By the calendar, as a day need not start on the hour in UTC, nor last 24 hours.
function midnights(length) {
  const now = new Date();
  return upTo(length, (n) => new Date(now.getFullYear(), now.getMonth(), now.getDate() + n) / 1000);
}

// The server counts whole hours fastest.
const quarters = (midnight) => [
  midnight,
  ...[6, 12, 18].map((later) => (Math.ceil(midnight / HOUR) + later) * HOUR),
];

/** `starts` gives the start of each column of a chart, in seconds. */
export const PERIODS = {
  "24h": { title: "24 hours", starts: () => hours(24), name: dayAndHour, tick: hour },
  "7d": {
    title: "7 days",
    starts: () => midnights(7).flatMap(quarters),
    name: dayAndHour,
    tick: day,
  },
  "30d": { title: "30 days", starts: () => midnights(30), name: day, tick: day },
};

export const PERIOD_CHOICES = Object.entries(PERIODS).map(([name, { title }]) => [name, title]);

/** The period that an address names. "" is all time. */
export const periodIn = ({ period }, fallback = "") =>
  Object.hasOwn(PERIODS, period) ? period : fallback;

export const sinceOf = (period) => (period ? PERIODS[period].starts()[0] : 0);

export const periodSelect = (chosen, onChoice) =>
  select("Period", [["", "All time"], ...PERIOD_CHOICES], chosen, onChoice);
