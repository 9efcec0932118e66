"""Type each column once, from its header, its values and its neighbours, and apply that to every cell."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import NamedTuple

from lc_middleware_kit.detection._addresses.buildings import is_building
from lc_middleware_kit.detection._addresses.listed import listed_addresses
from lc_middleware_kit.detection._addresses.places import PREFECTURES
from lc_middleware_kit.detection._finding import Finding
from lc_middleware_kit.detection._labels import DIRECT, NEAR, Label
from lc_middleware_kit.detection._names.lexicon import name_parts
from lc_middleware_kit.detection._numbers.identifiers import identify
from lc_middleware_kit.detection._pattern import pattern
from lc_middleware_kit.detection._structure import names
from lc_middleware_kit.detection._structure.shapes import SHAPES
from lc_middleware_kit.detection._structure.tables import Cell, Column, Table
from lc_middleware_kit.detection._vocabulary import BUILDING, CITY, GOODS, PERSON, THING, THING_KINDS, VAGUE

_SAMPLE = 40
_NUMBER = pattern(r"[0-9](?:[- ]?[0-9]){6,18}")
_POSTAL_CODE = pattern("〒? ?[0-9]{3}-[0-9]{4}")
_SEVEN_DIGITS = pattern("[0-9]{7}(?<!00)")
# A date before 2007, written out or as pandas' milliseconds at midnight.
_OLD_DATE = pattern(
    r"(?:19[2-9][0-9]|200[0-6])[-/年,].*|(?:昭和|[Ss])[0-9]{1,2}[-/.年].*"
    r"|(?:-[0-9]{4,8}|1[01][0-9]{6}|[0-9]{6,7})00000"
)
_PERSONAL = frozenset(SHAPES) - {BUILDING, CITY}


class Typed(NamedTuple):
    """What a column was found to hold."""

    label: Label
    bare: bool = False
    needed: int = names.LIKELY  # how much a cell must look like a name


def type_table(
    text: str, table: Table, types: Collection[str]
) -> Iterator[tuple[Column, Label, list[Finding], Sequence[Cell]]]:
    """Each column with what it holds, its findings, and the cells that are left to be read as running text."""
    samples = [[value for _, value in cells[:: len(cells) // _SAMPLE + 1]] for _, cells in table]
    typed = [_alone(column.label, sample, types) for column, sample in zip(table, samples, strict=True)]
    for index, (_, cells) in enumerate(table):
        column = _among(index, typed, samples)
        kind, distance = column.label
        type = "address" if kind in (BUILDING, CITY) else kind
        found: list[Finding] = []
        if type in types and distance == DIRECT:
            if kind == "person_name":
                cells = _take_names(text, cells, column.needed, found)
            elif kind in SHAPES:
                cells = _take(cells, kind, type, column.bare, found)
        yield table[index], column.label, found, cells


def _most(test: Callable[[str], object], values: Sequence[str], fewest: int = 1) -> bool:
    count = sum(map(bool, map(test, values)))
    return count >= fewest and 2 * count > len(values)


def _alone(label: Label, values: list[str], types: Collection[str]) -> Typed:
    """A header that ends in a label decides. Any other needs the values to agree."""
    kind, distance = label
    if kind in (*THING_KINDS, GOODS) or (kind in SHAPES and distance == DIRECT) or not values:
        return Typed(label)
    if kind in ("date_of_birth", "address", "passport", "residence_card", "email"):
        return Typed((kind, DIRECT) if _most(SHAPES[kind].fullmatch, values) else label)
    if len(values) == 1 and kind not in ("person_name", PERSON):
        return Typed(label)
    if _most(_NUMBER.fullmatch, values):
        return _numbers(label, values)
    if _most(SHAPES["email"].fullmatch, values):
        return Typed(("email", DIRECT))
    if "person_name" in types and kind in ("person_name", PERSON, "") and (found := _names(label, values)):
        return found
    if len(values) > 2 and _most(_is_address, values[:8]):
        return Typed(("address", DIRECT))
    return Typed(label)


def _numbers(label: Label, values: list[str]) -> Typed:
    """One number in ten passes a check digit by chance, so a column's values vote."""
    grouped = [value.replace(" ", "-") for value in values if _NUMBER.fullmatch(value)]
    verdicts = Counter(identify(number.replace("-", ""), number, label) for number in grouped)
    [(verdict, count)] = verdicts.most_common(1)
    if verdict and 4 * count >= 3 * len(values):
        return Typed((verdict[0], DIRECT), verdict[1])
    return Typed((VAGUE, DIRECT) if not label[0] and not verdict and count > 3 else label)


def _names(label: Label, values: list[str]) -> Typed | None:
    is_sure = label == ("person_name", DIRECT)
    if not is_sure and not _most(names.NAME.match, values):
        return None
    grades = [names.grade(value) for value in dict.fromkeys(values)]
    possible, likely = (sum(grade >= least for grade in grades) for least in (names.POSSIBLE, names.LIKELY))
    if label[0]:
        agree = 2 * (possible if is_sure else likely) >= len(grades) > 1
    else:  # places are surnames too, so lone words prove nothing
        agree = 2 * likely > len(grades) and grades.count(names.FULL) >= max(2, len(grades) / 4)
    if agree:
        are_all = is_sure or (len(grades) > 7 and possible >= 0.9 * len(grades))
        return Typed(("person_name", DIRECT), needed=names.ORDINARY if are_all else names.POSSIBLE)
    return Typed(label, needed=names.POSSIBLE if is_sure else names.LIKELY) if label[0] else None


def _among(index: int, typed: list[Typed], samples: list[list[str]]) -> Typed:
    """Settle a doubtful column by the others in its table."""
    column, values = typed[index], samples[index]
    kind, distance = column.label
    if kind not in ("", PERSON, "person_name", "address", BUILDING, CITY) or not values:
        return column
    kinds = [other.label[0] if other.label[1] == DIRECT else "" for other in typed]
    if kind == PERSON or (kind == "person_name" and distance != DIRECT):
        if GOODS in kinds and _PERSONAL.isdisjoint(kinds) and column.label == (PERSON, NEAR):
            return Typed((THING, DIRECT))
        is_record = not {"date_of_birth", "email"}.isdisjoint(kinds) and column.label[1] != DIRECT
        return Typed(("person_name", DIRECT), needed=names.POSSIBLE if is_record else names.LIKELY)
    if kind == "person_name" or (not kind and len(values) < 2):
        return column
    streets = [
        sample
        for sample, other in zip(samples, kinds, strict=True)
        if other == "address" and sample is not values and _most(SHAPES["address"].fullmatch, sample[:8])
    ]
    if kind:
        # A town or a building is a piece of an address if the block numbers stand in another field.
        is_piece = streets and values[0] not in streets[0][0] and values[0] not in PREFECTURES.split()
        if kind == "address":
            return Typed((BUILDING, DIRECT)) if is_piece and not _most(_is_address, values[:8]) else column
        return column if is_piece else Typed((THING, DIRECT))
    before, after = kinds[index - 1] if index else "", "".join(kinds[index + 1 : index + 2])
    if streets and before == "address" and _most(is_building, values):
        return Typed((BUILDING, DIRECT))
    if streets and _most(_POSTAL_CODE.fullmatch, values):
        return Typed(("postal_code", DIRECT))
    if after == "address" and _most(_SEVEN_DIGITS.fullmatch, values):
        return Typed(("postal_code", DIRECT))
    if "person_name" in kinds and "date_of_birth" not in kinds and _most(_OLD_DATE.fullmatch, values):
        return Typed(("date_of_birth", DIRECT))
    return column


def _is_address(value: str) -> bool:
    return next(listed_addresses(value), (1,))[0] == 0


def _take(cells: Sequence[Cell], kind: str, type: str, bare: bool, found: list[Finding]) -> list[Cell]:
    rest, fits = [], SHAPES[kind].fullmatch
    for start, value in cells:
        if shape := fits(value):
            first, last = shape.span("value")
            found.append(Finding(type, start + first, start + last, (), bare))
        else:
            rest.append((start, value))
    return rest


def _take_names(text: str, cells: Sequence[Cell], needed: int, found: list[Finding]) -> list[Cell]:
    rest = []
    for start, value in cells:
        end = start + len(value)
        if names.is_name_shaped(value) if needed == names.ORDINARY else names.grade(value) >= needed:
            found.append(Finding("person_name", start, end, name_parts(text, start, end)))
        else:
            found += names.names_from(text, start, end, max(needed, names.POSSIBLE))
            rest.append((start, value))
    return rest
