// The files that agents edited, and those that undo brought back.

import { link } from "../../core/address.js";
import { ACTIVITY, get } from "../../core/api.js";
import { afterEdits } from "../../core/edits.js";
import { baseName, when } from "../../ui/format.js";
import { card, empty, line, soft } from "../../ui/parts.js";
import { PagedTable } from "../../ui/table.js";
import { showChange } from "./changes.js";
import { chipBar } from "./filters.js";

const COLUMNS = [
  { title: "File", opens: true, cell: (file) => line(inProject(file), "mono") },
  { title: "Project", width: 170, class: "wide", cell: (file) => line(baseName(file.root), "soft") },
  { title: "When", width: 130, class: "end", cell: (file) => soft(when(file.at)) },
];

const inProject = ({ path, root }) =>
  path.startsWith(`${root}/`) ? path.slice(root.length + 1) : path;

const fileList =
  (kind, advice, onOpen) =>
  async (root, { parameters: { repo }, since, signal }) => {
    const load = (limit) => get(`${ACTIVITY}/files/${kind}`, { since, repo, limit }, signal);
    const title = `No files were ${kind}${since ? " in this period" : ""}`;
    const nothing = empty("activity", title, advice);
    const list = new PagedTable(`Files ${kind}`, COLUMNS, load, { onOpen, nothing });
    root.append(card({}, chipBar({ repo }), await list.refresh()));
    afterEdits(signal, () => list.refresh());
  };

export const renderEdited = fileList(
  "edited",
  "A file is listed here when an agent changes it.",
  (file) => (location.hash = link("activity/session", { id: file.session_id })),
);

export const renderRestored = fileList(
  "restored",
  "A file is listed here when `ledger-gate undo` puts it back as it was.",
  (file) => showChange(file.change),
);
