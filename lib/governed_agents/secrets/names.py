"""What the name of a variable, field or option says about its value."""

from enum import IntEnum
from functools import lru_cache

from governed_agents.secrets.source import compiled

_WORD = r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+"
_KEY_KINDS = (
    "api|access|secret|private|priv|signing|sign|encryption|encrypt|crypto|master|role|license"
    "|licence|account|app|application|client|auth|admin|service|shared|preshared|subscription"
    "|consumer|session|hmac|aes|jwt|deploy|webhook|write|stripe|openai"
)
_TOKEN_KINDS = (
    "api|access|auth|refresh|bearer|secret|private|session|bot|admin|service|oauth|personal|deploy"
    "|github|gh|gitlab|npm|slack|vault"
)
_SURE = (
    r"(?:pass(?:word|wd|phrase|code)|secret)s?\b|\bpsk\b|\w (?:pass|pwd|pw)\b"
    r"|(?:db|store|key|ssh|admin|user|root|require|bind|smtp|ftp|mail|sql)(?:pass|pwd|pw)\b"
    rf"|\b(?:\w*api|{_KEY_KINDS}) ?keys?\b|\b(?:{_TOKEN_KINDS}) ?tokens?\b"
    r"|masterauth|client key data"
)
_POSSIBLE = r"(?:token|key|auth|credential)s?\b|\b(?:pass|pwd?|creds?|salt|pat|cookie)\b"
_NO_SECRET = (
    r"\b(?:public|pub|publishable|primary|foreign|sort|cache|partition|idempotency|site|host|page"
    r"|next|row|object|i n|translation) (?:key|token)"
    r"|\b(?:first|second|render|one|multi|proxy) pass\b"
    r"|^(?:is|has|use|show|hide|no|forgot|existing|max|min|num|hashed) "
)
# After the word that names a secret, these leave it one ...
_SAME = (
    "prod production dev development staging stage test live local old new value val base b hex"
    " string str text plain raw default primary secondary backup v key json bytes confirmation"
)
# ... and these make it something that only describes one.
_ABOUT = (
    "file path dir url uri endpoint name names id ids arn ref type kind field label length len size"
    " count limit env var header param prefix pattern regex policy hash digest fingerprint sha"
    " algorithm alg method mode format error message msg hint prompt placeholder expiry expires ttl"
    " timeout version provider class command user username address host domain enabled required"
)
_LOGINS = ("TOKEN", "--token", "--pass", "pwd", "Pwd")
_SAME_WORDS, _ABOUT_WORDS = frozenset(_SAME.split()), frozenset(_ABOUT.split())


class Strength(IntEnum):
    NONE = 0
    POSSIBLE = 1  # `key`, `token`: a secret only if its value looks like one
    LIKELY = 2  # `PASSWORD_EU`: a secret unless its value is a plain word
    SURE = 3  # `password`, `apiKey`: a secret unless its value is clearly none


def words_of(name: str) -> list[str]:
    return [word.lower() for word in compiled(_WORD).findall(name)]


@lru_cache(maxsize=4096)
def strength_of(name: str) -> Strength:
    words = " ".join(words_of(name))
    if compiled(_NO_SECRET).search(words):
        return Strength.NONE
    for pattern, strength in ((_SURE, Strength.SURE), (_POSSIBLE, Strength.POSSIBLE)):
        if found := list(compiled(pattern).finditer(words)):
            rest = words[found[-1].end() :].split()
            if _SAME_WORDS.issuperset(rest):
                is_login = name in _LOGINS or (name.isupper() and name.endswith("_TOKEN"))
                return Strength.SURE if is_login else strength
            if rest[-1] in _ABOUT_WORDS:
                return Strength.NONE
            return Strength.LIKELY if strength is Strength.SURE else strength
    return Strength.NONE


def is_secret_name(name: str) -> bool:
    """Whether a variable of this name holds a secret, whatever its value."""
    return name.endswith("_PAT") or strength_of(name) is Strength.SURE
