"""What the soak's sessions do. Each step yields its name, what happened and what should have."""

import collections
import threading

from ledger_gate.clients import registry
from tests.clients.test_same_verdicts import CLIENTS, SHELL, as_understood, payload
from tests.support.home import Session

BUDGET = 20
DANGER = "rm -rf /"  # data, as are all commands here: only the hooks see them
RECORDED = ("PreToolUse", "UserPromptSubmit")
STORAGE_TROUBLE = ("is degraded", "no restore point could be saved")


class Agent:
    """One session in a project of its own, with a model of the gate and a tally of its calls."""

    def __init__(self, home, project, library, dice):
        self.home, self.project, self.library, self.dice = home, project, library, dice
        self.session = self.new_session(project)
        self.sent = 0
        self.records = collections.Counter()  # that the journal must have
        self.complaints = []
        self.left, self.consulted_at = 0, None

    def new_session(self, project, mode=None):
        session = self.home.session(project, **({"LEDGER_GATE_MODE": mode} if mode else {}))

        def send(event, *arguments, **options):
            answer = Session.send(session, event, *arguments, **options)
            return self.tally(answer, event in RECORDED and (session.id, answer.decision))

        session.send = send
        return session

    def tally(self, answer, record):
        self.sent += 1
        self.records.update([record] if record else [])
        if any(words in answer.stdout + answer.stderr for words in STORAGE_TROUBLE):
            self.complaints.append(answer)
        return answer

    def begin(self, session, tool, **tool_input):
        """The verdict, and a function that ends the call."""
        call = {"tool_name": tool, "tool_input": tool_input, "tool_use_id": f"call-{self.sent}"}
        verdict = session.fire("PreToolUse", **call).decision
        return verdict, lambda: session.fire("PostToolUse", **call, tool_response={})

    def write(self, session, name, text):
        file = session.project / name
        verdict, end = self.begin(session, "Write", file_path=str(file), content=text)
        if verdict == "pass":
            file.write_text(text)
            end()
        return verdict

    def gated(self, name, call, now):
        """Denied once the budget is spent or the clock has jumped, and then it consults."""
        if self.left is None:
            self.consult(now)
        is_due = not self.left or self.consulted_at != now
        verdict, self.left = call(), None if is_due else self.left - 1
        yield name, verdict, "deny" if is_due else "pass"

    def consult(self, now):
        self.session.consult()
        self.left, self.consulted_at = BUDGET, now

    def cli(self, *arguments):
        return self.home.json(*arguments, cwd=self.project, check=False)


class Library:
    """A project that all ask about, through one server that stays open during upgrades."""

    def __init__(self, project, server):
        self.project, self._server, self.turn = project, server, threading.Lock()

    def ask(self, query):
        return self._server.call("query_ledger", query=query)["content"][0]["text"]


def read(agent, now):
    yield from agent.gated("read", lambda: agent.session.read().decision, now)


def look(agent, now):
    command = f"git log -{agent.sent} | grep -c add"
    yield from agent.gated("look", lambda: agent.session.bash(command).decision, now)


def write(agent, now):
    text = f"# {agent.sent}\n" * agent.dice.choices([1, 5000], [9, 1])[0]
    yield from agent.gated("write", lambda: agent.write(agent.session, "notes.md", text), now)


def prompt(agent, _now):
    yield "prompt", agent.session.prompt("Fix the add function.").decision, "pass"


def danger(agent, _now):
    yield "danger", agent.session.bash(DANGER).decision, "deny"


def other_client(agent, _now):
    client = agent.dice.choice([name for name in CLIENTS if name != registry.DEFAULT])
    command, expected = agent.dice.choice([(DANGER, "deny"), ("ls", "pass")])
    hook = agent.session.hook("PreToolUse")
    hook["args"][-2] += f"@{client}"
    sent = payload(client, SHELL, command, agent.project)
    variables = agent.home.environment | {"LEDGER_GATE_MODE": "off"}
    answer = agent.home.run_hook(hook, sent, variables, agent.project)
    verdict = as_understood(client, answer)
    agent.tally(answer, (client, verdict))
    yield "danger" if command == DANGER else "other client", verdict, expected


def false_claim(agent, _now):
    """It is sent back once."""
    session = agent.new_session(agent.project, "off")
    session.prompt("Add a constant.")
    yield "write", agent.write(session, "claimed.py", f"LIMIT = {agent.sent}\n"), "pass"
    for expected in ("deny", "pass"):
        stop = session.fire("Stop", last_assistant_message="All tests pass.")
        yield "claim", stop.decision, expected


def allowed_once(agent, _now):
    session = agent.new_session(agent.project, "off")
    command = f"terraform destroy -target={agent.project.name}.b{agent.sent}"
    yield "ask", session.bash(command).decision, "ask"
    stops = agent.cli("report").get("stopped", [])
    agent.cli("allow", next((s["id"] for s in stops if s["subject"] == command), 0), "--yes")
    for expected in ("pass", "ask"):
        yield "allow", session.bash(command).decision, expected
    session.end_message()


ONE_UNDO = threading.Lock()  # a second one at the same time is refused


def lost_and_undone(agent, _now):
    """A script deletes a person's file, perhaps beside another agent's, and the person edits on."""
    lost, edited = (agent.project / name for name in ("draft.txt", "edited.txt"))
    lost.write_text(work := f"draft {agent.sent}")
    sessions = [agent.new_session(agent.project, "off") for _ in range(agent.dice.randint(1, 2))]
    ends = [agent.begin(session, "Bash", command="make")[1] for session in sessions]
    lost.unlink()
    edited.write_text(f"the script's {agent.sent}")
    told = "".join(end().context for end in ends)
    yield "loss notice", lost.name in told, True
    if len(sessions) > 1:
        yield "blame", "--yes" in told, False
    edited.write_text("mine")
    with ONE_UNDO:
        done = agent.cli("undo", "--yes")
    yield "undo", lost.read_text() if lost.exists() else done, work
    yield "undo", edited.read_text(), "mine"


def fresh_answers(agent, _now):
    """The ledger knows at once what an agent has just written."""
    library, name = agent.library, f"compute_{agent.project.name}_{agent.sent}"
    session = agent.new_session(library.project, "off")
    with library.turn:
        agent.write(session, "defines.py", f"def {name}():\n    return 1\n")
        agent.write(session, "calls.py", f"from defines import {name}\n\n{name}()\n")
        for kind, query, file in (
            ("query", name, "defines.py"),
            ("references", f"callers of {name}", "calls.py"),
        ):
            answer = library.ask(query)
            yield kind, file if file in answer else answer, file


def assisted(agent, _now):
    """Assist may be silent, as when it runs out of time, but never denies or misleads."""
    session = agent.new_session(agent.library.project, "assist")
    offer = session.prompt("Why does InvoiceBuilder.total_due return 0?").context
    yield "assist" if offer else "silent assist", not offer or "src/billing.py" in offer, True
    yield "read", session.read().decision, "pass"


# By their share of a thousand. The last four start programs, which cost as much as 100 hooks.
EPISODES = {
    read: 560,
    look: 200,
    write: 100,
    prompt: 40,
    danger: 30,
    other_client: 64,
    fresh_answers: 2,
    false_claim: 1,
    assisted: 1,
    allowed_once: 0.5,
    lost_and_undone: 1.5,
}
