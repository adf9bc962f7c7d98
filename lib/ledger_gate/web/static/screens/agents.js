import { get, post } from "../core/api.js";
import { follow, saveEdit } from "../core/edits.js";
import { trend } from "../ui/charts.js";
import { confirmDialog, footer, openDialog } from "../ui/dialog.js";
import { fill, h } from "../ui/dom.js";
import { ago, baseName, capital, count, dollars, visible } from "../ui/format.js";
import { badge, button, card, empty, facts, heading, line, soft } from "../ui/parts.js";
import { PagedTable } from "../ui/table.js";
import { UNDONE } from "../ui/undo.js";
import {
  runStatus,
  scoreOf,
  showContract,
  showRun,
  startOf,
  statusBadge,
} from "./agents/evidence.js";

const AGENTS = "/api/admin/agents";
const SHOWN = 8;
const NEWCOMER = 0.7;
const SUSPENDED_AT = 0.2;
const LEVELS = {
  autonomous: "good",
  standard: "info",
  supervised: "warn",
  strict: "warn",
  suspended: "bad",
};

/** A subagent is known by its repository, type and model; a library's worker by any name. */
function nameOf(agent) {
  const [, repo, type, model] = agent.match(/^(\/.*):([^:]+):([^:]+)$/) ?? [];
  return repo
    ? h("span.wrap", visible(`${type} on ${model}`), soft(` · ${visible(baseName(repo))}`))
    : line(agent);
}

function trendOf({ standing, trend: values }) {
  const share = (reputation) => Math.max(0, reputation);
  const drawn = (values.length < 2 ? [NEWCOMER, ...values] : values).map(share);
  return trend(
    `Reputation over time: ${values.map((value) => value.toFixed(2)).join(", ")}`,
    drawn,
    LEVELS[standing.level],
    SUSPENDED_AT,
  );
}

const AGENT_COLUMNS = [
  { title: "Agent", opens: true, cell: ({ standing }) => nameOf(standing.agent) },
  { title: "Over time", cell: trendOf, width: 220, class: "wide" },
  {
    title: "Reputation",
    cell: ({ standing }) => standing.reputation.toFixed(2),
    width: 90,
    class: "end",
  },
  {
    title: "Tasks",
    cell: ({ standing }) => soft(count(standing.tasks)),
    width: 70,
    class: "end wide",
  },
  {
    title: "Level",
    cell: ({ standing }) => badge(capital(standing.level), LEVELS[standing.level]),
    width: 116,
    class: "end",
  },
];

const CONTRACT_COLUMNS = [
  { title: "Result", cell: (entry) => statusBadge(entry.status), width: 104 },
  { title: "Task", opens: true, cell: (entry) => line(entry.objective || "Reputation reset") },
  {
    title: "Agent",
    cell: (entry) => h("span.soft", nameOf(entry.agent)),
    width: 290,
    class: "roomy",
  },
  { title: "Score", cell: scoreOf, width: 60, class: "end" },
  { title: "When", cell: (entry) => soft(ago(entry.at)), width: 110, class: "end wide" },
];

const RUN_COLUMNS = [
  { title: "Result", cell: runStatus, width: 104 },
  { title: "Task", opens: true, cell: (run) => line(run.task || run.id) },
  { title: "Model", cell: (run) => line(run.model, "soft"), width: 250, class: "roomy" },
  {
    title: "Cost",
    cell: (run) => (run.cost_usd === null ? soft("–") : dollars(run.cost_usd)),
    width: 70,
    class: "end",
  },
  { title: "When", cell: (run) => soft(ago(startOf(run))), width: 110, class: "end wide" },
];

export default {
  path: "agents",
  title: "Agents",
  icon: "agent",
  group: "Verify",
  key: "w",
  render,
};

async function render(root, { session, signal }) {
  const content = h(".stack");
  root.append(heading("Agents", "Who has earned trust, and the evidence for it."), content);
  if (session.isTeam) {
    return fill(
      content,
      card(
        {},
        empty(
          "laptop",
          "Contracts stay on each laptop",
          "They hold tasks and test output. Open `ledger-gate console` there.",
        ),
      ),
    );
  }

  const listed = async (route, about, columns, onOpen, nothing) => {
    const load = (limit) => get(AGENTS + route, { limit }, signal);
    const list = new PagedTable(about.title, columns, load, { onOpen, nothing, shown: SHOWN });
    follow(signal, () => list.refresh());
    return card(about, await list.refresh());
  };
  const cards = [
    listed(
      "",
      {
        title: "Reputation",
        about: "Verified work raises it. One false claim of success suspends a newcomer.",
      },
      AGENT_COLUMNS,
      showAgent,
      empty(
        "agent",
        "No agent has worked under a contract",
        "Put a contract in a subagent's prompt, and its work is checked when it stops.",
      ),
    ),
    listed(
      "/contracts",
      { title: "Contracts", about: "What was claimed, and what the checks found" },
      CONTRACT_COLUMNS,
      showContract,
      empty(
        "check",
        "No contracts yet",
        "`ledger-gate verify CONTRACT --agent NAME` checks finished work and scores it.",
      ),
    ),
    listed(
      "/runs",
      { title: "Governed runs", about: "Headless work in a folder of its own" },
      RUN_COLUMNS,
      showRun,
      empty(
        "shield",
        "No runs yet",
        "`ledger-gate run CONFIG` starts one, with its tools and deliverables fixed in advance.",
      ),
    ),
  ];
  fill(content, await Promise.all(cards));
}

const reset = (agent) =>
  saveEdit("Reputation reset", async () => {
    const done = await post(`${AGENTS}/reset`, { agent });
    const undo = async () => {
      await post(`${AGENTS}/reset/undo`, done);
    };
    return () => saveEdit(UNDONE, undo);
  });

async function showAgent({ standing: { agent, reputation, level } }) {
  const columns = CONTRACT_COLUMNS.filter((column) => column.title !== "Agent");
  const load = (limit) => get(`${AGENTS}/contracts`, { agent, limit });
  const list = await new PagedTable("Contracts", columns, load, { onOpen: showContract }).refresh();
  const content = (close) => {
    const effect = [
      nameOf(agent),
      ` goes from ${reputation.toFixed(2)} to ${NEWCOMER.toFixed(2)}.`,
    ];
    const ask = () => {
      close();
      confirmDialog("Reset this reputation?", effect, "Reset", () => reset(agent));
    };
    return [
      facts([
        ["Agent", visible(agent)],
        ["Reputation", `${reputation.toFixed(2)}, ${level}`],
      ]),
      h(".card", list),
      footer(
        soft("A reset gives a newcomer's reputation, and keeps the history."),
        button("Reset…", ask, { kind: "push danger" }),
      ),
    ];
  };
  openDialog(nameOf(agent), content, { broad: true });
}
