"""No pattern in lib/ repeats a group possessively.

Before Python 3.11.5, `(?:ab?c)*+` keeps what a failed round consumed (python/cpython#100061 and
#106052), and later versions still misplace captures inside it (#101955). Write `(?>(?:ab?c)*)`,
which means the same. One character repeated possessively, as in `[a-z]*+`, is not affected.
"""

import ast
import itertools
import json
import re
from re import _compiler, _parser

import pytest

from tests.support.tools import CHECKOUT

# A text may be only a piece of a pattern, so unknown parts are filled in and its groups closed.
UNKNOWN = "(?:ab)"
ENCLOSURES = list(itertools.product(("", "(ab", "((ab", "(((ab"), ("", ")", "))", ")))")))


def spelled(node):
    match node:
        case ast.Constant(value=str(text)):
            return text
        case ast.Constant(value=bytes(data)):
            return data.decode("latin-1")
        case ast.JoinedStr(values=parts):
            return "".join(map(spelled, parts))
        case ast.BinOp(left=left, op=ast.Add(), right=right):
            return spelled(left) + spelled(right)
    return UNKNOWN


def python_texts(node):
    if isinstance(node, ast.Constant | ast.JoinedStr | ast.BinOp):
        # What stands in a count, as in `{0,{LIMIT}}`, is a number.
        yield re.sub(rf"(?<=[{{,]){re.escape(UNKNOWN)}(?=[,}}])", "2", spelled(node))
    for child in ast.iter_child_nodes(node):
        if not (isinstance(node, ast.JoinedStr) and isinstance(child, ast.Constant)):
            yield from python_texts(child)


def nested(value):
    yield value
    if isinstance(value, dict):
        value = list(value.items())
    if isinstance(value, list | tuple | _parser.SubPattern):
        for item in value:
            yield from nested(item)


def repeats_a_group_possessively(text):
    for opening, closing in ENCLOSURES if re.search(r"[*+?}]\+", text) else ():
        try:
            tree = _parser.parse(opening + text + closing)
        except re.error:
            continue
        operations = (item for item in nested(tree) if isinstance(item, tuple) and item)
        bodies = (item[1][2] for item in operations if item[0] is _parser.POSSESSIVE_REPEAT)
        return any(body.getwidth()[1] and not _compiler._simple(body) for body in bodies)
    return False


def affected(path):
    source = path.read_text(encoding="utf-8")
    if path.suffix == ".json":
        texts = [text for text in nested(json.loads(source)) if isinstance(text, str)]
    else:
        texts = python_texts(ast.parse(source))
    return [text for text in texts if repeats_a_group_possessively(text)]


@pytest.mark.filterwarnings("ignore::FutureWarning")  # from texts that are no patterns
def test_no_pattern_repeats_a_group_possessively():
    files = [path for kind in ("py", "json") for path in CHECKOUT.glob(f"lib/**/*.{kind}")]
    assert files
    assert not [f"{path}: {text}" for path in files for text in affected(path)]


@pytest.mark.parametrize(
    ("name", "source", "is_affected"),
    [
        ("a.py", "re.compile('(?:ab?c)*+')", True),
        ("a.py", "re.compile(b'x|(?=(a)?+)')", True),
        ("a.py", "f'(?: {WORD}){{0,{MOST}}}+'", True),
        ("a.py", "f'{WORD}++'", True),
        ("a.py", "WORD + '*+'", True),
        ("a.py", "''.join(['(?:a', 'b)++'])", True),
        ("a.json", '{"rules": [{"match": "(?i)(?:a|bc)++"}]}', True),
        ("a.py", r"r'(?>(?:ab?c)*)[)]*+\)++(?:a|b)?+'", False),
    ],
)
def test_such_a_group_is_found_however_it_is_written(tmp_path, name, source, is_affected):
    (tmp_path / name).write_text(source)
    assert bool(affected(tmp_path / name)) == is_affected
