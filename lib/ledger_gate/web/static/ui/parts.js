// The pieces that every screen is made of. A tone is good, warn, bad, info or plain.

import { fill, h } from "./dom.js";
import { capital, visible } from "./format.js";
import { icon } from "./icons.js";
import { toast } from "./toast.js";

const VERDICT_TONES = { pass: "plain", ask: "warn", deny: "bad", saved: "info" };

/** Text in which `backticks` mark code. */
export const prose = (text) =>
  typeof text === "string"
    ? text.split(/`([^`]+)`/).map((part, n) => (n % 2 ? h("code", part) : part))
    : text;

export const heading = (title, about, ...actions) =>
  h(".heading", h("div", h("h1", { tabindex: -1 }, title), h("p", about)), h(".row.flow", actions));

export const card = ({ title, about, actions }, ...content) =>
  h(
    "section.card",
    { "aria-label": title },
    title && h("header", h("div", h("h2", title), about && h("p", prose(about))), actions),
    content,
  );

export const body = (...content) => h(".body.stack", content);
export const badge = (text, tone = "plain") => h("span.badge", { class: tone }, text);
export const dot = (tone) => h("span.dot", { class: tone });
export const soft = (...content) => h("span.soft", content);
export const line = (text, classes = "") =>
  h("span.clip", { class: classes, title: text.slice(0, 500) }, visible(text));

export function verdictBadge(written) {
  const verdict = { defer: "ask", changed: "saved" }[written] ?? written;
  return badge(capital(verdict), VERDICT_TONES[verdict]);
}

export const notice = (tone, ...content) =>
  h(
    ".notice",
    { class: tone },
    icon({ good: "check", bad: "alert", warn: "alert" }[tone] ?? "info"),
    h("p", content.map(prose)),
  );

export const empty = (picture, title, advice, action) =>
  h(".empty", icon(picture), h("strong", title), h("p", prose(advice)), action);

export const notLoaded = (error, retry) =>
  empty("alert", "This could not be loaded", error.message, button("Try again", retry));

/** For `catch`: empties `element`, whose content would pass for that of the choice that failed. */
export const failureIn = (element, retry) => (error) => {
  if (error.name !== "AbortError") fill(element, notLoaded(error, retry));
  throw error;
};

export const block = (label, ...content) =>
  h("pre.block", { tabindex: 0, role: "group", "aria-label": label }, content);

export function diffBlock(label, lines) {
  const tones = { "+": "good", "-": "bad" };
  const drawn = lines.map((text) =>
    h(
      "span.line",
      { class: tones[text[0]] ?? "plain" },
      text.startsWith("@@") ? "⋯" : visible(text),
    ),
  );
  return block(label, drawn);
}

/** `text` with the characters from `start` to `end` marked. The server counts code points. */
export function marked(label, text, start, end) {
  const characters = [...text];
  const part = (from, to) => visible(characters.slice(from, to).join(""));
  return block(label, part(0, start), end > start && h("mark", part(start, end)), part(end));
}

/** Pairs of a name and a value. Those without a value are left out. */
export const facts = (pairs, classes = "") =>
  h(
    "dl.facts",
    { class: classes },
    pairs
      .filter(([, value]) => value || value === 0)
      .map(([name, value]) => [h("dt", name), h("dd", value)]),
  );

export const stats = (items) =>
  h(
    ".card.stats",
    items.map(({ label, value, note, href }) =>
      h(
        href ? "a.stat" : ".stat",
        { href },
        h("span.clip", label),
        h("b", value),
        h("span.clip", note),
      ),
    ),
  );

/** While `action` runs the button ignores clicks, and a failure is shown. */
export function button(label, action, { kind = "", picture, ...attributes } = {}) {
  const onclick = async () => {
    if (element.hasAttribute("aria-busy")) return;
    element.setAttribute("aria-busy", "true");
    await attempt(action);
    element.removeAttribute("aria-busy");
  };
  const square = kind.includes("square");
  const named = square ? { "aria-label": label, title: label } : {};
  const element = h(
    "button.button",
    { type: "button", class: kind, onclick, ...named, ...attributes },
    picture && icon(picture),
    !square && label,
  );
  return element;
}

export async function attempt(action) {
  try {
    await action();
  } catch (error) {
    if (error.name !== "AbortError") toast(prose(error.message), { tone: "bad" });
  }
}

export function copyButton(label, text, options) {
  const copy = async () => {
    await navigator.clipboard.writeText(text());
    toast("Copied");
  };
  return button(label, copy, { picture: "copy", ...options });
}

export function download(name, blob) {
  const href = URL.createObjectURL(blob);
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

/** One of a few choices, given as [value, label] pairs. */
export function segments(label, choices, chosen, onChoice) {
  const buttons = choices.map(([value, text]) => {
    const onclick = ({ target }) => {
      for (const one of buttons) one.setAttribute("aria-pressed", one === target);
      attempt(() => onChoice(value));
    };
    return h("button", { type: "button", "aria-pressed": String(value === chosen), onclick }, text);
  });
  return h(".segments", { role: "group", "aria-label": label }, buttons);
}

export const tabs = (label, links, current) =>
  h(
    "nav.segments",
    { "aria-label": label },
    links.map(([href, text]) => h("a", { href, "aria-current": text === current && "page" }, text)),
  );

export const teamSelect = (teams, chosen, onChoice) =>
  select("Team", [["", "All teams"], ...teams.map((team) => [team, team])], chosen, onChoice);

export function select(label, choices, chosen, onChoice) {
  const onchange = ({ target }) => attempt(() => onChoice(target.value));
  const options = choices.map(([value, text]) =>
    h("option", { value, selected: value === chosen }, text),
  );
  return h("select", { "aria-label": label, onchange }, options);
}

/** A switch, or a `plain` checkbox, that springs back if `onChange` fails. */
export function toggle(label, checked, onChange, { plain = false } = {}) {
  const onchange = ({ target }) =>
    attempt(() =>
      onChange(target.checked).catch((error) => {
        target.checked = !target.checked;
        throw error;
      }),
    );
  return h(plain ? "input" : "input.switch", {
    type: "checkbox",
    role: !plain && "switch",
    "aria-label": label,
    "data-key": label,
    checked,
    onchange,
  });
}

/** On an enrolled laptop an editor holds only a part of what is in force. */
export const teamNotice = (session, effect) =>
  session.isEnrolled ? notice("plain", `This screen shows your own file. ${effect}`) : "";
