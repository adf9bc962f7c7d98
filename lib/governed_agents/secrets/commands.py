"""Secrets that are known by their place in a program's arguments."""

from collections.abc import Iterator

from governed_agents.secrets import values
from governed_agents.secrets.source import Secret, Source, Syntax, compiled

# One shell word or quoted text, and all that is left of one command.
_VALUE = r"""(?:"((?:[^"\\\n]|\\.)+)|\$?'([^'\n]+)|((?:[^\s"'`&;|\\]|\\.)+))"""
_REST = r"""((?:"[^"]{0,4096}"|'[^']{0,4096}'|\\\n|[^\n&;|])+)"""
_ANY_OPTION = r"""-(?<=[ "']-)(?:[pPawkKNuUbc]|-user|-proxy-user)"""
# The option after which each of these programs takes a password.
_PASSWORD_OPTIONS = {
    ("mysql", "mariadb", "7z", "rar "): r"-p",
    ("sshpass", " login", "mongo", "twine", "cqlsh", "cypher-shell", "useradd"): r"-p\s?",
    ("zip ", "sqlcmd", "bcp ", "mosquitto", "ipmitool"): r"-P\s?",
    ("redis-cli", "valkey-cli"): r"-a\s",
    ("ldap", "-generic-password", "-internet-password"): r"-w\s?",
    ("openssl", "nuget"): r"-[kK]\s",
    ("ssh-keygen",): r"-[NP]\s",
    ("curl", "http ", "https "): r"""(?:-[uUa]|--(?:proxy-)?user)[\s=]?["']?[^\s:]{0,128}:""",
    ("snmp",): r"-c\s",
    ("lftp",): r"-u\s[^\s,]{1,128},",
    ("curl",): r"-b\s",
    ("smb", "rpcclient"): r"""-U\s?["']?[^\s%]{1,128}%""",
}
# Each pattern runs only on text that holds one of its hints.
_STORED = (
    (("redis-cli",), rf"(?i)\sauth\s{_VALUE}"),
    (("cookie",), r"""(?i)cookie"?: ?"?([\w.-]{1,60}=[^\n"']+)"""),
    (("/user:",), rf"(?i)/user:\S{{1,128}} (?!/){_VALUE}"),
    (
        ("base64",),
        r"""\b(?:echo|printf) (?:-n )?["']?[\w.@-]{1,64}:([^\s"']{1,200})["']? ?\| ?base64""",
    ),
    # Commands that exist to store a secret, wherever in them it stands.
    (
        ("secret", "passw", "vault ", "cargo login", "put-parameter", "_user ", "securestring"),
        r"(?i)(?:\bsecrets? (?:set|put)|create[ -]secret|put-secret-value|put-parameter|htpasswd"
        r"|vault (?:login|write|kv put)|cargo login|ctl (?:add_user|change_password)"
        rf"|set password for|ConvertTo-SecureString|wpa_passphrase) {_REST}",
    ),
    # Text for a program that reads a secret from its input.
    (
        ("sudo -s", "passwd", "-stdin", "--with-token", "-fd ", "secret set", "secret put"),
        rf"(?:\becho|\bprintf|<<<) {_REST}",
    ),
)


def arguments(source: Source) -> Iterator[Secret]:
    yield from _after_options(source)
    if source.syntax is Syntax.COMMAND:
        for found in _stored(source.text, source.lowered):
            yield Secret(*found, "argument", False)
    elif source.syntax is not Syntax.CODE:
        yield from _stored_by_script(source)


def _after_options(source: Source) -> Iterator[Secret]:
    text, position = source.text, 0
    while option := compiled(_ANY_OPTION).search(text, position):
        position = option.end()
        before = source.lowered[max(position - 300, 0) : position].replace("\\\n", "")
        command = compiled(r"\n|&&|\|\|| \| |; ").split(before)[-1]
        for programs, pattern in _PASSWORD_OPTIONS.items():
            if not any(program in command for program in programs):
                continue
            if found := compiled(pattern + _VALUE).match(text, option.start()):
                start, position = found.span(found.lastindex or 0)
                value = text[start:position]
                is_sample = source.syntax is not Syntax.COMMAND and values.is_label(value)
                if not is_sample and not values.is_stand_in(value):
                    yield Secret(start, position, "argument", values.is_generated(value))
                break


def _stored(text: str, lowered: str) -> Iterator[tuple[int, int]]:
    for hints, pattern in _STORED:
        if any(hint in lowered for hint in hints):
            for found in compiled(pattern).finditer(text):
                yield found.span(found.lastindex or 0)


def _stored_by_script(source: Source) -> Iterator[Secret]:
    """In a file, only the words of such a command that look like passwords."""
    hints = ("chpasswd", "htpasswd", "-stdin", "sudo -s", "securestring", "create secret", "_user ")
    if not any(hint in source.lowered for hint in hints):
        return
    for line in compiled(r".+").finditer(source.text):
        for start, end in _stored(line[0], source.lowered[line.start() : line.end()]):
            words = compiled(r"""[^\s"'=:]+""")
            for word in words.finditer(source.text, line.start() + start, line.start() + end):
                if values.is_password_like(word[0]) and not values.is_stand_in(word[0]):
                    yield Secret(*word.span(), "argument", False)
