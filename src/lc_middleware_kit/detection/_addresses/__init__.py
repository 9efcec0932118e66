"""Find addresses, and the postal codes that need no label because they stand beside one."""

from collections.abc import Iterator

from lc_middleware_kit.detection._addresses.buildings import building_field
from lc_middleware_kit.detection._addresses.foreign import foreign_addresses
from lc_middleware_kit.detection._addresses.grammar import POSTAL_CODE_BEFORE
from lc_middleware_kit.detection._addresses.listed import listed_addresses, towns_after_a_label
from lc_middleware_kit.detection._addresses.places import PREFECTURES
from lc_middleware_kit.detection._addresses.unlisted import (
    latin_addresses,
    unlisted_addresses,
)
from lc_middleware_kit.detection._finding import Finding
from lc_middleware_kit.detection._labels import DIRECT, NO_LABEL
from lc_middleware_kit.detection._layout import Layout
from lc_middleware_kit.detection._pattern import any_of, pattern
from lc_middleware_kit.detection._vocabulary import CONTRARY

_POSTAL_CODE_AFTER = pattern(
    r"""(?:[ ,(;^|]{1,5}|["'],\s*["']?\w{1,9}["']?: ?["'])([0-9]{3}-[0-9]{4})(?![-0-9])"""
)
_BEFORE_A_PREFECTURE = pattern(
    lambda: rf"-(?<=(?<![-0-9A-Za-z])[0-9]{{3}}-)[0-9]{{4}}(?=\s?{any_of(PREFECTURES)})"
)


def find_addresses(layout: Layout) -> Iterator[Finding]:
    text = layout.text
    spans = list(listed_addresses(text))
    if "-" in text or "丁" in text or "番" in text:
        spans += unlisted_addresses(layout, spans.copy())
    if "-" in text:
        spans += latin_addresses(layout)
        for code in _BEFORE_A_PREFECTURE.finditer(text):
            yield Finding("postal_code", code.start() - 3, code.end())
    spans += towns_after_a_label(text) if "住所" in text else ()
    if layout.digits > 1:
        spans += foreign_addresses(text)
    if not spans:
        return
    # A building in the next line or cell is a finding of its own, so that replacing it joins nothing.
    spans += filter(None, [building_field(text, end) for _, end in spans])
    for start, end in spans:
        yield Finding("address", start, end)
        before = POSTAL_CODE_BEFORE.search(text, max(0, start - 28), start)
        for code in filter(None, (before, _POSTAL_CODE_AFTER.match(text, end))):
            kind, distance = layout.label(*code.span(1)) if code[1].isdigit() else NO_LABEL
            if kind not in CONTRARY or distance != DIRECT:
                yield Finding("postal_code", *code.span(1))
