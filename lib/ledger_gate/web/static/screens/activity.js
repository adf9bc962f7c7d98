import { here, link } from "../core/address.js";
import { periodIn, periodSelect, sinceOf } from "../core/period.js";
import { heading, tabs } from "../ui/parts.js";
import { renderBypasses } from "./activity/bypasses.js";
import { renderDecisions } from "./activity/decisions.js";
import { renderEdited, renderRestored } from "./activity/files.js";
import { renderSessions } from "./activity/sessions.js";
import { renderTimeline } from "./activity/timeline.js";

const PARTS = [
  {
    path: "",
    title: "Decisions",
    about: "Every verdict with its reason, as it happens.",
    render: renderDecisions,
  },
  {
    path: "sessions",
    title: "Sessions",
    about: "Each session with its subagents.",
    render: renderSessions,
  },
  {
    path: "bypasses",
    title: "Bypasses",
    about: "Who skipped the gate, where, and for what.",
    render: renderBypasses,
  },
];

// A team's server knows no files.
const LOCAL_PARTS = [
  {
    path: "edited",
    title: "Edited",
    about: "The files that agents changed. Each opens its session.",
    render: renderEdited,
  },
  {
    path: "restored",
    title: "Restored",
    about: "The files that undo put back.",
    render: renderRestored,
  },
];

export default { path: "activity", title: "Activity", icon: "activity", key: "a", render };

function render(root, context) {
  if (context.part === "session") return renderTimeline(root, context);
  const parts = context.session.isTeam ? PARTS : [...PARTS, ...LOCAL_PARTS];
  const part = parts.find((one) => one.path === context.part) ?? PARTS[0];
  const period = periodIn(context.parameters);
  const links = parts.map(({ path, title }) => [
    link(path ? `activity/${path}` : "activity", { period }),
    title,
  ]);
  const choose = (chosen) =>
    (location.hash = link(here().path, { ...here().parameters, period: chosen }));
  const controls = [periodSelect(period, choose), tabs("Activity", links, part.title)];
  root.append(heading("Activity", part.about, ...controls));
  return part.render(root, { ...context, since: sinceOf(period) });
}
