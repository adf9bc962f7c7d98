"""Real issues with the lines that their fixes changed, for `ledger_issues` and its fit.

ISSUES is JSON lines with `set`, `repo` (owner/name), `commit`, `issue`, and `changed`, which gives
the changed lines of each path. MIRRORS holds each git directory as owner+name/repo.
"""

import json
import subprocess
from collections import defaultdict
from pathlib import Path

# No weight and no design choice rests on these.
HELD_OUT = frozenset(
    """aio-libs/aiohttp axios/axios burntsushi/ripgrep Delgan/loguru fastlane/fastlane gohugoio/hugo
    immutable-js/immutable-js jekyll/jekyll kedro-org/kedro py-pdf/pypdf pydantic/pydantic rq/rq
    ranaroussi/yfinance scrapy/scrapy spotify/luigi sqlfluff/sqlfluff tobymao/sqlglot tokio-rs/axum
    UKPLab/sentence-transformers""".split()  # noqa: SIM905
)


def add_data_arguments(parser):
    parser.add_argument("mirrors", type=Path, metavar="MIRRORS")
    parser.add_argument("issues", type=Path, metavar="ISSUES")


def read_issues(file, *, held_out):
    issues = map(json.loads, file.read_text().splitlines())
    return [issue for issue in issues if (issue["repo"] in HELD_OUT) == held_out]


def by_repository(issues, mirrors):
    """Each git directory with the issues whose commit it has, oldest first."""
    folders = {folder.name.lower(): git_directory(folder) for folder in mirrors.iterdir()}
    dated = defaultdict(list)
    for issue in issues:
        if folder := folders.get(issue["repo"].replace("/", "+").lower()):
            date = git(folder, "log", "-1", "--format=%ct", issue["commit"])
            if date:
                dated[folder].append((int(date), issue))
    return {
        folder: [issue for _, issue in sorted(found, key=lambda pair: pair[0])]
        for folder, found in dated.items()
    }


def git_directory(mirror):
    repository = mirror.resolve() / "repo"
    return repository / ".git" if (repository / ".git").is_dir() else repository


def git(folder, *arguments, **options):
    command = ["git", "--git-dir", folder, *arguments]
    return subprocess.run(command, capture_output=True, check=False, **options).stdout


def language_of(issue):
    return "Python" if issue["set"] == "loc-bench" else "other languages"


def scores(issue, places):
    """First file, five files and place, for citations given as (path, first line, last line)."""
    changed = issue["changed"]
    files = list(dict.fromkeys(path for path, _, _ in places))
    return (
        bool(files) and files[0] in changed,
        changed.keys() <= set(files[:5]),
        any(
            end - start < 150 and start <= line <= end
            for path, start, end in places[:10]
            for line in changed.get(path, ())
        ),
    )


def print_scores(name, results):
    """`results` has each issue with its scores."""
    for language in sorted({language_of(issue) for issue, _ in results}):
        rows = [row for issue, row in results if language_of(issue) == language]
        shares = "".join(f"{100 * sum(hits) / len(rows):12.1f}" for hits in zip(*rows, strict=True))
        print(f"{f'{name}, {len(rows)} issues, {language}':48}{shares}")


HEADING = f"{'':48}{'first file':>12}{'five files':>12}{'place':>12}"
