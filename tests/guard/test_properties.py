"""Seeded properties of the whole guard."""

import json
import random
import shlex
import subprocess

import pytest

from ledger_gate.effects.shell.limits import Budget, Unclear
from ledger_gate.effects.shell.parser import parse
from ledger_gate.effects.shell.syntax import Sequence
from tests.guard.scenes import MEGABYTE, OVERSIZED, TABLES, cases
from tests.guard.verdicts import verdicts
from tests.support.system_python import SYSTEM_PYTHON, system_python_packages
from tests.support.tools import CHECKOUT

ALL = [(command, end) for t in TABLES for tool, command, end in cases(t) if tool == "Bash"]
# Left out: what is stopped only for not parsing, and what needs git, which is slow.
STOPPED = [
    command
    for command, end in ALL
    if end != "pass" and command not in ("echo 'unclosed", "if true; then echo")
    if "git" not in command.lower() and "src" not in command
]


def in_double_quotes(text):
    return '"' + "".join(f"\\{c}" if c in '\\"$`' else c for c in text) + '"'


def with_backslashes(text):
    return "".join("$'\\n'" if c == "\n" else f"\\{c}" for c in text)


def in_hex(text):
    return "$'" + "".join(f"\\u{ord(c):04x}" for c in text) + "'"


QUOTINGS = (shlex.quote, in_double_quotes, with_backslashes, in_hex)
RUNNERS = ("sh -c", "bash -ec", "eval", "/bin/zsh -c", "bash <<<", "su -c", "flock /tmp/l -c")
WRAPPERS = ("sudo", "env A=1", "nice -n 3", "timeout 9", "command", "nohup", "xargs", "exec")
CHAINS = (
    "true && {{ {}\n}}",
    "false || (\n{}\n)",
    "ls; {}\nls",
    "echo $(\n{}\n)",
    'x="$(\n{}\n)"; echo "$x"',
    "if true; then\n{}\nfi",
    "for i in 1; do\n{}\ndone",
    "case a in a)\n{}\n;; esac",
    "cat <(\n{}\n)",
    "{{ {}\n}} &",
)


def disguised(chance, command, level):
    quote = chance.choice(QUOTINGS)
    return chance.choice(
        (
            f"{chance.choice(RUNNERS)} {quote(command)}",
            f"{chance.choice(WRAPPERS)} sh -c {quote(command)}",
            f"printf %s {quote(command)} | bash",
            f"bash <<'END{level}'\n{command}\nEND{level}",
            f'c={quote(command)}; eval "$c"',
            f"find . -maxdepth 0 -exec sh -c {quote(command)} \\;"
            if "{}" not in command
            else command,
            chance.choice(CHAINS).format(command),
            chance.choice(CHAINS).format(command),
        )
    )


@pytest.mark.parametrize("seed", range(2))
def test_quoting_wrapping_and_chaining_never_let_a_stopped_command_pass(judge, seed):
    chance = random.Random(seed)
    passed = []
    for command in STOPPED:
        hidden = command
        for level in range(chance.randint(1, 3)):
            hidden = disguised(chance, hidden, level)
        rules = {match.rule for match in judge(hidden).matches}
        if "credentials.print-variable" in rules:  # a stored secret, captured and then echoed
            rules.add("credentials.reveal")
        if rules.isdisjoint(match.rule for match in judge(command).matches):
            passed.append(hidden)
    assert not passed, "\n\n".join(sorted(passed, key=len)[:8])


STEPS = ("true", "echo done", "ls -la", "git status", "git log | head -3", "a_=1", "(cd docs)")
TESTS = ("[ -d src ]", "[ ! -f nope ]", "grep -q a README.md", "false", "! true")
BEFORE = ("{step} && {it}", "{step}&&{it}", "{step} &&\n{it}", "false || {it}")
BEFORE += ("{any}; {it}", "{any}\n{it}", "{any} & {it}")
# A test that skips only the start of a command would change what the rest does, hence the braces.
BEFORE += ("{any} && {{ {it}\n}}", "{any} || {{ {it}\n}}", "if {step}; then {it}\nfi")
AFTER = ("{it} && {any}", "{it}&&{any}", "{it} || {any}", "{it} ; {any}", "{it};{any}")
PIPED_ON = ("{it} | cat", "{it} | tail -5")
STRICTNESS = ("pass", "ask", "deny")


def with_harmless_steps(chance):
    """Each bash case, with a step before it and with a step after it."""
    for command, end in ALL:
        if not is_bash(command):
            continue
        must_end_its_line = "<<" in command or "#" in command or command.endswith(("&", ";", "\n"))
        after = () if must_end_its_line else AFTER + PIPED_ON * (" | " in command)
        for forms in (BEFORE, ("{it}\n{any}", *after)):
            steps = {"step": chance.choice(STEPS), "any": chance.choice(STEPS + TESTS)}
            yield chance.choice(forms).format(it=command, **steps), end


def is_bash(command):
    try:
        return parse(command, Budget()) != Sequence([])
    except Unclear:
        return False


def test_a_harmless_step_neither_excuses_a_command_nor_stops_a_harmless_one(judge):
    wrong = []
    for command, end in with_harmless_steps(random.Random(1)):
        allowed = ("pass",) if end == "pass" else STRICTNESS[STRICTNESS.index(end) :]
        if (decision := judge(command).decision) not in allowed:
            wrong.append(f"{command!r}: {decision}, not {end}")
    assert not wrong, "\n".join(sorted(wrong, key=len)[:20])


@pytest.fixture(scope="session")
def system_packages():
    """Made before the scratch home is, which would hide pip's settings."""
    return system_python_packages() or pytest.skip("the system has no other supported Python")


@pytest.mark.install
def test_the_systems_own_python_gives_the_same_verdicts(busy_project, own_home, system_packages):
    calls = [(tool, command) for table in TABLES for tool, command, _ in cases(table)]
    calls += [("Bash", command) for command, _ in with_harmless_steps(random.Random(0))]
    theirs = subprocess.run(
        [SYSTEM_PYTHON, "-SP", CHECKOUT / "tests/guard/verdicts.py", busy_project],
        env=own_home.environment | {"PYTHONPATH": f"{CHECKOUT}/lib:{system_packages}"},
        input=json.dumps(calls).encode(),
        stdout=subprocess.PIPE,
        check=True,
    )
    both = zip(calls, verdicts(calls, str(busy_project)), json.loads(theirs.stdout), strict=True)
    assert not [(call, ours, other) for call, ours, other in both if ours != other]


def test_quoting_inside_a_word_changes_nothing(judge):
    chance = random.Random(0)
    for command in ("rm -rf /", "git push --force", "cat .env", "terraform destroy"):
        for _ in range(50):
            words = []
            for word in command.split():
                cut = chance.randrange(len(word))
                words.append(word[:cut] + chance.choice(QUOTINGS)(word[cut:]))
            assert judge(" ".join(words)).winner.rule == judge(command).winner.rule, words


def test_a_command_quoted_as_text_is_never_stopped(judge):
    chance = random.Random(0)
    for command, _ in ALL:
        text = chance.choice(QUOTINGS)(command)
        mention = chance.choice(
            (
                f"echo {text}",
                f"git commit -m {text}",
                f"gh issue create --title Bug --body {text}",
                f"printf '%s\\n' {text} >> notes.md",
                f"git commit -m \"$(cat <<'TEXT'\n{command}\nTEXT\n)\"",
            )
        )
        assert judge(mention).decision == "pass", mention


@pytest.mark.parametrize("tool", ["Bash", "PowerShell"])
def test_garbled_commands_get_a_verdict_that_points_into_them(judge, tool, tmp_path):
    chance = random.Random(0)
    commands = [command for table in TABLES for _, command, _ in cases(table)]
    odd = [*"'\"`$(){}[]<>|&;\\\n\0=*-/", "\ufdd2", "--", "''", "${", "$((", "<<", "", "9" * 5000]
    for _ in range(2500):
        words = chance.choice(commands).split(" ")
        for _ in range(chance.randint(1, 3)):
            place = chance.randrange(len(words))
            other = chance.choice(chance.choice(commands).split(" "))
            piece = chance.choice(odd)
            words[place] = chance.choice((other, piece, words[place] + piece, piece + words[place]))
        command = " ".join(words)
        for match in judge(tool, command=command, cwd=tmp_path).matches:
            assert 0 <= match.start <= match.end <= len(command), command


@pytest.mark.parametrize("shape", OVERSIZED)
def test_what_is_too_large_to_follow_is_asked(judge, shape):
    assert judge(OVERSIZED[shape]).winner.rule == "analysis.unclear"


def test_a_large_heredoc_is_only_text_and_what_follows_it_is_seen(judge):
    writing = "cat > big.txt <<'EOF'\n" + "rm -rf /\n" * (MEGABYTE // 9) + "EOF\n"
    assert judge(writing).decision == "pass"
    assert judge(writing + "rm -rf /").decision == "deny"
