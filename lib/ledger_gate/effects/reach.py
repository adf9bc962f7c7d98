"""How far a program's changes may go beyond those that the analysis found.

The analysis looks for harm, and takes a program that it does not know for harmless. Here it is
the other way round: whatever is not listed may change any file.
"""

import re
from enum import IntEnum

from ledger_gate.effects.model import Command, Effect
from ledger_gate.effects.shell import marks


class Reach(IntEnum):
    READS = 0  # no change but those found, such as by a redirection
    NAMED = 1  # it may change more, but no other file of a work tree
    UNNAMED = 2
    TREE = 3  # git puts other versions of files in place


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_SYSTEM_FOLDERS = ("", "/bin/", "/usr/bin/")
# No argument makes these write, or start a command that the analysis does not follow.
_READERS = _words(
    """: [ [[ b2sum base32 sha512sum expr expand fmt join pgrep lsof uptime whereis zcat
    basename break cat cd cksum cmp column comm command continue cut df diff dirname du
    echo egrep exit false fgrep fold grep head hexdump id jq ls md5sum nice nl nproc od paste popd
    printenv printf ps pushd pwd read readlink realpath return rev seq set sha1sum sha256sum shasum
    sleep stat strings tac tail test timeout tr true type uname wc which whoami xargs"""
)
# These are followed unless an argument matches.
_READERS_UNLESS = {
    "find": r"-f(?:print|ls)",
    "base64": r"-[a-zA-Z]*o|--o",
    "gofmt": r"--?(?:w|cpuprofile)",
    "env": r".",
    "rg": r"--pre|--hostname-bin",
    "sort": r"-[a-zA-Z]*[oT]|--(?:o|t|co)",
    "tree": r"-[a-zA-Z]*[oR]",
    "file": r"-[a-zA-Z]*C|--co",
    "date": r"[^+-]|-[a-zA-Z]*s|--s",
    "awk": r"(?s)-[^Fv]|.*(?:[>|@]|system)",
}
_WRITERS_UNLESS = {
    **dict.fromkeys(("rm", "tee", "touch", "chmod", "mkdir"), r"(?!)"),
    "rmdir": r"-[a-z]*p|--p",
    "mv": r"-[a-zA-Z]*[bST]|--(?:b|su|no-t|e)",
    "cp": r"-[a-zA-Z]*[blsST]|--(?:b|l|s|par|no-t)",
}
_SED_ADDRESS = r"(?:[\d$+~]+|/(?:[^/\\\n]|\\.)*/)"
_SED_STEP = (
    rf"(?:{_SED_ADDRESS}(?:,{_SED_ADDRESS})?)?!?"
    r"(?:[pdq=]|s(?P<by>[/|#])(?:(?:(?!(?P=by))[^\\\n]|\\.)*(?P=by)){2}[gpiI\d]*)"
)
_PLAIN_SED = rf"(?: *{_SED_STEP} *(?:;|\Z))+"
_SED_OPTIONS = _words("-n --quiet -E -r -e --expression -i -I --in-place")
_LONGEST_SCRIPT = 1000

_GIT_READS = _words(
    """blame cat-file check-attr check-ignore check-ref-format cherry count-objects name-rev
    show-branch describe diff diff-tree for-each-ref grep log ls-files ls-tree
    merge-base rev-list rev-parse shortlog show show-ref status"""
)
_GIT_WRITES_OR_RUNS = r"--ou|--op|--ext|-[a-zA-Z]*O"
_GIT_LISTS = (
    r"branch(?: (?:-[arv]+|--(?:all|list|show-current|remotes)))*|tag(?: -l| --list)?"
    r"|branch(?: -[arv]+)* --(?:list|contains|merged|no-merged)(?: [^-\s]\S*)*"
    r"|tag (?:-l|--list) [^-\s]\S*"
    r"|remote(?: -v| get-url \w+)?|stash (?:list|show)(?: -p| --stat| stash@\{\d+\})*|worktree list"
    r"|reflog(?: show)?(?: -\d+| -n \d+| --all| --oneline| HEAD)*|--version"
    r"|config(?: --global| --local)? (?:-l|--list|(?:--get(?:-all|-regexp)? )?\w+\.[\w.-]+)"
)
# The whole command line, for programs of which only some uses read.
_READING_USES = {
    "gh": r"(?:(?:pr|issue|run|repo|release|workflow) (?:view|list|diff|checks|status)|search) .*",
    "go": r"version |env (?:-json )?(?:[A-Z]\w* )*|doc .*",
    "docker": r"(?:ps|images|logs|inspect|version|info) .*",
    **dict.fromkeys(("python", "python3"), r"(?:--version|-V) "),
    **dict.fromkeys(("node", "npm", "ruby", "rustc"), r"--version "),
}
_GIT_KEEPS_TREE = _words("add branch commit fetch push remote tag")
_GIT_REWRITES_TREE = _words(
    """am apply checkout cherry-pick clean merge mv pull rebase reset restore revert rm stash
    switch"""
)
_HARMLESS = _words("LC_ALL LC_COLLATE LC_CTYPE LANG TZ NO_COLOR IFS")  # variables
_CHOOSES_PROGRAMS = (
    r"(?<!\$)\b(?:PATH|HOME|ENV|BASH_\w+|(?:DY)?LD_\w+|(?:GIT|XDG|RIPGREP)_\w+|PAGER|PS4)\b"
)


def may_mislead(script: str) -> bool:
    """`>&$name` is taken for a descriptor, but it may be a file."""
    return changes_what_runs(script) or (">&" in script and bool(re.search(r'>&\s*"?\$', script)))


def changes_what_runs(script: str) -> bool:
    """Whether it sets a variable that puts another program behind a known name."""
    return not script.islower() and any(
        script.startswith(("=", "+=", ":=", "["), name.end())
        or re.search(r"(?:for|read|-v) ", script[max(name.start() - 40, 0) : name.start()])
        for name in re.finditer(_CHOOSES_PROGRAMS, script)
    )


def reach_of(effect: Effect) -> Reach:
    if effect.kind == "run":
        return _of_program(effect.command)
    is_followed = effect.kind in ("read", "show", "write", "delete", "permit")
    return Reach.READS if is_followed else Reach.UNNAMED


def _of_program(command: Command) -> Reach:
    program = command.program
    if program == "git" and (reach := _of_git(command)) is Reach.TREE:
        return reach
    if command.folder not in _SYSTEM_FOLDERS or not _HARMLESS.issuperset(command.variables):
        return Reach.UNNAMED
    if program in _READERS:
        return Reach.READS
    if program == "git":
        return reach
    if program == "sed":
        is_followed = _is_plain_sed(command)
    elif program == "gh" and command.operands[:1] == ["api"]:
        is_followed = _has_none(r"-[a-zA-Z]*[XfF]|--(?:m|f|raw|input)", command)
    elif program in _READING_USES:
        line = " ".join([*command.arguments, ""])
        is_followed = marks.is_known(line) and bool(re.fullmatch(_READING_USES[program], line))
    elif program == "uniq":
        is_followed = not command.operands  # its second one is written
    else:
        unless = _READERS_UNLESS.get(program) or _WRITERS_UNLESS.get(program)
        is_followed = unless is not None and _has_none(unless, command)
    if not is_followed:
        return Reach.UNNAMED
    return Reach.NAMED if program in _WRITERS_UNLESS else Reach.READS


def _has_none(pattern: str, command: Command) -> bool:
    words = command.arguments
    return marks.is_known("".join(words)) and not any(map(re.compile(pattern).match, words))


def _is_plain_sed(command: Command) -> bool:
    scripts = command.values("-e") or command.operands[:1]
    return (
        _SED_OPTIONS.issuperset(command.options)
        and not command.values("--in-place")  # the suffix of a backup
        and all(map(marks.is_known, command.arguments))
        and all(len(s) < _LONGEST_SCRIPT and re.fullmatch(_PLAIN_SED, s) for s in scripts)
    )


def _of_git(command: Command) -> Reach:
    name = command.operands[0] if command.operands else ""
    words = command.arguments
    while words[:1] == ["-C"] or words[:1] == ["--no-pager"]:
        words = words[2 if words[0] == "-C" else 1 :]
    if words[:1] == [name]:  # no other global option, such as a setting that names a program
        if name in _GIT_READS and _has_none(_GIT_WRITES_OR_RUNS, command):
            return Reach.READS
        if re.fullmatch(_GIT_LISTS, " ".join(words)):
            return Reach.READS
        if name in _GIT_KEEPS_TREE:
            return Reach.NAMED
    return Reach.TREE if name in _GIT_REWRITES_TREE else Reach.UNNAMED
