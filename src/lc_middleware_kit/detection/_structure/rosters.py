"""Read the rest of a line that begins with a name and lists values with no words between them."""

from collections.abc import Iterator

from lc_middleware_kit.detection._birth_dates import DATE, OLD
from lc_middleware_kit.detection._finding import Finding
from lc_middleware_kit.detection._labels import DIRECT
from lc_middleware_kit.detection._layout import Layout
from lc_middleware_kit.detection._pattern import HIRAGANA, KANJI, UNIT, pattern

_READING = r"\([^()\n]{1,24}?[、)]"
_KEY = r"[a-z_]{1,9}+[0-9]{0,3}(?![0-9])"
_NEXT_VALUE = pattern(
    rf"(?: ?(?:さん|様|氏))?(?:{_READING}|[^\w\n。\ufffc]|[男女]性?|[^\s0-9a-z]{{1,4}} (?=[sh][0-9])|{_KEY}"
    rf"|[a-z]{{2}}[0-9]{{8}}[a-z]{{2}}|[a-z0-9.]{{1,40}}+@[a-z.]{{1,40}}+){{1,16}}?(?<![-a-z0-9¥$#])"
    r"(?:(?P<passport>[a-z]{2}[0-9]{7}|[a-z][0-9]{7}[a-z0-9]?)|(?P<my_number>(?!20[12])[0-9]{12})"
    r"|(?P<pension_number>(?!19|20)[0-9]{4}-[0-9]{6})"
    # A recent date is more often a visit's or a contract's, unless a home or a sex follows.
    rf"|(?={OLD}|[^\s,|]+[\s,|]+(?:[^\s,|]{{2,3}}[都道府県]|[男女mf]\b))(?P<date_of_birth>{DATE}))"
    rf"(?![0-9a-z]|[-.][0-9]| [0-9]+:|{UNIT}|[{HIRAGANA}{KANJI}])"
)


def values_after(names: list[Finding], layout: Layout) -> Iterator[Finding]:
    """What follows a name in a roster, or in 片桐 誠（1973年4月9日）, is that person's."""
    for name in names:
        end = name.end
        while (found := _NEXT_VALUE.match(layout.lowered, end)) and not found["yearless"]:
            type = found.lastgroup or ""
            start, end = found.span(type)
            kind, distance = layout.label(start, end)
            if not kind or distance != DIRECT:
                yield Finding(type, start, end, (), type == "my_number")
