"""Turns code and questions into the same search terms.

`parseHTTPRequests` becomes `parsehttprequest pars http request`: the whole name, then its parts,
each stemmed. Ranking counts terms in many files, so each term also has a code of one character,
which is several times quicker to count. Indexes store both: a change needs a new `roots._LAYOUT`.
"""

import re
import threading
import unicodedata
import zlib
from collections.abc import Callable
from typing import TypeVar

import snowballstemmer

_Key = TypeVar("_Key")
_Value = TypeVar("_Value")
_Coded = tuple[str, str]  # terms with spaces between them, and their codes

LINE_END = "\t"
"""The code of a NUL that stands alone, which no indexed text has."""

_MAX_WORD_BYTES = 200
_MAX_CACHED_WORDS = 50_000

_WORD_BYTES = bytes(
    byte if byte >= 0x80 or chr(byte).isalnum() or byte in b"_\0" else ord(" ")
    for byte in range(256)
)
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # Chinese and Japanese put no spaces between words.
_UNSPACED_RUN = re.compile(f"([{_UNSPACED}]+)")
_ACCENT = re.compile("[\u0300-\u036f]")
_WORD = re.compile(r"\w+")
_PART = re.compile(r"[A-Z]{2,}s?(?![a-z])|[A-Z]?[^\W\d_A-Z]+|[A-Z]|\d+")

# What programmers shorten. Both spellings become one term.
_SHORT_FORMS = """
    addr:address alloc:allocate app:application arg:argument attr:attribute async:asynchronous
    auth:authenticate buf:buffer calc:calculate cb:callback cert:certificate cfg:configure
    char:character cmd:command col:column conf:configure config:configure conn:connect ctx:context
    db:database decl:declare dep:dependency dest:destination dict:dictionary dir:directory
    doc:document dst:destination elem:element env:environment err:error exc:exception exec:execute
    expr:expression ext:extension fn:function func:function idx:index img:image impl:implement
    info:information init:initialize int:integer len:length lib:library max:maximum mem:memory
    min:minimum msg:message num:number obj:object opt:option param:parameter pkg:package
    pos:position prev:previous prop:property ptr:pointer ref:reference regexp:regex
    repo:repository req:request res:response resp:response src:source stmt:statement str:string
    sync:synchronous temp:temporary tmp:temporary txn:transaction util:utility val:value
    var:variable ws:websocket
"""


class _Memo(dict[_Key, _Value]):
    """A cache that `map` reads without entering Python, quicker than `functools.cache`."""

    def __init__(self, compute: Callable[[_Key], _Value]) -> None:
        self._compute: Callable[[_Key], _Value] = compute

    def __missing__(self, key: _Key) -> _Value:
        if len(self) >= _MAX_CACHED_WORDS:
            self.clear()
        value = self[key] = self._compute(key)
        return value


class _Vocabulary(threading.local):
    """One per thread, because a stemmer keeps state between calls."""

    def __init__(self) -> None:
        stemmer = snowballstemmer.stemmer("english")
        stemmer.maxCacheSize = 0  # `stems` is the cache
        self._english: Callable[[str], str] = stemmer.stemWord
        pairs = (pair.split(":") for pair in _SHORT_FORMS.split())
        self._long_forms: dict[str, str] = {
            self._english(short): self._english(long) for short, long in pairs
        }
        self.stems = _Memo(self._stem)
        self.expansions = _Memo(_expand)

    def _stem(self, word: str) -> _Coded:
        stemmed = self._english(word.lower())
        term = self._long_forms.get(stemmed, stemmed)
        return term, code(term)


def words(text: str) -> list[str]:
    """Identifiers and words, without accents. Unspaced scripts give overlapping pairs."""
    if text.isascii():
        return _WORD.findall(text)
    text = unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", text)))
    found = []
    for number, piece in enumerate(_UNSPACED_RUN.split(text)):
        if number % 2:
            found += [piece[start : start + 2] for start in range(max(1, len(piece) - 1))]
        else:
            found += _WORD.findall(piece)
    return found


def parts(word: str) -> list[str]:
    """The stemmed parts of one identifier."""
    return [_vocabulary.stems[part][0] for part in _PART.findall(word)]


def whole(word: str) -> str:
    """One term for an identifier, the same in every naming style."""
    return _vocabulary.stems[word.replace("_", "")][0]


def code(term: str) -> str:
    # One of a million characters. Two terms that share one can only shift a rank a little.
    return chr(0x10000 + zlib.crc32(term.encode()) % 0x100000)


def of_bytes(data: bytes) -> _Coded:
    """The terms of UTF-8 text."""
    return _joined([*map(_vocabulary.expansions.__getitem__, data.translate(_WORD_BYTES).split())])


def of_text(text: str) -> list[str]:
    return of_bytes(text.encode(errors="replace"))[0].split()


def _joined(found: list[_Coded]) -> _Coded:
    if len(found) == 1:
        return found[0]
    return " ".join([term for term, _ in found]), "".join([code for _, code in found])


def _expand(token: bytes) -> _Coded:
    if len(token) > _MAX_WORD_BYTES and token.isascii():
        return "", ""
    if token == b"\0":
        return "", LINE_END
    stems, text = _vocabulary.stems, token.decode(errors="replace")
    if token.isalpha() and token[1:].islower():
        return stems[text]
    found = []
    for word in words(text):
        pieces = _PART.findall(word)
        if len(pieces) > 1:
            found.append(stems[word.replace("_", "")])
        found += map(stems.__getitem__, pieces)
    return _joined(found)


_vocabulary = _Vocabulary()
