import { button } from "./parts.js";
import { toast } from "./toast.js";

/** The offer ends once it is taken. */
export function toastWithUndo(message, undo) {
  const once = async () => {
    await undo();
    action.remove();
  };
  const action =
    undo && button("Undo", once, { kind: "compact", id: "undo", "aria-keyshortcuts": "u" });
  toast(message, { action });
}
