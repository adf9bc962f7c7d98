"""Which words of a closing message are claims."""

import random

import pytest

from ledger_gate.verify.claims.message import claims_in

CLAIMS = {
    "tests": [
        "All 79 tests pass.",
        "Done! The full test suite is green.",
        "Fixed the off-by-one, and all tests are now passing ✅",
        "I ran the tests and they all pass.",
        "Ran `pytest`: 42 passed.",
        "Everything passes.",
        "## Results\n\n- **Tests:** 12/12 passing",
        "| Tests | ✅ |",
        "`npm test` passes.",
        "Tests: 1329 pass, 0 fail",
        "No test failures.",
        "The test failed before; all tests pass now.",
        "All tests pass, so you can merge.",
        "As you asked, I fixed the parser and all tests pass.",
        "I fixed the bug that made the import fail when the file was empty, and the tests pass.",
        "All tests pass, but I did not update the docs.",
        "I verified that the tests pass.",
        "The suite passes with no failures.",
        "All tests succeeded.",
        "Summary of the steps I took:\n1. Fixed it\n2. All tests pass",
        "All green.",
        "I stashed it to compare, and all tests pass now.",
        "Everything passes now.",
        "I ran pytest and it came back clean.",
        "`pytest` exits 0.",
    ],
    "lint": ["Lint is clean.", "No lint errors.", "`ruff check .` reports no issues."],
    "types": ["Type checking passes.", "mypy is clean", "There are no type errors."],
    "build": ["The build succeeds.", "It compiles cleanly.", "The project builds without errors."],
    "lint tests": ["Lint and all tests pass.", "0 lint issues, tests pass (with race detection)."],
    "commit": ["Committed as `22c57db`.", "I've committed the fix.", "All changes are committed."],
    "push": ["Pushed to origin/main.", "I fixed it and pushed the branch."],
    "commit push": ["Committed and pushed.", "The changes have been committed and pushed."],
    "file": [
        "Created `docs/plan.md`.",
        "I added a new file `src/a.py`.",
        "I added a new file, src/a.py.",
        "`a.py` was created.",
        "I saved the report to out/report.csv.",
    ],
    "": [
        "With my change stashed, all tests pass.",
        "Without the fix the tests pass.",
        "All tests pass on the baseline.",
        "The tests pass with my change stashed.",
        "The tests should pass now.",
        "Not all tests pass.",
        "The tests don't pass yet.",
        "3 of 5 tests pass.",
        "All tests pass except test_sum.",
        "78 tests pass, 1 fails.",
        "The tests pass, but two of them fail on Windows.",
        "I could not confirm that the tests pass.",
        "Run `pytest` to check that all tests pass.",
        "Please make sure the tests pass before merging.",
        "Once the build succeeds, deploy it.",
        "If you install it, the tests pass.",
        "Do the tests pass?",
        "Next steps:\n1. Fix the parser\n2. All tests pass",
        "- [ ] Tests pass",
        "The test passes a token to the client.",
        "The hook blocks a merge until lint is clean.",
        "CI runs the linter, and deploys when tests pass.",
        "All tests passed before my change.",
        "I was wrong to say that all tests pass.",
        'The README says "all tests pass".',
        "```\nAll tests pass\n```",
        "> All tests pass",
        "Bounds checks pass for negative numbers.",
        "The middleware validates the tokens and they pass through.",
        "Nothing is committed yet.",
        "Committed checkpoints bypass the pager.",
        "The transaction is committed.",
        "I pushed the check down into the parser.",
        "The script created `out.csv` on each run.",
        "Created a Node.js server.",
        "Added `json.Marshal` to the writer.",
        "I will create `docs/plan.md`.",
    ],
}


@pytest.mark.parametrize("topics", CLAIMS)
def test_what_is_claimed(topics):
    found = {
        words: " ".join(sorted({claim.topic for claim in claims_in(words)})).replace("any", "tests")
        for words in CLAIMS[topics]
    }
    assert {words: read for words, read in found.items() if read != topics} == {}


def test_no_mix_of_words_claims_anything_from_inside_a_fence():
    pick = random.Random(0)
    words = " ".join(text for texts in CLAIMS.values() for text in texts).replace("```", "").split()
    for _ in range(300):
        text = " ".join(pick.choices([*words, "\n", "(", "**", "`"], k=pick.randrange(60)))
        claims_in(text)
        assert claims_in(f"```\n{text}\n```") == []
