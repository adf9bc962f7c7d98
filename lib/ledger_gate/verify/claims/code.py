"""Which changes can alter a check's result."""

import re

_SOURCE = re.compile(
    r"\.(?:pyi?|pyx|[cm]?[jt]sx?|vue|svelte|astro|go|rs|rb|java|kts?|scala|groovy|gradle|cs|fs|php"
    r"|swift|mm?|[ch](?:pp|xx)?|cc|hh|cu|exs?|erl|hs|ml|clj|lua|dart|zig|nim|jl|[rR]|p[lm]|sol|sql"
    r"|proto|tf|(?:ba|z)?sh|bats|ps1|csproj)$"
    r"|(?:^|/)(?:package\.json|tsconfig\.json|pyproject\.toml|go\.mod|Cargo\.toml|Gemfile|pom\.xml"
    r"|CMakeLists\.txt)$"
)
_ASIDE = re.compile(r"(?:^|/)(?:docs?|documentation|\.\w[\w-]*|node_modules)/")
_HASH_COMMENTS = re.compile(r"\.(?:pyi?|rb|exs?|[rR]|p[lm]|jl|\w*sh|bats|ps1|toml|tf)$")
# An escape outside a string is kept whole, or each quote of an unclosed one would be tried.
_STRING = r"""(?P<text>\\.|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')"""
_HASH_STYLE = re.compile(rf'^[ \t]*"""(?s:.*?)(?:"""|\Z)|{_STRING}|(?<!\S)#.*', re.M)
_SLASH_STYLE = re.compile(rf"{_STRING}|//(?!go:).*|/\*(?s:.*?)(?:\*/|\Z)|^[ \t]*\*[ /].*", re.M)
_LAYOUT = re.compile(r"[\s;'\"]+|,(?=\s*[)\]}])")
_LONGEST_COMPARED = 300_000


def is_code(path: str, root: str) -> bool:
    name = path.removeprefix(f"{root}/")
    return name != path and bool(_SOURCE.search(name)) and not _ASIDE.search(name)


def is_same_code(path: str, before: str, after: str) -> bool:
    """Whether only comments and layout differ."""
    if max(len(before), len(after)) > _LONGEST_COMPARED:
        return False
    comments = _HASH_STYLE if _HASH_COMMENTS.search(path) else _SLASH_STYLE
    old, new = (comments.sub(lambda found: found["text"] or "", text) for text in (before, after))
    if path.endswith(".py") and old != new and _lines(old) == _lines(new):
        return _lines(old, indented=True) == _lines(new, indented=True)
    return _LAYOUT.sub("", old) == _LAYOUT.sub("", new)


def _lines(text: str, indented: bool = False) -> list[str]:
    lines = filter(str.strip, text.splitlines())
    return [line.rstrip() if indented else line.strip() for line in lines]
