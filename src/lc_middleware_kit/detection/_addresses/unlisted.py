"""Read addresses that leave the municipality out, or spell it in katakana or Latin letters."""

from collections.abc import Iterator

from lc_middleware_kit.detection._addresses.buildings import building_end
from lc_middleware_kit.detection._addresses.grammar import (
    BLOCK,
    LATIN_WORD,
    LETTER,
    NOUN,
    NUMERAL,
    POSTAL_CODE_BEFORE,
    QUANTITY,
    SURE_BLOCK,
)
from lc_middleware_kit.detection._addresses.places import all_towns, spelling
from lc_middleware_kit.detection._finding import Span
from lc_middleware_kit.detection._labels import DIRECT
from lc_middleware_kit.detection._layout import Layout
from lc_middleware_kit.detection._pattern import KANJI, KATAKANA, pattern

_BLOCK_HINT = pattern(
    r"[丁番-](?:(?<=丁)目|(?<=番)地|(?<=[0-9]番)[0-9]"
    r"|(?<=[0-9]-)(?<![-0-9][0-9]{4}-)(?<!\D0[0-9]-)(?<!0[0-9]{2}-)[0-9]{1,3}(?![0-9]))"
)
_FIRST_NUMBER = pattern(rf"(?:(?<={LETTER}) ?(?!0){NUMERAL}{{1,4}}|(?<![-.\w])[1-9][0-9]{{0,2}})\Z")
_BLOCK = pattern(rf" ?{BLOCK}")
_FIELD_BACKWARDS = pattern(rf"(?:{LETTER}|[○◯×△]| (?={LETTER}))*")
_PLACE_BACKWARDS = pattern(rf"(?:{NOUN}|[のが](?=[{KANJI}])(?<=[丘関門森内台]の|[丘関谷崎]が))*")
_LABEL = pattern("(?:.*(?:住所|所在地|ジ[ュユ]ウシ[ョヨ]|届け先|送付先|配送先)[はが]?)? ?")
_IN_KATAKANA = pattern(
    f"[{KATAKANA}]{{2,6}}(?:ケン|ト|フ|ドウ) [{KATAKANA}]+(?:シ|ク|グン) [{KATAKANA} ]+\\Z"
)
_BEFORE_A_HOME = pattern(
    rf" ?{NOUN}{{0,10}}?(?:ハイツ|コーポ|メゾン|マンション|アパート|レジデンス|ハイム|荘)"
)
_HAS_MUNICIPALITY = pattern(f".[市区町村]|(?:ケン|ト|フ|ドウ)[{KATAKANA}]+(?:シ|ク|グン).")

_LATIN_PLACE = pattern(
    r"[-, ](?:(?<=-)(?:ku|shi|cho|machi|gun)|(?<=, )(?:tokyo|osaka|japan)|city|"
    r"(?<=[a-z]{3} )[0-9]{3}-[0-9]{4})\b"
)
_LATIN_HINT = pattern("-(?:[0-9]{1,4},? (?:[A-Z]|[0-9]{1,2}-c)|ku|shi)")
_LATIN = pattern(
    r"(?<![-0-9A-Za-z])"
    rf"(?:(?:#|Room |Apt\.? )[0-9]{{1,4}},? (?:{LATIN_WORD},? ){{0,4}}|"
    rf"(?:{LATIN_WORD} ){{1,4}}#?[0-9]{{3,4}}, "
    rf"|[0-9]{{1,4}}F?,? )?"
    rf"(?:(?:{LATIN_WORD} ){{1,4}}(?:Bldg\.?|Building|Tower|Heights|Mansion)(?: #?[0-9]{{1,4}}F?)?,? )?"
    r"[0-9]{1,4}(?:[- ][Cc]home)?(?:[- ][0-9]{1,4}(?=-)|-[0-9]{1,4}){1,3}(?:,? [0-9]{1,2}-chome)?"
    rf"(?:,? (?!Tel|TEL|Phone|Fax|FAX){LATIN_WORD}){{2,7}}"
    rf"|\b(?:[A-Z][a-zōū]+-(?:to|fu|ken|shi|ku|gun),? )+(?:{LATIN_WORD},? ){{1,3}}[0-9]{{1,4}}"
    rf"(?:-[0-9]{{1,4}}){{1,3}}"
)


def unlisted_addresses(layout: Layout, taken: list[Span]) -> Iterator[Span]:
    """Look for block numbers between the spans that are `taken`, and then for a place before them."""
    text = layout.text
    position = 0
    for stop, resume in (*taken, (len(text), 0)):
        while hint := _BLOCK_HINT.search(text, position, stop):
            position = hint.end()
            number = _FIRST_NUMBER.search(text, max(0, hint.start() - 5), hint.start())
            block = number and _BLOCK.match(text, number.start())
            if block and (start := _place_start(layout, *block.span())) is not None:
                end, is_building = building_end(text, block.end())
                if is_building or not QUANTITY.match(text, block.end()):
                    yield start, end
                    position = max(position, end)
        position = max(position, resume)


def _place_start(layout: Layout, start: int, end: int) -> int | None:
    text = layout.text
    backwards = text[max(0, start - 40) : start][::-1]
    # After a label or a postal code, any words are the place.
    first = start - len(_FIELD_BACKWARDS.findall(backwards)[0])
    first += len(_LABEL.findall(text[first:start])[0])
    lead = text[max(0, first - 20) : first]
    if layout.label(first, end) == ("address", DIRECT):
        return first
    if first < start and "〒" in lead and POSTAL_CODE_BEFORE.search(lead):
        return first
    if reading := _IN_KATAKANA.search(text, max(0, start - 40), start):
        return reading.start()
    block = text[start:end]
    if not (SURE_BLOCK.search(block) or _BEFORE_A_HOME.match(text, end)) or block.endswith("丁目"):
        return None
    name = _PLACE_BACKWARDS.findall(backwards)[0][::-1]
    if name and ("丁目" in block or "番地" in block or _HAS_MUNICIPALITY.search(name)):
        return start - len(name)
    town = spelling(backwards[:10][::-1])
    while len(town) >= max(len(name), 2):
        if town in all_towns():
            return start - len(town)
        town = town[1:]
    return None


def latin_addresses(layout: Layout) -> list[Span]:
    if not _LATIN_HINT.search(layout.ascii):
        return []
    spans = (address.span() for address in _LATIN.finditer(layout.text))
    return [span for span in spans if _LATIN_PLACE.search(layout.lowered, span[0], span[1] + 9)]
