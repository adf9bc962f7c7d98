"""Seeded properties of the whole guard."""

import random
import shlex

import pytest

from tests.guard.scenes import MEGABYTE, OVERSIZED, TABLES, cases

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
