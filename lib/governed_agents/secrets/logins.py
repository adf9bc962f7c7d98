"""Passwords that are known by their place: in addresses, headers, calls and tables."""

from collections.abc import Iterator

from governed_agents.secrets import values
from governed_agents.secrets.names import is_secret_name
from governed_agents.secrets.source import Secret, Source, Syntax, compiled

_STRING = r"""\s{0,40}["']([^"'\n]{3,200})["']"""
_ARGUMENT = r"""\s{0,40}(?:["'][^"'\n]{0,200}["']|[\w.]{1,40}),"""
# By a hint that the text must hold: patterns for the text in lower case, whose group is the secret,
# each with whether a plain word in that place is one. A hint with a space would be several times
# slower to find in indented text.
_PLACES = {
    "://": (
        (r"""://[^\s/:@"']{0,128}:(?!\d{1,5}[/?"',])([^\s"'`]{1,200})@[\w\[$({/%<]""", True),
        (r"://([\w-]{6,200})(?::x-oauth-basic|:)?@", False),
        (r"g(?:(?<=[?&;]sig)|nature(?<=[?&-]signature))=([\w%+/=-]{6,})", False),
    ),
    "uth": (
        (r"""authorization["'\]]{0,2} ?[:=,] ?["'`]?(?:[a-z]{3,12} )?([\w.~+/=:-]{6,})""", False),
        (rf"auth(?:(?<=basicauth)| ?= ?)\({_ARGUMENT}{_STRING}", True),
        (rf"auth(?:entication|enticate)? ?[=:]? ?[(\[]{_ARGUMENT}{_STRING}", False),
    ),
    "identified": (
        (
            r"(?:(?:create|alter) (?:user|role)|grant) [^;]{1,160}?identified\s"
            r"""(?:with \S{1,40}\s)?by (?:password )?\\?["']?([^\s"';\\]+)""",
            True,
        ),
        (r"identified (?:with \S{1,40} )?by '([^'\n]{1,200})'", False),
    ),
    "jwt.": (
        (
            rf"jwt\.(?:sign|verify|encode|decode)\((?:\{{[^}}]{{0,200}}\}},|{_ARGUMENT}){_STRING}",
            True,
        ),
    ),
    # Network devices, with an optional digit that says how the value is encoded.
    "enable": (
        (r"""enable (?:secret|password) (?:level \d+ )?\d ([^\s"']+)""", True),
        (r"""enable (?:secret|password) (?:level \d+ )?([^\s"']{3,})(?=["'\r\n]|$)""", False),
    ),
    "username": (
        (r"username \S{1,64} (?:privilege \d+ )?(?:secret|password) \d ([^\s\"']+)", True),
    ),
    "snmp-": ((r"snmp-server community ([^\s\"']+)", True),),
    "bearer": ((r"bearer ([\w.~+/=-]{8,})", False),),
    "kie": ((r"""cookie"?: ?"?[\w.-]{1,60}=([^\s;"'\\]+)""", False),),
    "cred": ((rf"credentials?\({_ARGUMENT}{_STRING}", False),),
    "login(": (
        (rf"login\({_ARGUMENT}{_STRING}", False),
        (rf"""login\(["'][^"'\n]{{1,200}}["'],{_STRING}""", True),
    ),
    "connect": ((rf"connect(?:ion)?\({_ARGUMENT}{_ARGUMENT}{_STRING}", False),),
}
_RECOVERY_PHRASE = (
    r"(?:mnemonic|(?:seed|recovery).?phrase)\W{1,6}((?:[a-z]{3,8} ){11,23}[a-z]{3,8})(?![a-z ])"
)
# A login without a scheme, found from its `@`: Go's `u:p@tcp(db)` and Oracle's `u/p@db`.
_BEFORE_AT = (
    (r"@(?:tcp|unix)\(", r"""(?:^|[\s"'`=(])[\w.-]{1,64}:([^\s"'`]+)$"""),
    (
        r"@(?<=\S@)[\w/(]",
        r"(?i)(?:\b(?:sqlplus|sqlldr|rman|expdp|impdp|sqlcl|connect|conn) [^\n/(]{0,60}"
        r"""|:thin:\w{1,64})/"?([^\s"']+)"?$""",
    ),
)
_INSERT = r"insert into [^;()]{1,80}\([^;()]{0,200}password\b[^;()]{0,200}\)\s+values([^;]{1,4096})"
_PGPASS = r"(?m)^[\w.*/-]{1,200}:(?:\d{2,5}|\*):[\w*-]{1,64}:[\w.@*-]{1,64}:(\S+)(?=\r?$)"
_SECRET_DATA = r"(?m)^(?:data|stringData):[ \t]*\r?\n((?:[ \t]+\S[^\n]*\n?)+)"


def logins(source: Source) -> Iterator[Secret]:
    is_text = source.syntax is not Syntax.CODE
    for hint, places in _PLACES.items():
        if (first := _first_mention(source, hint)) < 0:
            continue
        for pattern, may_be_word in places:
            for found in compiled(pattern).finditer(source.lowered, max(first - 200, 0)):
                if _is_password(source, source.text[found.start(1) : found.end(1)], may_be_word):
                    yield from _login(source, *found.span(1))
    if "mnemonic" in source.lowered or (is_text and "phrase" in source.lowered):
        for found in compiled(_RECOVERY_PHRASE).finditer(source.lowered):
            yield Secret(*found.span(1), "login", False)
    yield from _before_at(source)
    yield from _inserted(source)
    if is_text:
        yield from _tables(source)


def _first_mention(source: Source, hint: str) -> int:
    if hint in ("uth", "cred", "kie", "pass"):  # found already
        return source.hint_words.get(hint, -1)
    if hint in ("enable", "username") and {"pass", "cret"}.isdisjoint(source.hint_words):
        return -1  # their patterns need `password` or `secret` too
    return source.lowered.find(hint)


def _is_password(source: Source, value: str, may_be_word: bool) -> bool:
    if source.syntax is Syntax.COMMAND:
        return may_be_word or not value.islower() or not value.isalpha()
    return values.is_password_like(value) or (may_be_word and not values.is_label(value))


def _login(source: Source, start: int, end: int) -> Iterator[Secret]:
    value = source.text[start:end]
    if not values.is_stand_in(value) and not values.is_expression(value):
        yield Secret(start, end, "login", values.is_generated(value))


def _before_at(source: Source) -> Iterator[Secret]:
    if "@" not in source.text:
        return
    for at, login in _BEFORE_AT:
        for found in compiled(at).finditer(source.text):
            before = source.before(found.start())
            if ("/" in before or ":" in before) and (password := compiled(login).search(before)):
                offset = found.start() - len(before)
                yield from _login(source, offset + password.start(1), offset + password.end(1))


def _inserted(source: Source) -> Iterator[Secret]:
    """What looks like a password among the rows of an INSERT with such a column."""
    if _first_mention(source, "pass") < 0 or "insert into" not in source.lowered:
        return
    for rows in compiled(_INSERT).finditer(source.lowered):
        for cell in compiled(r"'([^'\n]*)'").finditer(source.text, *rows.span(1)):
            if values.is_strong_password(cell[1]):
                yield from _login(source, *cell.span(1))


def _tables(source: Source) -> Iterator[Secret]:
    text = source.text
    if source.syntax is not Syntax.PROSE and compiled(r":[\d*]+:[\w*-]+:").search(text):
        for found in compiled(_PGPASS).finditer(text):
            yield from _login(source, *found.span(1))
    if "kind: Secret" in text:
        for document in compiled(r"(?s)(?:(?!\n---).)+").finditer(text):
            if compiled(r"(?m)^kind: Secret\s").search(document[0] + "\n"):
                for data in compiled(_SECRET_DATA).finditer(text, *document.span()):
                    entries = compiled(r""": ["']?([^\s"']{4,})""").finditer(text, *data.span(1))
                    for entry in entries:
                        yield from _login(source, *entry.span(1))
    if '"kty"' in text:
        for key in compiled(r'"(?:[dpqk]|d[pq]|qi)": ?"([\w-]{20,})').finditer(text):
            yield Secret(*key.span(1), "private-key", True)
    if "PuTTY-User-Key-File" in text:
        for key in compiled(r"Private-Lines: \d+\s+([A-Za-z\d+/=\r\n]+)\n").finditer(text):
            yield Secret(*key.span(1), "private-key", True)
    yield from _columns(source)


def _columns(source: Source) -> Iterator[Secret]:
    """The cells under a heading such as `password`, in a file of separated values."""
    heading = source.text[:1000].partition("\n")[0]
    separator = max(",;\t", key=heading.count)
    names = [name.strip('\ufeff" \r') for name in heading.split(separator)]
    if len(names) < 2 or not all(compiled(r"[\w -]{1,30}").fullmatch(name) for name in names):
        return
    secret = {n for n, name in enumerate(names) if is_secret_name(name.upper())}
    if not secret:
        return
    column = 0
    cells = compiled(rf'(?:"([^"\n]*)"|([^{separator}\r\n]*))({separator}|\r?\n|$)')
    for cell in cells.finditer(source.text.replace("\r", "\n"), len(heading)):
        if column in secret:
            yield from _login(source, *cell.span(1 if cell[1] is not None else 2))
        column = column + 1 if cell[3] == separator else 0
