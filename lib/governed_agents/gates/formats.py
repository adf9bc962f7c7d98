"""Whether a required JSON, TOML or JavaScript file parses. A dialect gets the benefit of doubt."""

import json
import re
import tempfile
import tomllib
from pathlib import Path

from governed_agents.baseline import MAX_FILE_BYTES
from governed_agents.gates.work import Work

SUFFIXES = (".json", ".toml", ".js", ".mjs", ".cjs")
_JSON_WITH_EXTRAS = re.compile(r"(?:^|\s)/[/*]|,\s*[]}]|\}\s*\n\{")  # comments, commas, records
_NEEDS_A_COMPILER = re.compile(r"</|/>|@flow|^[ \t]*@\w|\bimport type\b", re.M)
_NODE_ERROR = re.compile(r"^SyntaxError: (.+)", re.M)


def format_error(work: Work, name: str) -> str:
    path = work.root / name
    if path.stat().st_size > MAX_FILE_BYTES:
        return ""
    text = path.read_text("utf-8-sig", "replace")
    try:
        if path.suffix == ".toml":
            tomllib.loads(text)
        elif path.suffix != ".json":
            return "" if _NEEDS_A_COMPILER.search(text) else _javascript_error(work, text)
        elif not _JSON_WITH_EXTRAS.search(text):
            json.loads(text)
    except (ValueError, RecursionError) as error:
        return str(error)
    return ""


def _javascript_error(work: Work, text: str) -> str:
    """Nothing, if node reads it as a script or as a module, or if there is no node."""
    with tempfile.TemporaryDirectory(prefix="governed-") as scratch:
        for suffix in ("cjs", "mjs"):
            (path := Path(scratch, f"source.{suffix}")).write_text(text, "utf-8")
            done = work.run(["node", "--check", str(path)], {"NODE_OPTIONS": ""})
            if not (error := _NODE_ERROR.search(done.stderr)):
                return ""
    return error[1] if error else ""
