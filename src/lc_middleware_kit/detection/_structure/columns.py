"""Type each column once, from its header, its values and its neighbours, and apply that to every cell."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from functools import cache
from typing import NamedTuple

from lc_middleware_kit.detection._addresses.buildings import is_building
from lc_middleware_kit.detection._addresses.listed import listed_addresses
from lc_middleware_kit.detection._addresses.places import PREFECTURES
from lc_middleware_kit.detection._birth_dates import DATE, OLD
from lc_middleware_kit.detection._codes.handles import is_somebody
from lc_middleware_kit.detection._codes.secrets import is_key, is_password
from lc_middleware_kit.detection._finding import Finding, Span
from lc_middleware_kit.detection._labels import DIRECT, NEAR, Label
from lc_middleware_kit.detection._names.lexicon import name_parts
from lc_middleware_kit.detection._numbers.identifiers import identify
from lc_middleware_kit.detection._pattern import pattern
from lc_middleware_kit.detection._structure import names
from lc_middleware_kit.detection._structure.shapes import DIGIT_GROUP, SHAPES
from lc_middleware_kit.detection._structure.tables import Cell, Table
from lc_middleware_kit.detection._vocabulary import (
    BUILDING,
    CITY,
    GOODS,
    KEY,
    PERSON,
    THING,
    THING_KINDS,
    TYPE_OF,
    VAGUE,
)

_SAMPLE = 40
_NUMBER = pattern(r"[0-9](?:[- ]?[0-9]){6,18}")
_POSTAL_CODE = pattern("〒? ?[0-9]{3}-[0-9]{4}")
_SEVEN_DIGITS = pattern("[0-9]{7}(?<!00)")
# What a column with no telling header holds, if it has this shape and its table is about people.
_OF_PEOPLE = {
    "date_of_birth": pattern(
        rf"(?i)(?={OLD})(?:{DATE}).*|(?:-[0-9]{{4,8}}|1[01][0-9]{{6}}|[0-9]{{6,7}})00000"
    ),
    "my_number": pattern("[0-9]{4} [0-9]{4} [0-9]{4}"),
    "passport": pattern("[MT][A-Z][0-9]{7}"),
    "pension_number": pattern("(?!19|20)[0-9]{4}-[0-9]{6}"),
}
_TOLD_BY_SHAPE = ("date_of_birth", "address", "passport", "residence_card", "email")
_SPLIT = ("phone_number", "postal_code", "date_of_birth", "credit_card", "my_number", "pension_number")
_PERSONAL = frozenset(SHAPES) - {BUILDING, CITY}


class Typed(NamedTuple):
    """What a column was found to hold."""

    label: Label
    bare: bool = False
    needed: int = names.LIKELY  # how much a cell must look like a name
    shape: str = ""  # that of its cells, if not the usual one for its label


class Reading(NamedTuple):
    """A typed column, its findings, and the cells that are left to be read as running text."""

    label: Label
    cells: Sequence[Cell]
    findings: list[Finding]
    unread: Sequence[Cell]


def type_table(text: str, table: Table, types: Collection[str]) -> list[Reading]:
    """Type the columns of one table, and take the cells that hold one value of the `types`."""
    samples = [[value for _, value in cells[:: len(cells) // _SAMPLE + 1]] for _, cells in table]
    typed = [_alone(column.label, sample, types) for column, sample in zip(table, samples, strict=True)]
    kinds = [column.label[0] if column.label[1] == DIRECT else "" for column in typed]
    streets = [
        sample
        for sample, kind in zip(samples, kinds, strict=True)
        if kind == "address" and len(table) > 1 and any(map(SHAPES[kind].fullmatch, sample[:8]))
    ]
    present, readings = set(kinds), []
    split = [
        (column.label[0], len(sample))
        for column, sample in zip(typed, samples, strict=True)
        if column.label[0] in _SPLIT and _most(SHAPES[DIGIT_GROUP].fullmatch, sample)
    ]
    for index, (header, cells) in enumerate(table):
        column, values = typed[index], samples[index]
        kind = column.label[0]
        if split.count((kind, len(values))) > 1 and _most(
            SHAPES[DIGIT_GROUP].fullmatch, values
        ):  # tel1, tel2, tel3
            column = Typed((kind, DIRECT), shape=DIGIT_GROUP)
        elif values and kind in (PERSON, "person_name"):
            column = _whose_name(header, column, values, present)
        elif values and kind in ("address", BUILDING, CITY):
            column = _address_piece(
                column, values, [street[0] for street in streets[:2] if street is not values], present
            )
        elif len(values) > 1 and not kind and (streets or "person_name" in present):
            beside = (kinds[index - 1] if index else "", "".join(kinds[index + 1 : index + 2]))
            column = _by_neighbours(values, beside, present) or column
        readings.append(_read(text, cells, column, types))
    return readings


def address_pieces(text: str, cells: Sequence[Cell], types: Collection[str]) -> Reading:
    """Read a column of towns or buildings that is known to be a part of an address."""
    return _read(text, cells, Typed((BUILDING, DIRECT)), types)


def _most(test: Callable[[str], object], values: Sequence[str]) -> bool:
    return 2 * sum(map(bool, map(test, values))) > len(values)


def _alone(label: Label, values: list[str], types: Collection[str]) -> Typed:
    """A header that ends in a label decides. Any other needs the values to agree."""
    kind, distance = label
    if len(values) == 1 and kind not in ("person_name", PERSON, *_TOLD_BY_SHAPE):
        return Typed(label)
    if kind in THING_KINDS or kind == GOODS or (kind in SHAPES and distance == DIRECT) or not values:
        return Typed(label)
    if kind in _TOLD_BY_SHAPE:
        return Typed((kind, DIRECT) if _most(SHAPES[kind].fullmatch, values) else label)
    if _most(_NUMBER.fullmatch, values):
        return _numbers(label, values)
    if _most(SHAPES["email"].fullmatch, values):
        return Typed(("email", DIRECT))
    if "person_name" in types and kind in ("person_name", PERSON, "") and (found := _names(label, values)):
        return found
    if len(values) > 1 and _most(_is_address, values[:8]):
        return Typed(("address", DIRECT))
    return Typed(label)


def _numbers(label: Label, values: list[str]) -> Typed:
    """One number in ten passes a check digit by chance, so a column's values vote."""
    grouped = [value.replace(" ", "-") for value in values if _NUMBER.fullmatch(value)]
    verdicts = Counter(identify(number.replace("-", ""), number, label) for number in grouped)
    [(verdict, count)] = verdicts.most_common(1)
    if verdict and 4 * count >= 3 * len(values):
        return Typed((verdict[0], DIRECT), verdict[1])
    are_ids = not label[0] and not verdict and count > 3 and len(grouped[0].replace("-", "")) == 12
    return Typed((VAGUE, DIRECT) if are_ids else label)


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


def _whose_name(header: Label, column: Typed, values: list[str], present: set[str]) -> Typed:
    """A plain `name` is a product's beside a price, and a person's beside a birth date."""
    if header == (PERSON, NEAR) and GOODS in present and _PERSONAL.isdisjoint(present):
        are_people = column.label[0] == "person_name" and _most(names.is_full_name, values)
        return column if are_people else Typed((THING, DIRECT))
    if column.label == ("person_name", DIRECT):
        return column
    is_personal = header[1] != DIRECT and not present.isdisjoint(("date_of_birth", "email"))
    needed = names.POSSIBLE if is_personal and not values[0].isascii() else names.LIKELY
    return Typed(("person_name", DIRECT), needed=needed)


def _address_piece(column: Typed, values: list[str], streets: list[str], present: set[str]) -> Typed:
    """A town or a building is a piece of an address if the block numbers stand in another field."""
    is_piece = bool(streets) and values[0] not in streets[0] and values[0] not in PREFECTURES.split()
    if column.label[0] == "address":
        is_piece = is_piece or (CITY in present and any(map(str.isdigit, values)))
        return Typed((BUILDING, DIRECT)) if is_piece and not _most(_is_address, values[:8]) else column
    return column if is_piece else Typed((THING, DIRECT))


def _by_neighbours(values: list[str], beside: tuple[str, str], present: set[str]) -> Typed | None:
    """Type a column whose header says nothing, in a table of people or addresses."""
    is_postal = _SEVEN_DIGITS if beside[1] == "address" and values[0].isdigit() else _POSTAL_CODE
    if "address" in present and _most(is_postal.fullmatch, values):
        return Typed(("postal_code", DIRECT))
    if beside[0] == "address" and _most(is_building, values):
        return Typed((BUILDING, DIRECT))
    for kind, shape in _OF_PEOPLE.items():
        if kind not in present and _most(shape.fullmatch, values):
            return Typed((kind, DIRECT), bare=kind == "my_number")
    return None


def _is_address(value: str) -> bool:
    return next(listed_addresses(value), (1,))[0] == 0


def _read(text: str, cells: Sequence[Cell], column: Typed, types: Collection[str]) -> Reading:
    kind, distance = column.label
    type = TYPE_OF.get(kind, kind)
    found: list[Finding] = []
    if type not in types or distance != DIRECT or (kind not in SHAPES and kind != "person_name"):
        return Reading(column.label, cells, found, cells)
    if kind == "person_name":
        return Reading(column.label, cells, found, _take_names(text, cells, column.needed, found))
    unread, fits, is_any_word = (
        [],
        SHAPES[column.shape or kind].fullmatch,
        kind in ("secret", KEY, "social_handle"),
    )
    for start, value in cells:
        shape = fits(value)
        if shape and (not is_any_word or _is_code(kind, shape["value"], text[start - 1 : start])):
            first, last = shape.span("value")
            found.append(Finding(type, start + first, start + last, (), column.bare))
        else:
            unread.append((start, value))
    return Reading(column.label, cells, found, unread)


def _is_code(kind: str, value: str, before: str) -> bool:
    """After `=` or `: `, a plain word is more likely a variable or a type than a value."""
    is_literal = before not in ("=", " ")
    if kind == "social_handle":
        return (
            is_somebody(value)
            and (is_literal or not value.isalpha())
            and value.lower() not in ("null", "none", "nan", "true", "false")
        )
    return is_key(value) if kind == KEY else is_password(value, is_literal=is_literal)


def _take_names(text: str, cells: Sequence[Cell], needed: int, found: list[Finding]) -> list[Cell]:
    @cache
    def parts_of(value: str) -> tuple[Span, ...] | None:
        is_name = names.is_name_shaped(value) if needed == names.ORDINARY else names.grade(value) >= needed
        return name_parts(value, 0, len(value)) if is_name else None

    unread = []
    for start, value in cells:
        end = start + len(value)
        if (parts := parts_of(value)) is not None:
            found.append(
                Finding("person_name", start, end, tuple([(start + a, start + b) for a, b in parts]))
            )
        else:
            is_doubtful = needed > names.ORDINARY and value.isascii() and " " in value
            least = names.LIKELY if is_doubtful else max(needed, names.POSSIBLE)
            found += names.names_from(text, start, end, least)
            unread.append((start, value))
    return unread
