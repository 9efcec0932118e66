"""Find names in a run of kanji: step over ordinary words, and weigh each place where a name may begin."""

from collections.abc import Iterator

from lc_middleware_kit.detection._names.cues import Candidate, after_rank, context, title_starts
from lc_middleware_kit.detection._names.lexicon import NAME, NEVER, UNKNOWN, Lexicon
from lc_middleware_kit.detection._pattern import HIRAGANA, KANJI, KATAKANA, pattern

_UNLISTED = (0, 16, 20, 25, 28)  # by length, the cost of a word that is no name and in no dictionary
_FREQUENT = 15  # a word that costs no more than this is stepped over whole
_CONTINENTAL = frozenset(
    "李王張劉陳楊黄趙呉周徐孫朱胡郭何羅鄭梁謝宋唐許韓馮鄧曹彭曾蕭董袁潘蔣蒋蔡余杜葉程蘇魏呂丁沈姚盧姜崔鍾譚陸汪范廖"
    "賈夏韋傅鄒孟熊秦邱尹薛閻段雷侯陶黎顧毛郝龔邵銭厳戴莫孔湯兪金朴申権洪安柳全習张刘陈杨赵吴孙郑谢韩冯邓"
)
_COUNTERS = frozenset("年月日時分秒名人件個回階号番円万億歳位")
_UNLIKELY_ENDINGS = frozenset("様城駅市町村区県国線寺山川島宮家橋港湾道園館店社院堂海")
_GIVEN_APART = pattern(
    rf"[ +]([{KANJI}]++)"
    rf"| ?((?:[{KATAKANA}]{{2,5}}+|(?![のをにがでへ][^{HIRAGANA}])[{HIRAGANA}]{{2,4}})[子美江代恵]?)"
)
_PARTICLE = (
    "[はがのをにともへやでだ]|から|か(?![ぁ-ゖ])|さ[んま]|ちゃん|くん|まで|より|って|あて|いわく|な[どら]|こそ|および"
    "|ら(?![れな])|たち"
)
# A kanji before any other kana is the stem of a verb or an adjective.
_WORD_END = rf"[^{HIRAGANA}]|\Z|{_PARTICLE}"
_ENDS_A_WORD = pattern(_WORD_END)
_REST_OF_WORD = pattern(rf"(?![様殿氏君])[{KANJI}]{{1,2}}?(?=[様殿氏]|(?![{KANJI}])(?:{_WORD_END}))")
_SUFFIXES = frozenset(
    "宛著作編訳画他等達側派家邸宅方分用案役賞展杯版式流的戦説論伝像前後印拝談筆室組隊軍班店社"
)
KANJI_RUN = (
    rf"(?:[{KANJI}]++|(?<=[林森原関堀辻岡谷東西南北岸星堤菅島柳])|(?={_WORD_END}))(?:[ヶケノツ][{KANJI}]++)*+"
)

# The log odds of a name, its end, and for a full name where its surname ends and its given name begins.
_Reading = tuple[float, int, int, int]
_NO_READING = (-NEVER, 0, 0, 0)


def kanji_names(text: str, start: int, end: int, words: Lexicon) -> Iterator[Candidate]:
    look_up, run = words.entries.get, None
    if text[start : start + 1] in _COUNTERS and text[start - 1 : start].isdigit():
        start += 1
    first = start
    while start < end:
        size = 4 if end - start > 4 else end - start
        while (entry := look_up(text[start : start + size])) is None and size > 1:
            size -= 1
        other, _, _, odds = entry or UNKNOWN
        step = size if other <= _FREQUENT or (size > 2 and other < NEVER) else 1
        if odds >= -8 or (step == 1 and start + 1 < end and other >= 10):
            if text[start] in "元前現副初歴" and (title_end := after_rank(text, start)) > start:
                start = title_end
                continue
            run = run or _Run(text, first, end, words)
            if weighed := run.weigh(start):
                evidence, candidate = weighed
                yield candidate
                if evidence > -1 or candidate.score > 0:
                    step = candidate.end - start
        start += step


class _Run:
    __slots__ = ("_end", "_look_up", "_start", "_text", "_titles", "_words")

    def __init__(self, text: str, start: int, end: int, words: Lexicon) -> None:
        self._text, self._end, self._words, self._look_up = text, end, words, words.entries.get
        self._start, self._titles = start, title_starts(text, start + 1, end)

    def weigh(self, start: int) -> tuple[float, Candidate] | None:
        """The likeliest name that begins here, and its log odds before its neighbours have a say."""
        text = self._text
        evidence, end, cut, given = self._best_reading(start)
        if evidence < -9:
            return None
        lone = UNKNOWN if cut else self._look_up(text[start:end], UNKNOWN)
        # A frequent one-letter surname, such as 西, may yet be backed up by a list.
        is_cued = end in self._titles or (self._end - self._start == 1 and lone.surname < 9)
        if evidence <= (-9 if is_cued else -4) or (not is_cued and text[start:end].isnumeric()):
            return None
        is_given = lone.given < lone.surname and end - start > 1
        if is_given and evidence > 2 and self._follows_a_rare_surname(start):
            start, cut, given = self._start, start, start
        if cut or (is_given and text[end : end + 1] not in _UNLIKELY_ENDINGS):
            end = self._whole_given_name(end)
        score = evidence + context(text, start, end, None if cut else lone)
        return evidence, Candidate(score, start, end, ((start, cut), (given, end)) if cut else ())

    def _best_reading(self, start: int) -> _Reading:
        text = self._text
        best: _Reading = _NO_READING
        best_rank: float = -NEVER
        is_long = self._look_up(text[start : start + 3], UNKNOWN).surname < 12
        for size in (3, 2, 1, 4) if is_long else (2, 3, 1, 4):  # the likeliest first
            cut = start + size
            if cut > self._end:
                continue
            word = text[start:cut]
            other, surname, given, _ = self._look_up(word, UNKNOWN)
            if word in _CONTINENTAL:
                surname = min(surname, 9)
            elif surname == NEVER:
                if other > _FREQUENT and 1 < size < 4 and self._invites_a_guess(cut):
                    surname = round(self._words.spelled("s", word))
                elif given == NEVER:
                    continue
            as_other = self._as_other(word, other)
            evidence = as_other - NAME - surname
            for odds, first, stop in self._given_names(cut, word in _CONTINENTAL) if evidence > -9 else ():
                # A listed compound, such as 大阪城, costs less than its parts.
                whole = self._look_up(text[start:stop], UNKNOWN).other
                odds += evidence - max(0, as_other + _UNLISTED[1] - whole)
                if odds > best_rank and odds > -4:
                    best, best_rank = (odds, stop, cut, first), odds
            if best_rank < 4 or not best[2]:
                evidence = as_other - NAME - min(surname, given + 1) - self._cut_cost(cut)
                if (rank := evidence + 4 * (cut in self._titles)) > best_rank:
                    best, best_rank = (evidence, cut, 0, 0), rank
            if best_rank > 3 and (best[1] >= self._end or best[1] in self._titles):
                break
        return best

    def _whole_given_name(self, end: int) -> int:
        """Take along the last kanji or two of a word if they mean nothing alone, as in 作右衛門."""
        rest = _REST_OF_WORD.match(self._text, end)
        if not rest or end in self._titles:
            return end
        is_word = rest[0] in _SUFFIXES or (len(rest[0]) == 2 and self._look_up(rest[0], UNKNOWN).odds < -5)
        return end if is_word else rest.end()

    def _follows_a_rare_surname(self, start: int) -> bool:
        """Tell whether the run so far can be the surname of a sure given name, as in 垣根涼介."""
        if not 0 < start - self._start < 4:
            return False
        entry = self._look_up(self._text[self._start : start], UNKNOWN)
        return (entry.surname < NEVER or entry is UNKNOWN) and entry.other > 11

    def _invites_a_guess(self, cut: int) -> bool:
        """An unlisted surname needs a title or a listed given name after it."""
        text = self._text
        if cut in self._titles:  # unless the title only ends a word, as in 旧仕様
            return self._look_up(text[cut - 1 : cut + 1], UNKNOWN).other > _FREQUENT
        start = cut + text.startswith(" ", cut)
        return self._look_up(text[start : start + 2], UNKNOWN).given < 12

    def _given_names(self, start: int, continental: bool) -> Iterator[tuple[float, int, int]]:
        """The log odds, start and end of each given name that may follow a surname."""
        text = self._text
        if start == self._end:
            apart = None if start in self._titles and text[start] != " " else _GIVEN_APART.match(text, start)
            if apart and apart[1]:
                names = _Run(text, *apart.span(1), self._words)._given_names(start + 1, continental)
                yield from ((odds + 1, first, stop) for odds, first, stop in names)
            elif apart:
                yield from self._kana_given_names(*apart.span(2))
            return
        for size in (2, 1, 3):
            stop = start + size
            if stop > self._end or (size == 1 and start in self._titles):
                continue
            word = text[start:stop]
            other, _, listed, _ = self._look_up(word, UNKNOWN)
            cost: float = listed
            if listed > 13 and other > 17 and (size == 2 or stop == self._end or stop in self._titles):
                # Chinese and Korean given names are free pairs of characters.
                free = continental and size == 2
                cost = min(listed, 14 if free else self._words.spelled("g", word))
            if word[-1] in _UNLIKELY_ENDINGS and (size == 1 or listed > 11):
                cost += 10
            if cost < 24:
                odds = self._as_other(word, other + 1) - cost - self._cut_cost(stop)
                yield odds, start, stop
                if stop == self._end and odds > 0:
                    return
            elif other < 13 and size == 2:
                return

    def _kana_given_names(self, start: int, end: int) -> Iterator[tuple[float, int, int]]:
        for stop in range(end, start + 1, -1) if self._text[start] < "ァ" else (end,):
            entry = self._look_up(self._text[start:stop], UNKNOWN)
            if entry.given < 14 and _ENDS_A_WORD.match(self._text, stop):
                yield min(entry.other, 3.5 * (stop - start) + 2) - entry.given, start, stop

    def _as_other(self, word: str, listed: int) -> int:
        """The cost of reading a word as no name."""
        cost = _UNLISTED[len(word)]
        if len(word) > 2:
            pairs = self._look_up(word[:2], UNKNOWN).other, self._look_up(word[-2:], UNKNOWN).other
            cost = min(cost, min(pairs) + 10)
        return cost if cost < listed else listed

    def _cut_cost(self, cut: int) -> int:
        """How unlikely it is that a word ends here."""
        text = self._text
        if cut in self._titles:
            return 0
        if cut == self._end:
            return 0 if _ENDS_A_WORD.match(text, cut) else 6
        across = self._look_up(text[cut - 1 : cut + 1], UNKNOWN).other
        following = self._look_up(text[cut : cut + 2], UNKNOWN).other if cut + 1 < self._end else NEVER
        return max(0, following - across) if following < 18 else 2 + max(0, 18 - across)
