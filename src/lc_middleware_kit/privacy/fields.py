"""A model cannot cut a hidden name or reformat a hidden date, so a field is given the form that it needs."""

import re
from collections.abc import Iterator
from itertools import count, takewhile
from typing import Any

from langchain_core.utils.function_calling import convert_to_openai_function

from lc_middleware_kit._placeholders import NAME, placeholder, spelled, unspelled
from lc_middleware_kit.detection.spellings import canonical
from lc_middleware_kit.masking.codes import Entry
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
            codes = unspelled(code).split("_")
            if (start, end, pii_type, len(codes)) == (0, len(text), NAME, 2):
                surname, given = (_spelled_as_in(name, part, vault) for part in codes)
                if surname and given and is_surname_and_given_name(name, surname[2], given[2]):
                    return placeholder(NAME, (surname, given)[wanted[0]][0])
        return text

    return Rewriter(cut).value(data) if NAME in vault.types else data


def _spelled_as_in(name: str, code: str, vault: Vault) -> Entry | None:
    """The spelling of a part that stands in this full name, which may be the reading of another."""
    spellings = takewhile(bool, (vault.entry(NAME, spelled(code, number)) for number in count()))
    return next((entry for entry in spellings if entry and entry[2] in name), None)


def with_iso_dates(data: Any, schema: Any, vault: Vault) -> Any:
    """Restored data, with `1975-04-09` for `1975年4月9日` wherever a tool or a schema declares a date."""
    if "date_of_birth" not in vault.types:
        return data
    fields = set(_date_fields(schema if isinstance(schema, dict) else convert_to_openai_function(schema)))

    def standard(text: str, label: str | None) -> str:
        return canonical("date_of_birth", text) if label and label.rpartition(".")[2] in fields else text

    return Rewriter(standard).value(data) if fields else data


def _date_fields(schema: Any, name: str = "") -> Iterator[str]:
    if isinstance(schema, list):
        for option in schema:
            yield from _date_fields(option, name)
    elif isinstance(schema, dict):
        if schema.get("format") in ("date", "date-time"):
            yield name
        for key, part in schema.items():
            for field, inner in (
                part.items() if key == "properties" and isinstance(part, dict) else [(name, part)]
            ):
                yield from _date_fields(inner, field)
