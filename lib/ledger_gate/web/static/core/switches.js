// The switches in the strip. On a team's server, each says whether the team holds it on.

import { h } from "../ui/dom.js";
import { formDialog } from "../ui/form.js";
import { capital, plural } from "../ui/format.js";
import { button, notice, toggle } from "../ui/parts.js";
import { toastWithUndo } from "../ui/undo.js";
import { GOVERNANCE, post } from "./api.js";

export const SWITCHES = `${GOVERNANCE}/switches`;

export function switchControls(session, switches, refresh) {
  const words = session.isTeam ? ["not held", "held on"] : ["off", "on"];

  async function turn(names, enabled) {
    await post(SWITCHES, { names, enabled });
    const subject = `${capital(names.join(", "))} ${names.length > 1 ? "are" : "is"}`;
    toastWithUndo(`${subject} ${words[Number(enabled)]}`, () => turn(names, !enabled));
    await refresh();
  }

  async function choose(names, enabled) {
    if (enabled || !session.isTeam) return turn(names, enabled);
    await confirmRelease(names, () => turn(names, false));
  }

  const controls = Object.entries(switches).map(([name, { enabled, held, covers }]) => {
    const control = toggle(capital(name), enabled, async (on) => {
      await choose([name], on);
      if (session.isTeam && !on) control.checked = true; // until it is confirmed
    });
    control.disabled = held && !session.isTeam;
    const title = `${capital(covers)}${control.disabled ? ". Your team holds it on." : ""}`;
    return h("label.row", { title }, control, capital(name));
  });
  // Only what is off is turned on, so that Undo leaves the rest as it was.
  const names = Object.keys(switches);
  const off = names.filter((name) => !switches[name].enabled);
  const all = button(
    off.length ? "Enable all" : "Disable all",
    () => (off.length ? turn(off, true) : choose(names, false)),
    { title: `Every switch: ${names.join(", ")}`, "data-key": "enable" },
  );
  return [h(".row.switches", { role: "group", "aria-label": "Switches" }, controls), all];
}

/** Shows what a team's letting go of these switches would do to its laptops. */
async function confirmRelease(names, onSubmit) {
  const releases = await post("/api/admin/team/switches/preview", { names });
  const effect = ({ switch: name, covers, goes_off: off, stays_on: on, unknown }) =>
    h(
      "li.wrap",
      `${capital(name)} (${covers}) goes off on ${plural(off, "laptop")} and stays on for ${on}.`,
      unknown > 0 && ` It may go off on ${plural(unknown, "laptop")} with an older version.`,
    );
  const intro = [
    notice("warn", "From its next sync, every laptop follows its developer's own choice."),
    h("ul.list", releases.map(effect)),
  ];
  const title = "Stop holding this on for the whole fleet?";
  formDialog({ title, intro, fields: [], value: {}, submit: "Stop holding", onSubmit });
}
