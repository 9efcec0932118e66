"""URLs in text. A value in one goes to whoever runs its host, as soon as anything fetches it."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import NamedTuple
from urllib.parse import quote

from lc_middleware_kit._options import Names, names
from lc_middleware_kit._text import Edit, splice
from lc_middleware_kit.errors import ConfigurationError
from lc_middleware_kit.masking.vault import Vault

_START = (
    r"(?<![a-z0-9.+-])(?:[a-z][a-z0-9+.-]{0,30}+://|(?:https?|ftp|wss?|mailto|tel):|www\."
    r"|(?<!@)(?:[a-z0-9-]++\.)++[a-z]{2,}+(?::[0-9]+)?[/?#])|//(?=[\w.:\[\]-]*[.:])"
)
_LINK = re.compile(
    r"\](?:\(|:)\s*+<(?P<angled>[^>]*)"
    r"|\]\(\s*+(?P<markdown>\S*)"
    r"|\]:\s*+(?P<reference>[^\s/\\]*[/\\]\S*)"
    r"|(?:(?:src|srcset|href|action|poster|background|data|ping)\s*+=|url\()\s*+"
    r"""(?:"(?P<double>[^"]*)|'(?P<single>[^']*)|(?P<unquoted>[^\s>]*))"""
    rf'|"(?P<quoted>(?:{_START})(?:(?!\\n)[^"\s])*)'
    rf"|(?P<bare>(?:{_START})(?:(?!\\n)[^\s<>、。「」『』（）【】，]|(?<=[=?])[^\s<>])*)",
    re.IGNORECASE,
)
_BEGINS_AS_LINK = re.compile(rf"\s*(?={_START})", re.IGNORECASE)
_MAY_LEAVE = re.compile(r"[/\\:&]|www\.", re.IGNORECASE)
_MAY_HOLD_LINK = re.compile(r"[/\\&?#]|[a-z]:|www\.", re.IGNORECASE)
_PROSE_BEFORE = re.compile(r"[|,\x80-\U0010ffff][^=/?&#|,\x80-\U0010ffff]*$")
_PARENTHESES = re.compile(r"\\.|[()]")
_TAIL = re.compile(r"(?:[!#-'*-;=?-Z^-z~]*[\w/=#&%-])?", re.ASCII)
_HOST = re.compile(r"(?:(?:https?:)?//)?([a-z0-9.-]+)(?::[0-9]+)?[/?#]", re.IGNORECASE)


class Link(NamedTuple):
    """A URL that holds placeholders, up to the last character that surely belongs to it."""

    start: int
    end: int
    edits: Sequence[Edit]
    is_unfinished: bool  # The text ends in it, so a stream may yet add to it.
    is_prose: bool = False  # Its placeholder is in words or a cell that follow the URL with no space.


def links_in(text: str, edits: Sequence[Edit], *, is_argument: bool = False) -> Iterator[Link]:
    """The URLs that hold any of `edits`. A tool's argument that begins as a URL is one to its end."""
    if not edits or not _MAY_HOLD_LINK.search(text):
        return
    whole = _BEGINS_AS_LINK.match(text) if is_argument else None
    position = 0
    while span := (whole.end(), len(text), False) if whole else _next_span(text, position):
        start, end, is_bare = span
        inside = edits[bisect_left(edits, (start,)) : bisect_left(edits, (end,))]
        if is_prose := bool(is_bare and inside and _PROSE_BEFORE.search(text, start, inside[0][0])):
            inside = inside[:1]
        # With none of these before it, a placeholder is a whole attribute or a relative path.
        if inside and (_MAY_LEAVE.search(text, start, inside[-1][0]) or _HOST.match(text, start)):
            tail = _TAIL.match(text, inside[-1][1], max(end, inside[-1][1]))
            yield Link(start, tail.end() if tail else end, inside, end == len(text), is_prose)
        if whole:
            return
        position = inside[0][1] if is_prose else max(end, position + 1)


def keep_links(vault: Vault, text: str, written: Sequence[Edit]) -> None:
    """Remember the URLs of a masked text, given each placeholder's span and what stood there."""
    for start, end, inside, *_ in links_in(text, written):
        url = text[start:end]
        vault.keep_original(url, splice(url, ((a - start, b - start, value) for a, b, value in inside)))


def encoded(value: str, before: str) -> str:
    """A value as it is written in a URL that begins with `before`."""
    is_recipient = before.lower().startswith(("mailto:", "tel:")) and "?" not in before
    return quote(value, safe="@+()" if is_recipient else "", errors="replace")


class TrustedHosts:
    """The hosts that may be sent values. `*.example.com` stands for its subdomains."""

    def __init__(self, hosts: Names) -> None:
        self._hosts = {host.lower() for host in names("trusted_hosts", hosts)}
        if bad := sorted(host for host in self._hosts if not re.fullmatch(r"(\*\.)?[a-z0-9.-]+", host)):
            raise ConfigurationError(
                f'trusted_hosts lists names such as "crm.example.com" or "*.example.com", not {bad[0]!r}.'
            )

    def allow(self, before: str) -> bool:
        """Whether a URL that begins with `before` may go on with a value."""
        if before.lower().startswith(("mailto:", "tel:")):
            return True
        host = match[1].lower() if (match := _HOST.match(before)) else ""
        return any(host.endswith(name[1:]) if name[0] == "*" else host == name for name in self._hosts)


def _next_span(text: str, position: int) -> tuple[int, int, bool] | None:
    """The start and end of the next URL, and whether it is bare, so that a space would end it."""
    if (match := _LINK.search(text, position)) is None:
        return None
    start, end = match.span(str(match.lastgroup))
    if match.lastgroup == "markdown":
        end = _closing_parenthesis(text, start, end)
    elif match.lastgroup in ("bare", "quoted", "unquoted") and (inner := text.find("](", start, end)) > 0:
        end = inner  # A Markdown link that follows a trusted URL has its own host.
    return start, end, match.lastgroup == "bare"


def _closing_parenthesis(text: str, start: int, end: int) -> int:
    depth = 0
    for mark in _PARENTHESES.finditer(text, start, end):
        depth += {"(": 1, ")": -1}.get(mark[0], 0)
        if depth < 0:
            return mark.start()
    return end
