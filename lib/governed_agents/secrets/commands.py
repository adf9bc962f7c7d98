"""Masking the secrets in text that is stored or sent."""

import re

MASK = "[redacted]"

# One shell word or quoted text, and all that is left of one command.
_VALUE = r"""(?:"(?:[^"\\]|\\.){1,4096}"|\$?'[^']{1,4096}'|(?:[^\s"'&;|\\]|\\.)+)"""
_REST = r"""(?:"[^"]{0,4096}"|'[^']{0,4096}'|\\\n|[^\n&;|])+"""
_SECRET_NAME = (
    r"(?=[stpcadkru_-])"  # spares most positions the long list
    r"(?:secret|token|passw(?:or)?d|passphrase|pwd|credentials?|auth|[_-]key|apikey"
    r"|(?<![a-z])(?:pass|pw(?==))|(?:db|store|key|ssh|admin|user|root)pass)"
)
_ASSIGNS = r"[ \t]{0,16}(?::=|=>|={1,3}|:(?!:))[ \t]{0,16}"
_NAME_HINTS = ("secret", "token", "pass", "pwd", "pw=", "credential", "auth", "key")
# The option after which each of these programs takes a password.
_PASSWORD_OPTIONS = {
    ("mysql", "mariadb", "7z"): r"-p",
    ("sshpass", " login", "mongo", "twine"): r"-p\s?",
    ("zip ", "sqlcmd", "mosquitto", "ipmitool"): r"-P\s?",
    ("redis-cli",): r"(?:-a|(?i:auth))\s",
    ("ldap",): r"-w\s?",
    ("openssl",): r"-[kK]\s",
    ("ssh-keygen",): r"-[NP]\s",
    ("curl", "http ", "https "): r"""(?:-[uUa]|--(?:proxy-)?user)[\s=]?["']?[^\s:]{1,128}:""",
    ("curl",): r"-b\s",
    ("smb", "rpcclient"): r"-U\s?[^\s%]{1,128}%",
}
# Each pattern runs only on text that holds one of its hints. Group 1 is kept.
_PATTERNS = (
    (
        ("-----begin",),
        r"(?s)()-----BEGIN [A-Z ]{0,30}PRIVATE KEY.*?(?:-----END [A-Z ]{0,45}-----|\Z)",
    ),
    (("://",), r"(://[^\s/:@]{0,256}:)(?!\d+/)[^\s\"']{1,512}(?=@)"),
    (("://",), r"(https?://)[^\s/:@]{1,512}(?=@)"),
    (("://",), rf"(?i)([?&](?:key|sig|(?:x-\w{{1,8}}-)?signature)=){_VALUE}"),
    (("authorization", "cookie"), r"(?i)((?:authorization|cookie)\"?\s?:\s?\"?)[^\n\"']+"),
    (("bearer ",), r"(?i)(bearer )[\w.~+/=-]{8,}"),
    (_NAME_HINTS, rf"(?i)({_SECRET_NAME}(?:[_-]\w{{1,24}})?\\?[\"']?{_ASSIGNS}){_VALUE}"),
    (
        _NAME_HINTS,
        rf"(?i)(?=[._p-])((?<!\S)--?(?:[a-z]{{1,16}}-){{0,3}}(?:{_SECRET_NAME}|key)\s+(?!-)"
        rf"|[._](?:secret_access_key|(?:auth)?token|password)\s+|password\s+(?=')){_VALUE}",
    ),
    (("netrc", "nmcli"), rf"(\spassword\s+){_VALUE}"),
    (("identified by",), rf"(?i)(identified by\s+){_VALUE}"),
    *((programs, rf"(\s{option}){_VALUE}") for programs, option in _PASSWORD_OPTIONS.items()),
    # Commands that exist to store a secret, wherever in them it stands.
    (
        ("secret", "passw", "vault ", "cargo login", "put-parameter", "_user ", "securestring"),
        r"(?i)((?:\bsecrets? (?:set|put)|create[ -]secret|put-secret-value|put-parameter|htpasswd"
        r"|vault (?:login|write|kv put)|cargo login|ctl (?:add_user|change_password)"
        rf"|set password for|ConvertTo-SecureString) ){_REST}",
    ),
    # Text for a program that reads a secret from its input.
    (
        ("sudo -s", "passwd", "-stdin", "--with-token", "-fd ", "secret set", "secret put"),
        rf"((?:\becho|\bprintf|<<<) ){_REST}",
    ),
)
_TOKEN = re.compile(r"[A-Za-z0-9_+=-]{20,}")
_VENDOR_TOKEN = re.compile(
    r"(?<![A-Za-z0-9])(?:sk[-_]|[rp]k_(?:live|test)_|gh[opsur]_|github_pat_|glpat-|xox[a-z]-|xapp-"
    r"|A[KS]IA|AIza|ya29|npm_|pypi-|hf_|gsk_|dop_v1_|shp[a-z]{2}_|whsec_|eyJ)[\w+=-]{12,}"
)
_CLASS_CHANGE = re.compile(r"[a-z](?=[A-Z0-9])|[A-Z](?=[0-9])|[0-9](?=[A-Za-z])")
_HEX = re.compile(r"[0-9a-fA-F]{32,}")
_GIT_ID_LENGTH = 40


def redact(text: str) -> str:
    """Mask what looks like a credential, by its name, its place or its shape."""
    lowered = text.lower()
    for hints, pattern in _PATTERNS:
        for hint in hints:
            if hint in lowered:
                text = re.sub(pattern, rf"\1{MASK}", text)
                break
    return _TOKEN.sub(_mask_token, text)


def _mask_token(match: re.Match[str]) -> str:
    name, equals, value = match[0].rstrip("=").rpartition("=")
    value = _VENDOR_TOKEN.sub(MASK, value)
    if MASK in value or _looks_random(value):
        return name + equals + MASK
    return _VENDOR_TOKEN.sub(MASK, match[0])


def _looks_random(token: str) -> bool:
    if digits := _HEX.search(token):
        return len(digits[0]) != _GIT_ID_LENGTH
    if len(token) < 20 or token.lower() == token or not any(map(str.isdigit, token)):
        return False
    # Words change between letter cases and digits far less often than random text does.
    return len(_CLASS_CHANGE.findall(token)) * 4 > len(token)
