"""A run's config.yaml. docs/runs.md describes each field."""

import contextlib
import json
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath
from typing import cast

from governed_agents.contract import MAX_TIMEOUT_SECONDS
from governed_agents.documents import DocumentError, Fields, check_version, parse
from governed_agents.engines import ENGINES
from governed_agents.runs.tool_kinds import kind_of
from governed_agents.secrets import redact

FORMAT_VERSION = 1
_WRITE_MODES = ("candidate", "direct", "off")
_FIELDS = (
    *("version", "task", "engine", "model", "timeout_seconds", "max_budget_usd"),
    *("inputs", "deliverables", "tools", "skills", "memory"),
)


@dataclass(frozen=True)
class Deliverable:
    path: str  # under deliverables/
    allow_empty: bool = False


@dataclass(frozen=True)
class Tools:
    shell: bool = False
    delete: bool = False
    web: bool = False
    subagents: bool = True
    programs: tuple[str, ...] = ()  # that the shell may start although we cannot follow them
    allow: tuple[str, ...] = ()  # further tools, by name


@dataclass(frozen=True)
class Memory:
    write_mode: str = "candidate"
    provider: str = "file"
    path: str = "memory.jsonl"


@dataclass(frozen=True)
class RunConfig:
    task: str
    engine: str = "claude"
    model: str = ""
    timeout_seconds: float = 1800
    max_budget_usd: float = 0  # no cap
    inputs: tuple[str, ...] = ()
    deliverables: tuple[Deliverable, ...] = ()
    tools: Tools = field(default_factory=Tools)
    skills: tuple[str, ...] = ()
    skills_directory: str = "skills"
    memory: Memory = field(default_factory=Memory)

    @property
    def widens_defaults(self) -> bool:
        tools = self.tools
        reaches_out = tools.shell or tools.web or bool(tools.allow) or bool(self.inputs)
        return (
            reaches_out
            or self.memory not in (Memory(), Memory("off"))
            or self.skills_directory != RunConfig.skills_directory
        )


def with_masked_task(text: str) -> str:
    """A valid config as a run stores it. Hooks read their rules from that, so those are kept."""
    config, shown = parse_config(text), redact(text)
    wanted = replace(config, task=redact(config.task))
    with contextlib.suppress(DocumentError):
        if parse_config(shown) == wanted:
            return shown
    fields = cast(dict[str, object], parse(text))
    return json.dumps(fields | {"task": wanted.task}, indent=2, ensure_ascii=False) + "\n"


def parse_config(text: str) -> RunConfig:
    given = Fields(parse(text), _FIELDS)
    check_version(given, FORMAT_VERSION)
    skills = given.section("skills", ("enabled", "directory"))
    memory = given.section("memory", ("write_mode", "provider", "path"))
    return RunConfig(
        task=given.required_text("task"),
        engine=given.choice("engine", ENGINES, RunConfig.engine),
        model=given.text("model"),
        timeout_seconds=given.number(
            "timeout_seconds", RunConfig.timeout_seconds, 0.1, MAX_TIMEOUT_SECONDS
        ),
        max_budget_usd=given.number("max_budget_usd", 0, 0.01, 100_000),
        inputs=tuple(given.texts("inputs")),
        deliverables=_deliverables(given),
        tools=_tools(given),
        skills=tuple(dict.fromkeys(skills.texts("enabled"))),
        skills_directory=skills.text("directory", RunConfig.skills_directory),
        memory=Memory(
            "off"
            if memory.raw("write_mode") is False
            else memory.choice("write_mode", _WRITE_MODES, Memory.write_mode),
            memory.text("provider", Memory.provider),
            memory.text("path", Memory.path),
        ),
    )


def _tools(given: Fields) -> Tools:
    tools = given.section("tools", ("shell", "delete", "web", "subagents", "programs", "allow"))
    chosen = Tools(
        tools.flag("shell", Tools.shell),
        tools.flag("delete", Tools.delete),
        tools.flag("web", Tools.web),
        tools.flag("subagents", Tools.subagents),
        tuple(tools.texts("programs")),
        tuple(tools.texts("allow")),
    )
    if chosen.programs and not chosen.shell:
        tools.refuse("programs", "needs `tools.shell: true`")
    for name in chosen.allow:
        if not name.replace("-", "_").isidentifier():
            tools.refuse("allow", f"takes whole tool names, not `{name}`")
        if kind_of(name) in ("shell", "delete", "web", "subagents"):
            tools.refuse("allow", f"cannot lift the rule on {name}; use `tools.{kind_of(name)}`")
    return chosen


def _deliverables(given: Fields) -> tuple[Deliverable, ...]:
    deliverables = []
    for number, item in enumerate(given.items("deliverables"), 1):
        entry = item if isinstance(item, dict) else {"path": item}
        fields = Fields(entry, ("path", "allow_empty"), f"deliverables[{number}]")
        path = fields.required_text("path").replace("\\", "/").removeprefix("./")
        if path.startswith(("/", "~")) or ".." in PurePosixPath(path).parts:
            fields.refuse("path", f"must stay under deliverables/, and `{path}` does not")
        path = path.removeprefix("deliverables/") or "**"
        deliverables.append(Deliverable(path, fields.flag("allow_empty", False)))
    return tuple(deliverables)
