"""Find secrets by their own form or by the syntax around them, and tell a password from a word or code."""

import re
from collections.abc import Iterator

from lc_middleware_kit.detection._finding import Finding, Span
from lc_middleware_kit.detection._layout import Layout
from lc_middleware_kit.detection._pattern import pattern

_UNBROKEN = pattern("[-_.A-J](?:(?<=[-_.])[A-Za-z0-9]{12}|(?<=A)(?:[KS]IA|Iza)|(?<=eyJ))")
_SIGN = pattern("[!#$%*@](?<=[A-Za-z0-9_-].)(?:(?<=[0-9].)|[A-Za-z0-9!#$%*_-]{2})")
_PREFIXES = (
    r"(?:[sparkt]k|key|tok|token|secret|whsec|whs|pat|api|gh[a-z]|github_pat|glpat|xox[a-z]|xapp|hf"
    r"|npm|pypi"
    r"|shp[a-z]{2}|lsv2|gsk|xai|pplx|tvly|dop_v1|GOCSPX|[a-z]{2,8}[-_](?:live|test|prod))[-_]"
)
_KEY = pattern(
    rf"(?<![A-Za-z0-9_-])(?:(?:{_PREFIXES}(?=[\w-]*?[A-Za-z0-9]{{12}})|AIza|ya29\."
    rf"|SG\.)[A-Za-z0-9_-]{{12,}}+(?:\.[\w-]{{20,}})?"
    r"|A[KS]IA[A-Z0-9]{16}|eyJ[A-Za-z0-9_-]{8,}+\.[A-Za-z0-9_-]{6,}+(?:\.[A-Za-z0-9_-]++)?)"
)
_PRIVATE_KEY = (
    r"(-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,6}-----\s*+(?:[A-Za-z-]+: .*\s++)*+"
    r"[A-Za-z0-9+/=]{16,}+(?:\s++[A-Za-z0-9+/=]{16,}+|[A-Za-z0-9+/=.…\s]{0,40}(?=-----END))*+"
    r"(?:-----END [A-Z ]{1,40}-----)?)"
)
_REST_OF_WORD = pattern("[^!-~]")
_SYNTAX_HINT = pattern(
    r"[-:/cCdD](?:(?<=:)//|(?<= -)[pu]|---B|(?<=[0-9]{6}-)[0-9]{6}-|(?<=asic) |(?i:(?<=identified) )"
    r"|services/|webhooks/)"
)
_IN_SYNTAX = [
    (hint, pattern(source))
    for hint, source in {
        "private key": _PRIVATE_KEY,
        "://": r"://(?!(?:postgres|root|guest):(?:postgres|root|guest)@)[^\s:/@]{0,64}:([^\s/]{1,128})@(?=[\w\[])",
        "hooks": r"(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/([A-Za-z0-9_/-]{20,})",
        " -p": r"""(?:mysql\w*|mariadb|sshpass)\b[^\n|]{0,80}? -p(?:(?<=sshpass -p) )?['"]?([^\s'"]{4,})""",
        " -u ": r"""curl\b[^\n|]{0,200}? -u ['"]?[^\s:'"]{1,64}:([^\s'"]{4,})""",
        "identified ": r"""(?i)identified (?:with \w+ )?by ['"]([^'"\n]{1,128})['"]""",
        "回復キー": r"(?<![-0-9])([0-9]{6}(?:-[0-9]{6}){7})",
        "recovery": r"(?<![-0-9])([0-9]{6}(?:-[0-9]{6}){7})",
        "basic ": r"(?i:authorization)\W{1,4}Basic ([A-Za-z0-9+/]{8,}=*)",
    }.items()
]
# Capitals, small letters, digits and a sign, in one word, are what password rules ask for.
_COMPLEX = pattern(
    r"""(?<![!#-&*-9;-~])(?=[!-~]*[a-z])(?=[!-~]*[A-Z])(?=[!-~]*[0-9][!-~]*[0-9])(?![A-Za-z]+#[0-9]+\b"""
    r"""|\w+![A-Z$]+[0-9])"""
    r"(?<![a-z]')(?!(?<=:)\w+@|\w+@[0-9a-f]{6,8}\b)(?![\w!#$%*-]{25})(?=[!-~]{8})[A-Za-z][A-Za-z0-9_-]{1,20}"
    r"(?:[!#$%*@][A-Za-z0-9!#$%*_-]{2,20}+|(?<=[a-z][0-9]{4})[!#$]|(?<=[a-z][0-9]{2})[#$])"
    r"(?![(/=@&:\[A-Za-z0-9]|\.[A-Za-z0-9])"
)
_LOGIN = pattern("ログイン|アカウント|管理画面|パス|pw|login|account|admin")
_USER_AND_PASSWORD = pattern(r" / (?<=[a-z0-9] / )([!-.0-~]{7,40})(?![!-~])")
_STAND_IN = pattern(
    r"(?i)[$<{%\[(*•●.~/\\-]|.*(?:x{4}|\*{3}|\.\.\.|your|example|dummy|redacted|filtered|masked"
    r"|sensitive|placeholder|changeme|\$\{|://|\ufffc)"
    r"|(?:my|new|old|the|some|test|db|user)?[-_]?(?:pass(?:word|wd)?|pwd|secret|token|key|string|str"
    r"|null|none|nil"
    r"|true|false|yes|no|required|optional|hidden|text|undefined)\Z"
)
_CODE = pattern(
    r"[A-Za-z_][\w.&]*[(\[<]|[A-Za-z_]\w*(?:(?:\.|->|::)[A-Za-z_]\w*)+\Z(?<![0-9]{2})|[A-Z0-9]+"
    r"(?:_[A-Z0-9]+)+\Z"
    r"|[a-z]+(?:_[a-z]+)*[0-9]?\Z(?<!hunter2)|[A-Za-z_./'-]+[:,]?\Z|\w+=[a-z_]+[.,(]|[0-9]+"
    r"(?:[-./:][0-9]+)+\Z"
)
_TERM = pattern(
    r"(?i).*(?:sha-?[0-9]|aes-?[0-9]|rsa-?[0-9]|ed25519|base(?:32|64)|utf-?[0-9]|x\.?509|pkcs|rfc"
    r"|argon2|oauth|u?int[0-9]"
    r"|(?:win(?:dows)?|office|ios|python|\bv)-?[0-9]|[0-9](?:bit|byte|char|day|min|sec|hour)"
    r"|\.(?:com?|jp|net|org|io|js|ts|py|rb|md|txt|csv|pdf|png|jpe?g|zip|exe|log|pem|html?|xlsx?|docx?"
    r"|json|ya?ml)\Z|=[^=]|/[0-9])"
)
_MIXED = pattern(
    r"(?=.*[a-z]|[A-Z]*[0-9]+[A-Z]+[0-9][A-Z0-9]*\Z)(?=.*[0-9].*[0-9]|.*[0-9].*[!#$%&*@?]"
    r"|.*[!#$%&*@?].*[0-9]).{7}"
)
_RANDOM = pattern(
    r"(?=.*?(?:(?=[A-Za-z0-9]{8})[A-Za-z]*(?:[0-9]+[A-Za-z]+[0-9]|[0-9]+[a-z]+[A-Z]|[0-9]{6}[a-z])"
    r"|[0-9a-f]{8}-[0-9a-f]{4}-))"
    r"[\w+/=.:~|$-]{10,}\Z"
)


def find_secrets(layout: Layout) -> Iterator[Finding]:
    text = layout.text
    if len(layout.ascii) < 8:
        return
    for start, end in _words_with(_UNBROKEN, layout):
        for key in _KEY.finditer(text, start, end):
            if is_key(key[0]) or key[0].startswith(("AKIA", "eyJ")):
                yield Finding("secret", *key.span())
    for start, end in _words_with(_SIGN, layout):
        yield from (Finding("secret", *found.span()) for found in _COMPLEX.finditer(text, start, end))
    for pair in _USER_AND_PASSWORD.finditer(text) if " / " in text and _LOGIN.search(layout.lowered) else ():
        if looks_like_a_password(pair[1]):
            yield Finding("secret", *pair.span(1))
    for hint, syntax in _IN_SYNTAX if _SYNTAX_HINT.search(layout.ascii) else ():
        for found in syntax.finditer(text) if hint in layout.lowered else ():
            if found[1].startswith("-----") or not _STAND_IN.match(found[1]):
                yield Finding("secret", *found.span(1))


def _words_with(hint: re.Pattern[str], layout: Layout) -> Iterator[Span]:
    """The stretches around a hint, up to the end of its word."""
    position = 0 if hint.search(layout.ascii) else len(layout.text)
    while found := hint.search(layout.text, position):
        end = _REST_OF_WORD.search(layout.text, found.end())
        start, position = max(position, found.start() - 48), end.start() if end else len(layout.text)
        yield start, position


def is_password(value: str, *, is_literal: bool) -> bool:
    """Tell whether what a password's label points at is one. Only a literal may be a plain word."""
    if len(value) < 4 or (_STAND_IN.match(value) and not value.startswith(("$2", "$argon", "$6$"))):
        return False
    return is_literal or not (_CODE.match(value) or (_TERM.match(value) and len(value) < 12))


def looks_like_a_password(value: str) -> bool:
    """Tell whether a word that only stands near the label is odd enough to be one."""
    return bool(_MIXED.match(value)) and not _TERM.match(value) and is_password(value, is_literal=False)


def is_term(value: str) -> bool:
    """Tell whether a word is a file's, a standard's or a version's name."""
    return bool(_TERM.match(value))


def is_key(value: str) -> bool:
    return bool(_RANDOM.match(value)) and not _STAND_IN.match(value) and not _CODE.match(value)
