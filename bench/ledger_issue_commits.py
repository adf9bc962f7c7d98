"""More examples for `ledger_issues_fit`: commits whose message describes a small change.

Each is asked at the tree of the last issue before it, so that no further tree has to be parsed.
"""

import math
import re
from bisect import bisect_left
from collections import defaultdict
from functools import cache

from bench import ledger_issue_data as data
from ledger_gate.ledger.file_kinds import role_of
from ledger_gate.ledger.issues.file_signals import is_ranked

DAY = 86_400
LEAST_MERIT = 5
MAX_CHANGED_LINES = 120
CHORE = re.compile(
    r"(?i)\b(?:docs?|typos?|bump|refactor\w*|tests?|lint|rename\w*|clean\w*|revert|chore|release"
    r"|merge|comments?|documentation|move|unused|simplify|ci|clippy|docstrings?)\b"
)
FIX = re.compile(
    r"(?i)\b(?:fix\w*|bug|crash\w*|error|incorrect\w*|wrong\w*|issue|regression|fail\w*)\b"
)
TRAILER = re.compile(r"(?im)^\s*(?:[\w-]+-by|change-id|PiperOrigin-RevId|git-svn-id|\(cherry).*$")
SCOPE = re.compile(r"^[\w/.,()!-]+: ")  # often the path itself


def commits_after(folder, issues):
    """For each issue's id, commits in the form of issues. Python has fewer, having more issues."""
    is_python = data.language_of(issues[0]) == "Python"
    wanted, days = ((40 if len(issues) > 2 else 12), 200) if is_python else (150, 700)
    found = defaultdict(list)
    for _, number, message, changes in sorted(described(folder, issues, days), reverse=True):
        if sum(map(len, found.values())) == wanted:
            break
        issue = issues[number]
        blobs = blobs_of(folder, issue["commit"])
        changed = {
            path: path in blobs and lines_in(folder, blobs[path], before, after)
            for before, after, _, path in changes
        }
        if all(changed.values()):
            found[issue["id"]].append(issue | {"issue": message, "changed": changed})
    blobs_of.cache_clear()
    return found


def described(folder, issues, days):
    """Each suitable commit's merit, the number of the issue before it, its message and changes."""
    dates = [int(data.git(folder, "log", "-1", "--format=%ct", one["commit"])) for one in issues]
    period = f"--since={dates[0] + 1}", f"--until={dates[-1] + days * DAY}"
    form = "--no-merges", "--raw", "--no-abbrev", "--no-renames", "--format=%x01%ct%n%B%x02"
    for entry in data.git(folder, "log", *period, *form).decode(errors="replace").split("\x01")[1:]:
        head, _, listing = entry.partition("\x02")
        date, _, message = head.partition("\n")
        message = SCOPE.sub("", TRAILER.sub("", message).strip())
        every = re.findall(r"(?m)^:\d+ \d+ (\w+) (\w+) (\w)\t(.*)$", listing)
        changes = [change for change in every if is_ranked(change[3])]
        is_small = len(changes) <= 3 and {change[2] for change in changes} == {"M"}
        if not is_small or len(message) < 60 or CHORE.search(message.partition("\n")[0]):
            continue
        number = bisect_left(dates, int(date)) - 1
        merit = (
            math.log(min(len(message), 700))
            + any(role_of(change[3]) == "test" for change in every)
            + 0.7 * bool(FIX.search(message))
            - 0.5 * (message.count("\n* ") > 2)  # the subjects of squashed commits
            - (int(date) - dates[number]) / DAY / 400
        )
        if merit >= LEAST_MERIT:
            yield merit, number, message, changes


@cache
def blobs_of(folder, commit):
    listing = data.git(folder, "ls-tree", "-r", "-z", commit).decode(errors="replace")
    return {path: blob for blob, path in re.findall(r"blob (\w+)\t([^\0]+)", listing)}


def lines_in(folder, older, before, after):
    """The lines that a change touched, as far as an older version of the file has them."""
    lines = [
        max(start, 1) + offset
        for start, size, _ in hunks(folder, before, after)
        for offset in range(max(size, 1))
    ]
    if len(lines) >= MAX_CHANGED_LINES:
        return []
    back = hunks(folder, before, older)
    return [
        line + sum(other - size for start, size, other in back if start + max(size, 1) <= line)
        for line in lines
        if not any(start <= line < start + size for start, size, _ in back)
    ]


def hunks(folder, one, other):
    """The start of each in the first blob, and its size in both."""
    difference = data.git(folder, "diff", "-U0", one, other)
    found = re.findall(rb"(?m)^@@ -(\d+)(?:,(\d+))? \+\d+(?:,(\d+))?", difference)
    return [tuple(int(number or 1) for number in hunk) for hunk in found]
