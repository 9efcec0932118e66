"""Read addresses that name a prefecture or a municipality of Japan Post's list."""

import re
from collections.abc import Iterator

from lc_middleware_kit.detection._addresses.buildings import building_end
from lc_middleware_kit.detection._addresses.grammar import BLOCK, LETTER, NOUN, NUMERAL, QUANTITY, SURE_BLOCK
from lc_middleware_kit.detection._addresses.places import PREFECTURES, municipalities, spelling, towns_of
from lc_middleware_kit.detection._finding import Span
from lc_middleware_kit.detection._pattern import HIRAGANA, KANJI, KATAKANA, any_of, pattern

_LONGEST_NAME = 9
_MUNICIPALITY_END = pattern(
    rf"[市区町村郡](?=[{KANJI}{KATAKANA}{HIRAGANA}〇 ・A-Za-z-]{{0,40}}?"
    rf"(?:[0-9]|丁目|番|{NUMERAL}[-ーの]?{NUMERAL}))"
)
_PREFECTURE = pattern(
    lambda: (
        any_of(form for name in PREFECTURES.split() for form in (name, name[:-1]))
        + rf"[ 、]?(?:[{KANJI}]{{1,4}}[郡島])?\Z"
    )
)
# A municipality that has been merged away, or is made up.
_PREFECTURE_AND_ANY_NAME = pattern(lambda: rf"{any_of(PREFECTURES)} ?(?:{LETTER}|[○◯×△]){{1,7}}\Z")
_TOWN_AND_BLOCK = pattern(
    rf" ?(?P<town>(?:{LETTER}|[A-Za-z]|[ ・](?={LETTER})|(?<=[{KATAKANA}])-){{0,36}}?)"
    rf"(?P<gap> ?)(?P<block>{BLOCK})"
)
# The few ways in which hiragana stand in a place name that the list does not have.
_PLACE_NAME = pattern(
    rf"(?:{NOUN}|[ ・]|(?<=[{KANJI}])[のがつ](?={NOUN})|(?<=[上下])が?る|(?<=入)る|(?<=[通入下上])り"
    rf"|(?<=字)[{HIRAGANA}]++)*(?:[いろはにほへと]|(?<=[{KATAKANA}])[-の])?"
)
_PARTICLE = pattern("[のでにはがをともへや]|から|まで|より|内[のでに]")
_DATE_OR_PRICE = pattern("[0-9](?:[年月円]|日(?!本))")
_RURAL_OR_KYOTO = pattern(r"字|町\Z|[上下]が?[るル]|[東西]入")
_LABELLED_TOWN = pattern(rf"住所[は:\" ]{{1,4}}({LETTER}{{5,30}}+)(?! ?[0-9])")
_ENDING = pattern("[市区町村郡]")
_KYOTO = pattern("通.+(?:[上下]が?[るル]|[東西]入)")
_NOT_A_HAMLET = pattern("の.|.+ .")
_WORD = pattern(rf"(?!番|地先|先|在住|付近|宛|[甲乙丙区組](?!{NOUN})){NOUN}|[A-Za-z]")


def listed_addresses(text: str) -> Iterator[Span]:
    position = floor = 0
    while anchor := _MUNICIPALITY_END.search(text, position):
        position = anchor.end()
        if span := _address_at(text, position, floor):
            yield span
            position = floor = span[1]


def towns_after_a_label(text: str) -> Iterator[Span]:
    """After 住所, a listed neighbourhood is an address even with no block number."""
    for label in _LABELLED_TOWN.finditer(text):
        for ending in _ENDING.finditer(text, *label.span(1)):
            name, end = _innermost(text, _municipality(text, ending.end(), label.start(1)), ending.end())
            if name and (known := _listed_length(text[end : label.end()], towns_of(name))):
                yield label.start(1), end + known
                break


def _municipality(text: str, end: int, floor: int) -> str:
    """The longest listed name that ends at `end`."""
    listed = municipalities()
    name = spelling(text[max(floor, end - _LONGEST_NAME) : end])
    while name and name not in listed:
        name = name[1:]
    return name


def _address_at(text: str, end: int, floor: int) -> Span | None:
    """Read the address whose first municipality ends at `end`."""
    name = _municipality(text, end, floor)
    start = end - len(name)
    prefecture = (_PREFECTURE if name else _PREFECTURE_AND_ANY_NAME).search(
        text, max(floor, start - 13), start
    )
    if not name and not prefecture:
        return None
    name, end = _innermost(text, name, end)
    rest = _TOWN_AND_BLOCK.match(text, end)
    if not rest:
        return None
    known = _listed_length(rest["town"], towns_of(name)) if name else 0
    if not known and _PARTICLE.match(rest["town"]):
        return None
    end, is_building = building_end(text, rest.end())
    if _is_address(rest, known, has_prefecture=bool(prefecture), has_building=is_building):
        return prefecture.start() if prefecture else start, end
    return None


def _innermost(text: str, name: str, end: int) -> tuple[str, int]:
    """Go on from a county to its town or village, and from a city to its ward."""
    start = end + text.startswith(" ", end)
    endings = {"郡": "町村", "市": "区"}.get(name[-1:], "")
    inner = text[start : start + _LONGEST_NAME]
    while (size := max(map(inner.rfind, endings), default=0) + 1) > 1:
        if (inner_name := spelling(inner[:size])) in municipalities():
            return inner_name, start + size
        inner = inner[: size - 1]
    return name, end


def _listed_length(town: str, towns: frozenset[str]) -> int:
    """How much of the text is a neighbourhood of the list."""
    skipped = 2 if town.startswith("大字") else town.startswith(("字", "の"))
    name = spelling(town[skipped:])
    while name and name not in towns:
        name = name[:-1]
    return skipped + len(name) if name else 0


def _is_address(rest: re.Match[str], known: int, *, has_prefecture: bool, has_building: bool) -> bool:
    """The vaguer the block numbers, the more the place must be one that exists."""
    text, end, town, block = rest.string, rest.end(), rest["town"], rest["block"]
    if SURE_BLOCK.search(block):
        return "を" not in town and (known > 0 or len(town) < 16) and not _DATE_OR_PRICE.match(text, end - 1)
    is_read_out = known > 0 and town[known:] == "の" and not block.isnumeric()  # 柏市の西町の7の2
    if not (is_read_out or _PLACE_NAME.fullmatch(town, known)) or (
        QUANTITY.match(text, end) and not has_building
    ):
        return False
    placed = known > 0 or bool(_RURAL_OR_KYOTO.search(town))
    if not block.isnumeric():
        return placed or has_prefecture or "番" in block or not town
    if _KYOTO.search(town):
        return True
    if _NOT_A_HAMLET.match(town, known) or not (placed or (has_prefecture and not rest["gap"])):
        return False
    return has_building or (has_prefecture and known > 0) or not _WORD.match(text, end)
