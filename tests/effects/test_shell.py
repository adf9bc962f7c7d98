"""The parser and the expander, held to bash itself and to shfmt."""

import random
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from ledger_gate.clients.calls import tool_event
from ledger_gate.effects.analysis import analyse
from ledger_gate.effects.shell.limits import Budget, Unclear
from ledger_gate.effects.shell.parser import parse
from tests.guard.scenes import TABLES, cases

# Only `show`, which prints its arguments, is ever run.
PRELUDE = "a='x  y'; b=; c=dir/name.tar.gz; list=(p 'q r'); set -- one 'two three'\n"
SHOW = "set -f; show() { printf '<%s>' \"$@\"; echo; }\n"
PIECES = (
    *("w", "-f", "=", "a#b", "%", ",", "é", "\\ ", "\\$", "\\\\", '\\"', "\\'", "\\\n", "/"),
    *("'s q'", "'$a'", '"d q"', '"it\'s"', r'"\$a \x \\"', r"$'\x41\t\''", '$"t"', "''z"),
    *("$a", '"$a"', "${a}", "$b", '"${b}"z', "$1", '"$2"', '"$@"', "$*", '"${list[@]}"'),
    *("${list[1]}", "${b:-m}", '"${b:-"m n"}"', "${a:+set}", "${c%.*}", "${c%%.*}", "${c#*/}"),
    *("${c##*.}", "${c/name/x}", "${c//a/o}", "${c:4:4}", "${c^^}", "{k,l}", "{m,{n,o}}", "{a..c}"),
    *("{solo}", '"{k,l}"', "$(echo e f)", '"$(echo "g  h")"', "`echo i`", '"`echo \\"j\\"`"'),
    *("$(printf '%s-' u v)", "$(cat <<'END'\nit's (so\nEND\n)", "$(case k in k) echo c;; esac)"),
)


def arguments_seen(script):
    event = tool_event("Bash", {"command": script}, "/")
    actions = analyse(event).effects
    assert not [action.text for action in actions if action.kind == "unclear"]
    return [a.command.arguments for a in actions if a.kind == "run" and a.command.program == "show"]


@pytest.mark.parametrize("seed", range(4))
def test_words_expand_as_in_bash(seed):
    chance = random.Random(seed)
    # A brace that follows a bare variable would lengthen its name.
    words = [chance.choices(PIECES, k=chance.randint(1, 3)) for _ in range(250)]
    words = [[f"{piece}." if piece in ("$a", "$b") else piece for piece in word] for word in words]
    lines = [f"show first {''.join(word)}" for word in words]
    script = PRELUDE + "\n".join(f"{line} last" for line in lines)
    real = subprocess.run(["bash", "-c", SHOW + script], capture_output=True, text=True, env={})
    assert not real.stderr
    ours = ["".join(f"<{word}>" for word in seen) for seen in arguments_seen(script)]
    for line, mine, theirs in zip(lines, ours, real.stdout.splitlines(), strict=True):
        assert mine == theirs, line


def parses(script):
    try:
        parse(script, Budget())
    except Unclear:
        return False
    return True


def test_what_shfmt_rewrites_reads_the_same():
    """shfmt is a second parser: its output has other spacing and quoting, and the same commands."""
    script = """
    time { show a; }; ! show b |& show c && (show d) || { show e & }
    if show f; then show g; elif show h; then show i; else show j; fi
    for x in 1 2; do show $x; done; while show k; do show l; done <<EOF | show m
      `show n` $(show o) \\$(show never)
    EOF
    case $(show p) in (a|b) show q;; *) show r;& esac; [[ $(show s) =~ ^(a|b)$ ]]
    f() { show t; }; f 2>&1 >/dev/null; show <(show u) >(show v); (( $(show w) > 1 ))
    """.replace("\n    ", "\n")
    shfmt = shutil.which("shfmt", path=Path(sys.executable).parent)
    for options in ([], ["--minify"]):
        rewritten = subprocess.run([shfmt, *options], input=script, capture_output=True, text=True)
        assert rewritten.stdout != script
        assert arguments_seen(rewritten.stdout) == arguments_seen(script)
    firsts = {seen[0] for seen in arguments_seen(script)}
    assert firsts >= set("abcdefghijklmnopqrstuvw12") and "never" not in firsts


def test_damaged_commands_parse_whenever_bash_accepts_them():
    chance = random.Random(7)
    commands = [c for table in TABLES for tool, c, _ in cases(table) if tool == "Bash"]
    refused = []
    for command in chance.sample(commands, 400):
        cut = chance.randrange(len(command))
        damaged = command[:cut] + chance.choice(["", *"'\"();&|<>{}\n #\\"]) + command[cut + 1 :]
        # Bash reads the inside of backticks and heredocs only when it runs them.
        if not parses(damaged) and "`" not in damaged and "<<" not in damaged:
            checked = subprocess.run(["bash", "-n"], input=damaged.encode(), capture_output=True)
            refused += [damaged] if checked.returncode == 0 and not checked.stderr else []
    assert not refused
