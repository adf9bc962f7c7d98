// Whether the gate is alive.

import { get } from "../../core/api.js";
import { fleetLink, gateState } from "../../core/strip.js";
import { every } from "../../core/timers.js";
import { fill, h } from "../../ui/dom.js";
import { capital, count, plural } from "../../ui/format.js";
import { body, card, dot, facts, prose, soft } from "../../ui/parts.js";

/** Health reads the client's transcripts, which can take a while, so the rest does not wait. */
export function healthSlot(session, view, signal) {
  const say = (text) => card({ title: "Gate health" }, body(soft(text)));
  const element = h(".slot", { "aria-busy": "true" }, say("Checking…"));
  const path = session.isTeam ? "/api/admin/team/health" : "/api/admin/gate-health";
  const load = async () => {
    const { team } = view;
    const drawn = (health) => healthTile(session, health, team);
    const query = session.isTeam ? { team } : {};
    const tile = await get(path, query, signal).then(drawn, (error) => say(error.message));
    if (team === view.team) fill(element, tile);
    element.ariaBusy = "false";
  };
  every(10000, signal, load);
  return {
    element,
    load,
    soon: Promise.race([load(), new Promise((resolve) => setTimeout(resolve, 100))]),
  };
}

function healthTile(session, health, team) {
  const { tone, word } = gateState(health);
  const { counts, missing } = health;
  const advice = tone === "warn" || tone === "bad" ? " Run `ledger-gate doctor`." : "";
  const summary = session.isTeam
    ? [
        "The worst of the laptops in touch or uninstalled. ",
        missing > 0 && `${plural(missing, "laptop")} not heard from for days. `,
        (advice || missing > 0) && fleetLink("See which", team),
      ]
    : prose(`${capital(health.summary)}.${advice}`);
  return card(
    {
      title: "Gate health",
      about: `Whether calls got verdicts in the last ${health.window_minutes} minutes`,
    },
    body(
      h("div", h(".row", dot(`${tone} halo`), h("b.big", word)), h("p.soft.wrap", summary)),
      facts(
        [
          ["Sessions", count(counts.sessions)],
          [health.installed_at ? "Prompts since the install" : "Prompts", count(counts.prompts)],
          ["Verdicts", count(counts.verdicts)],
          ["Calls with no verdict", count(counts.missed_calls)],
          ["Faults", count(counts.faults)],
        ],
        "spread",
      ),
    ),
  );
}
