// The frame around the screens, and the change from one screen to the next.

import { fill, h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { badge, button, card, heading, notLoaded } from "../ui/parts.js";
import { toasts } from "../ui/toast.js";
import { here, link } from "./address.js";
import { signOut } from "./api.js";
import { listenForKeys, openPalette } from "./keyboard.js";
import { healthStrip, noteSwitches } from "./strip.js";
import { switchTheme } from "./theme.js";
import { latestOnly } from "./timers.js";

export const brand = () =>
  h(
    ".row.brand",
    h("img", { src: "/static/icon.svg", alt: "", width: 22, height: 22 }),
    "ledger-gate",
  );

/**
 * A screen is { path, title, icon, group, key, render(root, context) }, where the context is
 * { parameters, part, session, signal }: `part` is what follows the path in the address, and the
 * signal aborts when the screen is left. The screen appears once `render` has finished. It carries a
 * notice for each switch that it `needs` and that is off.
 */
export function showShell(session, screens, signal) {
  const main = h("main", { tabindex: -1 });
  const links = new Map(
    screens.map((screen) => [
      screen,
      h("a", { href: link(screen.path) }, icon(screen.icon), screen.title),
    ]),
  );
  const strip = healthStrip(session, signal);
  const skip = button("Skip to content", () => main.focus(), { kind: "primary skip" });
  fill(
    document.body,
    h(".shell", sidebar(session, screens, links, skip), h("div", strip, main)),
    toasts,
  );
  listenForKeys(screens, signal);
  const nextSignal = latestOnly(signal);

  async function show(event) {
    const { path, parameters } = here();
    const [name, part = ""] = path.split("/");
    const screen = screens.find((one) => one.path === name) ?? screens[0];
    const context = { parameters, part, session, signal: nextSignal() };
    for (const [one, element] of links) element.ariaCurrent = one === screen ? "page" : null;
    links.get(screen).scrollIntoView({ block: "nearest", inline: "center" });
    document.title = `${screen.title} · ledger-gate`;
    main.ariaBusy = "true";
    const root = h(".stack");
    try {
      await screen.render(root, context);
    } catch (error) {
      fill(root, heading(screen.title, ""), card({}, notLoaded(error, show)));
    }
    if (context.signal.aborted) return;
    fill(main, root);
    noteSwitches(screen.needs ?? []);
    main.ariaBusy = "false";
    scrollTo(0, 0);
    if (event) main.querySelector("h1")?.focus({ preventScroll: true });
  }

  addEventListener("hashchange", show, { signal });
  return show();
}

function sidebar(session, screens, links, skip) {
  const groups = Map.groupBy(screens, (screen) => screen.group ?? "");
  const entries = [...groups].map(([group, members]) => [
    group && h("p", group),
    members.map((screen) => links.get(screen)),
  ]);
  const modifier = navigator.platform.startsWith("Mac") ? "⌘" : "Ctrl";
  return h(
    "header.side",
    skip,
    brand(),
    button(["Go to…", h("kbd.push", `${modifier} K`)], () => openPalette(screens), {
      kind: "jump",
      picture: "search",
    }),
    h("nav", { "aria-label": "Screens" }, entries),
    h(
      ".row.account",
      h("span.clip.soft", { title: `ledger-gate ${session.version}` }, session.developerId),
      session.isDemo && h("span.narrow", badge("Sample data", "warn")),
      button("Switch between light and dark", switchTheme, {
        kind: "quiet square",
        picture: "theme",
      }),
      button("Sign out", signOut, { kind: "quiet square", picture: "leave" }),
    ),
  );
}
