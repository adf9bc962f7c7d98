"""Whether a person's prompt has anything in it to search the code for."""

import re

from ledger_gate.ledger import terms
from ledger_gate.ledger.lanes.question import STOP_WORDS

_MIN_WORDS = 4  # "yes" and "stop" are names in many projects
_CODE_LIKE = re.compile(r"\w[_./]\w|[a-z][A-Z]")
_CONVERSATION = """
    again ahead all also any anything done everything far fine first go good great hello here hey
    hi just know last latest let ll look m make need new now off ok okay out please re ready see
    still sure tell thank think today up us ve want yes
"""
# Of git, checks and the session. Code has these words too, but a task about it has others as well.
_ROUTINE = """
    add amend branch build change check checkout ci commit conflict continue create current diff
    draft fail fetch fix git github green left lint linter main master merge message open origin
    pass pr project pull push rebase recent remote repo request resolve revert review run show
    squash stage stash status suite summarise summarize switch test uncommitted undo unit upstream
    work write
"""


def has_subject(prompt: str) -> bool:
    """The ranker was fitted on issues, so it is as sure about "commit this and push it"."""
    if _CODE_LIKE.search(prompt.replace("origin/", "origin ")):
        return True
    plain = terms.of_text(" ".join([*STOP_WORDS, _CONVERSATION, _ROUTINE]))
    return len(prompt.split()) >= _MIN_WORDS and not set(terms.of_text(prompt)).issubset(plain)
