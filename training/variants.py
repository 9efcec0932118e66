"""Multiply the corpus: put other names, and other words that are no names, into the same sentences."""

import re
from collections import defaultdict
from random import Random

import jaconv
from corpus import NAME, Record, text_of
from pools import GIVEN, SURNAME, Pool, name_pools
from sudachipy import Dictionary
from words import IN_KATAKANA, Words

from lc_middleware_kit.detection._names.lexicon import NEVER, look_up, name_parts
from lc_middleware_kit.detection._pattern import HIRAGANA, KANJI, KATAKANA, any_of
from lc_middleware_kit.detection._placeholders import BLANK

SCRIPTS = {
    "kanji": re.compile(f"[{KANJI}][{KANJI}ヶケノ]*"),
    "katakana": re.compile(f"[{KATAKANA}]{{2,}}"),
    "hiragana": re.compile(f"[{HIRAGANA}]{{2,}}"),
    "latin": re.compile("[A-Za-zÀ-ɏ]{2,}"),
}
# The pools that a name in kanji may be replaced from, and how often.
RESPELLINGS = {
    "foreign": 9,
    "katakana": 2,
    "hiragana": 1.5,
    "romaji": 1.5,
    "latin": 1.5,
    "famous": 1.5,
    "chinese": 1,
    "kanji": 3,
}
BARE = "山田太郎|山田 太郎|ヤマダ タロウ|ヤマダタロウ|やまだ たろう|Taro Yamada|YAMADA/TARO|Yamada, Taro"
HONORIFICS = "さん さん さん さん 様 様 様 さま くん 君 ちゃん 氏 殿 先生 サン"
TITLES = """
    部長 課長 係長 次長 室長 所長 社長 副社長 会長 専務 常務 主任 主査 店長 支店長 工場長 本部長 院長 校長
    理事長 代表 先輩 教授 准教授 博士 医師 看護師 弁護士 税理士 監督 選手 投手 コーチ マネージャー リーダー
    チーフ 記者 議員 委員 委員長 大臣 首相 総理 大統領 知事 市長 長官 総裁 幹事長 容疑者 被告 夫妻 ご夫妻
    おじさん おばさん おじいちゃん おばあちゃん
"""
TITLE = re.compile(f"{any_of(HONORIFICS + TITLES)}(?![{KANJI}{KATAKANA}])")
NICKNAME = re.compile("(?:ちゃん|くん|っち|ちん|たん|りん|ぽん|ぴー|っきー|っつん|さん)$")
WORD = re.compile(f"[{KANJI}]{{2,}}|[{KATAKANA}]{{3,}}|[A-Za-z]{{3,}}")
SENTENCE_END = re.compile(r"(?<=[\n。])|(?<=[a-z]{3}[.?!] )")


def script_of(word: str) -> str:
    return next((name for name, letters in SCRIPTS.items() if letters.fullmatch(word)), "")


class Variants:
    """Rewrites records at random.

    Args:
        words: The dictionaries.
        rows: Each word's vector rows. Words that share a row are alike, so one may stand for another.
    """

    def __init__(self, words: Words, rows: dict[str, list[int]], random: Random) -> None:
        self._random, self._rows, self._names = random, rows, name_pools(words)
        self._read = Dictionary(dict="small").tokenizer().tokenize
        self._romaji, self._readings = (
            {word.lower() for role in (SURNAME, GIVEN) for word in self._names[script, role].words}
            for script in ("romaji", "katakana")
        )
        ordinary = words.readings["other"].keys() - words.tagged
        places = (word for word in words.places if WORD.fullmatch(word) and look_up(word).odds < 1)
        self._places = Pool({word: words.other[word] + 1e-9 for word in places})
        self._place_names = set(self._places.words)
        nouns = (word for word in ordinary if WORD.fullmatch(word) and min(look_up(word)[1:3]) > 14)
        self._nouns = Pool({word: words.other[word] ** 0.7 for word in nouns if word >= "ァ"})
        self._loanwords = Pool(word for word in ordinary if IN_KATAKANA.fullmatch(word) and len(word) > 2)
        self._brands = Pool(word for word in words.brands - words.tagged if IN_KATAKANA.fullmatch(word))
        phrases = (words.dotted | words.brands) - words.dotted_names - words.tagged
        dotted = filter(re.compile(f"[{KATAKANA}]+・[{KATAKANA}・]+").fullmatch, phrases)
        self._phrases = Pool(word for word in dotted if look_up(word.partition("・")[0]).odds < -2)
        self._alike = defaultdict(list)
        for word, (row, _) in rows.items():
            is_english = word.isascii() and min(look_up(word)[1:3]) == NEVER
            if row and (is_english or (word in ordinary and WORD.fullmatch(word))):
                self._alike[row, script_of(word)].append(word)
        self._groups = list(self._alike.values())

    def of(self, record: Record) -> Record:
        """One variant. A name that comes twice is replaced alike."""
        pieces = self._excerpt(record) if self._chance(0.25) else list(record)
        rename, reword, lower = self._chance(0.8), self._chance(0.4), self._chance(0.03)
        swaps: dict[str, str] = {}
        for index, (text, kind) in enumerate(pieces):
            if kind and self._chance({NAME: 0.02, "address": 0.7}.get(kind, 0.15)):
                text, kind = BLANK * len(text), ""  # as the scanner hides placeholders and addresses
            elif kind == NAME and not text.isascii() and self._chance(0.1):
                text, kind = self._nouns.draw(self._random), ""  # or context alone would make a name
            elif kind == NAME and rename:
                is_titled = self._retitle(pieces, index + 1)
                text = swaps.setdefault(text, self._name(text, swaps, is_titled))
            elif not kind and reword:
                text = WORD.sub(self._word, text)
            pieces[index] = (text.lower() if lower else text, kind)
        if self._chance(0.015) and not text_of(pieces).isascii():
            return self._spaced_out(pieces)
        if self._chance(0.03) and not any(kind for _, kind in pieces):
            return [(self._in_kana(text_of(pieces)[:60]), "")]
        return pieces

    def bare(self) -> Record:
        """Full names and ordinary words with no context, parted as the scanner parts a table's cells."""
        record = []
        for _ in range(self._random.choice([1, 1, 2, 4])):
            if self._chance(0.4):
                cell = self._name(self._random.choice(BARE.split("|")), {}), NAME
            elif self._chance(0.5):
                cell = self._random.choice([self._places, self._loanwords]).draw(self._random), ""
            else:
                cell = self._random.choice(self._random.choice(self._groups)).title(), ""
            record += [cell, (f"\n{BLANK}\n", "")]
        if self._chance(0.04):  # a key held down
            record[0] = (self._draw("kanji", GIVEN)[0] * self._random.randint(4, 50) + "、", "")
        return record[:-1]

    def _chance(self, chance: float) -> bool:
        return self._random.random() < chance

    def _excerpt(self, record: Record) -> Record:
        """One or two sentences."""
        sentences: list[Record] = [[]]
        for text, kind in record:
            first, *others = [text] if kind else SENTENCE_END.split(text)
            sentences[-1].append((first, kind))
            sentences += [[(other, "")] for other in others]
        start = self._random.randrange(len(sentences))
        pieces = [piece for sentence in sentences[start : start + 2] for piece in sentence if piece[0]]
        return [*pieces[:-1], (pieces[-1][0].rstrip() or " ", pieces[-1][1])] if pieces else list(record)

    def _spaced_out(self, record: Record) -> Record:
        """As a scan is often read: with a space after each character."""
        return [piece for text, kind in record for piece in ((" ".join(text[:40]), kind), (" ", ""))]

    def _in_kana(self, text: str) -> str:
        """As a bank statement or a small child would write it."""
        kana = self._random.choice(["", " "]).join(
            word.reading_form() if word.surface() > "ー" else word.surface() for word in self._read(text)
        )
        return (
            jaconv.kata2hira(kana) if self._chance(0.5) else jaconv.enlarge_smallkana(jaconv.hira2kata(kana))
        )

    def _retitle(self, pieces: Record, index: int) -> bool:
        """Drop, change or add the title that follows a name. Tell whether there is one now."""
        if index == len(pieces) or pieces[index][1]:
            return False
        text = pieces[index][0]
        title = TITLE.match(text)
        rest = text[title.end() :] if title else text
        is_in_a_clause = rest.startswith(tuple("はがのにとをもへらか"))
        if title and is_in_a_clause and self._chance(0.35):
            text = rest
        elif (title or is_in_a_clause) and self._chance(0.3 if title else 0.12):
            text = self._random.choice((HONORIFICS if self._chance(0.6) else TITLES).split()) + rest
        pieces[index] = (text, "")
        return bool(TITLE.match(text))

    def _name(self, name: str, swaps: dict[str, str], is_titled: bool = False) -> str:
        spans = name_parts(name, 0, len(name)) or [(0, len(name))]
        parts = [name[start:end] for start, end in spans]
        if all(script_of(part.replace(" ", "")) == "kanji" for part in parts):
            if " " in parts[0] + parts[-1]:
                return " ".join(self._draw("kanji", SURNAME) + self._draw("kanji", GIVEN))
            if self._chance(0.12 if is_titled else 0.25):
                return self._respelled(is_full=len(parts) > 1)
            if self._chance(0.1):
                return self._draw("kanji", SURNAME) + self._draw("kanji", GIVEN)
        for index, (start, end) in reversed(list(enumerate(spans))):
            part = parts[index]
            if not (pool := script_of(part)) or NICKNAME.search(part):
                continue
            entry = look_up(part)
            is_given = entry.given < entry.surname if len(parts) == 1 or pool == "latin" else index > 0
            if pool == "latin" and self._chance(0.7 if part.lower() in self._romaji else 0.3):
                pool = "romaji"
            elif pool == "katakana" and " " not in name and part not in self._readings:
                pool, is_given = "foreign", index < len(parts) - 1 or (len(parts) == 1 and is_given)
            elif pool == "kanji" and self._chance(0.3 if is_titled else 0.05):
                pool = "wordlike"
            new = self._draw(pool, GIVEN if is_given else SURNAME)
            new = new.upper() if part.isupper() else new.lower() if part.islower() else new
            name = name[:start] + swaps.setdefault(part, new) + name[end:]
        return name

    def _respelled(self, is_full: bool) -> str:
        """A name of another kind, for a sentence that had one in kanji."""
        [pool] = self._random.choices(list(RESPELLINGS), list(RESPELLINGS.values()))
        if pool == "famous":
            return self._draw(pool, SURNAME)
        surname, given = self._draw(pool, SURNAME), self._draw(pool, GIVEN)
        if pool == "chinese":
            return surname + given * (is_full or self._chance(0.5))
        if not is_full:
            return given if pool in ("hiragana", "kanji") or self._chance(0.3) else surname
        if pool == "foreign" and self._chance(0.3):
            return self._draw("dotted", SURNAME)
        if pool == "foreign":
            initial, second = self._random.choice("ABCDEFJLMRSW"), self._draw(pool, GIVEN)
            middles = [second, second, second, initial, "ド", "フォン", "ファン"]
            return "・".join([given, *[self._random.choice(middles)] * self._chance(0.2), surname])
        return f"{given} {surname}" if pool in ("romaji", "latin") else f"{surname} {given}"

    def _draw(self, pool: str, role: str) -> str:
        """A listed name, or at times the halves of two, which no dictionary has."""
        name, other = (self._names[pool, role].draw(self._random) for _ in range(2))
        if min(len(name), len(other)) > 1 and self._chance(0.12 if pool in ("foreign", "latin") else 0.05):
            return name[: (len(name) + 1) // 2] + other[(len(other) + 1) // 2 :]
        return name

    def _word(self, match: re.Match[str]) -> str:
        """At times, another word of the same kind."""
        word = match[0]
        if not self._chance(0.7 if word in self._place_names else 0.25):
            return word
        if word.isascii():
            new = self._like(word.lower())
            return new.upper() if word.isupper() else new.title() if word.istitle() else word
        pieces = []
        for morpheme in self._read(word):
            piece, (_, kind, group, role, *_) = morpheme.surface(), morpheme.part_of_speech()
            is_loanword = piece < "ー" and len(piece) > 2
            if group == "地名" and role != "国":
                piece = self._places.draw(self._random)
            elif group == "人名" and 1 < len(piece) < len(word) and not morpheme.begin():  # 松井証券
                piece = self._draw("foreign" if piece < "ー" else "kanji", SURNAME)
            elif is_loanword and kind == "固有名詞":
                pools = self._random.choices(
                    [self._brands, self._phrases, self._loanwords], k=1 + self._chance(0.2)
                )
                piece = "・".join(pool.draw(self._random) for pool in pools)
            elif is_loanword and self._chance(0.3):
                piece = self._loanwords.draw(self._random)
            elif kind == "普通名詞" and piece > "ー" and len(piece) > 1 and self._chance(0.1):
                piece = piece[0] + self._like(piece)[-1]  # jargon that no dictionary has
            elif kind == "普通名詞" and len(piece) > 1:
                piece = self._like(piece)
            pieces.append(piece)
        return "".join(pieces)

    def _like(self, word: str) -> str:
        return self._random.choice(self._alike.get((self._rows.get(word, [0])[0], script_of(word)), [word]))
