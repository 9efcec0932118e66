"""A model cannot see where a hidden name parts, so a field for one part of a name is given that part."""

import re
from typing import Any

from lc_middleware_kit._placeholders import NAME, placeholder, unspelled
from lc_middleware_kit.masking.names import is_surname_and_given_name
from lc_middleware_kit.masking.vault import Vault
from lc_middleware_kit.privacy.rewriter import Rewriter

_FIELDS = (
    re.compile(r"(?i:surname|(?:last|family)[ _-]?name|(?<![a-z])sei|myoji)s?$|姓$|名字$|苗字$"),
    re.compile(r"(?i:forename|(?:first|given)[ _-]?name|(?<![a-z])mei)s?$|(?:^|\.)名$"),
)


def with_name_parts(data: Any, vault: Vault) -> Any:
    """Data that a model wrote, with a full name cut down where the field is for a surname or a given name."""

    def cut(text: str, label: str | None) -> str:
        wanted = [index for index, field in enumerate(_FIELDS) if field.search(label or "")]
        for start, end, (code, pii_type, name, _) in vault.placeholders_in(text) if wanted else ():
            parts = [vault.entry(NAME, part) for part in unspelled(code).split("_")]
            if (start, end, pii_type, len(parts)) == (0, len(text), NAME, 2) and parts[0] and parts[1]:
                # A reading shares its codes with the kanji, whose parts are not what the model chose.
                is_spelled_so = all(part and part[2].casefold() in name.casefold() for part in parts)
                if is_spelled_so and is_surname_and_given_name(name, parts[0][2], parts[1][2]):
                    return placeholder(NAME, unspelled(code).split("_")[wanted[0]])
        return text

    return Rewriter(cut).value(data) if NAME in vault.types else data
