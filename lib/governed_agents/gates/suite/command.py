"""What a test command goes on to run, as far as its words and the project's scripts show."""

import json
import os
import re
from collections.abc import Callable, Iterator, Mapping
from fnmatch import fnmatchcase
from pathlib import Path

_WORD = re.compile(r"[\w:*.-]+")
_INSTALLS = re.compile(r"\b(?:npm|pnpm|yarn|bun) (?:ci|i|install)\b")
_RUNS_SCRIPTS = re.compile(r"\b(?:npm|pnpm|yarn|bun|turbo|lerna|nx|make|just)\b|--run\b|\.sh\b")
_TESTS = re.compile(r"test|jest|mocha|spec|prove|bats|tox|nox|phpunit|\bava\b")
_MAKE_ERROR = re.compile(r"^g?make\S*: \*\*\* (?:\[(.+):(\d+): (\S+)\])?", re.M)
_STEP_END = re.compile(r"[;&|\n(){}`]+")
_BEFORE_PROGRAM = re.compile(
    r"[-@!]+.*|\w+=.*|\$.*|if|then|do|else|exec|env|time|run|uv|npx|poetry|bundle|source|\."
    r"|(?:\S*/)?(?:(?:ba|z|da)?sh|python[\d.]*|node|tsx|ts-node|bun|deno|ruby|perl|php)"
)
_MAKE = re.compile(r"\b(?:g?make|just)\b")
_TASK_FILES = ("GNUmakefile", "makefile", "Makefile", "justfile", "Justfile")
RULE = re.compile(r"^([\w./-]+) *:(?!=).*\n(?:[ \t].*\n)*", re.M)
_BAILS = re.compile(r"(?<!\S)--?(?:bail|fail-?fast|stop-on-\w+)\b|\b(?:unittest .*-f|mocha .*-b)\b")


def scripts_reached(command: str, package_json: str) -> dict[str, str]:
    """The package's scripts that the command may run, by name."""
    try:
        scripts = {name: str(text) for name, text in json.loads(package_json)["scripts"].items()}
    except (ValueError, LookupError, AttributeError, TypeError):
        return {}
    if not _RUNS_SCRIPTS.search(command):
        return {}
    wanted = {"test", *_WORD.findall(command)}
    wanted |= {"install", "prepare"} if _INSTALLS.search(command) else set()
    reached: dict[str, str] = {}
    while found := _named(scripts, wanted).keys() - reached.keys():
        reached |= {name: scripts[name] for name in found}
        wanted = {*found, *_WORD.findall(" ".join(scripts[name] for name in found))}
    return reached


def _named(scripts: Mapping[str, str], words: set[str]) -> dict[str, str]:
    patterns = [
        stage + word for word in words if word[0].isalpha() for stage in ("", "pre", "post")
    ]
    return {n: text for n, text in scripts.items() if any(fnmatchcase(n, p) for p in patterns)}


def programs_reached(command: str, read: Callable[[str], str]) -> set[str]:
    """The project's files that the command starts, also through make, packages and scripts."""
    reached: set[str] = set()
    texts, seen = [command], set()
    while texts:
        if (text := texts.pop()) in seen:
            continue
        seen.add(text)
        texts += scripts_reached(text, read("package.json")).values()
        if _MAKE.search(text):
            texts += (rule for name in _TASK_FILES for rule in _rules_reached(text, read(name)))
        for name in _programs(text):
            if source := read(name):
                reached.add(name)
                if name.endswith("sh") or re.match(r"#!.*sh\b", source):
                    texts.append(source)
    return reached


def _rules_reached(command: str, makefile: str) -> list[str]:
    rules = [rule for rule in RULE.finditer(f"{makefile}\n") if not rule[1].startswith(".")]
    wanted = set(re.findall(r"[\w./-]+", command))
    pending = [rule for rule in rules if rule[1] in wanted] or rules[:1]
    for rule in pending:  # which grows
        needs = rule[0].partition("\n")[0].split() + re.findall(r"MAKE\W+(\S+)", rule[0])
        pending += [each for each in rules if each[1] in needs and each not in pending]
    return [re.sub(r"\$\(\w+\)", "$X", rule[0].partition("\n")[2]) for rule in pending]


def _programs(text: str) -> Iterator[str]:
    for step in _STEP_END.split(re.sub("['\"]", " ", text)):
        words = (word.lstrip("@") for word in step.split())
        if name := next((word for word in words if not _BEFORE_PROGRAM.fullmatch(word)), ""):
            yield from (os.path.normpath(name), f"{name.replace('.', '/')}.py")


def may_stop_early(command: str, output: str, root: Path) -> bool:
    """Whether a failing test keeps a later test or step from running, as in `pytest && mypy`."""
    package = root / "package.json"
    scripts = scripts_reached(
        command, package.read_text(errors="replace") if package.is_file() else ""
    )
    if any(name.startswith("post") and _TESTS.search(name) for name in scripts):
        return True
    if (recipe := _failed_recipe_line(command, output, root)) is None:
        return True
    for text in (command, recipe, *scripts.values()):
        steps = [step for step in text.split("&&")[:-1] if not re.search(r"\bcd \S+ *$", step)]
        if _BAILS.search(text) or any(map(_TESTS.search, steps)):
            return True
    return False


def _failed_recipe_line(command: str, output: str, root: Path) -> str | None:
    """Where make stopped, or None unless that was the last line of its last goal."""
    if not (error := _MAKE_ERROR.search(output)):
        return ""
    if error[3] != command.split()[-1] or not (root / error[1]).is_file():
        return None
    rest = (root / error[1]).read_text(errors="replace").splitlines()[int(error[2]) - 1 :]
    line, *following = [line for line in rest if line.strip() and line[0] != "#"] or [""]
    return None if following and following[0].startswith("\t") else line
