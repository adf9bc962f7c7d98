"""Secrets that are known by their own shape: vendors' tokens, private keys and random text."""

from collections.abc import Iterator

from governed_agents.secrets.source import Secret, Source, Syntax, compiled
from governed_agents.secrets.values import is_generated, is_random, is_strong_password

_SHORTEST = 20
_IN_TOKEN = bytes(chr(byte).isalnum() or chr(byte) in "_-+/" for byte in range(256))
# Most long runs are names: no digits, or few and only at the end of a word.
_NAME_OR_PATH = (
    r"(?!A[KS]IA|AIza|eyJ|hf_|gh._|sk[-_]|glpat|npm_)"
    r"[A-Za-z_/+-]*(?:(?<=[a-z]{4})\d{1,3}(?:[_/-][a-z_/-]*)?)?"
)
_VENDOR = (
    r"(?<![A-Za-z0-9])(?:(?:sk-|[sr]k_|gh[opsur]_|github_pat_|gl(?:pat|rt|dt|ptt|cbt|sa|c)[-_]"
    r"|xox[a-z]-|xapp-|AIza|GOCSPX-|npm_|pypi-|hf_|gsk_|xai-|pplx-|r8_|do[opr]_v1_|shp[a-z]{2,3}_"
    r"|whsec_|sq0[a-z]{3}-|lin_api_|ntn_|secret_|dckr_pat_|sbp_|sb_secret_|pscale_|PMAK-|NRAK-|figd_"
    r"|sntry[su]_|ATATT|tskey-|xkeysib-|rubygems_|nvapi-|lsv2_|pcsk_|nfp_|pul-|lgt_|AGE-SECRET-KEY-"
    r"|pat-[a-z]{2}\d-|key-(?=[\da-f]{32})|dapi(?=[\da-f]{32})|SK(?=[\da-f]{32}))[\w-]{16,}"
    r"|A[KS]IA[A-Z\d]{16}|eyJ[\w-]{10,}\.[\w.-]{10,}|LS0tLS1CRUdJTi[\w+/]{0,20}"
    r"(?:UFJJVkFURS|BSSVZBVEU|QUklWQVRF)[\w+/]+|[\da-f]{32}-us\d{1,2}\b)"
)
# Tokens whose long part follows a short prefix and a dot or a colon.
_LEADS_A_TOKEN = r"(?:\b(?:SG|ya29|hv[sbr]|dp\.[a-z]{2}|atlasv1)\.|\b\d{8,10}:(?=AA)|bot\d{8,10}:)"
_WEBHOOK = (
    r"(?:hooks\.slack\.|discord(?:app)?\.|webhook\.office\.)"
    r"com/(?:services|workflows|triggers|api/webhooks|webhookb2)/([\w/@-]{20,})"
)
_NEAR_A_SECRET = r"(?i)(?:pass(?:word|wd)|secret|token|key|credentials?|bearer)\b[^\n,;(]{0,40}$"
_NEAR_AN_ID = (
    r"(?i)sha\d|sha\b|md5|hash|digest|sum\b|integrity|h1:|commit|rev\b|etag|nonce|finger|base64"
    r"|href|src=|pub|ssh-|cert|signature|expect|assert|ids?\b|://\S*$"
)
_PATH = r"(?:^|/)(?:[a-z_-]{3,}|[A-Z][a-z]{3,})/|/[a-z_-]{4,}$"
_KEY_START = r"-BEGIN [A-Z\d ]{0,30}PRIVATE KEY(?: BLOCK)?-+|- BEGIN SSH2 [A-Z ]{0,20}PRIVATE KEY"
# What stands between a key's lines in a file of its own, in YAML, or in strings of JSON or code.
_KEY_LINE = (
    r"(?:[\s\"'`,.;#>*-]|\\{1,4}[rn]?(?!\\)|\+(?=[\s\"'])|//\s|b(?=[\"'])"
    r"|(?:Proc-Type|DEK-Info|Version|Comment):[^\n\\]{0,100}(?=[\n\\]))*"
)


def private_keys(source: Source) -> Iterator[Secret]:
    text = source.text
    if not source.hints or "PRIVATE KEY" not in text:
        return
    position = 0
    while header := compiled(_KEY_START).search(text, position):
        position, is_first = header.end(), True
        while gap := compiled(_KEY_LINE).match(text, position, position + 400):
            line = compiled(r"[A-Za-z\d+/=]+").match(text, gap.end())
            if not line or line[0] in ("END", "BEGIN"):
                break
            is_short = len(line[0]) < _SHORTEST
            is_last = "-END " in text[line.end() : line.end() + 40]
            if is_short and (not is_last or (is_first and source.syntax is not Syntax.COMMAND)):
                break
            yield Secret(*line.span(), "private-key", True)
            position, is_first = line.end(), False


def tokens(source: Source) -> Iterator[Secret]:
    # Searching bytes for long runs is many times faster than any pattern.
    text, classes = source.text, source.ascii.translate(_IN_TOKEN) + b"\0"
    long_run, end = b"\1" * _SHORTEST, 0
    is_name = compiled(_NAME_OR_PATH).fullmatch
    is_file = source.syntax is not Syntax.COMMAND
    word = text.strip() if is_file and len(text) < 200 else ""
    is_alone = compiled(r"[\w!@#$%^&*+/~-]+=*").fullmatch(word) and is_strong_password(word)
    if is_alone and not compiled(rf"{_NEAR_AN_ID}|revision|version").search(source.name):
        yield Secret(text.index(word), text.index(word) + len(word), "random", False)
    while (start := classes.find(long_run, end)) >= 0:
        end = classes.find(b"\0", start)
        if is_file and is_name(text, start, end) and not text.endswith(("SG.", ":"), 0, start):
            continue
        found = list(_vendors(source, start, end)) or list(_unnamed(source, start, end))
        yield from found
        end = max(end, found[-1].end) if found else end


def _vendors(source: Source, start: int, end: int) -> Iterator[Secret]:
    text = source.text
    if text.endswith((".", ":"), 0, start):
        nearby = max(start - 24, 0), start + 2
        if (hook := compiled(_WEBHOOK).search(text, nearby[0], end + 200)) and _is_issued(hook[1]):
            yield Secret(*hook.span(1), "token", True)
        lead = compiled(_LEADS_A_TOKEN).search(text, *nearby)
        if lead and lead.end() == start and _is_issued(text[start : _dotted_end(text, end)]):
            yield Secret(lead.start(), _dotted_end(text, end), "token", True)
    if text.endswith("Q~", 0, start) and _is_issued(text[start:end]):  # an Azure application's
        yield Secret(max(start - 6, 0), _dotted_end(text, end), "token", True)
    if text.startswith(".", end) and text.startswith(("eyJ", "M", "N"), start):
        end = _dotted_end(text, end)
        if compiled(r"[MN][\w-]{22,27}\.[\w-]{6}\.[\w-]{27,}").fullmatch(text, start, end):
            yield Secret(start, end, "token", True)  # a Discord bot's
    if text.endswith(("sha256=", "sha512-", "h1:"), 0, start):
        return
    for found in compiled(_VENDOR).finditer(text, start, end):
        token = found[0]
        if "EXAMPLE" in token or "xxxxxx" in token.lower():
            continue
        is_real = _is_issued(token) or token.startswith(("AKIA", "ASIA"))
        if is_real or (source.syntax is Syntax.COMMAND and compiled(r"[^\W_]{16}").search(token)):
            yield Secret(*found.span(), "token", is_real)


def _is_issued(token: str) -> bool:
    """After a vendor's prefix, little more is needed than that it is no run of words."""
    if "abcdef" in token.lower():
        return False
    return is_generated(token) or bool(compiled(r"[a-z\d][A-Z][A-Z\d]|\d[a-z]+\d").search(token))


def _dotted_end(text: str, end: int) -> int:
    rest = compiled(r"(?:\.[\w-]{1,8192}){1,4}").match(text, end)
    return rest.end() if rest else end


def _unnamed(source: Source, start: int, end: int) -> Iterator[Secret]:
    text = source.text
    run = text[start:end]
    is_path = "/" in run and compiled(_PATH).search(run)
    if source.syntax is Syntax.COMMAND:
        if "/" in run and not is_path and is_random(run):
            yield Secret(start, end, "random", False)
        for part in compiled(r"[\w+-]{20,}").finditer(text, start, end):
            if _is_opaque(part[0]):
                yield Secret(*part.span(), "random", False)
    elif not is_path:
        before = source.before(start)[-80:]
        is_text = source.syntax is not Syntax.CODE or before.lstrip().startswith(("#", "//"))
        is_announced = is_text and compiled(_NEAR_A_SECRET).search(before)
        is_placed = is_announced or _stands_alone(source, start, end)
        if is_placed and is_generated(run) and not compiled(_NEAR_AN_ID).search(before):
            yield Secret(start, end, "random", False)


def _is_opaque(word: str) -> bool:
    if digits := compiled(r"[\da-fA-F]{32,}").search(word):
        return len(digits[0]) != 40  # a commit's id
    return is_random(word) and (not word.islower() or (word.isalnum() and len(word) >= 24))


def _stands_alone(source: Source, start: int, end: int) -> bool:
    """Whether it is a whole value of a key's size, and neither an id nor a line of encoded data."""
    run, around = source.text[start:end], source.text[max(start - 2, 0) : start]
    if ".env" in source.name and around.endswith(("=", '="')) and len(run) >= 32:
        return True
    if len(run) == 66 and run.startswith("0x"):
        return bool(compiled(r"(?i)accounts|wallet|signer").search(source.before(start)))
    if not 32 <= len(run) <= 56 or run.islower() or run.isupper():
        return False
    is_value = around.endswith(("'", '"', "`", "=", ": ", "= "))
    is_data = compiled(r"[\w+/]{60}").search(source.text, max(start - 100, 0), start)
    is_id = compiled(r"0x|[a-z]{2,8}_|.*[_-].*[_-].*[_-]").match(run)
    return is_value and not is_data and not is_id and is_random(run)
