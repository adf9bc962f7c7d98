// The routing table, with a form for each category and one for the defaults.

import { requireUnchanged, same } from "../../core/policy-file.js";
import { fill, h } from "../../ui/dom.js";
import { formDialog } from "../../ui/form.js";
import { percent, plural } from "../../ui/format.js";
import { badge, card, line, soft } from "../../ui/parts.js";
import { editButton } from "../../ui/settings.js";
import { table } from "../../ui/table.js";

export function tableCard(file, { categories, models }) {
  const choices = models.map((model) => [model, model]);
  const inForce = (category) => {
    const bucket = file.value.buckets[category];
    return bucket?.model && (bucket.samples ?? Infinity) >= file.value.minSamples ? bucket : null;
  };
  const basis = (category) => {
    const bucket = inForce(category);
    if (!bucket) return soft(file.value.buckets[category]?.model ? "Too few samples" : "Default");
    if (bucket.samples == null) return badge("Pinned", "info");
    return h(
      "span.row",
      badge("Measured", "good"),
      h("span.soft.wide.keep", `${percent(bucket.confidence ?? 0)} of ${bucket.samples}`),
    );
  };
  const columns = [
    { title: "Category", cell: (category) => h("strong", category), opens: true },
    {
      title: "Model",
      cell: (category) =>
        inForce(category) ? line(inForce(category).model) : line(file.value.defaultModel, "soft"),
    },
    {
      title: "If that fails",
      cell: (category) => line(inForce(category)?.escalationModel ?? "default", "soft"),
      class: "wide",
    },
    { title: "Basis", cell: basis },
  ];
  const defaults = [
    {
      name: "defaultModel",
      label: "Default model",
      type: "choice",
      options: choices,
      width: "half",
    },
    {
      name: "escalationModel",
      label: "If that fails",
      type: "choice",
      options: choices,
      width: "half",
    },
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
  file.watch(({ defaultModel, escalationModel, threshold, minSamples }) => {
    fill(
      list,
      table("Routing table", columns, categories, {
        onOpen: (category) => editBucket(file, category, choices),
      }),
    );
    fill(
      note,
      `By default ${defaultModel}, then ${escalationModel}. A model must pass ${percent(threshold)} of at least ${plural(minSamples, "task")}.`,
    );
  });
  return card(
    { title: "Routing table", about: note, actions: editButton(file, "Defaults", defaults) },
    list,
  );
}

function editBucket(file, category, choices) {
  const bucket = file.value.buckets[category];
  const onSubmit = ({ model, escalationModel }) =>
    file.save("Routing saved", ({ buckets }) => {
      requireUnchanged(same(buckets[category], bucket));
      // Another model's measurements must not be put down to this one.
      buckets[category] = model && {
        ...(model === bucket?.model && bucket),
        model,
        escalationModel,
      };
    });
  const fields = [
    {
      name: "model",
      label: "Model",
      type: "choice",
      options: [["", "The default"], ...choices],
      width: "half",
    },
    {
      name: "escalationModel",
      label: "If that fails",
      type: "choice",
      options: [["", "The default"], ...choices],
      width: "half",
    },
  ];
  formDialog({ title: `Route ${category} tasks`, fields, value: bucket ?? {}, onSubmit });
}
