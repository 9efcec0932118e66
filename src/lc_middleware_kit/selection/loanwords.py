"""Match a katakana loanword to its English spelling by consonants: クラスター, cluster, `krst`."""

import re

_KANA_CONSONANTS = str.maketrans(
    {
        kana: consonant
        for consonant, row in {
            "k": "カキクケコ",
            "g": "ガギグゲゴジヂ",
            "s": "サシスセソザズゼゾヅ",
            "t": "タチツテト",
            "d": "ダデド",
            "n": "ナニヌネノン",
            "f": "ハヒフヘホ",
            "b": "バビブベボヴ",
            "p": "パピプペポ",
            "m": "マミムメモ",
            "r": "ラリルレロ",
            "a": "アイウエオヤユヨワ",
            "": "ァィゥェォャュョッー",
        }.items()
        for kana in row
    }
)

# How Japanese hears English spelling, applied in order.
_ENGLISH_SOUNDS = (
    (r"(?<=[^sui])s$", ""),  # plurals are not borrowed
    (r"(?<=[aeiou])gh|^k(?=n)|^w(?=r)|(?<=w)h|(?<=m)b$", ""),
    (r"(?<=[aeiour])si(?=on)", "j"),
    (r"[st]?s?[tsc]i(?=on|al|ent)|s?c(?=[eiy])|th|sh|z", "s"),
    (r"t?ch(?!r|n|em|iv|edu|e$)", "t"),
    (r"ch(?=e$)", "s"),
    (r"ch|c|q", "k"),
    (r"x", "ks"),
    (r"dg|j|d(?=u[la])", "g"),
    (r"ph|h(?=[aeiouy])", "f"),
    (r"r+(?![aeiouy])|re$|h", "a"),
    (r"l", "r"),
    (r"v", "b"),
    (r"m(?=[bp])", "n"),
    (r"[eiouwy]", "a"),
    (r"(.)\1+", r"\1"),
)


def katakana_sound(word: str) -> str:
    """Return the outline of a katakana word, or "" if it is too short to tell words apart."""
    return _outline(re.sub("ン(?=[ナ-ノマ-モ])", "", word).translate(_KANA_CONSONANTS))


def english_sound(word: str) -> str:
    """Return the outline of a lower-case English word, or "" if it is too short to tell words apart."""
    for spelling, sound in _ENGLISH_SOUNDS:
        word = re.sub(spelling, sound, word)
    return _outline(word)


def _outline(sounds: str) -> str:
    outline = sounds[:1] + sounds[1:].replace("a", "")
    return outline if len(outline) >= 3 else ""
