"""The manual's examples are run, and what it names exists."""

import json
import re

import pytest
import typer

from governed_agents.contract import load_contract
from ledger_gate.base.errors import UserError
from ledger_gate.base.paths import python_of
from ledger_gate.cli.main import build_app
from ledger_gate.documents import all_documents
from tests.support.home import CHECKOUT, write_files

PAGES = [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").glob("*.md"))]


# What the examples of a page take for granted, besides the sample repository.
GIVEN = {"policy.md": {"stricter.json": {"blockedActions": []}}}
# Where the test saves a page's YAML example.
YAML_PLACES = {
    "contracts.md": ["contract.yaml"],
    "runs.md": ["config.yaml", "runs/20270102-053000-a1b2c3/config.yaml"],
}


def blocks(language, pages=PAGES):
    fenced = rf"(?ms)^```{language}(?: \S+\.\w+)?\n(.*?)^```"
    return [(page.name, text) for page in pages for text in re.findall(fenced, page.read_text())]


def pages_with(language):
    found = [page for page in PAGES if blocks(language, [page])]
    return pytest.mark.parametrize("page", found, ids=lambda page: page.name)


@pytest.fixture
def readers_project(page, project):
    write_files(project, GIVEN.get(page.name, {}))
    for _, text in blocks("yaml", [page])[:1]:
        write_files(project, dict.fromkeys(YAML_PLACES.get(page.name, ()), text))
    return project


@pages_with("console")
def test_the_terminal_examples_run(page, installed, readers_project, tmp_path):
    """A page's commands run in one shell. Each exits 0, or as its comment says, and in silence."""
    typed = "".join(text for _, text in blocks("console", [page]))
    commands = re.findall(r"(?m)^\$ ((?:.*\\\n)*.*)", typed)
    script = "".join(
        f'{{ {command}\n}} >/dev/null 2>"$SAID/{number}"; echo $?\n'
        for number, command in enumerate(commands)
    )
    ran = installed.run("bash", "-c", script, cwd=readers_project, env={"SAID": str(tmp_path)})
    assert commands
    for number, (command, code) in enumerate(zip(commands, ran.stdout.split(), strict=True)):
        complaint = (tmp_path / str(number)).read_text()
        allowed = ["0", *re.findall(r"#.*exits (\d)", command)]
        assert code in allowed and (code != "0" or not complaint), (command, code, complaint)


@pages_with("python")
def test_the_python_examples_run(page, installed, readers_project):
    program = "\n".join(text for _, text in blocks("python", [page]))
    ran = installed.run(python_of(installed.version_home), "-c", program, cwd=readers_project)
    assert not ran.stderr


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
