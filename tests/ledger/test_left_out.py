"""The ledger never denies what exists."""

import base64
import json
import random

import pytest

from ledger_gate.ledger.file_kinds import role_of
from tests.support.home import write_files

IMAGE = base64.b64encode(random.Random(1).randbytes(30_000)).decode()
ROUNDING = "def round_cents(x):\n    return x\n"


@pytest.mark.parametrize("indent", [1, None])
def test_a_notebook_is_read_by_its_cells(ask, project, indent):
    plot = {"output_type": "display_data", "data": {"image/png": IMAGE * 40}}
    cells = [
        {"cell_type": "markdown", "source": ["A study\n", "of signals"]},
        {"cell_type": "code", "outputs": [plot], "source": ["def smooth(xs):\n", '    "mean"']},
    ]
    text = json.dumps({"cells": cells}, indent=indent)
    write_files(project, {"study.ipynb": text})
    answer = ask("smooth")
    (cited,) = answer.citations
    assert f'{cited.end_line}:     "mean"' in answer.text
    assert not indent or "def smooth" in text.split("\n")[cited.start_line - 1]


def test_source_with_an_inline_image_is_indexed(found, project):
    write_files(project, {"logo.ts": f"export function drawLogo() {{}}\nconst A = '{IMAGE}'\n"})
    assert found("drawLogo") == ["logo.ts"]


@pytest.mark.parametrize(
    ("files", "links", "path"),
    [
        ({"big.py": ROUNDING + "x = 1\n" * 200_000}, {}, "big.py"),
        ({"packed.js": "function round_cents(){}" + "a=1;" * 900}, {}, "packed.js"),
        ({"hidden/pay/.git/HEAD": "", "hidden/pay/money.py": ROUNDING}, {}, "hidden/pay/money.py"),
        ({"hidden/money.py": ROUNDING}, {"shared": "hidden"}, "shared/money.py"),
        ({"hidden/money.py": ROUNDING}, {"money.py": "hidden/money.py"}, "money.py"),
    ],
)
def test_what_is_left_out_is_named_if_it_has_the_answer(ask, project, files, links, path):
    write_files(project, {".gitignore": "hidden/\n", "app.py": "round_cents(1)\n", **files})
    for link, target in links.items():
        (project / link).symlink_to(target)
    for query in ("round_cents", path, f"{path}:1"):
        assert f"{path} is not indexed" in ask(query).text
    assert "not indexed" not in ask("other_name").text


def test_what_is_left_out_does_not_give_a_secret_away(ask, project, tmp_path):
    value = "Xk29fjQpw7ZmL4tbXk29"
    write_files(project, {"big.py": f'password = "{value}"\n' + "x = 1\n" * 200_000})
    write_files(tmp_path, {"outside/notes.py": ROUNDING})
    (project / "far").symlink_to(tmp_path / "outside")
    assert "big.py" not in ask(f'"{value}"').text
    assert "far is not indexed" in ask("round_cents").text
    assert "notes.py" not in ask("round_cents").text


def test_an_older_encoding_is_named(ask, project):
    (project / "ship.c").write_bytes("int ship_fee() { /* 计算运费 */ }\n".encode("gbk"))
    for query in ("ship_fee", '"计算运费"', "uses of ship_fee"):
        assert "ship.c is not UTF-8" in ask(query).text


def test_a_declared_encoding_is_read(ask, project):
    for codec in ("gbk", "utf-8", "unknown", "hex", "unicode_escape"):
        text = f"# -*- coding: {codec} -*-\ndef ship_fee():\n    return '计算运费 \\ud800'\n"
        (project / f"{codec}.py").write_bytes(text.encode("gbk"))
    assert [each.path for each in ask('"计算运费"').citations] == ["gbk.py"]
    assert len(ask("ship_fee").citations) == 5


@pytest.mark.parametrize(
    ("role", "paths"),
    [
        ("source", "apps/website/src/App.tsx src/external/stripe.py src/api/specs/loader.py"),
        ("source", "web/test/client.py src/samples/mixer.rs lib/compat/io.rb"),
        ("source", "src/main/java/a/IndexSpec.java pod/task_spec.go ray/task_spec.py"),
        ("test", "a/cart_spec.rb src/cart.spec.ts src/test/java/CartSpec.java a/CartSpec.scala"),
        ("test", "spec/support/rig.rb src/__mocks__/fs.js src/test/java/Rig.java test/rig.py"),
        ("example", "website/src/App.tsx docs/conf.py crates/a/examples/b.rs"),
        ("vendored", "external/zlib/a.c deps/lua/src/a.c src/pip/_vendor/a.py"),
    ],
)
def test_a_folder_inside_the_source_gives_no_role(role, paths):
    assert {path: role_of(path) for path in paths.split()} == dict.fromkeys(paths.split(), role)
