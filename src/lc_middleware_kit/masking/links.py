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
    rf"|(?P<bare>(?:{_START})(?:(?!\\n)[^\s<>、。「」『』（）【】，])*)",
    re.IGNORECASE,
)
_BEGINS_AS_LINK = re.compile(rf"\s*(?={_START})", re.IGNORECASE)
_MAY_LEAVE = re.compile(r"[/\\:&]|www\.", re.IGNORECASE)
_MAY_HOLD_LINK = re.compile(r"[/\\&?#]|[a-z]:|www\.", re.IGNORECASE)
_PARENTHESES = re.compile(r"\\.|[()]")
_TAIL = re.compile(r"(?:[!#-'*-;=?-Z^-z~]*[\w/=#&%-])?", re.ASCII)
_HOST = re.compile(r"(?:(?:https?:)?//)?([a-z0-9.-]+)(?::[0-9]+)?[/?#]", re.IGNORECASE)


class Link(NamedTuple):
    """A URL that holds placeholders, up to the last character that surely belongs to it."""

    start: int
    end: int
    edits: Sequence[Edit]
    is_unfinished: bool  # The text ends in it, so a stream may yet add to it.


def links_in(text: str, edits: Sequence[Edit], *, is_argument: bool = False) -> Iterator[Link]:
    """The URLs that hold any of `edits`. A tool's argument that begins as a URL is one to its end."""
    if not edits or not _MAY_HOLD_LINK.search(text):
        return
    whole = _BEGINS_AS_LINK.match(text) if is_argument else None
    for start, end in [(whole.end(), len(text))] if whole else _spans(text):
        inside = edits[bisect_left(edits, (start,)) : bisect_left(edits, (end,))]
        # With none of these before it, a placeholder is a whole attribute or a relative path.
        if inside and (_MAY_LEAVE.search(text, start, inside[-1][0]) or _HOST.match(text, start)):
            tail = _TAIL.match(text, inside[-1][1], max(end, inside[-1][1]))
            yield Link(start, tail.end() if tail else end, inside, end == len(text))


def keep_links(vault: Vault, text: str, written: Sequence[Edit]) -> None:
    """Remember the URLs of a masked text, given each placeholder's span and what stood there."""
    for start, end, inside, _ in links_in(text, written):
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


def _spans(text: str) -> Iterator[tuple[int, int]]:
    position = 0
    while match := _LINK.search(text, position):
        start, end = match.span(str(match.lastgroup))
        if match.lastgroup == "markdown":
            end = _closing_parenthesis(text, start, end)
        elif match.lastgroup in ("bare", "quoted", "unquoted") and (inner := text.find("](", start, end)) > 0:
            end = inner  # A Markdown link that follows a trusted URL has its own host.
        yield start, end
        position = max(end, match.start() + 1)


def _closing_parenthesis(text: str, start: int, end: int) -> int:
    depth = 0
    for mark in _PARENTHESES.finditer(text, start, end):
        depth += {"(": 1, ")": -1}.get(mark[0], 0)
        if depth < 0:
            return mark.start()
    return end
