import { h } from "./dom.js";
import { icon } from "./icons.js";

export const toasts = h(".toasts", { role: "status" });

/** Only the newest is shown. It stays while the pointer or the focus is on it. */
export function toast(text, { tone = "good", action } = {}) {
  const picture = h("span.row.toned", { class: tone }, icon(tone === "good" ? "check" : "alert"));
  const element = h(".toast.row", picture, h("span.wrap", text), action);
  const leave = () =>
    element.matches(":hover, :focus-within") ? setTimeout(leave, 2000) : element.remove();
  // A modal dialog covers the page, and hides it from screen readers.
  (document.querySelector("dialog[open]") ?? document.body).append(toasts);
  toasts.replaceChildren(element);
  setTimeout(leave, action || tone !== "good" ? 12000 : 3000);
}
