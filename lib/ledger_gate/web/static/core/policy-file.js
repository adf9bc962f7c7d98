// A policy file being edited: every save names the revision that it is based on, and can be undone.

import { toastWithUndo } from "../ui/undo.js";
import { GOVERNANCE, request } from "./api.js";

export class PolicyFile {
  #listeners = [];
  #saving = Promise.resolve();

  static async open(name, route, signal) {
    const file = Object.assign(new PolicyFile(), { name, path: `${GOVERNANCE}/${route}` });
    await file.reload(signal);
    return file;
  }

  /** Calls `listener` now and after each change. */
  watch(listener) {
    this.#listeners.push(listener);
    listener(this.value);
  }

  async reload(signal) {
    const response = await request("GET", this.path, { signal });
    this.value = await response.json();
    this.revision = revisionOf(response);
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

  // One at a time, so that two quick clicks do not conflict with each other.
  #write(message, describe, basedOn) {
    const writing = this.#saving.then(async () => {
      const before = basedOn ?? this.revision;
      const [method, path, body] = describe();
      const saved = await request(method, path, {
        body,
        headers: { "If-Match": `"${before}"` },
      }).catch(async (error) => {
        if (error.status !== 409) throw error;
        await this.reload();
        throw new Error(
          `Not saved: someone else changed ${this.name} meanwhile. Their version is now loaded; check it and try again.`,
        );
      });
      const after = revisionOf(saved);
      await this.reload();
      toastWithUndo(message, () => this.restore("Undone", before, after));
      dispatchEvent(new Event("policy-saved"));
    });
    this.#saving = writing.catch(() => {});
    return writing;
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
