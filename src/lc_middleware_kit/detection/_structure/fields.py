"""Read fields that stand one to a line or an element: YAML, forms, XML and vCard."""

from collections.abc import Iterator

from lc_middleware_kit.detection._labels import DIRECT
from lc_middleware_kit.detection._pattern import pattern
from lc_middleware_kit.detection._structure.tables import Cell, Column, Table, field_tables
from lc_middleware_kit.detection._vocabulary import BUILDING, CITY

_LINE_FIELD = pattern(
    r"\n(?P<indent>[ \t]*+(?:[-*・■□●○◆] ?)?)(?:"
    r"""(?P<key>[^\W\d][\w.()/・ -]{0,40}+):(?!//)[ \t]*+(?!["'\[{|>])|<(?P<tag>[\w:-]{1,40}+)[^<>\n]*+>"""
    r"|(?<=- )(?=[^\n:]++(?:\n|\Z)))(?P<value>(?:[^\s<]++|[ \t]++(?![#\r\n]|\Z)|<(?!/))*+)"
)
_ELEMENT = pattern(r"><(?!t[dh]\b)([\w:-]{1,40}+)[^<>\n]*+>([^<>\n]{1,200}+)(?=</)")
_VCARD_FIELD = pattern(
    r"N(?<![^\n.]N)(?:;[^:\n]{0,80}+)?:([^\r\n]*;[^\r\n]*)|ADR(?:;[^:\n]{0,80}+)?:([^\r\n]*;[^\r\n]*)"
)
_COMPONENT = pattern("(?:^|(?<=[:;]))[^;]*")
_NAME_COMPONENTS = ("person_name",) * 3
_ADDRESS_COMPONENTS = (BUILDING, BUILDING, "address", CITY, "", "postal_code")


def line_fields(text: str) -> Iterator[Table]:
    """A field belongs to the nearest line above it that is indented less."""
    fields: dict[str, dict[str, list[Cell]]] = {}
    parents = [(-1, "")]
    for line in _LINE_FIELD.finditer("\n" + text):
        indent, key = len(line["indent"]), (line["key"] or line["tag"] or "").rstrip()
        while parents[-1][0] >= indent:
            parents.pop()
        if not line["value"]:
            parents.append((indent, key))
        elif key or len(parents) > 1:
            path = [name for _, name in parents[-2:]] + [key] * (key not in ("", "value"))
            cells = fields.setdefault(["", *path][-2], {}).setdefault(path[-1], [])
            cells.append((line.start("value") - 1, line["value"]))
    for element in _ELEMENT.finditer(text) if "><" in text else ():
        fields.setdefault("", {}).setdefault(element[1], []).append((element.start(2), element[2]))
    return field_tables(fields)


def vcards(text: str) -> Iterator[Table]:
    """The components of N and ADR are told by their place."""
    for found in _VCARD_FIELD.finditer(text):
        kinds, group = (_NAME_COMPONENTS, 1) if found[1] else (_ADDRESS_COMPONENTS, 2)
        components = zip(kinds, _COMPONENT.finditer(text, *found.span(group)), strict=False)
        yield [Column((kind, DIRECT), [(part.start(), part[0])]) for kind, part in components if part[0]]
