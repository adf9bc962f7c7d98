// The health strip above every screen: is the gate alive, is governance on, is anything wrong.

import { fill, h } from "../ui/dom.js";
import { ago, plural } from "../ui/format.js";
import { badge, button, dot, notice } from "../ui/parts.js";
import { toastWithUndo } from "../ui/undo.js";
import { link } from "./address.js";
import { GOVERNANCE, get, post } from "./api.js";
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
  const state = { health: null, policy: null };
  let shown;

  // Each is drawn as it comes, so that a slow look at health never holds up the switch.
  const refresher = (name, path) => async () => {
    state[name] = await get(path).catch((error) => ({ failure: error.message }));
    if (JSON.stringify(state) === shown) return;
    shown = JSON.stringify(state);
    if (state.policy?.failure) {
      fill(strip, h("span.row", dot("bad halo"), "The server is not answering"));
      fill(alerts, notice("bad", state.policy.failure));
    } else if (state.policy) {
      fill(strip, contents(session, state.health, state.policy, setEnabled));
      fill(alerts, warnings(session, state.health, state.policy));
    }
  };
  const refreshPolicy = refresher("policy", "/hook/health");

  async function setEnabled(enabled) {
    await post(`${GOVERNANCE}/enabled`, { enabled });
    toastWithUndo(`Governance is ${enabled ? "on" : "off"}`, () => setEnabled(!enabled));
    await refreshPolicy();
  }

  addEventListener("policy-saved", refreshPolicy, { signal });
  for (const refresh of [refreshPolicy, refresher("health", "/api/gate-health")]) {
    refresh();
    every(5000, signal, refresh);
  }
  return [strip, alerts];
}

export const fleetLink = (text) => h("a", { href: link("fleet", { show: "attention" }) }, text);

const silence = (session) =>
  session.isTeam
    ? ["On at least one laptop the gate is not judging the agents' calls. ", fleetLink("See which")]
    : ["Agents are working, and the gate is not judging their calls. Run `ledger-gate doctor`."];

const warnings = (session, health, policy) => [
  gateState(health) === GATE_STATES.silent && notice("bad", ...silence(session)),
  health?.failure && notice("bad", health.failure),
  policy.lastError && notice("warn", policy.lastError),
  !policy.enabled &&
    h(
      ".if-governed",
      notice(
        "plain",
        "Governance is off: no dangerous call is stopped, and prompts get no screens or advice. Choose Enable to turn it on. The consult gate runs either way.",
      ),
    ),
];

function contents(session, health, policy, setEnabled) {
  const { tone, word } = gateState(health);
  const measured = Date.parse(policy.routingGeneratedUtc) / 1000;
  return [
    h(
      "a.row",
      { href: link(session.isTeam ? "fleet" : "overview"), "data-key": "gate" },
      dot(`${tone} halo`),
      `Gate ${word.toLowerCase()}`,
    ),
    h("span.soft.wide", "Policy ", h("code", policy.policyHash.slice(0, 8))),
    h("span.soft.roomy", measured ? `Routing measured ${ago(measured)}` : "Routing not measured"),
    h("span.soft.roomy", plural(policy.personaCount, "persona")),
    h("span.push.wide", session.isDemo && badge("Sample data", "warn")),
    h(
      "span.row.state",
      dot(policy.enabled ? "good" : "plain"),
      `Governance ${policy.enabled ? "on" : "off"}`,
    ),
    button(policy.enabled ? "Disable" : "Enable", () => setEnabled(!policy.enabled), {
      kind: policy.enabled ? "" : "primary",
      "data-key": "enable",
    }),
  ];
}
