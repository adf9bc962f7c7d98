// A policy file's saved versions, each with what restoring it would change.

import { GOVERNANCE, get } from "../core/api.js";
import { footer, openDialog } from "./dialog.js";
import { h } from "./dom.js";
import { dayAndHour } from "./format.js";
import { badge, button, diffBlock, empty, line, notice, soft } from "./parts.js";
import { table } from "./table.js";

export const historyButton = (file) =>
  button("History", () => showHistory(file), { picture: "clock" });

async function showHistory(file) {
  const [{ revision, versions }] = await Promise.all([
    get(`${GOVERNANCE}/history`, { file: file.name }),
    file.reload(),
  ]);
  const inForce = versions.find((version) => version.revision === revision);
  const columns = [
    { title: "Saved", cell: (version) => dayAndHour(version.at), opens: true, width: 130 },
    {
      title: "By",
      cell: (version) => (version.author ? line(version.author) : soft("Found on disk")),
    },
    {
      title: "Revision",
      cell: (version) => h("code.soft", version.revision.slice(0, 8)),
      width: 90,
      class: "wide",
    },
    {
      title: "State",
      cell: (version) => version === inForce && badge("In force", "good"),
      width: 90,
      class: "end",
      unnamed: true,
    },
  ];
  openDialog(`History of ${file.name}`, (close) =>
    versions.length
      ? table("Versions", columns, versions, {
          onOpen: (version) => showVersion(file, version, close),
        })
      : empty(
          "clock",
          "No saves yet",
          "Each save made here is kept, so that you can go back to it.",
        ),
  );
}

async function showVersion(file, version, closeHistory) {
  const lines = await get(`${GOVERNANCE}/history/diff`, {
    file: file.name,
    revision: version.revision,
  });
  const content = (close) => {
    if (!lines.length) return notice("plain", "This version is the same as the one in force.");
    const restore = async () => {
      await file.restore("Version restored", version.revision);
      close();
      closeHistory();
    };
    return [
      h("p.soft", "Restoring it makes these changes."),
      diffBlock("Changes", lines),
      footer(
        button("Cancel", close, { kind: "push" }),
        button("Restore", restore, { kind: "primary" }),
      ),
    ];
  };
  openDialog(`Version of ${dayAndHour(version.at)}`, content, { broad: true });
}
