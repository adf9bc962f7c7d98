"""Hook latency on a laptop in no team, and on ones whose server is up, down or hanging."""

import argparse
import signal
import time
from contextlib import ExitStack

import psutil

from bench.team import scratch_team
from bench.timing import hook_call, interleave, print_ratios, scratch_install
from tests.support.home import wait_until, write_files
from tests.team.deployment import forbidding

ALONE = "in no team"


def main(arguments):
    parser = argparse.ArgumentParser(prog="python -m bench team_hooks", description=__doc__)
    parser.add_argument("--rounds", type=int, default=1500)
    options = parser.parse_args(arguments)
    with ExitStack() as stack:
        _, team = stack.enter_context(scratch_team())
        team.forbid("terraform")
        replicas = {f"server {state}": team.start_replica() for state in ("up", "down", "hanging")}
        homes, passes, denials = {}, {}, {}
        for name in (ALONE, *replicas):
            home, project = homes[name], _ = stack.enter_context(scratch_install("--enable"))
            home.configure(gate={"calls": 1_000_000})
            write_files(
                home.config, {"policy.json": forbidding("terraform" if name == ALONE else "x")}
            )
            if name in replicas:
                home.cli("join", replicas[name].url, input=team.token(name))
            session = home.session(project)
            session.consult()
            passes[name] = bash_call(session, "git log --oneline -5 | head", 0)
            denials[name] = bash_call(session, "terraform apply", 2)
        replicas["server down"].kill()
        replicas["server hanging"].process.send_signal(signal.SIGSTOP)
        time.sleep(10)  # until each laptop has met its server's state
        for title, calls in (("A pass", passes), ("A denial", denials)):
            print(f"{title}; every call's verdict is checked")
            print_ratios(interleave(calls, options.rounds), ALONE)
        footprint(homes["server up"])


def bash_call(session, command, exit_code):
    call = {"tool_name": "Bash", "tool_input": {"command": command}}
    return hook_call(session, "PreToolUse", exit_code, **call)


def footprint(home):
    wait_until(lambda: home.json("team", "status")["waiting"] == 0, 30)
    (syncing,), seconds = home.processes("daemon.jobs team"), 30
    before = sum(syncing.cpu_times()[:2])
    time.sleep(seconds)
    share = (sum(syncing.cpu_times()[:2]) - before) / seconds
    print(
        f"sync process: {syncing.memory_info().rss / 2**20:.0f} MB, {share:.2%} of a core at rest"
    )
    print(f"daemon: {psutil.Process(home.daemon_pid).memory_info().rss / 2**20:.0f} MB")
