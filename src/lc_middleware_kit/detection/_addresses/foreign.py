"""Read addresses abroad: in English, in continental Europe, in China and in Korea."""

from collections.abc import Iterator

from lc_middleware_kit.detection._addresses.grammar import LATIN_WORD as _WORD
from lc_middleware_kit.detection._finding import Span
from lc_middleware_kit.detection._pattern import KANJI, any_of, pattern

_STREETS = """
    Street St Avenue Ave Road Rd Boulevard Blvd Lane Ln Drive Dr Court Ct Way Place Pl Terrace Circle Parkway
    Pkwy Highway Hwy Square Crescent Close Trail Gardens Row Mews
"""
_UNIT = r"(?:(?:Apt|Apartment|Unit|Suite|Ste|Flat|Floor|Level|Room)\.? #?|#)[0-9A-Z][0-9A-Z-]{0,5}"
_POSTCODE = r"(?:[0-9]{4,6}(?:-[0-9]{4})?|[A-Z]{1,2}[0-9][A-Z0-9]? [0-9][A-Z][A-Z0-9])(?![0-9A-Za-z-])"
_WESTERN_HINT = pattern(" (?<=[0-9A-Z,] )(?:[A-Z][a-z.]*|[0-9]+[a-z]{2}|[0-9]{4,5}) [A-Z]")
_WESTERN = pattern(
    lambda: (
        rf"(?<![-0-9A-Za-z.:,])(?:{_UNIT},? )?[0-9]{{1,5}}[A-Z]? (?:(?:{_WORD}\.?|[0-9]{{1,3}}(?:st|nd"
        rf"|rd|th)) ){{1,4}}"
        rf"{any_of(_STREETS)}\b(?:\.(?=,| {_UNIT}))?(?: [NS][EW]\b)?(?:,? {_UNIT})?"
        rf"(?:(?:,? {_WORD}){{1,5}},? {_POSTCODE}|(?:, {_WORD}(?: {_WORD})?){{0,2}}(?: [0-9]{{1,2}}"
        rf"(?=[,.]))?)"
        # On the continent the number follows the street, and the postcode leads the town.
        rf"|\b(?:[0-9]{{1,4}},? (?:[Rr]ue|[Aa]venue|[Bb]oulevard) [^,\n]{{3,30}}|(?:(?:Via|Calle"
        rf"|Rua) [^,\n]{{3,30}}?|[A-ZÄÖÜ][\w-]*"
        r"(?:stra(?:ß|ss)e|str\.|weg|gasse|platz|allee|straat|laan|veien|gata|gatan|vägen|vej"
        r"|gade)) [0-9]{1,4}[A-Za-z]?)"
        r",? [0-9]{4,5}(?: [A-Z]{2})? [A-ZÄÖÜ][\w-]+"
    )
)
_EASTERN_HINT = pattern("[路街道巷로길동] ?[0-9]+(?:[号號]|(?<=[로길동] [0-9])|(?<=[로길동] [0-9]{2}))")
_EASTERN = pattern(
    rf"(?:[{KANJI}]{{2,3}}省)?[{KANJI}]{{2,3}}市[{KANJI}]{{1,4}}[区區县縣][{KANJI}]{{1,8}}(?:[路街巷]"
    rf"|大道)[0-9]+[号號](?!線)"
    r"(?:[0-9]+(?:[号號]?[楼樓]|[室层層]))*"
    r"|[가-힣]{2,7} (?:[가-힣]{1,6}[시군구] ){1,2}[가-힣0-9]{1,10}[로길동] [0-9]+(?:-[0-9]+)?"
    r"(?:,? [0-9]+[동호층])*"
)


def foreign_addresses(text: str) -> Iterator[Span]:
    for hint, address in ((_WESTERN_HINT, _WESTERN), (_EASTERN_HINT, _EASTERN)):
        if hint.search(text):
            yield from (found.span() for found in address.finditer(text))
