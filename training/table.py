"""Pack what is known of each word into the hash table that `Lexicon` reads."""

import math
import re
import unicodedata
from collections import Counter, defaultdict

import numpy as np
from sudachipy import Dictionary
from words import IN_KATAKANA, Words

from lc_middleware_kit.detection._names import features
from lc_middleware_kit.detection._names.lexicon import BASE, NEVER, probes
from lc_middleware_kit.detection._pattern import HIRAGANA, KANJI, KATAKANA
from lc_middleware_kit.detection._placeholders import BLANK

CODE_POINTS = 0x31400  # up to the last kanji
ONE_SCRIPT = re.compile(f"[{KANJI}]{{1,5}}|[{KATAKANA}][{KATAKANA}・]{{0,24}}|[{HIRAGANA}]{{1,5}}")
RARE_FORM = re.compile("(?!.*形-一般)(?:意志|仮定|命令|連用形-融合|終止形-)")
LOAD = 0.46  # a cuckoo table with two probes holds up to half


def script(letter: str) -> int:
    for found, letters in (
        (features.HIRAGANA, HIRAGANA),
        (features.KATAKANA, KATAKANA),
        (features.KANJI, KANJI),
        (features.DIGIT, "0-9"),
        (features.SPACE, " "),
        (features.BLANK, BLANK),
    ):
        if re.match(f"[{letters}]", letter):
            return found
    category = unicodedata.category(letter)
    by_category = {"Lu": features.UPPER, "Ll": features.LOWER, "Lo": features.CASELESS}
    return features.LOWER if "\u0300" <= letter <= "\u036f" else by_category.get(category, features.SIGN)


def plain(letter: str) -> str:
    """Drop a letter's case, and a Latin letter's accents."""
    return (unicodedata.normalize("NFD", letter) if letter < "\u2000" else letter).lower()[0]


def spellings(costs: dict[str, tuple[int, int, int]], ordinary: set[str]) -> dict[str, tuple[int, int]]:
    """For each short stretch, the log odds that a word which holds it is a surname, and a given name."""
    counts = [Counter(), Counter(), Counter()]
    kinds = [ordinary, *({word for word in costs if costs[word][kind] < NEVER} for kind in (1, 2))]
    for counter, words in zip(counts, kinds, strict=True):
        for word in words:
            if word.isascii():
                counter.update({part for size in (2, 3, 4) for part in (word[:size], word[-size:])} - {word})
            else:
                sizes = (1, 2, 3) if IN_KATAKANA.fullmatch(word) else (1, 2)
                counter.update({word[at : at + n] for n in sizes for at in range(len(word) - n + 1)} - {word})
    return {
        part: tuple(round(math.log((names[part] + 0.25) / (counts[0][part] + 1) * 4)) for names in counts[1:])
        for part, total in sum(counts, Counter()).items()
        if total >= 4
    }


def vector_rows(japanese: dict[str, int], english: dict[str, int]) -> dict[str, list[int]]:
    """Each word's rows in lower case and with a capital. Row 0 is no vector, and English follows Japanese."""
    rows = defaultdict(lambda: [0, 0])
    for word, row in japanese.items():
        if ONE_SCRIPT.fullmatch(word):
            rows[word][0] = 1 + row
    for entry in Dictionary(dict="small").entries():  # the vectors are of normalized, uninflected words
        word, row = entry.surface(), japanese.get(entry.normalized_form())
        is_rare_form = RARE_FORM.match(entry.part_of_speech()[5])
        if row is not None and word >= "ぁ" and not is_rare_form and (word in japanese or word not in rows):
            rows[word][0] = 1 + japanese.get(word, row)
    first = 2 + max(japanese.values())
    for word, row in english.items():
        if re.fullmatch("[A-Za-z][a-z]{0,13}", word):
            rows[word.lower()][word[0].isupper()] = first + row
    for word, row in english.items():
        if re.fullmatch("[A-Z]{2,6}", word):
            rows[word.lower()][1] = rows[word.lower()][1] or first + row
    return dict(rows)


def build_table(words: Words, rows: dict[str, list[int]]) -> dict[str, np.ndarray]:
    """The arrays of a `Lexicon`."""
    costs = words.costs()
    ordinary = {word for word, (other, *names) in costs.items() if other < NEVER and min(names) == NEVER}
    ordinary |= {word for word, (lower, _) in rows.items() if word.isascii() and lower and word not in costs}
    spelled = spellings(costs, ordinary)
    people = {word for word in words.people | words.full_names if ONE_SCRIPT.fullmatch(word)}
    people |= words.dotted_names
    things = words.brands | {word for word in words.dotted - people if ONE_SCRIPT.fullmatch(word)}
    listed = {word for word in things | words.places if "・" in word and ONE_SCRIPT.fullmatch(word)}
    profiles = {(NEVER, NEVER, NEVER, 0, 0, 0, 0, 0): 0}
    entries = {}
    for word in sorted(costs.keys() | rows.keys() | spelled.keys() | people | listed):
        kinds = (word in people, word in words.places, word in things)
        profile = (*costs.get(word, [NEVER] * 3), *kinds, *spelled.get(word, (0, 0)))
        hashed = sum(ord(plain(letter)) * BASE**place for place, letter in enumerate(word)) % 2**64
        entries[hashed] = (profiles.setdefault(profile, len(profiles)), *rows.get(word, (0, 0)))
    letters = [chr(code) for code in range(CODE_POINTS)]
    return {
        "letters": np.array([ord(plain(letter)) for letter in letters], np.uint32),
        "scripts": np.array([script(letter) for letter in letters], np.uint8),
        "slots": cuckoo(entries),
        "profiles": np.array(list(profiles), np.int8),
    }


def cuckoo(entries: dict[int, tuple[int, ...]]) -> np.ndarray:
    """Put each word in one of its two slots, moving whatever is there to its other one."""
    size = round(len(entries) / LOAD) | 1
    taken = {}
    for hashed in entries:
        place = probes(hashed, size)[1]
        for _ in range(10_000):
            hashed, taken[place] = taken.get(place), hashed
            if hashed is None:
                break
            _, first, second = probes(hashed, size)
            place = second if place == first else first
        else:
            raise RuntimeError("The words do not fit the table. Lower LOAD.")
    slots = np.zeros((size, 4), np.uint16)
    slots[list(taken)] = [(probes(hashed, size)[0], *entries[hashed]) for hashed in taken.values()]
    slots[0] = 0  # it stands for every unknown word
    return slots
