"""Find person names in running text, with a trained tagger."""

from collections.abc import Iterator

import numpy as np

from lc_middleware_kit.detection._finding import Finding, Span
from lc_middleware_kit.detection._names.features import LONGEST, Units
from lc_middleware_kit.detection._names.lexicon import name_parts
from lc_middleware_kit.detection._names.network import BEGINS, INSIDE, OUTSIDE, tagger
from lc_middleware_kit.detection._names.titled import titled_names
from lc_middleware_kit.detection._pattern import pattern

_SURE = 0.45  # a name is at least this likely somewhere
_POSSIBLE = 0.2  # and runs on for as long as it is this likely
_CONTEXT = 64  # characters that are read on each side of a stretch
_LETTER = pattern(r"[^\W\d_]")
# A name has a letter at each end, and stays within one line and one field.
_WORDS = pattern(r"[^\W\d_](?:[^\n\r\t;|\"、。:()\ufffc]*[^\W\d_])?[\u0300-\u036f]*")
# Sentences open with these adverbs far more often than they address a Chinami or a Makoto.
_ADVERB = pattern(r"(?<!\w)(?:ちなみ|まこと)に")


def find_names(text: str) -> list[Finding]:
    """Find the likely names, and the doubtful ones that are part of a likely one elsewhere in the text."""
    candidates = {start: (chance, end) for chance, (start, end) in _candidates(text)}
    for start, end, title_end in titled_names(text):
        if start not in candidates or candidates[start][1] <= title_end:
            candidates[start] = (1, end)
    found = [
        (chance, Finding("person_name", start, end, name_parts(text, start, end)))
        for start, (chance, end) in sorted(candidates.items())
        if not _ADVERB.match(text, start)
    ]
    pieces = {
        text[start:end]
        for chance, name in found
        if chance >= _SURE
        for start, end in [(name.start, name.end), *name.parts]
    }
    return [name for _, name in found if text[name.start : name.end] in pieces]


def _candidates(text: str) -> Iterator[tuple[float, Span]]:
    """Tag the text in overlapping windows, and skip what has no letter."""
    position = 0
    while letter := _LETTER.search(text, position):
        start, position = letter.start(), letter.start() + LONGEST - 3 * _CONTEXT
        offset = max(0, start - _CONTEXT)
        for chance, first, last in _spans(tagger().read(text[offset : offset + LONGEST])):
            for name in _WORDS.finditer(text, offset + first, offset + last):
                if start <= name.start() < position:
                    yield chance, name.span()


def _spans(units: Units) -> Iterator[tuple[float, int, int]]:
    chances = tagger().tag(units)
    places = (chances[:, OUTSIDE] < 1 - _POSSIBLE).nonzero()[0]
    if not len(places):
        return
    chances = chances[places]
    begins = chances[:, BEGINS] > chances[:, INSIDE]
    begins[0] = True
    begins[1:] |= places[1:] - places[:-1] > 1
    firsts = begins.nonzero()[0]
    peaks = np.maximum.reduceat(1 - chances[:, OUTSIDE], firsts)
    ends = np.maximum.reduceat(units.ends[places], firsts)
    yield from zip(peaks.tolist(), units.starts[places[firsts]].tolist(), ends.tolist(), strict=True)
