"""One tool's part of a settings file that many tools share."""

import configparser
import re
import tomllib
from collections.abc import Iterator, Mapping

_Key = tuple[str, ...]


def tool_settings(file_name: str, text: str, tools: str) -> dict[_Key, object]:
    """The values in the sections whose names match `tools`; all of a file that does not parse."""
    try:
        if file_name.endswith(".toml"):
            data = tomllib.loads(text)
            sections = data.get("tool", data)
        else:
            parser = configparser.ConfigParser(interpolation=None)
            parser.read_string(text)
            sections = {name: dict(section) for name, section in parser.items()}
    except (ValueError, configparser.Error):
        return {("",): text}
    return {key: value for key, value in _flattened(sections, ()) if re.search(tools, key[0])}


def _flattened(table: Mapping[str, object], path: _Key) -> Iterator[tuple[_Key, object]]:
    for name, value in table.items():
        if isinstance(value, dict):
            yield from _flattened(value, (*path, name))
        else:
            yield (*path, name), value
