"""Where compilers say that functions and methods are used."""

import ast
import json
import os
import random
import re
import subprocess
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote, urlparse

SUFFIXES = {
    "python": (".py",),
    "typescript": (".ts", ".tsx"),
    "go": (".go",),
    "rust": (".rs",),
    "java": (".java",),
}
_HERE = Path(__file__).parent
_NAMES_ASKED = 160  # a language server is asked about each place that has one of these names
_MAX_PLACES = 400


class Symbol(NamedTuple):
    name: str
    path: str
    line: int


def sources(tree, language):
    """The files that the compiler reads."""
    if language == "go":
        groups = ("GoFiles", "TestGoFiles", "XTestGoFiles")
        each = "".join(
            f"{{{{range .{one}}}}}{{{{$.Dir}}}}/{{{{.}}}}\n{{{{end}}}}" for one in groups
        )
        built = subprocess.check_output(
            ["go", "list", "-e", "-f", each, "./..."], cwd=tree, text=True
        )
        return [os.path.relpath(path, tree) for path in built.splitlines()]
    listed = subprocess.check_output(["git", "ls-files", "-z"], cwd=tree, text=True).split("\0")
    found = [path for path in listed if path.endswith(SUFFIXES[language])]
    return [path for path in found if (tree / path).is_file() and not (tree / path).is_symlink()]


def uses(tree, language, tools):
    """The set of (path, line) for each symbol. `tools` has node_modules with the compilers."""
    files = sources(tree, language)
    if language in ("python", "rust"):
        rows = _from_server(tree, language, files, tools)
    else:
        command = {
            "typescript": ["node", _HERE / "typescript.js", tree, *files],
            "go": ["go", "run", _HERE / "types.go", tree],
            "java": ["java", _HERE / "Javac.java", tree, *files],
        }[language]
        environment = os.environ | {"NODE_PATH": f"{tools}/node_modules"}
        printed = subprocess.check_output(command, env=environment, text=True)
        rows = (line.split("\t") for line in printed.splitlines())
    found, known = defaultdict(set), set(files)
    for name, home, home_line, path, line in rows:
        if home in known:
            found[Symbol(name, home, int(home_line))].add((path, int(line)))
    return found


def _from_server(tree, language, files, tools):
    texts = {path: (tree / path).read_text(errors="replace") for path in files}
    keyword = "def" if language == "python" else "fn"
    names = sorted({*re.findall(rf"\b{keyword} ((?!test|__)\w+)", "\n".join(texts.values()))})
    places = {name: [] for name in random.Random(0).sample(names, min(_NAMES_ASKED, len(names)))}
    for path, text in texts.items():
        imports = _import_lines(text, language)
        for number, line in enumerate(text.split("\n")):
            for word in re.finditer(r"\w+", line):
                is_definition = line[: word.start()].endswith(f"{keyword} ")
                is_skipped = is_definition or number in imports or line.lstrip().startswith("//")
                if word[0] in places and not is_skipped:
                    places[word[0]].append((path, number, word.start(), word[0]))
    asked = [place for listed in places.values() if len(listed) <= _MAX_PLACES for place in listed]
    pyright = [f"{tools}/node_modules/.bin/pyright-langserver", "--stdio"]
    with _Server(pyright if language == "python" else ["rust-analyzer"], tree) as server:
        for path, number, column, name in sorted(asked):
            homes = server.definitions(tree / path, number, column)
            for home in sorted({home for home, _ in homes}):
                line = min(line for other, line in homes if other == home)
                home = os.path.relpath(home, tree)
                if home in texts and f"{keyword} {name}" in texts[home].split("\n")[line]:
                    yield name, home, line + 1, path, number + 1


def _import_lines(text, language):
    if language == "rust":
        found = re.finditer(r"^ *(?:pub\S* )?use [^;]*;", text, re.MULTILINE)
        spans = [
            (text.count("\n", 0, one.start()), text.count("\n", 0, one.end())) for one in found
        ]
    else:
        nodes = [one for one in ast.walk(ast.parse(text)) if isinstance(one, ast.ImportFrom)]
        spans = [(node.lineno - 1, node.end_lineno - 1) for node in nodes]
        listed = re.finditer(r"^__all__ .*?[\])]", text, re.MULTILINE | re.DOTALL)
        spans += [
            (text.count("\n", 0, one.start()), text.count("\n", 0, one.end())) for one in listed
        ]
    return {line for first, last in spans for line in range(first, last + 1)}


class _Server(subprocess.Popen):
    """As much of the language server protocol as "go to definition" needs."""

    def __init__(self, command, tree):
        environment = os.environ | {"PYTHONPATH": f"{tree}/src:{tree}"}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        super().__init__(command, cwd=tree, env=environment, **pipes)
        self._opened = set()
        self._ask(
            "initialize",
            rootUri=tree.as_uri(),
            workspaceFolders=[{"uri": tree.as_uri(), "name": tree.name}],
            capabilities={"experimental": {"serverStatusNotification": True}},
            initializationOptions={
                "checkOnSave": False,
                "cachePriming": {"enable": False},
                "procMacro": {"enable": False},
                "cargo": {"features": "all", "buildScripts": {"enable": False}},
            },
        )
        self._send(method="initialized", params={})
        self._send(method="workspace/didChangeConfiguration", params={"settings": {}})
        while command == ["rust-analyzer"] and not self._receive().get("params", {}).get(
            "quiescent"
        ):
            pass

    def __exit__(self, *details):
        self.kill()
        super().__exit__(*details)

    def definitions(self, file, line, column):
        position = {"line": line, "character": column}
        document = {"uri": file.as_uri()}
        if file not in self._opened and file.suffix == ".py":  # pyright may not have found it yet
            self._opened.add(file)
            opened = {
                "languageId": "python",
                "version": 1,
                "text": file.read_text(errors="replace"),
            }
            self._send(method="textDocument/didOpen", params={"textDocument": document | opened})
        found = self._ask("textDocument/definition", textDocument=document, position=position)
        return [
            (unquote(urlparse(one["uri"]).path), one["range"]["start"]["line"]) for one in found
        ]

    def _ask(self, method, **params):
        self._send(id=1, method=method, params=params)
        while "method" in (message := self._receive()):
            pass
        return message.get("result") or []

    def _send(self, **message):
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.stdin.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
        self.stdin.flush()

    def _receive(self):
        length = int(self.stdout.readline().split()[1])
        while self.stdout.readline().strip():
            pass
        message = json.loads(self.stdout.read(length))
        if "method" in message and "id" in message:
            self._send(id=message["id"], result=None)
        return message
