"""The `*** Begin Patch` format, in which OpenAI's models edit several files in one call."""

import re

from ledger_gate.base.files import Json
from ledger_gate.clients.arguments import MOST_PATHS
from ledger_gate.clients.payloads import UnreadablePayload

# Clients trim a header, so an indented one counts too. At worst a line of context is taken for one.
_HEADER = re.compile(r"\*\*\* (Add File|Update File|Delete File|Move to):(.+)")


def as_call(patch: str) -> tuple[str, Json]:
    """The tool and input that stand for this patch in the users' vocabulary."""
    written: list[str] = []
    deleted: list[str] = []
    lines: dict[str, list[str]] = {"+": [], "-": []}
    verbs = set()
    for line in patch.split("\n"):
        if line[:1] in lines:
            lines[line[0]].append(line[1:].removesuffix("\r"))
        elif header := _HEADER.match(line.strip()):
            verb, path = header[1], header[2].strip()
            verbs.add(verb)
            if verb == "Move to" and written:
                deleted.append(written.pop())
            (deleted if verb == "Delete File" else written).append(path)
    if max(len(written), len(deleted)) > MOST_PATHS:
        raise UnreadablePayload(f"the patch names over {MOST_PATHS} files; send it in parts")
    added, removed = "\n".join(lines["+"]), "\n".join(lines["-"])
    given: Json = {"file_path": written, "deleted": deleted, "patch": patch}
    given |= {"content": added, "new_string": added, "old_string": removed}
    return "Write" if verbs == {"Add File"} else "Edit", given
