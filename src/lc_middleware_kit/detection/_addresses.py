"""Find addresses: a listed municipality, a neighbourhood, block numbers and a building."""

from collections.abc import Iterator

from lc_middleware_kit.detection._buildings import building_end, building_line
from lc_middleware_kit.detection._finding import Finding, Span
from lc_middleware_kit.detection._labels import DIRECT
from lc_middleware_kit.detection._numbers import UNIT
from lc_middleware_kit.detection._page import Page
from lc_middleware_kit.detection._pattern import HIRAGANA, KANJI, KATAKANA, NUMERALS, any_of, pattern
from lc_middleware_kit.detection._places import PREFECTURES, all_towns, municipalities, spelling, towns_of

_NOUN = f"[{KANJI}{KATAKANA}]"
_LETTER = f"[{KANJI}{KATAKANA}{HIRAGANA}]"
_KANJI_NUMBER = f"[{NUMERALS}壱弐参]{{1,7}}+"
_MARK = "(?:丁目|丁(?![字寧])|番地|番(?![町丁目組号館街線])|号(?![線店車館棟室]))"
# A kanji numeral is a number only where its neighbours say so: 三ノ輪 and 六本木 are towns.
_FIRST = rf"(?:[0-9]{{1,5}}+(?![0-9])|{_KANJI_NUMBER}(?=丁目|丁[0-9{NUMERALS}]|番(?![町丁])|[-ーの][0-9{NUMERALS}]))"
_NEXT = rf"(?:[0-9]{{1,5}}+(?![0-9])|{_KANJI_NUMBER}(?={_MARK}|[-ー]|[^{KANJI}]|\Z))"
_NOT_A_PHONE = r"(?!0[0-9]{1,4}[-(]|[0-9]{3}-[0-9]{4})"
_DISTRICT = (
    r"[0-9]{1,4}(?:条通?|線|地割|番町|番丁|番耕地|街区|区|字|の町|ノ町|の通り?|部|号(?=[0-9])"
    rf"|丁目(?:[上下]が?る|(?=[東西南北字]|{_NOUN}{{1,4}}[0-9]+番)))"
)
_BLOCK = (
    rf"(?:{_DISTRICT}(?:(?:{_NOUN}|の){{1,10}}?|[- ])?(?={_FIRST}))*"
    rf"{_FIRST}{_MARK}?"
    rf"(?:(?: ?- ?|[ーのノ・]|(?<=[目地番丁]) ?[東西南北]?|-[A-Za-zイロハ甲乙]-?){_NOT_A_PHONE}{_NEXT}{_MARK}?){{0,6}}"
)

_MUNICIPALITY_END = pattern(
    rf"[市区町村郡](?=[{KANJI}{KATAKANA}{HIRAGANA}〇 ・A-Za-z-]{{0,40}}?(?:[0-9]|丁目|番|[{NUMERALS}][-ーの][{NUMERALS}]))"
)
_NEXT_MUNICIPALITY = pattern(rf" ?({_LETTER}{{1,7}}?[区町村]町?)")
_TOWN_AND_BLOCK = pattern(
    rf" ?(?P<town>(?:{_LETTER}|[A-Za-z]|[ ・](?={_LETTER})|(?<=[{KATAKANA}])-){{0,36}}?)(?P<gap> ?)(?P<block>{_BLOCK})"
)
_PREFECTURE_BEFORE = pattern(
    lambda: (
        rf"(?:{any_of(PREFECTURES)}|{any_of(name[:-1] for name in PREFECTURES.split())})[ 、]?(?:[{KANJI}]{{1,4}}[郡島])?\Z"
    )
)
_PREFECTURE_AND_NAME = pattern(lambda: rf"{any_of(PREFECTURES)} ?(?:{_LETTER}|[○◯×△]){{1,7}}\Z")
_SURE_BLOCK = pattern(rf"丁目|番地|地割|条.*[0-9]|番.+号|[0-9{NUMERALS}][-ーの].+[-ーの]")
# Kana that can stand in a place name which the list does not have.
_PLACE_NAME = pattern(
    rf"(?:{_NOUN}|[ ・]|(?<=[{KANJI}])[のがつ](?={_NOUN})|(?<=[上下])が?る|(?<=入)る|(?<=[通入下上])り"
    rf"|(?<=字)[{HIRAGANA}]+)*(?:[いろはにほへと]|(?<=[{KATAKANA}])[-の])?"
)
_PARTICLE = pattern("[のでにはがをともへや]|から|まで|より|内[のでに]")
_QUANTITY = pattern(
    rf"{UNIT}|[:/~〜+][0-9]|\.[0-9]|,[0-9]{{3}}(?![-0-9])|[mg](?![a-z])|つ|[位度社校軒部室駅代期世番号線店件戸棟週歩畳坪品種条章項館]|か所|km|cm"
)
_DATE_OR_PRICE = pattern("[0-9][年月円]|[0-9]日(?!本)")
_RURAL_OR_KYOTO = pattern(r"字|町\Z|[上下]が?[るル]|[東西]入")
_NOT_A_HAMLET = pattern("の.|.+ .")
_WORD_AFTER = pattern(rf"(?!番|地先|先|在住|付近|宛|[甲乙丙区組](?!{_NOUN})){_NOUN}|[A-Za-z]")

_BLOCK_HINT = pattern(
    rf"[丁番-](?:(?<=丁)目|(?<=番)地|(?<=[0-9]番)[0-9]|(?<=-)(?<![0-9]{{5}}-)(?<=[0-9]-)[0-9]{{1,3}}(?![0-9]))"
)
_BLOCK_START = pattern(
    rf"(?:(?<={_LETTER}) ?[1-9{NUMERALS}][0-9{NUMERALS}]{{0,3}}|(?<![-.\w])[1-9][0-9]{{0,2}})\Z"
)
_WHOLE_BLOCK = pattern(rf" ?{_BLOCK}")
_PLACE_BACKWARDS = pattern(
    rf"(?:{_NOUN}|(?<=[{KANJI}])[のが](?=[{KANJI}])(?<=[丘関門森内台]の|[丘関谷崎]が)){{1,30}}"
)
_FIELD_BACKWARDS = pattern(rf"(?:{_LETTER}|[○◯×△]| (?={_LETTER})){{0,40}}")
_KANA_ADDRESS = pattern(f"[{KATAKANA} ]{{2,}}(?:ケン|ト|フ|ドウ)[{KATAKANA} ]+(?:シ|ク|グン)[{KATAKANA} ]+")
_LABEL_WORD = pattern("(?:.*(?:住所|所在地|ジュウショ|届け先|送付先|配送先)[はが]?|現?) ?")

_LATIN_WORD = r"[A-Z][A-Za-zōūŌ]*+(?:-[A-Za-zōū]++)*+"
_LATIN_HINTS = ("-ku", "-shi", "-cho", "-machi", "-gun", "tokyo", "osaka", "japan", " city")
_LATIN = pattern(
    r"(?<![-0-9A-Za-z])(?:(?:#|Room )?[0-9]{1,4}F?,? )?"
    rf"(?:(?:{_LATIN_WORD} ){{1,4}}(?:Bldg\.?|Building|Tower|Heights|Mansion)(?: #?[0-9]{{1,4}}F?)?,? )?"
    r"[0-9]{1,4}(?:[- ][Cc]home)?(?:[- ][0-9]{1,4}(?=-)|-[0-9]{1,4}){1,3}(?:,? [0-9]{1,2}-chome)?"
    rf"(?:,? (?!Tel|TEL|Phone|Fax|FAX){_LATIN_WORD}){{2,7}}"
)
_LATIN_PLACE = pattern(r"-(?:ku|shi|cho|machi|gun)\b|, (?:tokyo|osaka|japan)\b| city\b")

_POSTAL_BEFORE = pattern(r"(?<![-0-9A-Za-z])([0-9]{3}[- ]?[0-9]{4})(?:[\s,、:|\"')]|<br ?/?>){0,6}\Z")
_POSTAL_AFTER = pattern(r"[ ,(]{1,3}([0-9]{3}-[0-9]{4})(?![-0-9])")
_POSTAL_AND_PREFECTURE = pattern(
    lambda: rf"([0-9](?<![-0-9A-Za-z][0-9])[0-9]{{2}}-[0-9]{{4}})\s?{any_of(PREFECTURES)}"
)


def find_addresses(page: Page) -> Iterator[Finding]:
    """Find addresses, and the postal codes that need no label because they stand beside one."""
    text = page.text
    spans = list(_from_municipalities(text))
    if "-" in text or "丁" in text or "番" in text:
        spans += _from_blocks(page, spans.copy())
    if "-" in text:
        if any(map(page.lowered.__contains__, _LATIN_HINTS)):
            spans += (m.span() for m in _LATIN.finditer(text) if _LATIN_PLACE.search(page.lowered, *m.span()))
        yield from (Finding("postal_code", *m.span(1)) for m in _POSTAL_AND_PREFECTURE.finditer(text))
    # A building on the next line is a finding of its own, so that replacing it joins no lines.
    spans += filter(None, [building_line(text, end) for _, end in spans])
    page.addresses = sorted(spans)
    for start, end in spans:
        yield Finding("address", start, end)
        for code in (_POSTAL_BEFORE.search(text, max(0, start - 20), start), _POSTAL_AFTER.match(text, end)):
            if code:
                yield Finding("postal_code", *code.span(1))


def _from_municipalities(text: str) -> Iterator[Span]:
    position = 0
    while anchor := _MUNICIPALITY_END.search(text, position):
        floor, position = position, anchor.end()
        if span := _address_at(
            text, anchor.end(), floor if text[floor - 1 : floor] not in "市区町村郡" else 0
        ):
            yield span
            position = span[1]


def _address_at(text: str, end: int, floor: int) -> Span | None:
    """Read the address whose first municipality ends at `end`."""
    listed = municipalities()
    before = spelling(text[max(floor, end - 9) : end])
    name = next((before[cut:] for cut in range(len(before) - 1) if before[cut:] in listed), None)
    start = end - len(name or "")
    prefecture = (_PREFECTURE_BEFORE if name else _PREFECTURE_AND_NAME).search(
        text, max(floor, start - 13), start
    )
    if not name and not prefecture:
        return None
    while (inner := _NEXT_MUNICIPALITY.match(text, end)) and name and name[-1] in "郡市":
        unit = spelling(inner[1])
        unit = unit if unit in listed else unit[:-1]
        if unit not in listed or (name[-1] == "市") != (unit[-1] == "区"):
            break
        name, end = unit, inner.start(1) + len(unit)
    match = _TOWN_AND_BLOCK.match(text, end)
    if not match:
        return None
    town, block, end = match["town"], match["block"], match.end()
    known = _listed_prefix(town, towns_of(name)) if name else 0
    last, is_building = building_end(text, end)
    if not known and _PARTICLE.match(town):
        return None
    if _SURE_BLOCK.search(block):
        sure = "を" not in town and (len(town) < 16 or known) and not _DATE_OR_PRICE.match(text, end - 1)
    elif not _PLACE_NAME.fullmatch(town, known) or (_QUANTITY.match(text, end) and not is_building):
        sure = False
    elif block.isdigit():  # one number alone may be anything
        placed = known or _RURAL_OR_KYOTO.search(town) or (prefecture and not match["gap"])
        goes_on = _WORD_AFTER.match(text, end) and not is_building and not (prefecture and known)
        sure = placed and not goes_on and not _NOT_A_HAMLET.match(town, known)
    else:
        sure = known or prefecture or _RURAL_OR_KYOTO.search(town) or "番" in block or not town
    return (prefecture.start() if prefecture else start, last) if sure else None


def _listed_prefix(town: str, towns: frozenset[str]) -> int:
    """How much of the text is a neighbourhood of the list."""
    skipped = 2 if town.startswith("大字") else town.startswith(("字", "の"))
    name = spelling(town[skipped:])
    return next((skipped + size for size in range(min(len(name), 16), 0, -1) if name[:size] in towns), 0)


def _from_blocks(page: Page, taken: list[Span]) -> Iterator[Span]:
    """Find addresses with no listed municipality, by their block numbers and a town or a label."""
    text = page.text
    position = 0
    for stop, resume in [*taken, (len(text), len(text))]:
        while hint := _BLOCK_HINT.search(text, position, stop):
            position = hint.end()
            number = _BLOCK_START.search(text, max(0, hint.start() - 5), hint.start())
            block = number and _WHOLE_BLOCK.match(text, number.start())
            if block and (start := _place_start(page, block.start(), block.end())) is not None:
                position, _ = building_end(text, block.end())
                yield start, position
        position = max(position, resume)


def _place_start(page: Page, start: int, end: int) -> int | None:
    text = page.text
    if _QUANTITY.match(text, end) and not building_end(text, end)[1]:
        return None
    backwards = text[max(0, start - 40) : start][::-1]
    if field := _FIELD_BACKWARDS.match(backwards):
        first = start - field.end()
        first += len(_LABEL_WORD.findall(text[first:start])[0])
        marked = (
            _POSTAL_BEFORE.search(text, max(0, first - 20), first)
            and "〒" in text[max(0, first - 20) : first]
        )
        if (marked and first < start) or page.label(first, end) == ("address", DIRECT):
            return first
    place = _PLACE_BACKWARDS.match(backwards)
    name = place[0][::-1] if place else ""
    block = text[start:end]
    if not _SURE_BLOCK.search(block) or block.endswith("丁目"):
        return None
    if name and (
        "丁目" in block
        or "番地" in block
        or _KANA_ADDRESS.fullmatch(name)
        or any(map(name[1:].__contains__, "市区町村"))
    ):
        return start - len(name)
    before = spelling(backwards[:10][::-1])
    size = next(
        (size for size in range(len(before), max(len(name) - 1, 1), -1) if before[-size:] in all_towns()), 0
    )
    return start - size if size else None
