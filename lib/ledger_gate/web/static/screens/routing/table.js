// The routes in force, with a form for each category and one for the defaults.

import { GOVERNANCE, get } from "../../core/api.js";
import { follow } from "../../core/edits.js";
import { requireUnchanged, same } from "../../core/policy-file.js";
import { fill, h } from "../../ui/dom.js";
import { formDialog } from "../../ui/form.js";
import { capital, modelChain, percent, plural } from "../../ui/format.js";
import { badge, card, line } from "../../ui/parts.js";
import { editButton } from "../../ui/settings.js";
import { table } from "../../ui/table.js";

const AS_MEASURED = "as measured";
const TONES = { measured: "good", pinned: "info" };

const COLUMNS = [
  { title: "Category", cell: (route) => h("strong", route.category), opens: true },
  { title: "Model", cell: (route) => line(route.model) },
  {
    title: "If that fails",
    cell: ({ model, escalation_model: next }) => line(next === model ? "–" : next, "soft"),
    class: "wide",
  },
  {
    title: "Basis",
    cell: ({ source, reason, confidence }) =>
      h(
        "span.row",
        { title: capital(reason) },
        badge(capital(source), TONES[source]),
        source === "measured" && h("span.soft.wide.keep", percent(confidence)),
      ),
  },
];

const modelField = (name, label, options, hint) => ({
  name,
  label,
  type: "choice",
  options,
  width: "half",
  hint,
});

export async function tableCard(file, { models }, signal) {
  const choices = models.map((model) => [model, model]);
  const defaults = [
    modelField("defaultModel", "Default model", choices),
    modelField("escalationModel", "If that fails", choices, "If it is the same, the next one up."),
    {
      name: "threshold",
      label: "Pass rate needed",
      type: "number",
      width: "half",
      hint: "From 0 to 1.",
    },
    { name: "minSamples", label: "Samples needed", type: "number", width: "half" },
  ];
  const [list, note] = [h("div"), h("span")];
  let shown;

  // The server says what is in force, so that this is never other than what `route` does.
  async function draw() {
    const found = await get(`${GOVERNANCE}/routes`, {}, signal);
    if (same(found, shown)) return;
    shown = found;
    const onOpen = ({ category }) => editBucket(file, category, models, choices);
    fill(list, table("Routing table", COLUMNS, found.routes, { onOpen }));
    fill(
      note,
      `By default ${modelChain(found.defaultModel, found.escalationModel)}. A model must pass ${percent(found.threshold)} of at least ${plural(found.minSamples, "task")}.`,
    );
  }

  await draw();
  follow(signal, draw);
  return card(
    { title: "Routing table", about: note, actions: editButton(file, "Defaults", defaults) },
    list,
  );
}

function editBucket(file, category, models, choices) {
  const bucket = file.value.buckets[category];
  const isMeasured = Boolean(bucket?.model) && bucket.samples != null;
  const onSubmit = ({ model, escalationModel }) =>
    file.save("Routing saved", ({ buckets }) => {
      requireUnchanged(same(buckets[category], bucket));
      const basis = model === AS_MEASURED ? bucket : { model };
      buckets[category] = model || escalationModel ? { ...basis, escalationModel } : undefined;
    });
  const options = [
    ["", "The default"],
    ...(isMeasured ? [[AS_MEASURED, `${bucket.model}, as measured`]] : []),
    ...models.map((model) => [model, `${model}, pinned`]),
  ];
  formDialog({
    title: `Route ${category} tasks`,
    fields: [
      modelField("model", "Model", options, "Publishing never changes a pinned model."),
      modelField("escalationModel", "If that fails", [["", "The default"], ...choices]),
    ],
    value: {
      model: isMeasured ? AS_MEASURED : bucket?.model,
      escalationModel: bucket?.escalationModel,
    },
    onSubmit,
  });
}
