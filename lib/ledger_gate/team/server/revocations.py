"""Revocations, also kept outside the database, so that restoring a backup cannot undo them."""

import os
from pathlib import Path

from ledger_gate.store.postgres import log
from ledger_gate.web import tokens
from ledger_gate.web.backend import Backend

_AUTHOR = "restore"


class Revocations:
    """An empty file for each, named by its token's id. A machine's replicas share the folder."""

    def __init__(self, backend: Backend, folder: Path) -> None:
        self._backend = backend
        self._folder = folder

    def copy_out(self) -> set[str]:
        """Note the database's revocations. Returns the ids of those that only the folder has."""
        revoked = self._ids("revoked_at IS NOT NULL")
        kept = set[str]()
        try:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            kept.update(os.listdir(self._folder))
            for token_id in revoked - kept:
                (self._folder / token_id).touch()
        except OSError as error:  # a full disk must not keep a token alive
            log.warning("A restore could undo revocations, which cannot be noted: %s", error)
        return kept - revoked

    def reconcile(self) -> None:
        """Also revoke again each token that a restore has brought back."""
        lacking = self.copy_out()
        if lacking and lacking & self._ids("revoked_at IS NULL"):
            with self._backend.database.transaction():  # another replica may have been first
                for token_id in sorted(lacking & self._ids("revoked_at IS NULL")):
                    tokens.revoke(self._backend, token_id, _AUTHOR)

    def _ids(self, condition: str) -> set[str]:
        sql = f"SELECT id FROM tokens WHERE kind = 'token' AND {condition}"
        return {row["id"] for row in self._backend.database.rows(sql)}
