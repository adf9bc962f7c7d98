// A card that asks the server about its fields as they are typed, and again after each save.

import { debounced, latestOnly } from "../core/timers.js";
import { fill, h } from "./dom.js";
import { form } from "./form.js";
import { body, card, prose } from "./parts.js";

/** `ask(value, signal)` gives what to show, or nothing while there is too little to ask about. */
export function tester({ title, about, fields, value = {}, idle, ask, pause = 150 }, file, signal) {
  const result = h(".stack", { "aria-live": "polite" });
  const nextSignal = latestOnly(signal);

  async function show(given) {
    try {
      fill(result, (await ask(given, nextSignal())) || h("p.soft.small", prose(idle)));
    } catch (error) {
      if (error.name !== "AbortError") fill(result);
      throw error;
    }
  }

  const made = form(fields, value, show);
  const run = () => made.run(show, { quietly: true });
  made.element.addEventListener("input", debounced(pause, run));
  file.watch(run);
  return h(".tester", card({ title, about }, body(made.element, result)));
}
