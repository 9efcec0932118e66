"""Turn Japanese and English text into search terms."""

import re
import threading
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from importlib.resources import files
from typing import TYPE_CHECKING, NamedTuple

import snowballstemmer

if TYPE_CHECKING:
    from sudachipy import Tokenizer

Word = dict[str, float]
"""The terms by which one word can match, each with how closely it stands for the word."""

W = dict(concept=0.9, related=0.6, synonym=0.6, reading=0.5, bigram=0.5, kanji=0.25, prefix=0.5, generic=0.5)
_LONGEST_PHRASE = 4

_JAPANESE = "々〆ぁ-ゖァ-ヺー㐀-鿿\U00020000-\U0003ffff"
# Sudachi refuses long input, so a run is cut at 1,000 characters.
_RUN = re.compile(rf"([{_JAPANESE}]{{1,1000}})|[^\W\d_{_JAPANESE}]+")
_CAMEL_JOINT = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_KANJI = re.compile("[㐀-鿿]")
_CONTENT = frozenset({"名詞", "動詞", "形容詞", "形状詞", "接尾辞", "接頭辞", "副詞"})
_STOP_WORDS = frozenset(
    """
    a about after all also am an and any are as at be been being both but by can could d did do does don
    each for from had has have he her here his how i if in into is it its just let like ll m may me might more
    most much must my need no not of on only or other our out over please re s she should so some such t
    than that the their them then there these they this those through to too up us ve very want was we were
    what when where whether which while who why will with would you your
    為る 有る 居る 成る 出来る 下さる 呉れる 貰う 頂く 致す 欲しい 願う 御 事 物 方 為 様 さん 君 ちゃん 無い 良い
    遣る 置く 仕舞う 言う 教える どう そう こう 一寸 少し もう 達 等 的 用 何 つ
    """.split()  # noqa: SIM905
)


class _Token(NamedTuple):
    form: str
    surface: str
    terms: Word


def split_name(name: str) -> str:
    """Write an identifier such as `getStock_price` as words."""
    return re.sub(r"[\W_]+", " ", _CAMEL_JOINT.sub(" ", name)).strip()


class Analyzer:
    """Finds the words of a text. Safe to share between threads; Sudachi loads at the first Japanese."""

    def __init__(self) -> None:
        self._lock = threading.RLock()  # neither Sudachi's tokenizer nor the stemmer is thread-safe
        self._stemmer = snowballstemmer.stemmer("english")
        self._sudachi: Tokenizer | None = None
        self._english = lru_cache(maxsize=20_000)(self._english_token)
        self._concepts: dict[str, Word] = {}
        self._learn(lambda entry: entry.isascii())

    def words(self, text: str) -> list[Word]:
        """Return the content words of `text`, in order."""
        with self._lock:
            tokens = list(self._tokens(text))
        words = [dict(token.terms) for token in tokens]
        start = 0
        while start < len(tokens):
            length, concepts = self._longest_phrase(tokens[start : start + _LONGEST_PHRASE])
            if length > 1:
                words.append(concepts)
            if tokens[start].terms:
                words[start].update(self._longest_phrase(tokens[start : start + 1])[1])
            start += 1
        return [word for word in words if word]

    def _longest_phrase(self, tokens: Sequence[_Token]) -> tuple[int, Word]:
        found: tuple[int, Word] = (0, {})
        form = surface = ""
        for length, token in enumerate(tokens, 1):
            form += token.form
            surface += token.surface
            if concepts := self._concepts.get(form) or self._concepts.get(surface):
                found = (length, concepts)
        return found

    def _tokens(self, text: str) -> Iterator[_Token]:
        for run in _RUN.finditer(unicodedata.normalize("NFKC", text)):
            if run[1]:
                yield from self._japanese_tokens(run[1])
            else:
                yield from map(self._english, _CAMEL_JOINT.sub(" ", run[0]).casefold().split())

    def _english_token(self, word: str) -> _Token:
        stem = self._stemmer.stemWord(word)
        if word in _STOP_WORDS or len(word) < 2:
            return _Token(stem, word, {})
        terms = {stem: 1.0}
        if len(stem) >= 5:
            terms[f"prefix:{stem[:5]}"] = W["prefix"]
        return _Token(stem, word, terms)

    def _japanese_tokens(self, run: str) -> Iterator[_Token]:
        if self._sudachi is None:
            from sudachipy import Dictionary

            self._sudachi = Dictionary(dict="small").tokenizer()
            self._learn(lambda entry: not entry.isascii())
        for morpheme in self._sudachi.tokenize(run):
            form = morpheme.normalized_form()
            terms = {}
            if morpheme.part_of_speech()[0] in _CONTENT and form not in _STOP_WORDS:
                terms = {f"kanji:{kanji}": W["kanji"] for kanji in _KANJI.findall(form)}
                terms.update({f"synonym:{group}": W["synonym"] for group in morpheme.synonym_group_ids()})
                terms[form] = 1.0
            yield _Token(form, morpheme.surface(), terms)

    def _learn(self, wanted: Callable[[str], bool]) -> None:
        """Add one language's entries of the vocabulary."""
        for line in files(__package__).joinpath("concepts.txt").read_text("utf-8").splitlines():
            if not line or line.startswith("#"):
                continue
            same, _, related = line.partition("|")
            concept = f"concept:{same.split()[0]}"
            for entries, weight in ((related, W["related"]), (same, W["concept"])):
                for entry in filter(wanted, entries.split()):
                    form = "".join(token.form for token in self._tokens(entry))
                    for key in {form, entry}:
                        self._concepts.setdefault(key, {})[concept] = weight
