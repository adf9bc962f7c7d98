// A button that edits a few single values of a policy file in one form.

import { requireUnchanged, same } from "../core/policy-file.js";
import { formDialog } from "./form.js";
import { button } from "./parts.js";

export function editButton(file, title, fields) {
  const keys = [...new Set(fields.map((field) => field.name.split(".")[0]))];
  const partOf = (content) => Object.fromEntries(keys.map((key) => [key, content[key]]));
  const edit = () => {
    const value = partOf(file.value);
    const onSubmit = (edited) =>
      file.save(`${title} saved`, (content) => {
        requireUnchanged(same(partOf(content), value));
        Object.assign(content, partOf(edited));
      });
    formDialog({ title, fields, value, onSubmit });
  };
  return button("Edit", edit, { "aria-label": `Edit ${title.toLowerCase()}` });
}
