// The filters that a link brings along, each shown as a button that removes it.

import { here, link } from "../../core/address.js";
import { h } from "../../ui/dom.js";
import { baseName, visible } from "../../ui/format.js";
import { button } from "../../ui/parts.js";

const named = (label) => (value) => `${label}: ${visible(baseName(value).slice(0, 24))}`;

const COUNTED = {
  all: "Stopped by the guard",
  "let-through": "Stopped, then let through",
  "claim-sent-back": "False claims",
  "contract-sent-back": "Sent back by a contract",
  "missed-caller": "Missed callers",
  "gate-turn": "Denials that cost a turn",
  "gate-denial": "Gate denials",
  cited: "Answers that cited a file",
  "cited-and-used": "Cited file then used",
};
const counted = (value) => (Object.hasOwn(COUNTED, value) ? COUNTED[value] : visible(value));

export const CHIPS = {
  stops: counted,
  fact: counted,
  judged: () => "Calls and prompts",
  decided_by: named("Decided by"),
  repo: named("Repository"),
  session_id: named("Session"),
  developer: named("Developer"),
  team: named("Team"),
  no_team: () => "No team",
};

export const chips = (filter) =>
  Object.keys(CHIPS)
    .filter((name) => filter[name])
    .map((name) => {
      const text = CHIPS[name](filter[name]);
      const remove = () =>
        (location.hash = link(here().path, { ...here().parameters, [name]: "" }));
      return button(text, remove, { picture: "close", "aria-label": `Remove filter ${text}` });
    });

export const chipBar = (filter) =>
  Object.values(filter).some(Boolean) && h(".row.flow.toolbar", chips(filter));
