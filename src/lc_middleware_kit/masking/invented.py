"""Finds what looks like a placeholder and stands for nothing, because a model made it up or garbled it."""

import re
from collections.abc import Iterable

from lc_middleware_kit._placeholders import loose_pattern, narrow, unknown
from lc_middleware_kit._text import Edit, splice
from lc_middleware_kit.masking.vault import Vault

_MAY_HOLD_ONE = re.compile("_[A-Z]?[0-9]|XX-[0-9]|-XXXX|NAME[0-9]|@[Hh]")
# With more of an address on either side, a placeholder would be restored into a stranger's address.
# After a slash it is part of a URL, which has rules of its own.
_LONGER_ADDRESS = re.compile(
    r"(?:(?<!\\)[a-z]|[a-z0-9][.+_-])u[0-9]{6,9}[a-z]?@hidden\.example|@hidden\.example[.-]?[a-z]{2}"
)
# Too short to be sure of: `ADDRESS_100` may well be a constant in a program.
_SHORT = re.compile(r"[A-Z_\\]+_[A-Z0-9]{3,5}")


def invented_in(text: str, vault: Vault, types: frozenset[str], given: Iterable[str] = ()) -> list[Edit]:
    """An edit that puts a mark in place of each. What stands in one of the `given` texts is not invented."""
    if not _MAY_HOLD_ONE.search(plain := narrow(text)):
        return []
    known = (
        (start, end, " " * (end - start))
        for start, end, (_, pii_type, _, _) in vault.placeholders_in(text)
        if pii_type != "email"
        or plain.endswith("/", 0, start)
        or not _LONGER_ADDRESS.search(plain, max(0, start - 2), end + 3)
    )
    rest = splice(plain, known)
    found = [
        match
        for match in loose_pattern(types | vault.types).finditer(rest)
        if not vault.is_reserved(match[0])
        and (match.lastgroup in vault.types or not _SHORT.fullmatch(match[0]))
    ]
    elsewhere = "\0".join(given) if found else ""
    return [(*match.span(), unknown(str(match.lastgroup))) for match in found if match[0] not in elsewhere]
