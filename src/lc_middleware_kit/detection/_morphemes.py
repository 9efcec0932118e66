"""Split Japanese into words, with SudachiPy."""

import threading
from collections.abc import Iterator
from functools import cache
from itertools import count, takewhile
from typing import Any

_local = threading.local()  # a tokenizer serves one thread at a time


@cache
def _dictionary() -> Any:
    from sudachipy import Dictionary  # type: ignore[import-untyped,unused-ignore]

    return Dictionary(dict="small")


def tokenize(text: str) -> Any:
    """Tokenize a stretch of at most a few thousand characters."""
    try:
        tokenizer = _local.tokenizer
    except AttributeError:
        tokenizer = _local.tokenizer = _dictionary().tokenizer(fields={"pos"})
    return tokenizer.tokenize(text)


def readings(word: str) -> list[str]:
    """Each way in which the dictionary reads a word, in katakana."""
    return [entry.reading_form() for entry in _dictionary().lookup(word)] if word.isprintable() else []


def parts_of_speech() -> Iterator[str]:
    """The name of each part of speech, in the order of Sudachi's numbers for them."""
    for tags in takewhile(bool, map(_dictionary().pos_of, count())):
        yield " ".join([*tags[:4], tags[5].partition("-")[0]])
