import { h, newId, withKey } from "./dom.js";
import { button } from "./parts.js";
import { toasts } from "./toast.js";

export const hasUnsavedForm = () => document.querySelector("dialog[data-edited]") !== null;

/** A modal dialog. `content` is given the function that closes it. Other ways out keep edits. */
export function openDialog(title, content, { broad = false } = {}) {
  const id = newId();
  const opener = document.activeElement;
  const list = opener.closest(".card");
  const close = () => {
    if (dialog.contains(toasts)) document.body.append(toasts);
    dialog.close();
    dialog.remove();
    // A save redraws the list that the dialog was opened from.
    if (opener.isConnected || document.querySelector("dialog[open]")) return;
    const successor = list?.isConnected ? withKey(list, opener.dataset.key) : null;
    (successor ?? document.querySelector("h1"))?.focus({ preventScroll: true });
  };
  const dismiss = (event) => {
    event?.preventDefault();
    if (!dialog.hasAttribute("data-edited")) return close();
    confirmDialog("Discard your changes?", "What you typed is not saved yet.", "Discard", close);
  };
  const dialog = h(
    "dialog",
    {
      class: broad && "broad",
      "aria-labelledby": id,
      oninput: ({ target }) => target.form && dialog.setAttribute("data-edited", ""),
      // A browser lets a page refuse `cancel` only once in a row, and the key every time.
      onkeydown: (event) => event.key === "Escape" && !event.isComposing && dismiss(event),
      oncancel: dismiss,
    },
    h(
      "header.row",
      h("h2.clip", { id }, title),
      button("Close", dismiss, { kind: "quiet square push", picture: "close" }),
    ),
  );
  dialog.append(h(".content.stack", content(close)));
  document.body.append(dialog);
  dialog.showModal();
  dialog.querySelector(".content :is(input, textarea, select)")?.focus();
  addEventListener("hashchange", () => dialog.isConnected && dismiss(), { once: true });
}

/** Runs `action` if the user agrees. */
export function confirmDialog(title, text, verb, action) {
  openDialog(title, (close) => {
    const agree = async () => {
      await action();
      close();
    };
    return [
      h("p.wrap", text),
      footer(button("Cancel", close, { kind: "push" }), button(verb, agree, { kind: "danger" })),
    ];
  });
}

export const footer = (...content) => h("footer.row.flow", content);
