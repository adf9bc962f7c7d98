import random

import pytest

from ledger_gate.advice.fingerprint import Category, fingerprint
from ledger_gate.advice.reading.clauses import words_in
from ledger_gate.advice.reading.vocabulary import GAP, NUMBER, vocabulary

TRACE = 'Traceback (most recent call last):\n  File "app/cache.py", line 3, in get\n    row = store[token]\n'  # noqa: E501
PLAN = (
    "Implement the following plan:\n\n# {}\n\n## Context\n\nUsers asked for it.\n\n"
    "## Steps\n1. Write a migration\n2. Add unit tests\n3. Update README.md\n"
)
CASES = {
    "perf": [
        "app feels sluggish after the last release",
        "RSS keeps climbing in the worker",
        "can't get past 200 req/s",
        "why does the whole list re-render when I type in the search box",
        "perfomance of the importer is terrible",
        "slwo on windows",
        "# load\nrows = load()\n\n# sum\nsum(rows)\n\nmake this faster",
        "don't change the UI, just make the dashboard load quicker",
        "Tests are fine, the endpoint needs 12 seconds to respond",
    ],
    "sql": [
        "the orders query is slow",
        "add an index on orders(customer_id)",
        "SELECT * FROM events WHERE id IN (1, 2) -- can this be better?",
        "sqlalchemy.exc.IntegrityError: duplicate key value",
        "fix db/reports/monthly.sql",
        "datbase migraton failed halfway",
    ],
    "security": [
        "is this endpoint open to SQL injection?",
        "users can see other people's invoices",
        "don't log passwords",
        "Redesign the auth layer across all services and migrate the session store",
        "CVE-2026-1234, are we exposed",
        "any vulnerabilites in here?",
    ],
    "ui": [
        "center the logo",
        "redesign the onboarding",
        "make the input rounded",
        "make it wider",
        "the button doesn't line up on mobile",
        "tweak styles/checkout.scss",
        "the database is fine, it's the layout that's broken",
    ],
    "test": [
        "add tests for the XSS fix",
        "look at parser.py and write some tests for it",
        "there are no tests for the refund logic",
        "FAILED tests/test_api.py::test_create - assert 404 == 201",
        "tets are failing",
        "fix this: test_refund is flaky",
        PLAN.format("Add tests for the exporter"),
    ],
    "docs": [
        "document the auth flow",
        "write a migration guide from v1 to v2",
        "explain in CONTRIBUTING.md how to run the tests",
        "a how-to on rotating the signing keys",
    ],
    "general": [
        "build the latest version",
        PLAN.format("Add a --trust flag"),
        "implement the plan in docs/plans/sync.md",
        "Port the CLI to Go. All existing unit tests have to be kept.",
        "add a button_id field to the analytics event payload",
        "add DELETE /tags/:id",
        "Fix how refunds are rounded",
        "Redesign the job scheduler",
        "the log lines are cut off",
        "align our error codes with the RFC",
        "add zero padding to invoice numbers",
        "the contest is quite a suitable requirement",
        "the author field is empty in the response",
        "perform the upload of these documents",
        "parse the query string",
        "create a test account for the demo",
        "implement retry with backoff and add tests",
        "Add recurring events. Make sure the tests still pass.",
        "add a --verbose flag, no need for tests",
        "it's not a performance problem, the totals are wrong",
        "implement the discounts as per the spec",
        "why is this failing?",
        "looks good, thanks",
        "let customers cancel an order",
        f"why does this happen\n{TRACE}KeyError: 'a'",
        "see https://example.com/docs/security/test.html",
        "",
    ],
}


@pytest.mark.parametrize(
    ("category", "task"), [(category, task) for category in CASES for task in CASES[category]]
)
def test_category(category, task):
    assert fingerprint(task).category == category
    assert fingerprint(f"\ufeff  {task}\n".replace("\n", "\r\n")).category == category


@pytest.mark.parametrize(
    ("task", "files"),
    [
        ("fix src/app.py:12:5, then `src/app.py` and (lib/a.ts).", ["src/app.py", "lib/a.ts"]),
        (r"see C:\work\App.cs and @docs/guide.md#setup", ["C:/work/App.cs", "docs/guide.md"]),
        ("edit the Dockerfile, .env.local and ./go.mod", ["Dockerfile", ".env.local", "go.mod"]),
        ("e.g. Node.js 20.1 reads process.env and/or os.path at https://a.io/b.js", []),
        (TRACE, ["app/cache.py"]),
    ],
)
def test_touched_files(task, files):
    assert fingerprint(task).files == files


def test_blast_radius_counts_files_and_words_that_widen_a_change():
    assert fingerprint("fix a.py and b.py").blast_radius == 2
    assert fingerprint("refactor a.py and b.py").blast_radius == 5
    assert fingerprint("plan the rollout across the codebase").blast_radius == 5
    assert fingerprint("fix a.py, no need to refactor").blast_radius == 1
    assert fingerprint(f"fix a.py\n{TRACE}").blast_radius == 1


def test_context_size_grows_with_the_text_and_the_files():
    assert fingerprint("x" * 4000).context_tokens == 1000
    assert fingerprint("a.py").context_tokens == 2001


@pytest.mark.parametrize("shape", ["{ask}\n{paste}", "{paste}\n{ask}", "```\n{paste}```\n{ask}"])
def test_the_ask_is_found_at_either_end_of_a_huge_paste(shape):
    paste = "lorem ipsum dolor\n" * 1000 + "deep/in/middle.py\n" + "sit amet\n" * 50_000
    found = fingerprint(shape.format(ask="write unit tests for this", paste=paste))
    assert (found.category, found.files) == ("test", ["deep/in/middle.py"])


def test_any_text_has_a_fingerprint():
    chance = random.Random(7)
    pieces = [
        *sorted(vocabulary().words),
        *".,:;'`/\\\n\t_-#",
        "```",
        "é",
        "İ",
        "²",
        "慢",
        "\ud83d",
    ]
    pieces += ["and", "with", "the", "'s", "1", "a.py", "A", "://"] * 100
    for _ in range(2000):
        parts = chance.choices(pieces, k=chance.randrange(12))
        task = "".join(part + chance.choice(["", " ", " ", " "]) for part in parts)
        assert fingerprint(task).category in list(Category)


def test_every_word_of_the_vocabulary_can_be_typed():
    for word in vocabulary().words - {GAP, NUMBER, "^", "s"}:
        typed = word.rstrip("*").lower()
        assert words_in(typed) == [typed]
        assert word.isupper() or word in vocabulary().forms(typed)
