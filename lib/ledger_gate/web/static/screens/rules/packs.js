// The built-in rules, by pack. policy.json holds only which of them are off.

import { fill, h } from "../../ui/dom.js";
import { plural } from "../../ui/format.js";
import { icon } from "../../ui/icons.js";
import { card, line, prose, soft, toggle, verdictBadge } from "../../ui/parts.js";
import { table } from "../../ui/table.js";

export function packsCard(file, { packs, rules, isOwn }) {
  const offForTeam = new Set(rules.filter((rule) => !rule.enabled).map((rule) => rule.id));
  const isOff = (id) => (isOwn ? file.value.disabledRules.includes(id) : offForTeam.has(id));
  const switchOf = (id, label) =>
    toggle(label, !isOff(id), (enabled) =>
      file.save(`${id} turned ${enabled ? "on" : "off"}`, (policy) => {
        policy.disabledRules = [
          ...policy.disabledRules.filter((one) => one !== id),
          ...(enabled ? [] : [id]),
        ];
      }),
    );
  const stateOf = (rule) => {
    if (isOwn && !isOff(rule.pack)) return switchOf(rule.id, `Enable ${rule.id}`);
    return soft(isOff(rule.pack) || isOff(rule.id) ? "Off" : "On");
  };
  const columns = [
    {
      title: "Rule",
      cell: (rule) => [line(rule.id, "mono"), h("span.soft.small.wrap", prose(rule.reason))],
    },
    { title: "Verdict", cell: (rule) => verdictBadge(rule.decision), width: 66 },
    { title: "On", cell: stateOf, width: 56, class: "end" },
  ];
  const open = new Set();
  const list = h("div");

  function group([id, title]) {
    const own = rules.filter((rule) => rule.pack === id);
    const off = own.filter((rule) => isOff(id) || isOff(rule.id)).length;
    const onclick = () => (open.delete(id) || open.add(id), draw());
    const expander = h(
      "button.opener.row",
      { type: "button", "aria-expanded": String(open.has(id)), "data-key": `pack ${id}`, onclick },
      icon("next"),
      h("strong.clip", title),
      h("span.soft.keep.push", plural(own.length, "rule"), off > 0 && `, ${off} off`),
    );
    return [
      h(".row.group", expander, isOwn && switchOf(id, `Enable the pack ${title}`)),
      open.has(id) && table(title, columns, own),
    ];
  }

  const draw = () => fill(list, Object.entries(packs).map(group));
  file.watch(draw);
  const about = isOwn
    ? "They ship with ledger-gate, and improve with each upgrade."
    : "Your team decides which of them are on.";
  return card({ title: "Built-in packs", about }, list);
}
