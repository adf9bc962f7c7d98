import { get } from "../core/api.js";
import { openDialog } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { capital, dayAndHour, plural, visible } from "../ui/format.js";
import { block, body, card, diffBlock, heading, line, notice, soft } from "../ui/parts.js";
import { shortTable } from "../ui/table.js";

const COLUMNS = [
  { title: "Line", cell: (change) => soft(change.seq), width: 60, class: "wide" },
  { title: "Time", cell: (change) => soft(dayAndHour(Date.parse(change.time) / 1000)), width: 124 },
  { title: "By", cell: (change) => line(change.developerId), width: 140, class: "wide" },
  {
    title: "Change",
    opens: true,
    cell: ({ summary }) => h("span.wrap", capital(visible(summary))),
  },
  {
    title: "Revision",
    cell: (change) => line(change.policy_hash, "mono soft"),
    width: 160,
    class: "roomy",
  },
];

export default { path: "audit", title: "Audit", icon: "shield", group: "Manage", render };

async function render(root, { signal }) {
  const {
    ok,
    last_seq: lines,
    last_hash: hash,
    problems,
    changes,
  } = await get("/api/admin/team/audit", {}, signal);
  const finding = ok
    ? [
        notice(
          "good",
          `Intact: ${plural(lines, "line")}, which agree with the files and tokens in the database.`,
        ),
        block("Last hash", hash),
      ]
    : [
        notice("bad", "The trail is damaged, or the database was changed without it."),
        block("Problems", problems.map(visible).join("\n")),
      ];
  root.append(
    heading("Audit", "Every change of policy, tokens and the experiment, in a hash chain."),
    card(
      {
        title: "Integrity",
        about: "Keep the last hash elsewhere: it vouches for every line before it.",
      },
      body(finding),
    ),
    card({}, shortTable("Changes", COLUMNS, changes, { onOpen: showChange }, 50)),
  );
}

async function showChange({ seq, summary }) {
  const lines = await get("/api/admin/team/audit/diff", { seq });
  const content = () => [
    h("p.wrap", capital(visible(summary))),
    lines.length > 0 && diffBlock("Changes", lines),
  ];
  openDialog(`Line ${seq}`, content, { broad: true });
}
