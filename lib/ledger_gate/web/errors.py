"""Why a request was not served, as the status and the JSON that its sender gets."""

import msgspec

from governed_agents.reputation import ReputationError
from ledger_gate.base import faults
from ledger_gate.base.errors import UserError
from ledger_gate.config.snapshot import InvalidDocument, StaleEdit
from ledger_gate.config.validation_errors import explain
from ledger_gate.store.local import is_storage_failure


class Problem(msgspec.Struct, omit_defaults=True):
    """The body of every error."""

    error: str
    field: str = ""  # such as `blockedActions[2].when`
    cause: str = ""  # what is wrong with that field
    code: str = ""  # where one status has several causes


class HttpError(UserError):
    def __init__(self, status: int, cause: str, field: str = "", code: str = "") -> None:
        super().__init__(f"{field}: {cause}" if field else cause, code)
        self.status = status
        self.problem = Problem(str(self), field, cause if field else "", code)


def as_http_error(error: Exception) -> HttpError:
    if isinstance(error, HttpError):
        return error
    if isinstance(error, msgspec.ValidationError):
        error = InvalidDocument(*explain(error))
    if isinstance(error, InvalidDocument):
        return HttpError(400, error.cause, error.field)
    if isinstance(error, StaleEdit):
        return HttpError(409, str(error), code="stale-edit")
    if isinstance(error, UserError):
        return HttpError(400, str(error))
    if is_storage_failure(error):
        return HttpError(503, f"The database failed: {error}. Run `ledger-gate doctor`.")
    if isinstance(error, OSError | ReputationError):
        return HttpError(503, str(error))
    return HttpError(500, faults.log_bug("the server", error))
