import json
import random
import subprocess
import time

from tests.support.home import wait_until, write_files
from tests.support.model import use
from tests.undo.conftest import Agent, picture

FILES = {f"part{n % 20}/file{n}": f"{n}\n" * 500 for n in range(300)}


def test_killing_a_snapshot_or_an_undo_loses_nothing(installed, project):
    write_files(project, FILES)
    agent, before, chance = Agent(installed, project), picture(project), random.Random(1)
    hook = agent.session.payload("PreToolUse", tool_name="Bash", tool_input={"command": "make"})
    entrypoint = [installed.version_home / "venv/bin/python", "-I"]
    entrypoint.append(installed.version_home / "hooks/require_ledger_consulted.py")

    def kill_once(command, has_begun, stdin=b""):
        quiet = {"stdout": subprocess.DEVNULL, "stdin": subprocess.PIPE}
        with subprocess.Popen(command, env=agent.session.variables, **quiet) as process:
            process.stdin.write(stdin)
            process.stdin.close()
            while process.poll() is None and not has_begun():
                time.sleep(0.001)
            time.sleep(chance.random() / 100)
            process.kill()

    kill_once(entrypoint, (installed.state / "undo/store.db-wal").exists, json.dumps(hook).encode())
    installed.cli("daemon", "start")
    agent.script("true")
    wait_until(lambda: agent.script("true") and not agent.before.stdout)
    agent.script("rm -r part1* src; echo x > part1; for f in part2/*; do echo x > $f; done")
    [loss] = agent.changes()
    for sign in ("part1/", "part11/file11", "part19/file19"):
        kill_once([installed.command, "undo", "-y", str(loss["id"])], (project / sign).exists)
    agent.undo(loss["id"])
    assert picture(project) == before


def test_the_real_client_is_told_of_a_loss_and_undoes_it(client, installed, project):
    write_files(project, {"notes": "mine\n", "Makefile": "all:\n\t$(RM) notes; false\n"})
    before = picture(project)
    script = [
        use("Write", file_path=str(project / "own"), content="x"),
        use("Bash", command="make -s"),
        use("Bash", command=f'"{installed.command}" undo --yes'),
    ]
    talk = client(script, allow=["Bash", "Write"], env={"LEDGER_GATE_MODE": "off"})
    assert talk.main.saw("ledger-gate undo 2")
    assert (project / "notes").read_text() == "mine\n"
    installed.cli("undo", "--yes", cwd=project)
    assert picture(project) == before
