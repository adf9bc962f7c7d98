"""Turns code and questions into the same search terms.

`parseHTTPRequests` becomes `parsehttprequest pars http request`: the whole name, then its parts,
each stemmed. Indexes store terms, so a change here needs a new `roots.FORMAT`.
"""

import re
import threading
import unicodedata
from collections.abc import Callable
from typing import TypeVar

import Stemmer

_Text = TypeVar("_Text", str, bytes)

_MAX_WORD_BYTES = 200
_MAX_CACHED_WORDS = 100_000

_WORD_BYTES = bytes(
    byte if byte >= 0x80 or chr(byte).isalnum() or byte == ord("_") else ord(" ")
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


class _Memo(dict[_Text, _Text]):
    """A cache that `map` reads without entering Python, quicker than `functools.cache`."""

    def __init__(self, compute: Callable[[_Text], _Text]) -> None:
        self._compute: Callable[[_Text], _Text] = compute

    def __missing__(self, key: _Text) -> _Text:
        if len(self) >= _MAX_CACHED_WORDS:
            self.clear()
        value = self[key] = self._compute(key)
        return value


class _Vocabulary(threading.local):
    """One per thread, because a stemmer keeps state between calls."""

    def __init__(self) -> None:
        self._english: Callable[[str], str] = Stemmer.Stemmer("english", 0).stemWord
        pairs = (pair.split(":") for pair in _SHORT_FORMS.split())
        self._long_forms: dict[str, str] = {
            self._english(short): self._english(long) for short, long in pairs
        }
        self.stems = _Memo(self._stem)
        self.expansions = _Memo(_expand)

    def _stem(self, word: str) -> str:
        stemmed = self._english(word.lower())
        return self._long_forms.get(stemmed, stemmed)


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
    return list(map(_vocabulary.stems.__getitem__, _PART.findall(word)))


def whole(word: str) -> str:
    """One term for an identifier, the same in every naming style."""
    return _vocabulary.stems[word.replace("_", "")]


def of_bytes(data: bytes) -> bytes:
    """The terms of UTF-8 text, separated by spaces."""
    return b" ".join(map(_vocabulary.expansions.__getitem__, data.translate(_WORD_BYTES).split()))


def of_text(text: str) -> list[str]:
    return of_bytes(text.encode(errors="replace")).decode().split()


def _expand(token: bytes) -> bytes:
    if len(token) > _MAX_WORD_BYTES and token.isascii():
        return b""
    terms = []
    for word in words(token.decode(errors="replace")):
        pieces = parts(word)
        if len(pieces) > 1:
            terms.append(whole(word))
        terms += pieces
    return " ".join(terms).encode()


_vocabulary = _Vocabulary()
