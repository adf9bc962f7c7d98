"""Reading the YAML and JSON that people and models write, with errors that name the field."""

import difflib
import json
import re
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any, NoReturn

MAX_DOCUMENT_BYTES = 1 << 20
_MAX_YAML_DEPTH = 50
_LITERALS = {"": None, "~": None, "null": None, "true": True, "false": False}
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")
_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?)^---[ \t]*$(.*)", re.S | re.M)


class DocumentError(ValueError):
    """A contract, run config or skill that cannot be used as written."""


class FieldError(DocumentError):
    """One of its fields is wrong, and the text starts with that field's name."""


def read_text(path: Path) -> str:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MAX_DOCUMENT_BYTES + 1)
    except UnicodeDecodeError:
        raise DocumentError("is not UTF-8 text; save it as UTF-8") from None
    except OSError as error:
        raise DocumentError(f"cannot be read: {error.strerror}") from None
    if "\0" in text:
        raise DocumentError("is not UTF-8 text; save it as UTF-8")
    return text


def parse(text: str) -> object:
    """JSON needs only the standard library; anything else is read as YAML. Numbers stay text."""
    if len(text) > MAX_DOCUMENT_BYTES:
        raise DocumentError("is larger than 1 MB")
    try:
        return json.loads(text, object_pairs_hook=_without_repeats, parse_int=str, parse_float=str)
    except json.JSONDecodeError as error:
        not_json = f"line {error.lineno}: {error.msg}"
    except RecursionError:
        raise DocumentError("is nested too deeply") from None
    try:
        return _parse_yaml(text)
    except ImportError:
        raise DocumentError(f"is not JSON ({not_json}), and YAML needs PyYAML") from None


def _parse_yaml(text: str) -> object:
    import yaml

    # The base loader leaves other scalars as text, so `off`, `1.10` and `2027-01-02` stay as typed.
    class Loader(yaml.BaseLoader):
        def fetch_more_tokens(self) -> Any:
            if self.flow_level + len(self.indents) > _MAX_YAML_DEPTH:
                raise DocumentError("is nested too deeply")
            return super().fetch_more_tokens()

        def construct_scalar(self, node: Any) -> Any:
            is_plain = node.style is None
            return _LITERALS.get(node.value.lower(), node.value) if is_plain else node.value

        def construct_mapping(self, node: Any, deep: bool = False) -> Any:
            return _without_repeats(self.construct_pairs(node, deep=True))

    try:
        return yaml.load(text, Loader)
    except yaml.MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        hint = "; it holds a no-break space" if "\xa0" in text else ""
        raise DocumentError(f"is not valid YAML or JSON: {line}{error.problem}{hint}") from None
    except DocumentError:
        raise
    except (yaml.YAMLError, ValueError, OverflowError) as error:  # the last two: a bad \U escape
        raise DocumentError(f"is not valid YAML or JSON: {str(error).splitlines()[0]}") from None


def _without_repeats(pairs: Iterable[tuple[object, object]]) -> dict[str, object]:
    mapping: dict[str, object] = {}
    for key, value in pairs:
        if not isinstance(key, str):
            raise DocumentError("has a key that is not text")
        if key in mapping:
            raise DocumentError(f"gives `{key}` twice")
        mapping[key] = value
    return mapping


class Fields:
    """Typed access to one mapping. Keys ignore case, and `-` or a space reads as `_`."""

    def __init__(self, data: object, known: Collection[str] | None, where: str = "") -> None:
        self._prefix = f"{where}." if where else ""
        if not isinstance(data, dict):
            raise DocumentError(f"{f'`{where}` ' if where else ''}must hold `key: value` pairs")
        self._values = _without_repeats(
            (str(key).strip().lower().replace("-", "_").replace(" ", "_"), value)
            for key, value in data.items()
        )
        for key in self._values:
            if known is not None and key not in known:
                close = difflib.get_close_matches(key, known, n=1)
                hint = f"did you mean `{close[0]}`?" if close else f"use {', '.join(known)}"
                self.refuse(key, f"is not a known field; {hint}")

    def refuse(self, key: str, problem: str) -> NoReturn:
        raise FieldError(f"`{self._prefix}{key}` {problem}")

    def raw(self, key: str) -> object:
        return self._values.get(key)

    def text(self, key: str, default: str = "") -> str:
        value = self.raw(key)
        if value is None:
            return default
        if not isinstance(value, str) or _NOT_TEXT.search(value):
            self.refuse(key, "must be text")
        return value.strip() or default

    def required_text(self, key: str) -> str:
        return self.text(key) or self.refuse(key, "is required")

    def choice(self, key: str, choices: Collection[str], default: str) -> str:
        value = self.text(key, default).lower()
        if value not in choices:
            self.refuse(key, f"must be one of {', '.join(choices)}, not `{value}`")
        return value

    def flag(self, key: str, default: bool) -> bool:
        value = self.raw(key)
        if value is None:
            return default
        flag = as_flag(value)
        return self.refuse(key, "must be true or false") if flag is None else flag

    def number(self, key: str, default: float, low: float, high: float) -> float:
        value = self.raw(key)
        if value is None:
            return default
        try:
            number = float(str(value)) if isinstance(value, str | int | float) else None
        except ValueError:
            number = None
        if number is None or not low <= number <= high:
            self.refuse(key, f"must be a number from {low} to {high}")
        return number

    def integer(self, key: str, default: int, low: int, high: int) -> int:
        number = self.number(key, default, low, high)
        return int(number) if number == int(number) else self.refuse(key, "must be a whole number")

    def items(self, key: str) -> list[object]:
        """A single value stands for a list of one."""
        value = self.raw(key)
        values = value if isinstance(value, list | tuple) else [value]
        return [item for item in values if item is not None]

    def texts(self, key: str) -> list[str]:
        texts = []
        for item in self.items(key):
            if not isinstance(item, str | Path) or _NOT_TEXT.search(str(item)):
                self.refuse(key, "must be a list of text; quote an entry that holds `: `")
            texts.append(str(item).strip())
        return [text for text in texts if text]

    def section(self, key: str, known: Collection[str] | None) -> "Fields":
        value = self.raw(key)
        return Fields({} if value is None else value, known, f"{self._prefix}{key}")


def as_flag(value: object) -> bool | None:
    word = str(value).strip().lower() if isinstance(value, str | bool) else ""
    if word in ("true", "yes", "on"):
        return True
    return False if word in ("false", "no", "off") else None


def split_front_matter(text: str) -> tuple[Fields, str]:
    if not (parts := _FRONT_MATTER.match(text)):
        raise DocumentError("must start with front matter between two `---` lines")
    return Fields(parse(f"\n{parts[1]}"), None), parts[2].strip()


def check_version(given: Fields, newest: int) -> None:
    if given.integer("version", newest, 1, 1000) > newest:
        given.refuse("version", f"is newer than this program, which reads {newest}")
