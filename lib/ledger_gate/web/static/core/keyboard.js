// Shortcuts, and the palette that lists them.

import { openDialog } from "../ui/dialog.js";
import { fill, h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { link } from "./address.js";

const HINTS = [
  ["/", "search"],
  ["j", "next row"],
  ["k", "previous row"],
  ["u", "undo"],
];

export function listenForKeys(screens, signal) {
  let goPressedAt = -Infinity;
  const actions = {
    g: (event) => (goPressedAt = event.timeStamp),
    j: () => step(document.querySelectorAll("main .opener"), 1),
    k: () => step(document.querySelectorAll("main .opener"), -1),
    u: () => document.getElementById("undo")?.click(),
    "/": () =>
      document.querySelector("main :is(input[type=search]:not([hidden]), textarea)")?.focus(),
    "?": () => openPalette(screens),
  };

  function actionFor(event) {
    if (document.querySelector("dialog[open]") || event.altKey) return null;
    if (event.metaKey || event.ctrlKey) return event.key === "k" && actions["?"];
    if (event.target.matches("input:not([type=checkbox]), textarea, select")) return null;
    const screen =
      event.timeStamp - goPressedAt < 1500 && screens.find((one) => one.key === event.key);
    goPressedAt = -Infinity;
    return screen ? () => (location.hash = link(screen.path)) : actions[event.key];
  }

  const onKey = (event) => {
    const action = actionFor(event);
    if (!action) return;
    event.preventDefault();
    action(event);
  };
  addEventListener("keydown", onKey, { signal });
}

export function openPalette(screens) {
  openDialog("Go to", (close) => {
    const list = h("ul.choices");
    const choice = (href, picture, text, keys = []) =>
      h(
        "li",
        h(
          "a",
          { href, onclick: close },
          icon(picture),
          h("span.clip", text),
          h(
            "span.row.push",
            keys.map((key) => h("kbd", key)),
          ),
        ),
      );
    const draw = () => {
      const text = input.value.trim();
      const found = screens.filter((screen) =>
        screen.title.toLowerCase().includes(text.toLowerCase()),
      );
      fill(
        list,
        found.map((screen) =>
          choice(link(screen.path), screen.icon, screen.title, screen.key && ["g", screen.key]),
        ),
        text && choice(link("activity", { text }), "search", `Search activity for “${text}”`),
      );
    };
    const input = h("input", {
      "aria-label": "Screen or search",
      placeholder: "A screen, or text to search for",
      oninput: draw,
    });
    const onkeydown = (event) => {
      const move = { ArrowDown: 1, ArrowUp: -1 }[event.key];
      if (move) step([input, ...list.querySelectorAll("a")], move);
      else if (event.key === "Enter" && event.target === input) list.querySelector("a").click();
      else return;
      event.preventDefault();
    };
    draw();
    const hints = HINTS.map(([key, text]) => h("span.row", h("kbd", key), text));
    return [h(".stack.tight", { onkeydown }, input, list), h(".row.flow.legend", hints)];
  });
}

function step(elements, by) {
  const all = [...elements];
  all[Math.max(0, all.indexOf(document.activeElement) + by)]?.focus();
}
