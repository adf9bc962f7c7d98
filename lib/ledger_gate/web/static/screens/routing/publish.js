// Publishing the measured table, with what it changes shown first.

import { GOVERNANCE, get } from "../../core/api.js";
import { requireUnchanged, same } from "../../core/policy-file.js";
import { h } from "../../ui/dom.js";
import { formDialog } from "../../ui/form.js";
import { capital, modelChain } from "../../ui/format.js";
import { notice } from "../../ui/parts.js";
import { table } from "../../ui/table.js";

const models = (route) => h("span.wrap", modelChain(route.model, route.escalation_model));

const COLUMNS = [
  { title: "Category", cell: ({ after }) => h("strong", after.category), width: 96 },
  { title: "Now", cell: ({ before }) => models(before) },
  { title: "After", cell: ({ after }) => models(after) },
  { title: "Why", cell: ({ after }) => h("span.soft.wrap", capital(after.reason)), class: "wide" },
];

export async function publish(file) {
  // The file first, so that the save is refused if the table changes after the preview.
  await file.reload();
  const before = file.value;
  const { table: after, changes, pinned } = await get(`${GOVERNANCE}/replay/boundaries`);
  formDialog({
    title: "Publish the measured table?",
    intro: [
      changes.length
        ? h(".card", table("Changed routes", COLUMNS, changes))
        : h("p", "No route would change."),
      pinned.length > 0 && notice("plain", `Pinned, and left as they are: ${pinned.join(", ")}.`),
    ],
    fields: [],
    value: {},
    submit: "Publish",
    broad: true,
    // What was shown is saved, even if a replay has measured more since.
    onSubmit: () =>
      file.save("Routing table published", (content) => {
        requireUnchanged(same(content, before));
        Object.assign(content, after);
      }),
  });
}
