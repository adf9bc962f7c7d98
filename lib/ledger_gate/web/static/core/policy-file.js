// A policy file being edited: every save names the revision that it is based on, and can be undone.

import { button } from "../ui/parts.js";
import { toast } from "../ui/toast.js";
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
    await this.#take(await request("GET", this.path, { signal }));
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

  restore(message, revision, basedOn) {
    const body = { file: this.name, revision };
    return this.#write(message, () => ["POST", `${GOVERNANCE}/history/restore`, body], basedOn);
  }

  // One at a time, so that two quick clicks do not conflict with each other.
  #write(message, describe, basedOn) {
    const writing = this.#saving.then(async () => {
      const before = basedOn ?? this.revision;
      const [method, path, body] = describe();
      try {
        await this.#take(await request(method, path, { body, headers: { "If-Match": `"${before}"` } }));
      } catch (error) {
        if (error.status !== 409) throw error;
        await this.reload();
        throw new Error(`Not saved: someone else changed ${this.name} meanwhile. Their version is now loaded; check it and try again.`);
      }
      const after = this.revision;
      const undo = () => this.restore("Undone", before, after);
      toast(message, { action: button("Undo", undo, { kind: "compact", id: "undo", "aria-keyshortcuts": "u" }) });
      dispatchEvent(new Event("policy-saved"));
    });
    this.#saving = writing.catch(() => {});
    return writing;
  }

  async #take(response) {
    this.value = await response.json();
    this.revision = response.headers.get("ETag").replace(/^W\/|"/g, "");
    for (const listener of this.#listeners) listener(this.value);
  }
}

export const same = (one, other) => JSON.stringify(one) === JSON.stringify(other);

/** After a conflict the file is reloaded under an open form, whose own part may be what changed. */
export function requireUnchanged(isUnchanged) {
  if (!isUnchanged) throw new Error("Not saved: someone else changed this very entry. Close this form to see their version.");
}
