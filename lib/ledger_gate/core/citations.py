"""The cited block: how a ledger's answer names the code that it found."""

from collections.abc import Sequence

import msgspec

_OPENING = "```json cited"


class Citation(msgspec.Struct, frozen=True):
    path: str
    start_line: int | None = None
    end_line: int | None = None
    symbol: str | None = None

    def __str__(self) -> str:
        lines = "-".join(str(line) for line in (self.start_line, self.end_line) if line)
        return (
            self.path + (f":{lines}" if lines else "") + (f" {self.symbol}" if self.symbol else "")
        )


def cited_block(citations: Sequence[Citation]) -> str:
    # An escaped backtick cannot close the fence, whatever a file is called.
    body = msgspec.json.encode({"citations": citations}).decode().replace("`", "\\u0060")
    return f"{_OPENING}\n{body}\n```"


def read_citations(answer: str) -> list[Citation]:
    """Citations from an answer's last cited block, or from an answer that is itself JSON."""
    _, opened, rest = answer.rpartition(_OPENING)
    for text in (answer, rest.partition("```")[0]) if opened else (answer,):
        try:
            return _from_json(msgspec.json.decode(text.encode(errors="replace")))
        except (msgspec.DecodeError, RecursionError):
            continue
    return []


def _from_json(value: object) -> list[Citation]:
    if isinstance(value, dict):
        if "citations" not in value:  # an outside ledger's text, wrapped as structured content
            texts = (text for text in value.values() if isinstance(text, str) and _OPENING in text)
            return read_citations(next(texts, ""))
        value = value["citations"]
    found = []
    for entry in value if isinstance(value, list) else ():
        try:
            fields = {"path": entry} if isinstance(entry, str) else entry
            found.append(msgspec.convert(fields, Citation, strict=False))
        except msgspec.ValidationError:
            continue
    return found
