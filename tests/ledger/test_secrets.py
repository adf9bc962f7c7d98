"""Code that holds a secret is found, and the secret is in no answer and no index."""

import json
import random
import sqlite3
import string
import textwrap
from contextlib import closing

from ledger_gate.core.citations import read_citations
from ledger_gate.ledger import terms
from tests.support.home import write_files
from tests.support.mcp import ledger_server

PRIVATE_KEY = "-----BEGIN RSA PRIVATE KEY-----\n@\n@\n-----END RSA PRIVATE KEY-----\n"
# Each @ becomes the secret of its file, and each § an @.
TEMPLATES = {
    ".envrc": "export STRIPE_KEY=sk_live_@\n",
    "secrets.auto.tfvars": 'stripe_key = "sk_live_@"\n',
    ".mcp.json": json.dumps({"mcpServers": {"stripe": {"env": {"API_TOKEN": "@"}}}}),
    "credentials.ini": "[stripe]\r\npassword = @\r\n",
    "src/pay.py": 'def charge_card():\n    stripe.api_key = "sk_live_@"\n    return 1\n',
    "notes.md": "# Stripe key sk_live_@\n\nUse postgres://shop:@§db.internal/shop\n",
    "values.yaml": f"stripe: true\nkey: |\n{textwrap.indent(PRIVATE_KEY, '  ')}",
    "account.json": json.dumps({"stripe": True, "private_key": PRIVATE_KEY}),
    "src/sign.py": f'STRIPE_PEM = """{PRIVATE_KEY}"""\n\ndef sign_receipt():\n    return 2\n',
}


def random_value(seed):
    return "".join(random.Random(seed).choices(string.ascii_letters + string.digits, k=40))


def plant(project, seed=""):
    secrets = {path: random_value(seed + path) for path in TEMPLATES}
    for path, text in TEMPLATES.items():
        write_files(project, {path: text.replace("@", secrets[path]).replace("§", "@")})
    return secrets


def test_no_answer_or_index_holds_a_secret(installed, project):
    secrets = plant(project)
    installed.configure(gate={"mode": "advisory", "brief": True})
    answers = [installed.session(project).read().context]
    with ledger_server(installed, project) as server:
        for query in ("where is the stripe key configured", "stripe", "charge_card", '"="', '":"'):
            answers.append(server.text("query_ledger", query=query, limit=50))
        for path in secrets:
            answers.append(server.text("orient_me", path=path))
            assert read_citations(server.text("query_ledger", query=path))[0].path == path
        (after_key,) = read_citations(server.text("query_ledger", query="sign_receipt"))
    assert (after_key.start_line, after_key.end_line) == (7, 8)
    answers.append(installed.cli("query", "stripe.api_key", cwd=project).stdout)
    assert "src/pay.py" in answers[0]
    assert "stripe.api_key = " in answers[-1]
    (index,) = installed.cache.glob("indexes/*.sqlite")
    with closing(sqlite3.connect(index)) as database:
        stored = str(database.execute("SELECT * FROM documents").fetchall())
    everything = "".join([*answers, stored]).lower()
    assert terms.whole("charge_card") in stored
    assert [path for path, value in secrets.items() if value[:12].lower() in everything] == []


def test_a_right_guess_is_answered_like_a_wrong_one(installed, project):
    shapes = ["{}", '"{}"', '"sk_live_{:.3}"', "stripe key {}", 'api_key = "sk_live_{}"']
    secrets = plant(project)
    guesses = [shape.format(value) for value in secrets.values() for shape in shapes]
    with ledger_server(installed, project) as server:
        while_right = [server.text("query_ledger", query=guess) for guess in guesses]
        plant(project, "rotated")
        assert [server.text("query_ledger", query=guess) for guess in guesses] == while_right
        key = f"sk_live_{secrets['.envrc']}"
        assert key not in server.text("query_ledger", query=f"stripe card charge {key}")


def test_a_secret_that_an_edit_adds_is_masked(installed, project):
    value = random_value("edit")
    with ledger_server(installed, project) as server:
        server.text("query_ledger", query="add_numbers")
        code = f'def add_numbers():\n    password = "{value}"\n'
        (project / "src/app.py").write_text(code, "utf-16")
        answer = server.text("query_ledger", query="add_numbers")
    assert "password = " in answer
    assert value not in answer


def test_older_indexes_of_every_project_are_purged(prebuilt_home, project):
    names = [f"{key * 20}-v4.sqlite{end}" for key in "ab" for end in ("", "-wal")]
    old = {f"indexes/{name}": "a secret" for name in names}
    for step in (
        prebuilt_home.install,
        lambda: prebuilt_home.cli("query", "total_due", cwd=project),
    ):
        write_files(prebuilt_home.cache, old)
        step()
        assert not list(prebuilt_home.cache.glob("indexes/*-v4.*"))
