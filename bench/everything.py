"""Every hook, command, MCP tool and HTTP route, on usual and on ten-times inputs."""

import argparse
import contextlib
import functools
import json
import re
import statistics
import sysconfig

from bench.evidence import fill_journal
from bench.ledger_scale import make_tree
from bench.timing import empty_bash, hook_call, interleave, scratch_install, spawn, write_as_agent
from ledger_gate.base.paths import PREFLIGHT, PYTHON_OPTIONS, python_of
from ledger_gate.clients.hook_command import BEFORE_TOOL_HOOK, EVENTS
from tests.support.home import QUERY_TOOL, write_files
from tests.support.mcp import ledger_server
from tests.web.server import GOVERNANCE, Server, running

FLOOR = "floor"
USUAL = {"decisions": 10_000, "lines": 20_000, "sentences": 5, "changes": 20, "settings": 200}
QUESTION = "who calls add_invoice"
SENTENCE = "Make the slow invoice query in src/billing.py faster. "
COMMON = (
    "PreToolUse Read",
    "PreToolUse Bash",
    "PreToolUse Write",
    "PostToolUse Write",
    "UserPromptSubmit",
    "Stop",
)
# Commands that serve, spend or ask a person have benchmarks or tests of their own.
COMMANDS = """
status; health; health --line; log; bypasses; trust --list; doctor; daemon start; audit verify;
audit export --since 1h; enable; check SHELL; policy validate; policy rules; policy export-managed;
policy backtest candidate.json; index; query thread_pool; guidance; route TEXT; compose TEXT;
personas suggest TEXT; replay sample; replay status; verify contract.json; agents; token list;
experiment report; report; report --since 30d; changes; changes 1; undo --yes; allow STOP --yes;
mode; mode hard; query QUESTION; query impact; --help; log --rule none; log --since 30d --json;
changes --all --json; undo --since 1; policy off env-write; policy on env-write;
install --client gemini
"""


def main(arguments):
    parser = argparse.ArgumentParser(prog="python -m bench everything", description=__doc__)
    parser.add_argument("--rounds", type=int, default=3, help="for commands; the rest get more")
    parser.add_argument("--only", default="", metavar="REGEX", help="time what has such a name")
    options = parser.parse_args(arguments)
    compare, rounds = functools.partial(compare_sizes, only=options.only), options.rounds
    with contextlib.ExitStack() as stack:
        sites = [Site(stack, times) for times in (1, 10)]
        compare("Hooks, against an empty bash script", [s.hooks() for s in sites], rounds * 40)
        alone = [site.entrypoints() for site in sites]
        compare("Hooks without a daemon, against python -IS", alone, rounds * 2)
        compare("MCP tools, against a ping", [site.tools() for site in sites], rounds * 8)
        compare("HTTP routes, against /hook/health", [s.routes() for s in sites], rounds * 3)
        compare("Commands, against importing typer", [site.commands() for site in sites], rounds)


def compare_sizes(title, sizes, rounds, only):
    sizes = [{n: c for n, c in each.items() if n == FLOOR or re.search(only, n)} for each in sizes]
    calls = {(name, size): call for size, named in enumerate(sizes) for name, call in named.items()}
    medians = {key: statistics.median(times) for key, times in interleave(calls, rounds).items()}
    print(f"{title:56}{'usual ms':>9}{'x floor':>9}{'10x ms':>9}{'growth':>8}")
    for name in sizes[0]:
        usual, large = medians[name, 0], medians[name, 1]
        print(
            f"{name:56}{usual:9.1f}{usual / medians[FLOOR, 0]:9.1f}{large:9.1f}{large / usual:8.1f}"
        )
    print(flush=True)


class Site:
    """An install with governance on, its journal, project and inputs all `times` the usual."""

    def __init__(self, stack, times):
        self.stack = stack
        self.home, beside = stack.enter_context(scratch_install("--enable"))
        standard_library = [
            sysconfig.get_path("stdlib") + "/" + part for part in ("test", "asyncio")
        ]
        self.project = make_tree(beside.with_name("code"), standard_library, USUAL["lines"] * times)
        self.text = SENTENCE * USUAL["sentences"] * times
        self.shell = " && ".join(f"grep -rn word{n} src | head -5" for n in range(2 * times))
        contract = {"objective": "Keep it", "acceptance_criteria": [], "required_files": ["a.py"]}
        write_files(
            self.project, {"candidate.json": {}, "contract.json": contract, "a.py": "a = 1\n"}
        )
        servers = {f"server{n}": {"command": "true"} for n in range(USUAL["settings"] * times)}
        settings = f"// mine\n{json.dumps({'mcpServers': servers}, indent=2)}"
        write_files(self.home.path, {".gemini/settings.json": settings})
        self.times = times
        self.home.configure(gate={"calls": 1_000_000})
        fill_journal(self.home, USUAL["decisions"] * times)
        self.home.cli("index", cwd=self.project)
        self.home.cli("experiment", "start")
        self.home.cli("experiment", "stop")
        self.worker = self.home.session(self.project)
        self.work(USUAL["changes"] * times)

    def work(self, changes):
        """A session that adds callers of one function, runs the tests and is stopped once."""
        self.worker.consult()
        self.worker.prompt(self.text)
        write_files(self.project, {"invoices.py": "def add_invoice():\n    pass\n"})
        for number in range(changes):
            text = f"from invoices import add_invoice\n\nfirst{number} = add_invoice()\n"
            write_as_agent(self.worker, f"billing{number}.py", text)
        tests = {"tool_name": "Bash", "tool_input": {"command": "pytest"}}
        self.worker.fire("PostToolUse", **tests, tool_response={"stdout": "= 9 passed in 0.1s ="})
        self.worker.bash("terraform destroy")  # data: only the hook sees it

    def events(self):
        """Each name begins with its event."""
        edit = {"file_path": str(self.project / "a.py"), "content": self.text}
        shell = {"tool_name": "Bash", "tool_input": {"command": self.shell}}
        agent = {"tool_name": "Agent", "tool_input": {"prompt": self.text}}
        failures = "".join(f"FAILED test_a.py::test_{n} - no\n" for n in range(20 * self.times))
        tests = {"tool_name": "Bash", "tool_input": {"command": "pytest"}}
        read = {"tool_name": "Read", "tool_input": {"file_path": edit["file_path"]}}
        return {
            "PreToolUse Read": read,
            "PreToolUse Grep": {"tool_name": "Grep", "tool_input": {"pattern": "add_invoice"}},
            "PreToolUse Write": {"tool_name": "Write", "tool_input": edit},
            "PreToolUse Bash": shell,
            "PreToolUse Agent": agent,
            "PreSkillShellCommand": shell,
            "PostToolUse query_ledger": {"tool_name": QUERY_TOOL, "tool_response": self.text},
            "PostToolUse Bash": shell | {"tool_response": {"stdout": self.text}},
            "PostToolUse Write": {"tool_name": "Write", "tool_input": edit},
            "PostToolUse Agent": agent,
            "PostToolUseFailure": shell | {"error": self.text},
            "PostToolUseFailure of tests": tests | {"error": f"Exit code 1\n{failures}"},
            "PostToolBatch": {"tool_calls": [{"tool_response": self.text}]},
            "UserPromptSubmit": {"prompt": self.text},
            "SessionStart": {"source": "startup"},
            "SubagentStart": {"agent_id": "a1", "agent_type": "Explore"},
            "SubagentStop": {"agent_id": "a1", "agent_type": "Explore"},
            "Stop": {"last_assistant_message": self.text},
        }

    def hooks(self):
        session = self.home.session(self.project)
        session.consult()
        calls = {
            name: hook_call(session, name.split()[0], 0, **sent)
            for name, sent in self.events().items()
        }
        asked = {"command": f"{self.shell}; terraform destroy"}  # data: only the hook sees it
        calls["PreToolUse, stopped"] = hook_call(
            session, "PreToolUse", 0, tool_name="Bash", tool_input=asked
        )
        calls["PreToolUse, a patch from Codex"] = self.patch_call(session)
        claim = f"{self.text}All tests pass."
        calls["Stop, with a claim"] = hook_call(
            self.worker, "Stop", 0, last_assistant_message=claim
        )
        make = {"tool_name": "Bash", "tool_input": {"command": "make"}, "tool_use_id": "make"}
        around = [hook_call(session, event, 0, **make) for event in ("PreToolUse", "PostToolUse")]
        calls["Both hooks of a call that may write anywhere"] = lambda: [call() for call in around]
        return {FLOOR: empty_bash(self.home)} | calls

    def patch_call(self, session):
        files = "".join(f"*** Add File: new{n}.py\n+a = 1\n" for n in range(3 * self.times))
        patch = {"command": f"*** Begin Patch\n{files}*** End Patch"}
        sent = session.payload("PreToolUse", tool_name="apply_patch", tool_input=patch)
        command = [str(self.home.version_home / PREFLIGHT), f"{BEFORE_TOOL_HOOK}@codex"]

        def call():
            assert spawn(command, json.dumps(sent).encode(), session.variables) == 0

        return call

    def entrypoints(self):
        """Started as plain hooks, so that the daemon neither answers nor is restarted."""
        session, home = self.home.session(self.project), self.home.version_home
        session.consult()
        python = str(python_of(home))

        def plain(event, fields):
            command = [python, *PYTHON_OPTIONS, f"{home}/hooks/{EVENTS[event][0]}.py"]
            payload = json.dumps(session.payload(event, **fields)).encode()

            def call():
                assert spawn(command, payload, session.variables) == 0, event

            return call

        events = self.events()
        calls = {f"No daemon: {name}": plain(name.split()[0], events[name]) for name in COMMON}
        return {FLOOR: lambda: spawn([python, "-IS", "-c", "pass"], b"", {})} | calls

    def tools(self):
        server = self.stack.enter_context(ledger_server(self.home, self.project))
        return {
            FLOOR: lambda: server.request("ping"),
            "query_ledger, words": lambda: server.text(
                "query_ledger", query="close a socket early"
            ),
            "query_ledger, symbol": lambda: server.text("query_ledger", query="setUp"),
            "query_ledger, exact": lambda: server.text("query_ledger", query='"import os"'),
            "query_ledger, references": lambda: server.text("query_ledger", query=QUESTION),
            "query_ledger, tests for": lambda: server.text(
                "query_ledger", query="tests for add_invoice"
            ),
            "query_ledger, impact": lambda: server.text("query_ledger", query="impact"),
            "query_ledger, issue": lambda: server.text("query_ledger", query=self.text),
            "orient_me": lambda: server.text("orient_me"),
            "suggest_personas": lambda: server.text("suggest_personas", task=self.text),
        }

    def routes(self):
        url = self.stack.enter_context(running(self.home, "serve", "--port", "0", cwd=self.project))
        server = Server(self.home, url)
        client = self.stack.enter_context(server.client(server.token("bench", "--admin")))
        call = {
            "tool_name": "Bash",
            "tool_input": {"command": self.shell},
            "cwd": str(self.project),
        }
        posted = {
            "/hook/pre-tool-use": call,
            "/hook/user-prompt-submit": {"prompt": self.text},
            "/route": {"task": self.text},
            f"{GOVERNANCE}/test-action": {"tool": "Bash", "input": {"command": self.shell}},
            f"{GOVERNANCE}/test-prompt": {"prompt": self.text},
            f"{GOVERNANCE}/personas/suggest": {"task": self.text},
            f"{GOVERNANCE}/compose": {"task": self.text},
            f"{GOVERNANCE}/policy/validate": {},
        }
        described = client.get("/openapi.json").raise_for_status().json()["paths"]
        requests = [("GET", path, None) for path in described if "get" in described[path]]
        requests = [each for each in requests if client.get(each[1]).is_success]  # no parameters
        requests += [("POST", path, body) for path, body in posted.items()]

        def sender(method, path, body=None):
            return lambda: client.request(method, path, json=body).raise_for_status()

        calls = {f"{each[0]} {each[1]}": sender(*each) for each in requests}
        return {FLOOR: sender("GET", "/hook/health")} | calls

    def commands(self):
        def runner(*command):
            def run():
                finished = self.home.run(*command, cwd=self.project, check=False)
                assert finished.stdout or command[-1] == "import typer", (command, finished.stderr)

            return run

        stop = self.home.decisions("--session", self.worker.id, "--verdict", "ask")[0]["id"]
        inputs = {"TEXT": self.text, "SHELL": self.shell, "QUESTION": QUESTION, "STOP": stop}
        calls = {
            FLOOR: runner(self.home.version_home / "venv/bin/python", "-I", "-c", "import typer")
        }
        for line in map(str.strip, COMMANDS.split(";")):
            calls[line] = runner(self.home.command, *(inputs.get(w, w) for w in line.split()))
        return calls
