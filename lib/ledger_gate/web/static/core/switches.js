// The switches in the strip. On a team's server, each says whether the team holds it on.

import { h } from "../ui/dom.js";
import { capital } from "../ui/format.js";
import { button, toggle } from "../ui/parts.js";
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

  const controls = Object.entries(switches).map(([name, { enabled, held, covers }]) => {
    const control = toggle(capital(name), enabled, (on) => turn([name], on));
    control.disabled = held && !session.isTeam;
    const title = `${capital(covers)}${control.disabled ? ". Your team holds it on." : ""}`;
    return h("label.row", { title }, control, capital(name));
  });
  // Only what is off is turned on, so that Undo leaves the rest as it was.
  const names = Object.keys(switches);
  const off = names.filter((name) => !switches[name].enabled);
  const all = button(
    off.length ? "Enable" : "Disable",
    () => (off.length ? turn(off, true) : turn(names, false)),
    { title: "Every switch", "data-key": "enable" },
  );
  return [h(".row.switches", { role: "group", "aria-label": "Switches" }, controls), all];
}
