"""Finds what looks like a placeholder and stands for nothing, because a model made it up or garbled it."""

import re
from collections.abc import Iterable

from lc_middleware_kit._placeholders import loose_pattern, narrow, unknown
from lc_middleware_kit._text import Edit, splice
from lc_middleware_kit.masking.vault import Vault

_MAY_HOLD_ONE = re.compile("_[A-Z]?[0-9]|XX-[0-9]|@[Hh]")
# Too short to be sure of: `ADDRESS_100` may well be a constant in a program.
_SHORT = re.compile(r"[A-Z_\\]+_[A-Z0-9]{3,5}")


def invented_in(text: str, vault: Vault, types: frozenset[str], given: Iterable[str] = ()) -> list[Edit]:
    """An edit that puts a mark in place of each. What stands in one of the `given` texts is not invented."""
    if not _MAY_HOLD_ONE.search(plain := narrow(text)):
        return []
    rest = splice(plain, ((start, end, " " * (end - start)) for start, end, _ in vault.placeholders_in(text)))
    found = [
        match
        for match in loose_pattern(types | vault.types).finditer(rest)
        if not vault.is_reserved(match[0])
        and (match.lastgroup in vault.types or not _SHORT.fullmatch(match[0]))
    ]
    elsewhere = "\0".join(given) if found else ""
    return [(*match.span(), unknown(str(match.lastgroup))) for match in found if match[0] not in elsewhere]
