import { svg } from "./dom.js";

const RING = "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2";
const PATHS = {
  overview: "M2.5 2.5h4.5v5.5H2.5zM9.5 2.5h4v3h-4zM9.5 8h4v5.5h-4zM2.5 10.5H7v3H2.5z",
  activity: "M1.5 8h2.8l2-5 3.4 10 2-5h2.8",
  policy: "M4 2h5.5l3 3v9H4zM6.2 8h4M6.2 10.8h4",
  stop: `${RING}M3.9 3.9l8.2 8.2`,
  route: "M2 8h4l3-4h5M6 8l3 4h5M12 2l2 2-2 2M12 10l2 2-2 2",
  people:
    "M6 2.7a2.4 2.4 0 1 0 0 4.8 2.4 2.4 0 0 0 0-4.8M1.7 13.3c.2-4.7 8.4-4.7 8.6 0M10.7 3a2.4 2.4 0 0 1 0 4.3M12.3 10c1.2.6 1.9 1.7 2 3.3",
  pen: "M2.5 13.5l.8-3.3 7.7-7.7 2.5 2.5-7.7 7.7zM9.3 4.2l2.5 2.5",
  agent: "M3 5.5h10v7.5H3zM8 5.5v-3M6 8.7v1M10 8.7v1M1 8.5v2M15 8.5v2",
  flask: "M5.5 2h5M6.5 2v4L3 12.5a1 1 0 0 0 .9 1.5h8.2a1 1 0 0 0 .9-1.5L9.5 6V2M4.5 10h7",
  shield: "M8 1.8l5 1.9v4c0 3.2-2.1 5.4-5 6.5-2.9-1.1-5-3.3-5-6.5v-4zM5.9 7.9l1.5 1.5 2.8-2.9",
  laptop: "M3 3.5h10v7H3zM1.5 13h13",
  search: "M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9M10.4 10.4l3.1 3.1",
  clock: `${RING}M8 4.8V8l2.2 1.4`,
  info: `${RING}M8 7.5V11M8 5.2v.1`,
  alert: "M8 2.2l6.3 11H1.7zM8 6.5v3M8 11.3v.1",
  check: "M3 8.5l3.2 3.2L13 4.8",
  close: "M4 4l8 8M12 4l-8 8",
  plus: "M8 3v10M3 8h10",
  next: "M6 3.5L10.5 8 6 12.5",
  copy: "M5.5 5.5h8v8h-8zM10.5 3V2.5h-8v8H3",
  link: "M6.5 9.5l3-3M7.3 4.3l1-1a3.1 3.1 0 0 1 4.4 4.4l-1 1M8.7 11.7l-1 1a3.1 3.1 0 0 1-4.4-4.4l1-1",
  download: "M8 2.5v8M4.8 7.5L8 10.7l3.2-3.2M3 13.5h10",
  theme: `${RING}M8 2v12M8 5.5l3-2.5M8 9l5.2-4M8 12.5L14 8`,
  leave: "M6.5 2.5H3v11h3.5M6.5 8h7M11 5.2L13.8 8 11 10.8",
  key: "M5 8a3 3 0 1 0 0 6 3 3 0 0 0 0-6M7.2 8.8l6.3-6.3M11.3 4.7l2 2",
  branch: "M4.5 2.5v4a3 3 0 0 0 3 3h5M10 7l2.5 2.5L10 12",
};

export const icon = (name) =>
  svg(
    "svg.icon",
    { viewBox: "0 0 16 16", "aria-hidden": "true" },
    svg("path", { d: PATHS[name] ?? PATHS.info }),
  );
