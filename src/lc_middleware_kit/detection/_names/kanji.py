"""Find names in a run of kanji, by comparing its cheapest reading with a name and without."""

from collections.abc import Iterator

from lc_middleware_kit.detection._names.cues import Candidate, context
from lc_middleware_kit.detection._names.lexicon import NAME, NEVER, UNKNOWN, Entry, Lexicon
from lc_middleware_kit.detection._pattern import HIRAGANA, KANJI, KATAKANA, pattern

_LONGEST_WORD = 5
_UNLISTED_WORD = (0, 17, 20, 26, NEVER, NEVER)  # by length
_HOPELESS = -9  # no context makes up for this
_CONTINENTAL = frozenset(
    "李王張劉陳楊黄趙呉周徐孫朱胡郭何羅鄭梁謝宋唐許韓馮鄧曹彭曾蕭董袁潘蔣蒋蔡余杜葉程蘇魏呂丁沈姚盧姜崔鍾譚陸汪范廖賈夏韋傅鄒孟熊秦邱尹薛閻段雷侯陶黎顧毛郝龔邵銭厳戴莫孔湯兪金朴申権洪安柳全習"
)
_PLACE_ENDING = pattern("[城駅市町村区県国線寺山川島宮家橋港湾道園館店社院堂]")
_KANA_GIVEN = pattern(rf" ?([{KATAKANA}]{{2,5}}+[子美江代恵]?|[{HIRAGANA}]{{2,4}}[子美江代恵]?)")
_NAME_END = pattern(
    rf"[^{HIRAGANA}]|\Z|[はがのをにともへや]|で|さ[んま]|ちゃん|くん|から|より|まで|って|ら[^{HIRAGANA}]"
)
_OKURIGANA = pattern(
    "(?!さ[んま]|くん|ちゃん|から|まで|より|って|ら[とがはのにを、]|だ|あて|いわく|など|なら)[いうえきくけしすせちつてびぶべみむめりるれろっわかさたまらげぎじ]"
)


def is_ordinary(run: str, words: Lexicon) -> bool:
    """A quick test that most compounds pass: the run is a row of words that are no names."""
    plain, position, length, single = words.plain, 0, len(run), False
    while position < length:
        pair = run[position : position + 2]
        if run[position] in " +":
            position, single = position + 1, False
        elif pair in plain and not (single and len(pair) == 1):
            position, single = position + 2, False
        elif run[position : position + 3] in plain and len(pair) == 2:
            position, single = position + 3, False
        elif run[position] in plain and not single and words.entries.get(pair, UNKNOWN).surname > 12:
            position, single = position + 1, True
        else:
            return False
    return True


def kanji_names(text: str, start: int, end: int, words: Lexicon) -> Iterator[Candidate]:
    """The best readings of the run's stretches as names, none overlapping another."""
    taken: set[int] = set()
    for _, candidate in sorted(_Run(text, start, end, words).readings(), reverse=True):
        if taken.isdisjoint(range(candidate.start, candidate.end)):
            taken.update(range(candidate.start, candidate.end))
            yield candidate


class _Run:
    """Offsets are from the run's start, except in candidates."""

    def __init__(self, text: str, start: int, end: int, words: Lexicon) -> None:
        self._text, self._start, self._words = text, start, words
        self._run = run = text[start:end]
        size, look_up = len(run), words.entries.get
        # The entries that begin at each offset, by length.
        self._entries: list[list[Entry]] = []
        # The cheapest reading with no name, of all before each offset and of all after it.
        self._before = before = [0.0] + [1e9] * size
        self._after = after = [1e9] * size + [0.0]
        steps = []
        for i in range(size):
            row = [UNKNOWN]
            if run[i] in " +":
                steps.append((i, i + 1, 0))
                before[i + 1] = before[i]
            else:
                for j in range(i + 1, min(i + _LONGEST_WORD, size) + 1):
                    if run[j - 1] in " +":
                        break
                    entry = look_up(run[i:j], UNKNOWN)
                    row.append(entry)
                    cost = min(entry.other + (j == i + 1), _UNLISTED_WORD[j - i])
                    if cost < NEVER:
                        steps.append((i, j, cost))
                        if before[i] + cost < before[j]:
                            before[j] = before[i] + cost
            self._entries.append(row)
        for i, j, cost in reversed(steps):
            if cost + after[j] < after[i]:
                after[i] = cost + after[j]

    def readings(self) -> Iterator[tuple[float, Candidate]]:
        """Each possible name, after a rank that says which of two overlapping ones is the better."""
        run, before, after = self._run, self._before, self._after
        for i, row in enumerate(self._entries):
            gain = after[0] - before[i] - NAME
            for j, entry in enumerate(row[1:], i + 1):
                surname: float = min(entry.surname, 9) if run[i:j] in _CONTINENTAL else entry.surname
                if surname == NEVER and 1 < j - i < 4 and entry.other > 15 and before[j] - before[i] > 16:
                    surname = self._words.spelled("s", run[i:j])
                lone = gain - min(surname, entry.given + 1) - after[j]
                if lone > _HOPELESS:
                    yield self._weigh(lone, i, j)
                if gain - surname - after[j] > _HOPELESS - 3:
                    for given, k, end in self._given_names(j, run[i:j] in _CONTINENTAL):
                        evidence = gain - surname - given - after[min(end, len(run))]
                        if evidence > -4:
                            yield self._weigh(evidence, i, end, j, k)

    def _given_names(self, j: int, continental: bool) -> Iterator[tuple[float, int, int]]:
        """The cost, start and end of each given name that could follow a surname which ends at `j`."""
        run, text, start = self._run, self._text, self._start
        if j == len(run):
            if kana := _KANA_GIVEN.match(text, start + j):
                first = kana.start(1)
                for end in range(kana.end(), first + 1, -1):
                    given = self._words.entries.get(text[first:end], UNKNOWN)
                    if (
                        given.given < 14
                        and (end == kana.end() or text[first] < "ァ")
                        and _NAME_END.match(text, end)
                    ):
                        # Kana lie outside the run, so the cost is net of reading them as something else.
                        yield (
                            given.given - min(given.other, 3.5 * (end - first) + 2),
                            first - start,
                            end - start,
                        )
            return
        k = j + (run[j] in " +")
        for end, entry in enumerate(self._entries[k][1:], k + 1):
            cost: float = entry.given
            if end - k < 4 and cost > 13 and entry.other > 13:
                cost = min(cost, self._words.spelled("g", run[k:end]))
            if continental and end - k == 2 and entry.other > 17:
                cost = min(cost, 14)  # Chinese and Korean given names are free pairs of characters
            if _PLACE_ENDING.match(run, end - 1) and (end - k == 1 or entry.given > 11):
                cost += 8
            if end == len(run) and _OKURIGANA.match(text, start + end):
                cost += 6  # the last kanji begins a verb
            if cost < 26:
                yield cost - (k > j), k, end

    def _weigh(self, evidence: float, i: int, end: int, *cut: int) -> tuple[float, Candidate]:
        start = self._start
        parts = ((start + i, start + cut[0]), (start + cut[1], start + end)) if cut else ()
        cue = context(self._text, start + i, start + end, full=bool(cut))
        if not cut and end == len(self._run) and _OKURIGANA.match(self._text, start + end):
            cue -= 5
        return evidence + max(cue, -5), Candidate(evidence + cue, start + i, start + end, parts)
