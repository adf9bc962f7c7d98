// A policy file being edited: every save names the revision that it is based on, and can be undone.

import { UNDONE, reversed } from "../ui/undo.js";
import { GOVERNANCE, request } from "./api.js";
import { follow, saveEdit } from "./edits.js";

export class PolicyFile {
  #listeners = [];

  /** With a `signal`, it follows the file until that aborts. */
  static async open(name, route, signal) {
    const file = Object.assign(new PolicyFile(), { name, path: `${GOVERNANCE}/${route}` });
    await file.reload(signal);
    if (signal) follow(signal, () => file.reload(signal));
    return file;
  }

  /** Calls `listener` now and after each change. */
  watch(listener) {
    this.#listeners.push(listener);
    listener(this.value);
  }

  async reload(signal) {
    const response = await request("GET", this.path, { signal });
    const value = await response.json();
    if (revisionOf(response) === this.revision) return;
    Object.assign(this, { value, revision: revisionOf(response) });
    for (const listener of this.#listeners) listener(this.value);
  }

  /** The content as it would be after `change`. */
  draft(change) {
    const copy = structuredClone(this.value);
    change(copy);
    return copy;
  }

  save(message, change) {
    return this.#write(message, () => ["PUT", this.path, this.draft(change)]);
  }

  /** An edit that a route of the server makes. */
  changeThrough(message, path, body = {}, onUndo = undefined) {
    return this.#write(message, () => ["POST", path, body], { onUndo });
  }

  restore(message, revision) {
    return this.#write(message, () => this.#restoring(revision));
  }

  #restoring(revision) {
    return ["POST", `${GOVERNANCE}/history/restore`, { file: this.name, revision }];
  }

  /** `onUndo` takes back what the request did outside the file. A redo repeats the request. */
  #write(message, describe, { basedOn, onUndo } = {}) {
    return saveEdit(message, async () => {
      const [before, edit] = [basedOn ?? this.revision, describe()];
      const conflict = `Not saved: someone else changed ${this.name} meanwhile. Their version is now loaded; check it and try again.`;
      const saved = await send(edit, before, conflict);
      return () =>
        saveEdit(UNDONE, async () => {
          const conflict = `Not undone: ${this.name} has changed since. History has its earlier versions.`;
          const restored = await send(this.#restoring(before), saved, conflict);
          await onUndo?.();
          return () => this.#write(reversed(UNDONE), () => edit, { basedOn: restored, onUndo });
        });
    });
  }
}

/** Gives the new revision. */
async function send([method, path, body], basedOn, conflict) {
  const headers = { "If-Match": `"${basedOn}"` };
  const saved = await request(method, path, { body, headers }).catch((error) => {
    throw error.status === 409 ? new Error(conflict) : error;
  });
  dispatchEvent(new Event("policy-saved"));
  return revisionOf(saved);
}

const revisionOf = (response) => response.headers.get("ETag").replace(/^W\/|"/g, "");

export const same = (one, other) => JSON.stringify(one) === JSON.stringify(other);

/** After a conflict the file is reloaded under an open form, whose own part may be what changed. */
export function requireUnchanged(isUnchanged) {
  if (!isUnchanged)
    throw new Error(
      "Not saved: someone else changed this very entry. Close this form to see their version.",
    );
}
