"""Telling a secret's value from a reference, a placeholder, a word or an id."""

from governed_agents.secrets.names import words_of
from governed_agents.secrets.source import MASK, compiled

_REFERENCE = (
    r"\$(?:[A-Z_][A-Z\d_]*|[A-Za-z_]+\d?|\d|env:\w+)(?:$|[/:.$\\])|\$\$?[({]|[#%]\{|\{\{|\{%|<%"
    r"|\{[\w.\[\]'\"()!:]*\}|(?:%\(?\w{0,40}\)?[sdvq%]:?){1,3}$"
    r"|<[\w .:/|-]+>|@\w+@$|__\w+__$|\\\(\w|`[a-z]+ "
    r"|(?:op|vault|ref\+\w+)://|arn:|ENC[(\[]|!(?:Ref|Sub|GetAtt|vault|secret|env)\b"
    r"|(?:~|\.\.?|/[a-z]{2,12})/[\w./-]+$|https?://[^@]*$|\$(?:2[abxy]|argon2\w*|[156]|apr1)\$"
    r"|(?:[~^]|[<>=]{1,2} ?)?\d{1,3}\.\d{1,3}[.-][\dx]?|(?:npm|workspace|file|sha\d+):"
)
_PLACEHOLDER = (
    r"(?i)(?:^|[^a-z])(?:your|example|placeholder|dummy|fake|sample|redacted|todo|change.?(?:me|it"
    r"|this)|replace|insert)(?:[^a-z]|$)|[_ -]here$|x{5}|\*{3}|\.\.\.|…|example(?:key)?$|^[\W_]*$"
    r"|^(?:true|false|yes|no|on|off|null|none|nil|undefined|required|optional|string\??|str|bool"
    r"|boolean|int|any|inherit|include|omit|same-origin|read|write|test|foo|bar|baz|xxx+|\d{1,3})$"
)
_NAMES_A_SECRET = (
    r"\b(?:pass(?:word|wd|phrase)?|pwd|secret|token|(?:api)?key|o?auth\w*|credential|session)s?\b"
)
_BOASTS = r"\b(?:super|very|top|my|really|strong|long)\b.*(?:secret|pass|key)"
_SENTENCE = r"(?i)\b(?:the|an?|is|are|to|of|for|not|must|be|with|or|if|in|and)\b|^[^\x00-\x7f]"
_EXPRESSION = r"[A-Za-z_$@][A-Za-z_]*(?:(?:\??\.|::|->)[A-Za-z_]+\d?)*(?:\(|\[[\"'\w]|<[A-Z])"
_ATTRIBUTE = r"[A-Za-z_]+(?:32|64)?(?:(?:\??\.|::|->)[A-Za-z_]+\d?)+[,;)!]*$|[a-z:]+:\)"
_CLASS_CHANGE = r"[a-z](?=[A-Z0-9])|[A-Z](?=[0-9])|[0-9](?=[A-Za-z])"
_WORDS = r"[A-Z]?[a-z]{2,}|[A-Z]{4,}(?![a-z])"
_UNPRONOUNCEABLE = r"(?i)^[^aeiouy]*$|[^aeiouy]{5}|q[^ul]|[jvz][^aeiouy]|[^aeiouyn]x|[^aeioub]j"
_UUID = r"(?i)[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}"


def is_stand_in(value: str) -> bool:
    """Whether it refers to a secret that is kept elsewhere, or shows where one would go."""
    if value.startswith(MASK) or compiled(_REFERENCE).match(value):
        return True
    return bool(compiled(_PLACEHOLDER).search(value))


def is_expression(value: str) -> bool:
    if compiled(_EXPRESSION).match(value):
        return not is_random(value) and (not _has_digit(value) or value[-1] in ")],;([")
    return bool(compiled(_ATTRIBUTE).match(value))


def is_label(value: str) -> bool:
    """Whether it is a field's name or a message, such as "access_token" or "Wrong password"."""
    if " " in value and compiled(_SENTENCE).search(value):
        return True
    if not compiled(r"(?:[A-Za-z_ .:/\[\]-]|\d(?=[_.-]))+").fullmatch(value) or is_random(value):
        return False
    words = " ".join(words_of(value))
    return bool(compiled(_NAMES_A_SECRET).search(words)) and not compiled(_BOASTS).search(words)


def is_password_like(value: str) -> bool:
    """Whether it is no plain word, name, number or path."""
    if len(value) < 6 or " " in value or not compiled(r"[A-Za-z]").search(value):
        return False
    return (
        _has_digit(value) or bool(compiled(r"[!@#%^&*+~$]\w").search(value, 1)) or is_random(value)
    )


def is_strong_password(value: str) -> bool:
    """Whether it is generated, or has the capitals and digits that password rules ask for."""
    is_mixed = compiled(r"(?=.*[a-z])(?=.*[A-Z])(?=.*\d)[^\s/:]{10,}").fullmatch(value)
    return bool(is_mixed) or is_generated(value)


def is_generated(value: str) -> bool:
    """Whether a program made it: random letters, hexadecimal digits or a UUID."""
    if " " in value:
        return False
    return is_random(value) or bool(compiled(rf"{_UUID}|(?!\d{{16}})[\da-f]{{16}}").search(value))


def is_random(value: str) -> bool:
    if len(value) < 12 or "\\" in value or "abcdef" in value.lower() or "123456" in value:
        return False
    changes = len(compiled(_CLASS_CHANGE).findall(value))
    # Words change between letter cases and digits far less often than random text does.
    if changes * 8 <= len(value):
        return False
    words = compiled(_WORDS).findall(value)
    in_words = sum(len(word) for word in words if not compiled(_UNPRONOUNCEABLE).search(word))
    is_busy = changes * 5 > len(value) and _has_digit(value)
    return in_words * 100 < sum(map(str.isalnum, value)) * (60 if is_busy else 40)


def _has_digit(value: str) -> bool:
    return bool(compiled(r"\d").search(value))
