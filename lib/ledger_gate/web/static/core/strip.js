// The health strip above every screen: is the gate alive, what is switched on, is anything wrong.

import { fill, h } from "../ui/dom.js";
import { ago, capital, plural } from "../ui/format.js";
import { badge, dot, notice } from "../ui/parts.js";
import { link } from "./address.js";
import { get, hasSession } from "./api.js";
import { SWITCHES, switchControls } from "./switches.js";
import { every } from "./timers.js";

const GATE_STATES = {
  healthy: { tone: "good", word: "Healthy" },
  degraded: { tone: "warn", word: "Degraded" },
  silent: { tone: "bad", word: "Silent" },
  unknown: { tone: "plain", word: "Unknown" },
};

export const gateState = (health) =>
  GATE_STATES[health?.status?.toLowerCase()] ?? { tone: "plain", word: "…" };

export function healthStrip(session, signal) {
  const strip = h("section.strip.row", { "aria-label": "Health" });
  const alerts = h(".alerts", { role: "alert" });
  const state = { health: null, policy: null, switches: null };
  let shown;

  // Each is drawn as it comes, so that a slow look at health never holds up the switch.
  const refresher = (name, path) => async () => {
    state[name] = await get(path).catch((error) => ({ failure: error.message }));
    if (JSON.stringify(state) === shown) return;
    shown = JSON.stringify(state);
    const failure = state.policy?.failure ?? state.switches?.failure;
    if (failure) {
      const trouble = hasSession() ? "The server is not answering" : "Signed out";
      fill(strip, h("span.row", dot("bad halo"), trouble));
      fill(alerts, notice("bad", failure));
    } else if (state.policy && state.switches) {
      const controls = switchControls(session, state.switches, refreshSwitches);
      fill(strip, contents(session, state.health, state.policy), controls);
      fill(alerts, warnings(session, state));
    }
  };
  const refreshPolicy = refresher("policy", "/hook/health");
  const refreshSwitches = refresher("switches", SWITCHES);

  addEventListener("policy-saved", refreshPolicy, { signal });
  for (const refresh of [refreshPolicy, refreshSwitches, refresher("health", "/api/gate-health")]) {
    refresh();
    every(5000, signal, refresh);
  }
  return [strip, alerts];
}

export const fleetLink = (text, team) =>
  h("a", { href: link("fleet", { show: "attention", team }) }, text);

const silence = (session) =>
  session.isTeam
    ? ["On at least one laptop the gate is not judging the agents' calls. ", fleetLink("See which")]
    : ["Agents are working, and the gate is not judging their calls. Run `ledger-gate doctor`."];

const warnings = (session, { health, policy, switches }) => [
  gateState(health) === GATE_STATES.silent && notice("bad", ...silence(session)),
  health?.failure && notice("bad", health.failure),
  policy.lastError && notice("warn", policy.lastError),
  Object.entries(switches)
    .filter(([, { enabled }]) => !enabled)
    .map(([name, { covers }]) =>
      h(
        ".if-off",
        { "data-switch": name, hidden: !needed.includes(name) },
        notice(
          "plain",
          session.isTeam
            ? `The team does not hold ${name} on (${covers}), so each developer chooses.`
            : `${capital(name)} is off (${covers}). Its switch is at the top of this page.`,
        ),
      ),
    ),
];

let needed = [];

/** Names the switches that the present screen depends on. Only those are noted when off. */
export function noteSwitches(names) {
  needed = names;
  for (const note of document.querySelectorAll(".if-off"))
    note.hidden = !names.includes(note.dataset.switch);
}

function contents(session, health, policy) {
  const { tone, word } = gateState(health);
  const measured = Date.parse(policy.routingGeneratedUtc) / 1000;
  return [
    h(
      "a.row",
      { href: link(session.isTeam ? "fleet" : "overview"), "data-key": "gate" },
      dot(`${tone} halo`),
      `Gate ${word.toLowerCase()}`,
    ),
    h(
      ".details.soft.wide",
      h("span", "Policy ", h("code", policy.policyHash.slice(0, 8))),
      h("span", measured ? `Routing measured ${ago(measured)}` : "Routing not measured"),
      h("span", plural(policy.personaCount, "persona")),
    ),
    session.isDemo && h("span.wide", badge("Sample data", "warn")),
  ];
}
