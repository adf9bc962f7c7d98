"""Why a text is no JSON, for a person who typed it."""

import re
from json import JSONDecodeError

# By how the parser's message starts.
_CAUSES = {
    "Expecting ','": "a comma or a closing bracket is missing before this",
    "Expecting ':'": "a colon must follow the key",
    "Expecting property": "a key in double quotes must come here",
    "Expecting value": "a value must come here, and text needs double quotes",
    "Invalid \\": "a backslash in text must be doubled",
    "Invalid control": "text must end on its line; write a line break as \\n and a tab as \\t",
    "Unterminated": "this text lacks its closing quote",
    "Extra data": "something follows the last closing bracket",
}


def cause_of(error: JSONDecodeError) -> str:
    before, rest = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    if not rest:
        return "it ends before its brackets are closed" if before else "it is empty"
    if re.match(r",\s*[]}]", before[-1:] + rest) or re.match(r",\s*[]}]", rest):
        return "remove the comma after the last entry"
    if rest.startswith(("//", "/*", "#")):
        return "it cannot hold comments"
    if rest.startswith("```"):
        return "remove the ``` lines around it"
    if rest[0] in "'\u2018\u2019\u201c\u201d\u201e":
        return 'use straight double quotes (")'
    if rest[0].isspace() and not rest[0].isascii():
        return "replace this special space with a plain one"
    return next((text for start, text in _CAUSES.items() if error.msg.startswith(start)), error.msg)
