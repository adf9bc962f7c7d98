// A replay from its estimate, through the confirmation, to its progress.

import { GOVERNANCE, get, post } from "../../core/api.js";
import { every } from "../../core/timers.js";
import { meter } from "../../ui/charts.js";
import { openDialog } from "../../ui/dialog.js";
import { fill, h } from "../../ui/dom.js";
import { form, formDialog } from "../../ui/form.js";
import { capital, count, dollars } from "../../ui/format.js";
import { badge, body, button, card, facts, line, notice, soft } from "../../ui/parts.js";

const REPLAY = `${GOVERNANCE}/replay`;
const TONES = { running: "info", done: "good", stopped: "warn", interrupted: "bad" };

export function replayCard(initial, { models }, onProgress, { session, signal }) {
  const progress = h(".stack");
  let status;

  function show(latest) {
    status = latest;
    made.element.hidden = status.state === "running";
    fill(progress, status.state !== "idle" && progressOf(status, show));
  }

  const fields = [
    {
      name: "recorded",
      label: "Draw from recorded queries",
      type: "switch",
      hint: "Otherwise the last sample is used again, which may have come from a file.",
    },
    { name: "n", label: "Tasks", type: "number", width: "half", fallback: 25 },
    {
      name: "budgetUsd",
      label: "Budget in $",
      type: "number",
      width: "half",
      placeholder: "As configured",
    },
    {
      name: "models",
      label: "Models",
      type: "several",
      options: models,
      fallback: models.slice(0, 3),
    },
  ];
  const made = form(fields, {}, async (plan) =>
    confirm(plan, await post(`${REPLAY}/estimate`, plan), show, session),
  );
  made.element.append(h("button.button", { type: "submit" }, "Estimate cost"));
  show(initial);
  every(1000, signal, async () => {
    if (status.state !== "running") return;
    const judged = status.done;
    show(await get(`${REPLAY}/status`, {}, signal));
    if (status.done !== judged) await onProgress();
  });
  return card(
    { title: "Replay", about: "Tries recorded tasks on each model, under a blind judge." },
    body(progress, made.element),
  );
}

function confirm(plan, estimate, show, session) {
  const intro = [
    facts([
      ["Tasks", count(estimate.tasks)],
      ["Such as", estimate.examples.map((task) => line(task, "soft"))],
      ["Models", estimate.models.join(", ")],
      [
        "Calls",
        `${count(estimate.modelRuns)} model runs and ${count(estimate.judgeCalls)} judge calls`,
      ],
      [
        "Already judged",
        estimate.alreadyJudged > 0 &&
          `${count(estimate.alreadyJudged)}, which are not paid for again`,
      ],
      [
        "Estimated cost",
        [
          h("strong", dollars(estimate.estimatedUsd)),
          soft(` at the prices of ${estimate.pricesAsOf}`),
        ],
      ],
      ["Stops at", dollars(estimate.budgetUsd)],
    ]),
  ];
  if (session.isDemo)
    return openDialog("Estimate", () => [intro, notice("plain", "The demo runs no replay.")]);
  intro.push(
    notice("plain", "These tasks become the sample that the next replay starts from."),
    notice(
      "warn",
      "This spends money on the server's `ANTHROPIC_API_KEY`, and sends the tasks and the ledger's answers to Anthropic.",
    ),
  );
  const onSubmit = async () => show(await post(`${REPLAY}/start`, { ...plan, confirm: true }));
  formDialog({
    title: "Run a replay?",
    intro,
    fields: [],
    value: {},
    submit: `Spend up to ${dollars(estimate.budgetUsd)}`,
    onSubmit,
  });
}

function progressOf({ state, stopping, done, total, errors, spentUsd, budgetUsd, message }, show) {
  const stop =
    state === "running" &&
    button(
      stopping ? "Stop now" : "Stop",
      async () => show(await post(`${REPLAY}/stop`, { now: stopping })),
      { kind: "compact push", "data-key": "stop" },
    );
  return h(
    ".stack.tight",
    h(
      ".row",
      stopping ? badge("Stopping", "warn") : badge(capital(state), TONES[state]),
      h("span.figures", `${count(done)} of ${count(total)} judged`),
      stop,
    ),
    meter(total ? done / total : 0, "fill-accent"),
    h(
      "p.soft.small.wrap",
      `${dollars(spentUsd)} of ${dollars(budgetUsd)} spent`,
      errors > 0 && `, ${count(errors)} left unjudged`,
      message && `. ${capital(message)}`,
    ),
    stopping &&
      h("p.soft.small.wrap", "Waiting for the calls under way, which may be billed either way."),
  );
}
