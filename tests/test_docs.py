"""The manual's examples are run, and what it names exists."""

import json
import re
import shlex

import pytest
import typer

from governed_agents.contract import load_contract
from ledger_gate.cli.main import build_app
from ledger_gate.errors import UserError
from ledger_gate.policy.documents import all_documents
from tests.support.home import CHECKOUT, write_files

PAGES = [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").glob("*.md"))]


def blocks(language):
    fenced = rf"(?ms)^```{language}(?: \S+\.json)?\n(.*?)^```"
    return [(page.name, text) for page in PAGES for text in re.findall(fenced, page.read_text())]


def test_the_terminal_examples_run(installed, project):
    write_files(project, {"stricter.json": {"blockedActions": []}})
    lines = [line for _, text in blocks("console") for line in re.findall(r"(?m)^\$ (.*)", text)]
    assert len(lines) > 10
    for line in lines:
        program, *arguments = shlex.split(line, comments=True)
        assert program == "ledger-gate"
        finished = installed.cli(*arguments, cwd=project, check=False)
        assert finished.stdout and not finished.stderr, (line, finished)


@pytest.mark.parametrize(("page", "text"), blocks("json"), ids=lambda value: value[:16])
def test_a_json_example_is_a_valid_file(page, text):
    if json.loads(text).keys() & {"hooks", "task"}:  # the client's settings, and a task's line
        return
    complaints = []
    for document in all_documents():
        try:
            document.parse(text.encode())
        except UserError as error:
            complaints.append(str(error))
    assert len(complaints) < len(all_documents()), complaints


def test_the_example_contract_loads(tmp_path):
    text = next(text for page, text in blocks("yaml") if page == "contracts.md")
    write_files(tmp_path, {"contract.yaml": text})
    assert load_contract(tmp_path / "contract.yaml").required_files


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_options_and_links_exist(page):
    text, top = page.read_text(), typer.main.get_command(build_app())
    for typed in re.findall(r"(?m)(?:`|^\$ |^    )ledger-gate ([a-z][^`#'\"\n]*)", text):
        command, words = top, typed.replace("\\|", " ").replace("|", " ").split()
        while words and hasattr(command, "commands") and not words[0].startswith("-"):
            assert words[0] in command.commands, typed
            command = command.commands[words.pop(0)]
        known = {name for option in command.params for name in option.opts + option.secondary_opts}
        if not command.ignore_unknown_options and command.name != "install":
            assert set(re.findall(r"--[a-z-]+", " ".join(words))) <= known | {"--help"}, typed
    for target in re.findall(r"\]\((?!https?:)([^)#]+)", text):
        assert (page.parent / target).exists(), target
