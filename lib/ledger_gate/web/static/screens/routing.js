import { GOVERNANCE, get } from "../core/api.js";
import { PolicyFile } from "../core/policy-file.js";
import { ranking } from "../ui/charts.js";
import { h } from "../ui/dom.js";
import { historyButton } from "../ui/history.js";
import { body, card, empty, heading, line, teamNotice } from "../ui/parts.js";
import { evidenceCard } from "./routing/evidence.js";
import { replayCard } from "./routing/replay.js";
import { tableCard } from "./routing/table.js";

const CLUSTERS = { title: "Task clusters", about: "What agents asked the ledger lately" };

export default {
  path: "routing",
  title: "Task → Model",
  icon: "route",
  group: "Advise",
  key: "m",
  render,
};

async function render(root, { session, signal }) {
  const local = (route) => !session.isTeam && get(`${GOVERNANCE}/${route}`, {}, signal);
  const [file, vocabulary, clusters, boundaries, status] = await Promise.all([
    PolicyFile.open("routing_table.json", "routing-table", signal),
    get(`${GOVERNANCE}/vocabulary`, {}, signal),
    local("task-clusters"),
    local("replay/boundaries"),
    local("replay/status"),
  ]);
  const routes = await tableCard(file, vocabulary, signal);
  root.append(
    heading(
      "Task → Model",
      "For each kind of task, the cheapest model that is shown to be good enough.",
      historyButton(file),
    ),
    teamNotice(
      session,
      "It decides only the categories for which your team's table names no model. The routes shown are those in force.",
    ),
  );
  if (session.isTeam) {
    const note = empty(
      "laptop",
      "Queries stay on each laptop",
      "Run `ledger-gate replay` there, and enter the table that it gives here.",
    );
    return root.append(h(".columns.aside", routes, card(CLUSTERS, note)));
  }
  const evidence = evidenceCard(file, boundaries, signal);
  const replay = replayCard(status, vocabulary, evidence.reload, { session, signal });
  root.append(
    h(
      ".columns.aside",
      h(".stack", routes, evidence.element),
      h(".stack", replay, clustersCard(clusters)),
    ),
  );
}

function clustersCard(clusters) {
  const item = ({ category, count, examples }) => ({
    label: h("strong", category),
    value: count,
    tone: "fill-pass",
    note: [...new Set(examples)].slice(0, 2).map((example) => line(example, "soft small")),
  });
  const nothing = empty(
    "search",
    "No queries yet",
    "Let agents work for a while. Their questions to the ledger become the tasks of a replay.",
  );
  return card(CLUSTERS, clusters.length ? body(ranking(clusters.map(item))) : nothing);
}
