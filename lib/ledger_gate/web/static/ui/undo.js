import { button } from "./parts.js";
import { toast } from "./toast.js";

export const UNDONE = "Undone";

/** What to say when the edit that said `message` is taken back. */
export const reversed = (message) => (message === UNDONE ? "Redone" : UNDONE);

/** The offer ends once it is taken. A redo has no key, so a second `u` never brings the edit back. */
export function toastWithUndo(message, undo) {
  const once = async () => {
    await undo();
    action.remove();
  };
  const [label, key] =
    message === UNDONE ? ["Redo"] : ["Undo", { id: "undo", "aria-keyshortcuts": "u" }];
  const action = undo && button(label, once, { kind: "compact", ...key });
  toast(message, { action });
}
