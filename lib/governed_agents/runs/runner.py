"""A governed run, from its config file to its verdict."""

import shutil
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path
from typing import Any

from governed_agents.documents import DocumentError, read_text
from governed_agents.engines import EngineRequest, cannot_start, run_engine
from governed_agents.results import CheckResult, Status, blocked, worst
from governed_agents.runs.config import RunConfig, parse_config, with_masked_task
from governed_agents.runs.context import RECORD_VERSION, RunContext, RunFolder, now
from governed_agents.runs.deliverables import validate_required_deliverables
from governed_agents.runs.memory import open_provider
from governed_agents.runs.skills import Skill, load_skill
from governed_agents.runs.state import log_engine_line, new_run, write_state
from governed_agents.runs.transcript import write_transcript
from governed_agents.secrets import redact

# Turns a request into one whose engine asks `check_tool_permission` before every call.
Enforcer = Callable[[RunContext, EngineRequest], AbstractContextManager[EngineRequest]]


class Blocked(Exception):
    """Ends a run before its agent starts."""

    def __init__(self, check: str, reason: str) -> None:
        super().__init__(reason)
        self.result = blocked(check, reason)


def run_governed(
    config_path: Path,
    enforce: Enforcer,
    runs_dir: Path | None = None,
    on_start: Callable[[Path], None] = lambda _: None,
    approve: Callable[[RunConfig, str], None] = lambda *_: None,
) -> dict[str, Any]:
    """Return what run.json holds. `approve` may raise `Blocked` before the config has effect."""
    source = config_path.absolute().parent
    with new_run(runs_dir or source / "runs") as folder:
        run = _Run(folder, source)
        ending = "finished"
        try:
            on_start(folder.path)
            run.work(run.configure(config_path, approve), enforce)
        except Blocked as stop:
            run.note(stop.result)
        except KeyboardInterrupt:
            ending = "interrupted"
            run.note(CheckResult("run", Status.INCOMPLETE, ("the run was interrupted",)))
        except BaseException as error:
            ending = "interrupted"
            run.note(blocked("run", f"{type(error).__name__}: {error}"))
            raise
        finally:
            run.finish(ending)
        return run.state


class _Run:
    def __init__(self, folder: RunFolder, source: Path) -> None:
        self.folder, self.source = folder, source
        self.results: list[CheckResult] = []
        self.state: dict[str, Any] = {
            "version": RECORD_VERSION,
            "id": folder.path.name,
            "path": str(folder.path),
            "source": str(source),
            "state": "running",
            "status": str(Status.INCOMPLETE),  # true until shown otherwise, even after a crash
            "started_at": now(),
            "ended_at": None,
            "task": "",
            "model": "",
            "cost_usd": None,
            "results": [],
            "refusals": [],
        }
        self._config_text = ""
        write_state(folder, self.state)
        folder.log("run_started")

    def note(self, result: CheckResult) -> None:
        self.results.append(result)
        self.folder.log_result(result)

    def configure(self, path: Path, approve: Callable[[RunConfig, str], None]) -> RunContext:
        text = ""
        try:
            config = parse_config(text := read_text(path))
        except DocumentError as error:
            self.folder.config.write_text(redact(text), "utf-8")
            raise Blocked("config", f"{path}: {error}") from None
        self._config_text = with_masked_task(text)
        self.folder.config.write_text(self._config_text, "utf-8")
        approve(config, text)
        self.state.update(task=redact(config.task), model=config.model)
        write_state(self.folder, self.state)
        return RunContext(self.folder.path, config)

    def work(self, context: RunContext, enforce: Enforcer) -> None:
        config = context.config
        self._copy_inputs(config.inputs)
        notes = self._recall(config)
        self.note(CheckResult("config", Status.PASSED))
        skills = self._load_skills(config)
        if config.engine != "claude":
            raise Blocked("engine", f"{config.engine} cannot enforce the tool rules; use claude")
        if fault := cannot_start(config.engine):
            raise Blocked("engine", fault)
        request = EngineRequest(
            _prompt(config, skills, notes),
            self.folder.path,
            config.model,
            config.timeout_seconds,
            arguments=[f"--max-budget-usd={config.max_budget_usd}"] * bool(config.max_budget_usd),
            on_line=partial(log_engine_line, self.folder),
        )
        with enforce(context, request) as confined:
            self.folder.log("agent_started")
            self.folder.stream.touch()
            reply = run_engine(config.engine, confined)
        self.state.update(model=reply.model, cost_usd=reply.cost_usd)
        if reply.fault:
            self.note(blocked("engine", reply.fault))
        if not self._config_is_intact():
            self.note(CheckResult("records", Status.FAILED, ("config.yaml changed in the run",)))
        self.note(validate_required_deliverables(context))

    def finish(self, ending: str) -> None:
        events = self.folder.read_events()
        refusals = [CheckResult.from_dict(e) for e in events if e.get("check") == "tool"]
        status = worst(result.status for result in self.results)
        was_stopped = refusals or any(result.status is Status.BLOCKED for result in self.results)
        # Work that is missing because it could not go on is blocked, not merely unfinished.
        if status is Status.INCOMPLETE and was_stopped and ending == "finished":
            status = Status.BLOCKED
        self.state.update(
            state=ending,
            status=str(status),
            ended_at=now(),
            results=[result.to_dict() for result in self.results],
            refusals=[refusal.to_dict() for refusal in refusals],
        )
        write_state(self.folder, self.state)
        self.folder.log("run_ended", state=ending, status=str(status))
        write_transcript(self.folder, self.state["task"], status, [*refusals, *self.results])
        # Any sooner, this would hide the folder from the agent's own searches.
        (self.folder.path / ".gitignore").write_text("*\n")

    def _config_is_intact(self) -> bool:
        try:
            return read_text(self.folder.config) == self._config_text
        except DocumentError:
            return False

    def _recall(self, config: RunConfig) -> list[str]:
        try:
            return open_provider(config.memory, self.source).recall(config.task)
        except (DocumentError, OSError) as error:
            raise Blocked("config", str(error)) from None

    def _copy_inputs(self, names: Sequence[str]) -> None:
        for name in names:
            path = (self.source / Path(name).expanduser()).resolve()
            if (target := self.folder.workspace / path.name).exists():
                raise Blocked("config", f"two of the `inputs` are named {path.name}")
            self._copy("config", path, target)

    def _load_skills(self, config: RunConfig) -> list[Skill]:
        directory = self.source / Path(config.skills_directory).expanduser()
        try:
            skills = [load_skill(directory, name) for name in config.skills]
        except DocumentError as error:
            raise Blocked("skills", str(error)) from None
        for skill in skills:
            self._copy("skills", skill.folder, self.folder.path / "skills" / skill.name)
        self.note(CheckResult("skills", Status.PASSED, config.skills))
        return skills

    def _copy(self, check: str, path: Path, target: Path) -> None:
        def left_out(parent: str, names: list[str]) -> list[str]:
            runs = (self.folder.path, self.folder.path.parent)
            return [name for name in names if name == ".git" or Path(parent, name) in runs]

        try:
            if path.is_dir():
                shutil.copytree(path, target, symlinks=True, ignore=left_out)
            else:
                shutil.copy(path, target)
        except OSError as error:
            raise Blocked(check, f"{path} cannot be copied: {error.strerror or error}") from None


def _prompt(config: RunConfig, skills: Sequence[Skill], notes: Sequence[str]) -> str:
    rules = [
        "Write only under deliverables/ (results) and workspace/ (inputs and drafts). "
        "Nothing outside this folder can be read.",
        *(f"deliverables/{each.path} is required." for each in config.deliverables),
        *(f"An input is at workspace/{Path(name).name}." for name in config.inputs),
        *(f"{name} is off." for name in ("shell", "delete") if not getattr(config.tools, name)),
    ]
    if config.memory.write_mode != "off":
        rules.append("Use the `remember` tool for what a later run should know.")
    parts = [f"# Task\n\n{config.task}", "# Rules of this run\n\n- " + "\n- ".join(rules)]
    parts += [
        f"# Skill: {skill.name}\n\n{skill.description} Its files are in skills/{skill.name}/.\n\n"
        + skill.instructions
        for skill in skills
    ]
    if notes:
        parts.append("# Notes from earlier runs\n\n- " + "\n- ".join(notes))
    return "\n\n".join(parts)
