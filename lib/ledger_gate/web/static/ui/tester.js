// A card that asks the server about its fields as they are typed, and again after each save.

import { debounced, latestOnly } from "../core/timers.js";
import { fill, h } from "./dom.js";
import { form } from "./form.js";
import { body, card, notice, prose } from "./parts.js";

/** `ask(value, signal)` gives what to show, or nothing while there is too little to ask about. */
export function tester({ title, about, fields, value = {}, idle, ask }, file, signal) {
  const result = h(".stack", { "aria-live": "polite" });
  const nextSignal = latestOnly(signal);

  async function run() {
    try {
      fill(result, (await ask(made.value(), nextSignal())) || h("p.soft.small", prose(idle)));
    } catch (error) {
      if (error.name !== "AbortError") fill(result, notice("bad", error.message));
    }
  }

  const made = form(fields, value, run);
  made.element.addEventListener("input", debounced(150, run));
  file.watch(run);
  return h(".tester", card({ title, about }, body(made.element, result)));
}
