"""Lists of names to draw from, by script and by role."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from itertools import accumulate
from random import Random

import jaconv
from faker.config import AVAILABLE_LOCALES
from words import IN_KANJI, IN_KATAKANA, Words, latin_names, romaji

from lc_middleware_kit.detection._names.lexicon import look_up

SURNAME, GIVEN = "姓", "名"
CHINESE = "李王張劉陳楊黄趙呉周徐孫朱胡郭何羅鄭梁謝宋唐許韓馮鄧曹金朴崔姜尹申権洪安"


class Pool:
    """Words with their shares. Half of the draws favour the rare words, which are the hard ones."""

    def __init__(self, shares: Mapping[str, float] | Iterable[str]) -> None:
        shares = shares if isinstance(shares, Mapping) else Counter(shares)
        self.words = sorted(shares)
        self._totals = [list(accumulate(shares[word] ** power for word in self.words)) for power in (1, 0.6)]

    def draw(self, random: Random) -> str:
        return random.choices(self.words, cum_weights=random.choice(self._totals))[0]


def plausible(shares: Mapping[str, float]) -> Pool:
    """The dictionaries list バトン and 一人 as names. In most sentences they would be false lessons."""
    doubts = {word: min(0, look_up(word).odds + 2) * (look_up(word).surname > 8) for word in shares}
    return Pool({word: share * math.exp(1.5 * doubts[word]) for word, share in shares.items()})


def name_pools(words: Words) -> dict[tuple[str, str], Pool]:
    pools = {}
    for role, shares, kind in ((SURNAME, words.surname, "last"), (GIVEN, words.given, "first")):
        readings = words.readings[role]
        written = {
            word: shares[word] + 1e-7
            for word in readings
            if word > "ー" or (role == GIVEN and word >= "ぁ" and len(word) > 1)
        }
        sounds, spellings, western = defaultdict(float), defaultdict(float), defaultdict(float)
        for word in filter(IN_KANJI.fullmatch, written):
            for sound in sorted(readings[word]):
                sounds[sound] += written[word] / len(readings[word])
        for sound, share in sounds.items():
            for form in romaji(sound):
                spellings[form.title()] += share * (0.15 if re.search("oo|ou|uu|oh", form) else 1)
        for locale in AVAILABLE_LOCALES:
            for name in (names := latin_names(locale, kind)):
                western[name] += {"en_US": 40, "en_GB": 20, "en_IN": 8}.get(locale, 1) / len(names)
        frequent = [(word, share) for word, share in written.items() if share > 2e-5]
        pools |= {
            ("kanji", role): plausible(written),
            # 南, 畑 and 光 are words first, so only their context can show them to be names.
            ("wordlike", role): Pool({word: n**0.5 for word, n in frequent if look_up(word).odds < 0}),
            ("katakana", role): plausible(sounds),
            ("hiragana", role): plausible({jaconv.kata2hira(sound): n for sound, n in sounds.items()}),
            ("romaji", role): Pool(spellings),
            ("latin", role): Pool(western),
        }
    foreign = [name.split("・") for name in sorted(words.people | words.dotted_names)]
    foreign = [parts for parts in foreign if all(IN_KATAKANA.fullmatch(part) and part[1:] for part in parts)]
    famous = sorted(filter(IN_KANJI.fullmatch, words.readings["一般"]))
    return pools | {
        ("foreign", SURNAME): plausible(
            Counter(parts[-1] for parts in foreign if parts[-1] not in words.places)
        ),
        ("foreign", GIVEN): plausible(Counter(parts[0] for parts in foreign if len(parts) > 1)),
        ("dotted", SURNAME): Pool("・".join(parts) for parts in foreign if len(parts) > 1),
        ("famous", SURNAME): plausible(Counter([*famous, *filter(IN_KANJI.fullmatch, words.people)])),
        ("chinese", SURNAME): Pool(CHINESE),
        ("chinese", GIVEN): Pool(name[1:] for name in famous if name[0] in CHINESE and len(name) == 3),
    }
