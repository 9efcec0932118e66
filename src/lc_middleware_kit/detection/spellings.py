"""Tell that two spellings are one value, and write a value in its standard form."""

import re
import unicodedata
from contextlib import suppress
from datetime import date, datetime

from lc_middleware_kit.detection._folding import Folded
from lc_middleware_kit.detection._morphemes import readings
from lc_middleware_kit.detection._names.lexicon import look_up, name_parts
from lc_middleware_kit.detection._pattern import KANJI, NUMERALS, pattern

__all__ = ["can_be_read", "canonical", "has_kanji", "identity", "look_up", "name_parts"]

_NUMBERS = frozenset(
    {"my_number", "credit_card", "postal_code", "bank_account", "drivers_license", "passport"}
    | {"residence_card", "pension_number", "health_insurance", "national_id", "license_plate"}
)
_ERAS = {"明": 1867, "大": 1911, "昭": 1925, "平": 1988, "令": 2018}
_ERAS |= dict(zip("MTSHR", _ERAS.values(), strict=True))
_DATE = pattern(
    r"(?:([明大昭平令MTSHR])[治正和成.]? ?([0-9]{1,2}|元)|([0-9]{4}))"
    r"(?: ?[年/.-] ?([0-9]{1,2}) ?[月/.-] ?([0-9]{1,2}) ?日?|([0-9]{2})([0-9]{2}))"
    r"(?:[ T]00:00:00Z?|生(?:まれ)?)?"
)
_NOT_A_DIGIT = pattern("[^0-9]")
_SEPARATOR = pattern(r"[\W_]+")
_JAPAN = pattern(r"^\D*(?:\+ ?|00)81\D*0?")
_COUNTED = pattern("(?=[一二三四五六七八九十])([二三四五六七八九]?十)?([一二三四五六七八九])?")
# Only from the 丁目 on, as 麻布十番 and 一番町 are names.
_BLOCKS_IN_KANJI = pattern(f"[0-9{NUMERALS}]+丁目(?:[0-9{NUMERALS}]+(?:番地?|号))*")
_AT = pattern(r"(?i)[\[({<]at[\])}>]|[★☆●◆■]|アット(?:マーク)?")
_DOT = pattern(r"(?i)[\[({<]dot[\])}>]|ドット")
_BLOCK_WORD = pattern("(?<=[0-9]) ?(?:丁目|番地の?|番|号(?!室)|の) ?(?=[0-9])")
_LAST_BLOCK_WORD = pattern("(?<=[0-9])(?:番地|番$|号(?![室棟館]))")
_NAME_GAP = pattern("[ ・=]+")
_HIRAGANA = {code: code - 0x60 for code in range(ord("ァ"), ord("ヶ") + 1)}
# Old forms that a family register keeps, and that people type either way.
_NAME_LETTERS = _HIRAGANA | str.maketrans("髙﨑嵜齋齊邊邉澤濱濵廣國櫻眞惠", "高崎崎斎斉辺辺沢浜浜広国桜真恵")
_HAS_KANJI = pattern(f"[{KANJI}]")
# From Hepburn and from Unicode's names of the kana to one spelling, without the lengths of sounds.
_SOUNDS = (
    ("[^a-z]", ""),
    ("tch", "ch"),
    ("shi", "si"),
    ("chi", "ti"),
    ("tsu", "tu"),
    ("fu", "hu"),
    ("ji|di", "zi"),
    ("du", "zu"),
    ("sh", "sy"),
    ("ch", "ty"),
    ("j", "zy"),
    ("i(?=y[auo])", ""),
    ("m(?=[bmp])", "n"),
    ("o(?:u|h(?![aiueo]))", "o"),
    (r"(.)\1+", r"\1"),
)


def canonical(pii_type: str, value: str) -> str:
    """A value in the form that programs expect. What cannot be read only loses its full-width characters."""
    if pii_type == "secret":
        return value
    text = value if value.isascii() else unicodedata.normalize("NFKC", Folded(value).text)
    text = " ".join(text.split())
    if pii_type == "phone_number":
        digits = _NOT_A_DIGIT.sub("", national := _JAPAN.sub("0", text))
        if national.lstrip("( ").startswith("+"):
            return f"+{digits}"
        # A spreadsheet or a JSON number drops the first zero.
        is_japanese = re.fullmatch("0[1-9][0-9]{8,9}", digits) or re.fullmatch("[789]0[0-9]{8}", text)
        return f"+81{digits.removeprefix('0')}" if is_japanese else digits
    if pii_type == "email":
        local, at, domain = _DOT.sub(".", _AT.sub("@", text)).replace(" ", "").rpartition("@")
        return local + at + domain.lower()
    if pii_type == "postal_code" and len(digits := _NOT_A_DIGIT.sub("", text)) == 7:
        return f"{digits[:3]}-{digits[3:]}"
    if pii_type == "address":
        in_digits = _BLOCKS_IN_KANJI.sub(lambda blocks: _COUNTED.sub(_in_digits, blocks[0]), text)
        return _LAST_BLOCK_WORD.sub("", _BLOCK_WORD.sub("-", in_digits))
    return _iso_date(text) if pii_type == "date_of_birth" else text


def identity(pii_type: str, value: str) -> str:
    """What all spellings of a value have in common, and other values of its type do not."""
    text = canonical(pii_type, value)
    if pii_type == "secret":
        return text
    text = text.casefold()
    if pii_type == "person_name":
        return text if text.isascii() else _NAME_GAP.sub("", text).translate(_NAME_LETTERS)
    if pii_type in _NUMBERS:
        return _SEPARATOR.sub("", text)
    return text.replace(" ", "") if pii_type == "address" else text


def has_kanji(text: str) -> bool:
    return _HAS_KANJI.search(text) is not None


def can_be_read(name: str, reading: str) -> bool | None:
    """Whether a surname or given name is read as the kana or romaji say. None if it is in no dictionary."""
    known = readings(name) if has_kanji(name) else [name]
    return _sound(reading) in map(_sound, known) if known else None


def _sound(word: str) -> str:
    text = "".join(map(_romaji, unicodedata.normalize("NFKC", word)))
    text = unicodedata.normalize("NFKD", text).lower()
    for spelling, sound in _SOUNDS:
        text = re.sub(spelling, sound, text)
    return text


def _romaji(letter: str) -> str:
    if letter in "っッ":
        return ""
    return unicodedata.name(letter, "").rpartition(" ")[2] if "ぁ" <= letter <= "ヶ" else letter


def _in_digits(numeral: re.Match[str]) -> str:
    tens, ones = numeral[1] or "", numeral[2] or "〇"
    digits = "〇一二三四五六七八九"
    return str((max(digits.find(tens[0]), 1) * 10 if tens else 0) + digits.index(ones))


def _iso_date(text: str) -> str:
    if match := _DATE.fullmatch(text.upper()):
        era, in_era, year, *rest = match.groups()
        month, day = map(int, filter(None, rest))
        year = _ERAS[era] + int(in_era.replace("元", "1")) if era else int(year)
        with suppress(ValueError):
            return date(year, month, day).isoformat()
    words = re.sub(r"(?<=[0-9])(?:st|nd|rd|th)\b|[,.]", "", text)
    for form in ("%B %d %Y", "%b %d %Y", "%d %B %Y", "%d %b %Y") if text.isascii() else ():
        with suppress(ValueError):
            return datetime.strptime(words, form).date().isoformat()
    return text
