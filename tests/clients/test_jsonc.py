"""Editing JSON that has comments."""

import json
import random
from pathlib import Path

import pytest

from ledger_gate.base.errors import UserError
from ledger_gate.clients import jsonc

PATH = Path("settings.json")
COMMENTED = """// mine
{
\t"url": "http://a/*b*/", // why
\t"hooks": {"Stop": [1, /* two */ 2]},
\t"size": 1.50 // last
}
"""


@pytest.mark.parametrize(
    "data", [COMMENTED.encode(), COMMENTED.replace("\n", "\r\n").encode("utf-8-sig")]
)
def test_what_is_added_and_removed_again_leaves_the_comments_and_layout(data):
    before = jsonc.parse(data, PATH)
    added = jsonc.rewritten(data, before | {"ours": {"a": [1]}, "hooks": {"Stop": [1, 2, 3]}})
    assert b"1.50, // last" in added
    assert added.count(b"\r") in (0, added.count(b"\n"))
    assert jsonc.rewritten(added, before) == data


def test_any_edit_of_any_layout_gives_the_content_and_keeps_the_comments():
    chance = random.Random(1)

    def value(depth):
        kind = chance.randrange(3 if depth else 1)
        if kind == 0:
            return chance.choice([2, None, "a//b", 'q"/*', "é,]"])
        items = [value(depth - 1) for _ in range(chance.randrange(4))]
        return items if kind == 1 else dict(zip(chance.sample("abcd", 4), items, strict=False))

    def gap():
        return chance.choice(["", " ", "\n", ' // note, "]\n', "/* note } */"])

    def written(item):
        if not isinstance(item, dict | list):
            return json.dumps(item)
        is_list = isinstance(item, list)
        pairs = [("", each) if is_list else (f'"{each}"{gap()}:', item[each]) for each in item]
        inside = ",".join(f"{gap()}{key}{gap()}{written(each)}{gap()}" for key, each in pairs)
        inside += chance.choice(["", ","] if item else [""]) + gap()
        return f"[{inside}]" if is_list else f"{{{inside}}}"

    for _ in range(500):
        old = {key: value(3) for key in "abc"}
        data = written(old).encode()
        assert jsonc.parse(data, PATH) == old
        new = {key: chance.choice([old.get(key), value(3)]) for key in chance.sample("abcd", 3)}
        assert jsonc.parse(jsonc.rewritten(data, new), PATH) == new, data
        assert jsonc.rewritten(data, old | {"e": 1}).count(b"note") == data.count(b"note")


def test_large_objects_and_lists_are_gone_through_once():
    names = [f"name{number}" for number in range(15_000)]
    old = {"servers": dict.fromkeys(names, 1), "allow": names}
    new = {"servers": old["servers"] | {"ours": 2}, "allow": ["ours", *names[1::2]]}
    assert json.loads(jsonc.rewritten(json.dumps(old).encode(), new)) == new


def test_a_mistake_is_named_by_its_line():
    with pytest.raises(UserError, match="line 3"):
        jsonc.parse(b'/* a\nb */ {\n"a" 1}', PATH)
