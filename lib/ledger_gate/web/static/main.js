// Signs in, then hands over to the shell.

import { here, remember } from "./core/address.js";
import { get, hasSession, signIn } from "./core/api.js";
import { brand, showShell } from "./core/shell.js";
import { applyTheme } from "./core/theme.js";
import { every, latestOnly } from "./core/timers.js";
import screens from "./screens/index.js";
import { hasUnsavedForm } from "./ui/dialog.js";
import { fill, h } from "./ui/dom.js";
import { form, submitButton } from "./ui/form.js";
import { notLoaded, notice, prose } from "./ui/parts.js";

const nextSignal = latestOnly(new AbortController().signal);

async function start() {
  const signal = nextSignal();
  const { code, ...others } = here().parameters;
  try {
    if (code) {
      remember(others);
      await signIn(code).catch((error) => hasSession() || Promise.reject(error));
    }
    if (!hasSession()) return showDoor();
    const session = await get("/api/console/session");
    const added = await Promise.all(
      session.extensions.map((name) => import(`/static/${name}/screens.js`)),
    );
    const byPath = new Map(
      [...screens, ...added.flatMap((one) => one.default)].map((screen) => [screen.path, screen]),
    );
    await showShell(session, [...byPath.values()], signal);
  } catch (error) {
    // A sign-in that is refused is dropped, so one that is left has met an outage.
    if (hasSession()) showOutage(error);
    else showDoor(error.message);
  }
}

function showOutage(error) {
  every(5000, nextSignal(), start);
  fill(document.body, h("main.door", brand(), h(".card", notLoaded(error, start))));
}

function showDoor(problem) {
  nextSignal();
  const field = {
    name: "token",
    label: "Or use an admin token",
    type: "password",
    mono: true,
    placeholder: "lgt_…",
    hint: "On a team server, `ledger-gate token create NAME --admin` makes one.",
  };
  const { element } = form([field], {}, async ({ token = "" }) => {
    await signIn(token.trim());
    await start();
  });
  element.append(submitButton("Sign in"));
  const advice = h(
    "p.soft",
    prose("On your own machine, `ledger-gate console` opens this page signed in."),
  );
  const panel = h(
    ".card",
    h(
      ".stack",
      h(".stack.tight", h("h1", "Sign in"), advice),
      problem && notice("warn", problem),
      element,
    ),
  );
  document.title = "Sign in · ledger-gate";
  fill(document.body, h("main.door", brand(), panel));
}

applyTheme();
// The strip asks every few seconds, so the door comes once the form is closed.
addEventListener("signed-out", ({ detail }) => hasUnsavedForm() || showDoor(detail));
addEventListener("storage", () => hasSession() && document.querySelector(".door") && start());
addEventListener("beforeunload", (event) => hasUnsavedForm() && event.preventDefault());
// A sign-in link that is opened in this tab changes only the fragment.
addEventListener("hashchange", () => here().parameters.code && start());
start();
