"""Turn Japanese and English text into search terms."""

import re
import threading
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

import snowballstemmer  # type: ignore[import-untyped,unused-ignore]

from lc_middleware_kit.selection.loanwords import english_sound, katakana_sound
from lc_middleware_kit.selection.vocabulary import Vocabulary, is_generic

# How closely each kind of term stands for its word; the dictionary form is 1.
_SYNONYM = 0.7
_PREFIX = 0.6
_KANJI = 0.3

_PREFIX_LENGTH = 5
_LONGEST_PHRASE = 4

_JAPANESE_LETTERS = "々〆ぁ-ゖァ-ヺー㐀-鿿\U00020000-\U0003ffff"
JAPANESE = re.compile(f"[{_JAPANESE_LETTERS}]")
# Sudachi refuses long input, so a Japanese run is cut at 1,000 characters.
_RUN = re.compile(rf"([{_JAPANESE_LETTERS}]{{1,1000}})|[^\W\d_{_JAPANESE_LETTERS}]{{1,100}}")
_CAMEL_JOINT = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_IDEOGRAPH = re.compile("[㐀-鿿]")
_KATAKANA_WORD = re.compile("[ァ-ヺー]+")
_CONTENT_CLASSES = frozenset({"名詞", "動詞", "形容詞", "形状詞", "接尾辞", "接頭辞"})
_INCIDENTAL_TAGS = frozenset({"接尾辞", "接頭辞", "固有名詞", "数詞", "副詞可能", "助数詞可能"})
_STOP_WORDS = frozenset(
    """
    about after all also am an and any are as at be been being both but by can could did do does don
    each for from had has have he her here his how if in into is it its just let like ll may me might more
    most much must my need no not of on only or other our out over please re she should so some such
    than that the their them then there these they this those through to too up us ve very want was we were
    what when where whether which while who why will with would you your
    為る 有る 居る 成る 出来る 下さる 呉れる 貰う 頂く 致す 欲しい 願う 遣る 言う 教える 無い 良い
    御 事 物 方 為 様 さん 君 ちゃん 達 等 的 用 何 つ よう そう
    """.split()  # noqa: SIM905
)


class Word(NamedTuple):
    """One word or phrase of a text.

    Attributes:
        terms: What it can match, each with how closely that stands for the word.
        japanese: Whether it is written in Japanese.
        sound: Its outline as a loanword, if it has one.
        generic: Whether it would fit almost any tool.
        topical: Whether it could name a new topic, as a name, number or affix does not.
        translated: Whether the vocabulary knows it, so that it can match the other language.
    """

    terms: dict[str, float]
    japanese: bool
    sound: str = ""
    generic: bool = False
    topical: bool = False
    translated: bool = False


_Token = tuple[str, str, Word | None]  # spelling, dictionary form, and the word unless it is filler


def split_name(name: str) -> str:
    """Write an identifier such as `getStock_price` as words."""
    return re.sub(r"[\W_]+", " ", _CAMEL_JOINT.sub(" ", name)).strip()


class Analyzer:
    """Finds the words of a text. Safe to share between threads; Sudachi loads at the first Japanese."""

    def __init__(self) -> None:
        self._lock = threading.Lock()  # neither Sudachi's tokenizer nor the stemmer is thread-safe
        self._stemmer = snowballstemmer.stemmer("english")
        self._sudachi: Any = None
        self._english = lru_cache(maxsize=20_000)(self._english_token)
        self._japanese = lru_cache(maxsize=20_000)(_japanese_word)
        self._vocabulary = Vocabulary()
        self._vocabulary.learn(self._normalise, japanese=False)

    def words(self, text: str) -> list[Word]:
        """Return the content words and known phrases of `text`."""
        with self._lock:
            tokens = list(self._tokens(text))
        words = []
        for start, (spelling, form, word) in enumerate(tokens):
            if word:
                words.append(_with_concepts(word, self._vocabulary.concepts(spelling, form)))
            for next_spelling, next_form, _ in tokens[start + 1 : start + _LONGEST_PHRASE]:
                spelling += next_spelling
                form += next_form
                if concepts := self._vocabulary.concepts(spelling, form):
                    words.append(_with_concepts(Word({}, not form.isascii(), topical=True), concepts))
        return words

    def _normalise(self, phrase: str) -> tuple[str, str]:
        tokens = list(self._tokens(phrase))
        return "".join(token[0] for token in tokens), "".join(token[1] for token in tokens)

    def _tokens(self, text: str) -> Iterator[_Token]:
        for run in _RUN.finditer(unicodedata.normalize("NFKC", text)):
            if run[1]:
                yield from self._japanese_tokens(run[1])
            else:
                yield from map(self._english, _CAMEL_JOINT.sub(" ", run[0]).casefold().split())

    def _english_token(self, spelling: str) -> _Token:
        stem = self._stemmer.stemWord(spelling)
        word = None
        if len(spelling) > 1 and spelling not in _STOP_WORDS:
            terms = {stem: 1.0}
            if len(stem) >= _PREFIX_LENGTH:
                terms[f"prefix:{stem[:_PREFIX_LENGTH]}"] = _PREFIX
            word = Word(terms, japanese=False, sound=english_sound(spelling), topical=True)
        return f"{spelling} ", f"{stem} ", word  # the space keeps "a way" from reading as "away"

    def _japanese_tokens(self, run: str) -> Iterator[_Token]:
        if self._sudachi is None:
            from sudachipy import Dictionary  # type: ignore[import-untyped,unused-ignore]

            self._sudachi = Dictionary(dict="small").tokenizer()
            self._vocabulary.learn(self._normalise, japanese=True)
        after_te = False
        for morpheme in self._sudachi.tokenize(run):
            spelling, form, tags = morpheme.surface(), morpheme.normalized_form(), morpheme.part_of_speech()
            auxiliary = after_te and tags[1] == "非自立可能"  # the みる of 調べてみる
            after_te = tags[1] == "接続助詞" and form in ("て", "で")
            if tags[0] in _CONTENT_CLASSES and form not in _STOP_WORDS and not auxiliary:
                yield spelling, form, self._japanese(form, tags, *morpheme.synonym_group_ids())
            else:
                yield spelling, form, None


def _japanese_word(form: str, tags: tuple[str, ...], *synonym_groups: int) -> Word:
    terms = {f"kanji:{kanji}": _KANJI for kanji in _IDEOGRAPH.findall(form)}
    terms |= {f"synonym:{group}": _SYNONYM for group in synonym_groups}
    sound = katakana_sound(form) if _KATAKANA_WORD.fullmatch(form) else ""
    return Word(terms | {form: 1.0}, japanese=True, sound=sound, topical=_INCIDENTAL_TAGS.isdisjoint(tags))


def _with_concepts(word: Word, concepts: dict[str, float]) -> Word:
    if not concepts:
        return word
    generic = is_generic(concepts)
    return Word(word.terms | concepts, word.japanese, word.sound, generic, word.topical and not generic, True)
