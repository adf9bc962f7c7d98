"""The prompt hook with advice, huge prompts, the start of `route`, and category accuracy."""

import argparse
import json
import time
from collections import Counter
from pathlib import Path

from bench.timing import empty_bash, hook_call, interleave, print_ratios, scratch_install, spawn
from ledger_gate.advice.fingerprint import Category, fingerprint

FLOOR = "empty bash script"
TASK = "The orders query in db/reports.sql got slow after the migration. Can you optimise it?"
LOG_LINE = "2027-01-01T10:00:{0:02} WARN worker-{0} src/jobs/sync{1}.py:{0} retry {2} of upload\n"


def main(arguments):
    parser = argparse.ArgumentParser(prog="python -m bench advice", description=__doc__)
    parser.add_argument("--rounds", type=int, default=500)
    parser.add_argument(
        "--prompts", type=Path, help='JSON lines of {"prompt", "category"}: measure accuracy only'
    )
    parser.add_argument("--misses", action="store_true", help="also print the prompts missed")
    options = parser.parse_args(arguments)
    if options.prompts:
        return accuracy(options.prompts, options.misses)
    with scratch_install("--enable") as (home, project):
        time.sleep(1)  # the daemon's first chores
        prompt_hook(home, project, options.rounds)
        start_up(home, max(options.rounds // 10, 5))
    return 0


def accuracy(path, show_misses):
    cases = [json.loads(line) for line in path.read_text("utf-8-sig").split("\n") if line.strip()]
    found = [fingerprint(case["prompt"]).category for case in cases]
    counts = Counter(zip((case["category"] for case in cases), found, strict=True))
    print(f"{'labelled / found':18}" + "".join(f"{name:>9}" for name in Category))
    for label in Category:
        print(f"{label:18}" + "".join(f"{counts[label, name]:9}" for name in Category))
    right = sum(counts[name, name] for name in Category)
    print(f"\n{right} of {len(cases)} right: {right / len(cases):.1%}")
    missed = sum(counts[label, Category.GENERAL] for label in Category if label != Category.GENERAL)
    print(f"{missed} left as general, {len(cases) - right - missed} given a wrong category")
    for case, category in zip(cases, found, strict=True):
        if show_misses and category != case["category"]:
            print(f"{case['category']} taken for {category}: {case['prompt']!r}")
    return 0


def pasted_log(size):
    lines = (LOG_LINE.format(number % 60, number % 7, number) for number in range(size // 60))
    return f"{TASK}\n{''.join(lines)}"[:size]


def prompt_hook(home, project, rounds):
    session = home.session(project)
    assert "SQL Optimiser" in session.prompt(TASK).context

    def send(prompt, to=session):
        return hook_call(to, "UserPromptSubmit", 0, prompt=prompt)

    first_prompts = [send(TASK, home.session(project)) for _ in range(rounds + 3)]

    usual = {
        FLOOR: empty_bash(home),
        "prompt, nothing to say": send("Rename getUser to fetchUser and commit it."),
        "prompt, model and two personas": lambda: first_prompts.pop()(),
        "prompt, the same said before": send(TASK),
        "prompt with 1 KB of log": send(pasted_log(1000)),
    }
    print_ratios(interleave(usual, rounds), FLOOR)
    sizes = {"10 KB": 10**4, "100 KB": 10**5, "1 MB": 10**6, "10 MB": 10**7}
    large = {f"{name} prompt": send(pasted_log(size)) for name, size in sizes.items()}
    large["1 MB prompt without a space"] = send("a/b.c" * 200_000)
    print_ratios(interleave({FLOOR: usual[FLOOR]} | large, max(rounds // 25, 3)), FLOOR)


def start_up(home, rounds):
    python = str(next(home.version_home.glob("*/bin/python")))

    def command(*words):
        def call():
            assert spawn(words, b"", home.environment) == 0

        return call

    calls = {
        "import typer": command(python, "-I", "-c", "import typer"),
        "ledger-gate route": command(str(home.command), "route", TASK),
        "ledger-gate route --json": command(str(home.command), "route", "--json", TASK),
        "ledger-gate status": command(str(home.command), "status"),
    }
    print_ratios(interleave(calls, rounds), "import typer")
