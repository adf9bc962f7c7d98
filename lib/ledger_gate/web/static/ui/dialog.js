import { h, newId, withKey } from "./dom.js";
import { button } from "./parts.js";
import { toasts } from "./toast.js";

/** A modal dialog. `content` is given the function that closes it. */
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
  const dialog = h(
    "dialog",
    { class: broad && "broad", "aria-labelledby": id, oncancel: close },
    h(
      "header.row",
      h("h2.clip", { id }, title),
      button("Close", close, { kind: "quiet square push", picture: "close" }),
    ),
  );
  dialog.append(h(".content.stack", content(close)));
  document.body.append(dialog);
  dialog.showModal();
  dialog.querySelector(".content :is(input, textarea, select)")?.focus();
  addEventListener("hashchange", () => dialog.isConnected && close(), { once: true });
}

export const footer = (...content) => h("footer.row.flow", content);
