"""Which checks a program runs, going by its name and arguments."""

import os
import re

from msgspec.structs import replace

from ledger_gate.effects.model import Command, Effect
from ledger_gate.effects.programs.manual import MANUALS
from ledger_gate.effects.reach import Reach, reach_of
from ledger_gate.verify.claims.model import Topic

_BY_NAME = {
    Topic.TESTS: "pytest py.test unittest nose2 jest vitest mocha ava tap karma jasmine rspec"
    " phpunit pest ctest bats prove gotestsum ginkgo behave cucumber",
    Topic.LINT: "eslint flake8 pylint rubocop standardrb golangci-lint staticcheck shellcheck"
    " stylelint oxlint biome swiftlint ktlint phpcs hadolint markdownlint yamllint pyflakes",
    Topic.TYPES: "mypy dmypy pyright basedpyright pyrefly ty tsc tsgo vue-tsc svelte-check phpstan",
    Topic.BUILD: "gcc g++ cc c++ clang clang++ javac rustc swiftc kotlinc webpack rollup esbuild"
    " tsup msbuild build py_compile compileall sphinx-build",
}
_TOOLS = {name: topic for topic, names in _BY_NAME.items() for name in names.split()}
# These run what the project defines, so a task's name is all that there is to go by.
_TASK_RUNNERS = re.compile(
    r"g?make|just|task|mise|rake|npm|pnpm|yarn|bun|turbo|nx|lerna|tox|nox|hatch|pdm|poe|invoke|pixi"
    r"|composer|mage|ninja|gradlew?|mvnw?|sbt|lein|moon|rush"
)
# These check something only under a subcommand.
_TOOLCHAINS = re.compile(
    r"go|cargo|dotnet|swift|mix|deno|zig|dart|flutter|bazel(?:isk)?|xcodebuild|stack|cabal|meson"
    r"|rails|playwright|cypress|ng|next|vite|astro|docker|podman|uv|poetry|mkdocs|hugo|nix|dune"
)
_INTERPRETERS = re.compile(
    r"(?:ba|z|da)?sh|python[\d.]*|node|tsx|ts-node|ruby|perl|php|pwsh|Rscript"
)
_WORDS = {
    Topic.TESTS: re.compile(r"(?:py|run|next?)?tests?|nextest|specs?|e2e|jest|vitest|coverage|t"),
    Topic.LINT: re.compile(r"\w*lint\w*|clippy|vet|ruff|rubocop|analyze|credo"),
    Topic.TYPES: re.compile(r"typecheck|types?|typing|tsc|mypy|pyright"),
    Topic.BUILD: re.compile(r"build|compile|assemble"),
}
_NO_CHECK = re.compile(
    r"fmt|format|install|i|add|remove|uninstall|update|clean|dev|start|serve|ls|list|view|info|init"
    r"|tasks|trust|use|outdated|why|help|exec|dlx|x|version|audit|which"
)
_RUNS_NOTHING = frozenset(
    {"--help", "-h", "--version", "--collect-only", "--co", "--listTests", "--list", "-list"}
    | {"--dry-run", "--fixtures", "--showConfig"}
)
_COMMITTING = ("merge", "cherry-pick", "revert", "rebase", "am", "commit-tree", "pull")
_READS_CI = re.compile(r"^(?:pr checks|run|ci)\b|/check-runs|/actions/runs|statusCheckRollup")
_HOOK_RUNNERS = "pre-commit|prek|lefthook|lint-staged"  # which mostly run formatters
_ANYTHING = re.compile(rf"{_HOOK_RUNNERS}|act|jj|gt|hg|svn|ssh|cmake")
_FORMATTER = r"\w*fmt|gofumpt|(?:\w+[:_-])?format|prettier|black|isort|goimports"
_UPKEEP_TASK = rf"(?:{_FORMATTER}|tidy|install)(?:[:_-]\w+|@\S+)?"


def topics_of(command: Command) -> list[Topic]:
    """`ANY` stands for a script or a task that may do anything."""
    program, arguments = command.program, command.arguments
    words = [word for word in arguments if not word.startswith(("-", "+"))]
    if not _RUNS_NOTHING.isdisjoint(arguments):
        return []
    if program == "git":
        return _of_git(command)
    if program in ("gh", "glab"):
        if words[:2] in (["pr", "create"], ["mr", "create"], ["repo", "create"]):
            return [Topic.PUSH]
        return [Topic.ANY] if _READS_CI.search(" ".join(arguments)) else []
    if program in ("ruff", "black", "prettier"):
        is_check = "--check" in arguments or (program == "ruff" and words[:1] != ["format"])
        return [Topic.LINT] if is_check else []
    if program in _TOOLS:
        return [] if words[:1] in (["fmt"], ["format"], ["version"]) else [_TOOLS[program]]
    if _TASK_RUNNERS.fullmatch(program):
        return _of_task(program, [word for word in words if "=" not in word])
    if _TOOLCHAINS.fullmatch(program):
        return _of_toolchain(program, words, arguments)
    if _INTERPRETERS.fullmatch(program):
        return _of_interpreter(command, words)
    if _ANYTHING.fullmatch(program):
        return [Topic.ANY]
    if command.folder and not command.folder.startswith(("/usr/", "/bin/")):
        return _of_script(command.folder + program, words, is_shell="." in program)
    return _of_wrapper(command)


def _of_wrapper(command: Command) -> list[Topic]:
    """A program that nothing is known of, followed by a check: `rtk go test`."""
    if command.family in MANUALS or reach_of(Effect("run", command)) < Reach.UNNAMED:
        return []
    for at, word in enumerate(command.arguments[:4]):
        if _NO_CHECK.fullmatch(word) and word not in ("exec", "x"):
            break
        if word in _TOOLS or word in ("git", "ruff") or _is_driver(word):
            rest = command.arguments[at + 1 :]
            return topics_of(
                replace(command, program=word, arguments=rest, operands=rest, folder="")
            )
    return []


def _is_driver(program: str) -> bool:
    return bool(_TASK_RUNNERS.fullmatch(program) or _TOOLCHAINS.fullmatch(program))


def formats_or_installs(command: Command) -> bool:
    """By its program, script or task. The files and text that it is given say nothing."""
    program = command.program
    if program == "git" or reach_of(Effect("run", command)) < Reach.UNNAMED:
        return False
    words = [word for word in command.arguments if not word.startswith(("-", "+"))]
    if _INTERPRETERS.fullmatch(program):
        script = "".join(words[:1])
        program, *words = (script.split() if program.endswith("sh") else []) or [script]
    is_formatter = re.fullmatch(
        rf"(?:{_FORMATTER}|{_HOOK_RUNNERS})(?:[.@-]\w+)*", os.path.basename(program)
    )
    return bool(is_formatter) or any(re.fullmatch(_UPKEEP_TASK, word) for word in words[:3])


def manages_checkouts(command: Command) -> bool:
    """It adds or removes a whole copy of files that git holds."""
    return command.program == "git" and command.operands[:1] in (["worktree"], ["clone"])


def applies_patch(command: Command) -> bool:
    """Git writes the files, but the agent chose what goes in them."""
    return command.program == "git" and command.operands[:1] == ["apply"]


def is_runner(command: Command) -> bool:
    """Whether it is the checking tool itself, so that nothing can have swallowed its exit code."""
    return command.program in _TOOLS or bool(_TOOLCHAINS.fullmatch(command.program))


def _of_git(command: Command) -> list[Topic]:
    subcommand = next(iter(command.operands), "")
    if subcommand == "commit" or subcommand in _COMMITTING:
        return [Topic.COMMIT]
    return [Topic.PUSH] if subcommand == "push" else []


def _of_toolchain(program: str, words: list[str], arguments: list[str]) -> list[Topic]:
    match program, *words:
        case "cargo", "check", *_:
            return [Topic.TYPES, Topic.BUILD]
        case "go", "test", *_ if "-c" in arguments:
            return [Topic.BUILD]
        case "go" | "cargo" | "dotnet", "run" | "install", *_:
            return [Topic.BUILD, *_named(words[1:2])]
        case "xcodebuild", *_:
            return _named(words)
    return _named(words[:1])


def _of_task(program: str, words: list[str]) -> list[Topic]:
    tasks = [word for word in words if word not in ("run", "run-script")]
    if (tasks and _NO_CHECK.fullmatch(tasks[0]) and "mvn" not in program) or (
        program == "npm" and words[:1] == ["ci"]
    ):
        return _named(tasks[1:]) if program in ("make", "gradle", "gradlew") else []
    named = _named([task for task in tasks if "/" not in task and "." not in task])
    builds_with_tests = program.startswith(("gradle", "mvn")) and Topic.TESTS not in named
    return [*named, Topic.ANY] if builds_with_tests or not named else named


def _of_interpreter(command: Command, words: list[str]) -> list[Topic]:
    arguments = command.arguments
    if "--test" in arguments:
        return [Topic.TESTS]
    if "-m" in arguments or "-n" in arguments:
        return []  # the module is a command of its own; `bash -n` only parses
    if not words or words[0] == "-" or {"-c", "-e", "-lc"}.intersection(arguments):
        return [Topic.ANY] if "assert" in "".join([*arguments, command.stdin]) else []
    return _of_script(words[0], words[1:], is_shell=command.program.endswith("sh"))


def _of_script(path: str, words: list[str], is_shell: bool) -> list[Topic]:
    folder, name = os.path.split(path)
    if named := _named([name]) or _named(words[:1] if "." in name else []):
        return named
    may_check = re.search(r"check|verif|valid|\bci\b|\brun\b|release|ship", name)
    is_tooling = re.search(r"(?:scripts?|tests?|tools|hack|ci)$", folder)
    return [Topic.ANY] if is_shell or may_check or is_tooling else []


def _named(names: list[str]) -> list[Topic]:
    parts = [part.lower() for name in names for part in re.findall(r"[A-Z]?[a-z\d]+", name)]
    return [topic for topic, word in _WORDS.items() if any(map(word.fullmatch, parts))]
