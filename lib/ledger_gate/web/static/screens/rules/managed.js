// The export of the client's managed settings.

import { GOVERNANCE, get } from "../../core/api.js";
import { footer, openDialog } from "../../ui/dialog.js";
import { fill, h } from "../../ui/dom.js";
import { plural } from "../../ui/format.js";
import { block, button, copyButton, download, line, prose, segments } from "../../ui/parts.js";

const AUDIENCES = [
  [false, "For this install"],
  [true, "For any user"],
];

export async function showExport(session) {
  const shown = block("Managed settings");
  // Both at once, so that what is downloaded is always for the audience that is chosen.
  const [gaps, forThisInstall, forAnyUser] = await Promise.all([
    get(`${GOVERNANCE}/managed-settings/gaps`),
    get(`${GOVERNANCE}/managed-settings/export`),
    get(`${GOVERNANCE}/managed-settings/export`, { anyUser: true }),
  ]);
  const choose = (anyUser) =>
    fill(shown, JSON.stringify(anyUser ? forAnyUser : forThisInstall, null, 2), "\n");
  choose(false);
  const save = () =>
    download("managed-settings.json", new Blob([shown.textContent], { type: "application/json" }));
  const content = () => [
    h(
      "p.soft",
      prose(
        "A backstop that the client enforces even when ledger-gate cannot run. Deliver it as `managed-settings.json` by device management: whoever has root can delete it. The client ignores the file if it also gets policy from the claude.ai console or an MDM profile: put these settings there instead.",
      ),
    ),
    !session.isTeam && h("div", segments("Audience", AUDIENCES, false, choose)),
    shown,
    h(
      "details",
      h("summary.soft", `${plural(gaps.length, "rule")} that only the hooks enforce in full`),
      h(
        "ul.list",
        gaps.map(({ rule, why }) => h("li.row", h("code.keep.tool", rule), line(why, "soft"))),
      ),
    ),
    footer(
      copyButton("Copy", () => shown.textContent, { kind: "push" }),
      button("Download", save, { kind: "primary", picture: "download" }),
    ),
  ];
  openDialog("Managed settings", content, { broad: true });
}
