// A policy file being edited: every save names the revision that it is based on, and can be undone.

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
  changeThrough(message, path, body = {}, basedOn = undefined) {
    return this.#write(message, () => ["POST", path, body], basedOn);
  }

  restore(message, revision, basedOn) {
    return this.changeThrough(
      message,
      `${GOVERNANCE}/history/restore`,
      { file: this.name, revision },
      basedOn,
    );
  }

  #write(message, describe, basedOn) {
    return saveEdit(message, async () => {
      const before = basedOn ?? this.revision;
      const [method, path, body] = describe();
      const saved = await request(method, path, {
        body,
        headers: { "If-Match": `"${before}"` },
      }).catch((error) => {
        if (error.status !== 409) throw error;
        throw new Error(
          `Not saved: someone else changed ${this.name} meanwhile. Their version is now loaded; check it and try again.`,
        );
      });
      dispatchEvent(new Event("policy-saved"));
      return () => this.restore("Undone", before, revisionOf(saved));
    });
  }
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
