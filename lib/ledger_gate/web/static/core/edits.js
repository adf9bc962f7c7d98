// The one way to save, undo and refresh. A write names what it is based on, and the server refuses
// it with 409 if that has changed.

import { toastWithUndo } from "../ui/undo.js";
import { every } from "./timers.js";

const followers = new Set();
let queue = Promise.resolve();

// One at a time, so that two quick clicks do not conflict, and no old answer replaces a newer one.
function inTurn(action) {
  const done = queue.then(action);
  queue = done.catch(() => {});
  return done;
}

export function afterEdits(signal, refresh) {
  if (signal.aborted) return;
  followers.add(refresh);
  signal.addEventListener("abort", () => followers.delete(refresh));
}

/** Keeps a screen current: `refresh` runs after each save or undo, and every few seconds. */
export function follow(signal, refresh) {
  afterEdits(signal, refresh);
  // What an open dialog shows is what its save is based on.
  every(5000, signal, () => document.querySelector("dialog[open]") || inTurn(refresh));
}

export const refreshScreen = () => Promise.allSettled([...followers].map((each) => each()));

/** `write` saves, and may return the function that undoes it. Refused or not, screens refresh. */
export const saveEdit = (message, write) =>
  inTurn(async () => toastWithUndo(message, await write().finally(refreshScreen)));
