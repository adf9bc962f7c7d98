"""The model turns that the gate adds to saved Claude Code sessions, and how good `assist` is.

`turns FOLDER REPOSITORY` replays the held-out half of the transcripts under FOLDER through the
pipeline, each in a scratch checkout of the commit at which it began. No command in them is run.
"""

import argparse
import collections
import contextlib
import hashlib
import itertools
import json
import os
import re
import statistics
import subprocess
import tempfile
import types
from datetime import datetime
from pathlib import Path
from typing import NamedTuple
from unittest import mock

from bench.claims import NOT_TYPED, blocks
from bench.timing import empty_bash, hook_call, interleave, print_ratios, scratch_install
from tests.support.home import QUERY_TOOL

EDITS = ("Edit", "Write", "MultiEdit")
SEARCH_COMMAND = re.compile(r"(?:^|&& )(?:git grep|grep|rg|find)\b")
CITED = '```json cited\n[{"path": "README.md"}]\n```'


class Step(NamedTuple):
    at: float
    agent: str
    event: str  # a hook's, or "message" for a model's turn
    fields: dict
    calls: list = ()


def steps_of(path, tree):
    """A session's prompts, compactions and model messages, moved into the folder `tree`."""
    steps, messages, began_in = [], {}, None
    for block, row, common in blocks(path):
        if "timestamp" not in row:
            continue
        at, agent = datetime.fromisoformat(row["timestamp"]).timestamp(), common.get("agent_id", "")
        began_in = began_in or common["cwd"]
        if row["type"] == "assistant":
            if (name := row["message"].get("id")) not in messages:
                messages[name] = Step(at, agent, "message", {}, [])
                steps.append(messages[name])
            if block["type"] == "tool_use":
                given = json.loads(json.dumps(block["input"]).replace(began_in, str(tree)))
                messages[name].calls.append({"tool_name": block["name"], "tool_input": given})
        elif block["type"] != "text" or agent or row.get("isMeta"):
            continue
        elif row.get("isCompactSummary"):
            steps.append(Step(at, "", "SessionStart", {"source": "compact"}))
        elif not block["text"].startswith((*NOT_TYPED, "[Request interrupted")):
            prompt = block["text"].replace(began_in, str(tree))
            steps.append(Step(at, "", "UserPromptSubmit", {"prompt": prompt}))
    return steps


class Replay:
    """One session's hooks, at the times when they were first sent."""

    def __init__(self, database, tree, mode):
        self.database, self.tree, self.mode = database, str(tree), mode
        self.numbers = itertools.count()

    def send(self, step, event, **fields):
        from ledger_gate import pipeline
        from ledger_gate.clients import registry
        from ledger_gate.core import context
        from ledger_gate.core.events import HookEnvironment, Kind
        from ledger_gate.store import journal

        common = {"session_id": "replay", "agent_id": step.agent, "cwd": self.tree}
        payload = json.dumps(common | {"hook_event_name": event} | fields).encode()
        parsed = registry.parse(payload, tuple(Kind), "", registry.DEFAULT)
        variables = HookEnvironment(mode=self.mode, project_dir=self.tree)
        call = context.Call(
            str(next(self.numbers)), "entrypoint", variables, journal.local_identity()
        )
        with mock.patch.object(context, "time", types.SimpleNamespace(time=lambda: step.at)):
            verdict = pipeline.decide(parsed, call, self.database)
        assert verdict.rule != "fault", verdict.reason
        return verdict

    def consult(self, step):
        fields = {"tool_input": {"query": "x"}, "tool_response": CITED}
        self.send(
            step, "PostToolUse", tool_name=QUERY_TOOL, mcp_server={"source": "user"}, **fields
        )

    def run(self, steps, heeds=True):
        """The added turns by cause, and what was handed over at each step.

        In `hard` the first consult takes a turn of its own. A denial takes two: the denied
        message, and the consult before the retry. A heeded warning takes none.
        """
        added, handed, warned, agents = collections.Counter(), {}, set(), {""}
        must_consult = self.mode == "hard"
        for number, step in enumerate(steps):
            if step.agent not in agents:
                agents.add(step.agent)
                self.send(step, "SubagentStart")
            if step.calls and must_consult:
                added["first consult"] += 1
                must_consult = False
                self.consult(step._replace(agent=""))
            if step.calls and heeds and step.agent in warned:
                warned.remove(step.agent)
                self.consult(step)
            verdicts = (
                [] if step.event == "message" else [self.send(step, step.event, **step.fields)]
            )
            waiting = step.calls
            while waiting:
                answers = [(call, self.send(step, "PreToolUse", **call)) for call in waiting]
                self.send(step, "PostToolBatch")
                verdicts += [verdict for _, verdict in answers]
                denied = [
                    (call, verdict) for call, verdict in answers if verdict.decision == "deny"
                ]
                if waiting := [call for call, _ in denied]:
                    added[denied[0][1].rule] += 2
                    self.consult(step)
            if any(verdict.detail.get("warned") for verdict in verdicts):
                warned.add(step.agent)
            if step.event == "UserPromptSubmit":
                handed[number] = verdicts[0].detail.get("cited", [])
        return added, handed


def replay(steps, tree, mode, heeds=True):
    from ledger_gate.store.sqlite import SqliteDatabase

    with contextlib.closing(SqliteDatabase(":memory:")) as database:
        return Replay(database, tree, mode).run(steps, heeds)


def offer_in_process(_client, task, least, known, root, session_folder):
    """As the gate's own process answers, but with no time limit and no start to wait for."""
    from ledger_gate.consult.asking import Offer
    from ledger_gate.ledger.api import volunteer

    answer = volunteer(task, root, session=session_folder, least=least, known=known)
    return answer and Offer(answer.text, answer.citations)


def git(folder, *arguments):
    return subprocess.check_output(["git", "-C", folder, *arguments], text=True)


def commit_before(tree, path, moment):
    """The newest commit from before the session, under the first one that carries its work."""
    checkpoint = json.loads(path.with_suffix(".meta.json").read_text())["checkpoint_id"]
    trailer = f"--grep=^Entire-Checkpoint: {checkpoint}"
    own = git(tree, "log", "--remotes", "--format=%H", trailer).split()
    history = git(tree, "log", "--first-parent", "--format=%H %at", f"{own[-1]}^") if own else ""
    dated = (line.split() for line in history.splitlines())
    return next((commit for commit, at in dated if int(at) < moment), None)


def judge_prompts(steps, handed, tree, counts, searches):
    for place, (number, cited) in enumerate(handed.items()):
        later = [call for step in steps[number:] for call in step.calls]
        files = {f"{tree}/{path}" for path in cited}
        uses = (at for at, call in enumerate(later) if call["tool_input"].get("file_path") in files)
        first_use = next(uses, None)
        kind = "later prompts" if place else "first prompts"
        counts[kind] += 1
        counts[f"{kind}, spoke"] += bool(cited)
        counts[f"{kind}, spoke, a cited file was used"] += first_use is not None
        if first_use is not None:
            searches.append(sum(map(is_search, later[:first_use])))
        turn = itertools.takewhile(lambda step: "prompt" not in step.fields, steps[number + 1 :])
        edited = (c["tool_input"] for s in turn for c in s.calls if c["tool_name"] in EDITS)
        if not place and any(each.get("file_path", "").startswith(str(tree)) for each in edited):
            counts["first prompts that led to an edit"] += 1
            counts["first prompts that led to an edit, spoke"] += bool(cited)


def is_search(call):
    command = call["tool_input"].get("command", "")
    return call["tool_name"] in ("Grep", "Glob") or bool(SEARCH_COMMAND.search(command))


def measure(paths, tree, modes):
    from ledger_gate.config import switches
    from ledger_gate.config.switch_table import SWITCHES
    from ledger_gate.consult import asking
    from ledger_gate.ledger import api

    switches.turn(SWITCHES, False)  # what the guard stops is no cost of the gate
    counts, searches = collections.Counter(), []
    added = collections.defaultdict(collections.Counter)
    sessions = ((steps, path) for path in paths if (steps := steps_of(path, tree)))
    for steps, path in sorted(sessions, key=lambda session: session[0][0].at):
        counts["sessions"] += 1
        turns = sum(step.event == "message" for step in steps)
        for name, heeds in (("hard, warning heeded", True), ("hard, warning ignored", False)):
            if "hard" in modes:
                added[name].update(replay(steps, tree, "hard", heeds)[0], turns=turns)
        if "assist" in modes and (commit := commit_before(tree, path, steps[0].at)):
            counts["sessions whose commit is known"] += 1
            git(tree, "checkout", "--quiet", "--force", commit)
            while api.query("index", str(tree)).pending:
                continue
            with mock.patch.object(asking, "offer_for", offer_in_process):
                more, handed = replay(steps, tree, "assist")
            added["assist"].update(more, turns=turns)
            judge_prompts(steps, handed, tree, counts, searches)
    for name, causes in added.items():
        turns = causes.pop("turns")
        print(f"{name:24}{causes.total() / turns:6.1%} of {turns} turns", dict(causes))
    for name, count in sorted(counts.items()):
        print(f"{name:48}{count:6}")
    if searches:
        print(
            f"searches before a cited file's first use: {sum(searches)} in all, mean "
            f"{statistics.mean(searches):.1f}, median {statistics.median(searches):g}"
        )


def speed(repository, prompt):
    with scratch_install("--mode", "assist") as (home, project):
        tree = project.with_name("checkout")
        git(project, "clone", "--quiet", repository, tree)
        home.cli("index", cwd=tree)
        assert home.session(tree).prompt(prompt).context, "the ledger is not sure of this prompt"

        def new_session():
            hook_call(home.session(tree), "UserPromptSubmit", 0, prompt=prompt)()

        samples = interleave({"empty bash": empty_bash(home), "prompt": new_session}, 20)
        print_ratios(samples, "empty bash")
        print(f"fastest prompt: {min(samples['prompt']):.0f} ms")


def main(arguments):
    parser = argparse.ArgumentParser(prog="python -m bench turns", description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, help="SESSION.jsonl and SESSION.meta.json")
    parser.add_argument("repository", type=os.path.abspath)
    parser.add_argument("--half", choices=("held-out", "tuning"), default="held-out")
    parser.add_argument("--mode", choices=("hard", "assist"), help="default: both")
    parser.add_argument("--sessions", type=int, help="replay only so many")
    parser.add_argument("--speed", metavar="PROMPT", help="time the prompt hook instead")
    given = parser.parse_args(arguments)
    if given.speed:
        return speed(given.repository, given.speed)
    if not given.folder:
        parser.error("name a folder of transcripts, or --speed")
    paths = [
        path
        for path in sorted(given.folder.rglob("*.jsonl"))
        if hashlib.sha256(path.name.encode()).digest()[0] % 2 == (given.half == "held-out")
    ]
    with tempfile.TemporaryDirectory() as scratch:
        tree, home = Path(scratch, "checkout").resolve(), Path(scratch, "home")
        home.mkdir()
        os.environ.clear()
        os.environ.update(HOME=str(home), PATH=os.defpath)
        git(scratch, "clone", "--quiet", "--shared", given.repository, tree)
        return measure(paths[: given.sessions], tree, given.mode or ("hard", "assist"))
