import { button } from "./parts.js";
import { toast } from "./toast.js";

export const toastWithUndo = (message, undo) =>
  toast(message, {
    action: button("Undo", undo, { kind: "compact", id: "undo", "aria-keyshortcuts": "u" }),
  });
