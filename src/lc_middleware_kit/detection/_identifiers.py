"""Decide what a run of digits is, from its shape, its check digit and its label."""

from operator import mul

from lc_middleware_kit.detection._labels import CONTRARY, DIRECT, FAR, Label
from lc_middleware_kit.detection._pattern import pattern
from lc_middleware_kit.detection._phones import has_japan_code, is_domestic
from lc_middleware_kit.detection._vocabulary import BRANCH, OTHER, PARCEL, SYMBOL

# A type, and whether the finding is bare.
Verdict = tuple[str, bool]

# What a value must look like after its own field name, which forgives a dropped or doubled digit...
_DIGITS_IN_FIELD = {
    "my_number": range(11, 14),
    "drivers_license": range(11, 14),
    "credit_card": range(13, 20),
    "pension_number": range(9, 15),
    "postal_code": range(7, 8),
    "phone_number": range(7, 16),
    "bank_account": range(7, 16),
    "health_insurance": range(7, 21),
}
# ...and what it must look like when the label is only somewhere before it.
_SHAPE_NEAR_LABEL = {
    "my_number": pattern(r"[0-9]{4}-?[0-9]{4}-?[0-9]{4}|[0-9](?:-[0-9]){11}"),
    "drivers_license": pattern(r"(?:[0-9]-?){12}"),
    "credit_card": pattern(r"[2-6][0-9]{3}(?:-?[0-9]{4}){3}|3[0-9]{3}-?[0-9]{6}-?[0-9]{4,5}"),
    "pension_number": pattern(r"[0-9]{4}-?[0-9]{6}(?:-[0-9]{4})?"),
    "postal_code": pattern(r"[0-9]{3}-?[0-9]{4}"),
    "phone_number": pattern(r"0[1-9](?:-?[0-9]){8,9}|[0-9]{3}-[0-9]{3}-[0-9]{4}"),
    "bank_account": pattern(r"(?:[0-9]{3}-)?[0-9]{7}|1[0-9]{3}0-(?:[0-9]-)?[0-9]{6,8}"),
    "health_insurance": pattern(r"[0-9]{8}(?:-[0-9]{1,8}){0,2}"),
}
_DATE = pattern(
    r"(?:19|20)[0-9]{2}(?:-[01]?[0-9]-[0-3]?[0-9](?:-[0-9]{1,2})?|[01][0-9][0-3][0-9](?:[0-2][0-9][0-5][0-9])?)"
)
_CARD = pattern(
    r"(?:4[0-9]{3}|5[1-5][0-9]{2}|2(?:2[2-9]|[3-6][0-9]|7[0-2])[0-9]|35[2-8][0-9]|6(?:011|[245][0-9]{2}))"
    r"(?:-?[0-9]{4}){3}|3[47][0-9]{2}-?(?:[0-9]{6}-?[0-9]{5}|[0-9]{4}-[0-9]{4}-[0-9]{3})"
    r"|3(?:[689][0-9]|0[0-5])[0-9]-?(?:[0-9]{6}-?[0-9]{4}|[0-9]{4}-[0-9]{4}-[0-9]{2})"
)
_PRINTED_MY_NUMBER = pattern(r"[0-9]{4}-[0-9]{4}-[0-9]{4}")
_POST_BANK = pattern(r"1[0-9]{3}0-(?:[0-9]-)?[0-9]{6,7}1")
_DOUBLED = str.maketrans("0123456789", "0246813579")


def identify(digits: str, grouped: str, label: Label) -> Verdict | None:
    """Name the type of a number of seven digits or more, whose groups `grouped` joins with dashes."""
    kind, distance = label
    if kind == BRANCH and distance != FAR:
        kind, distance = "bank_account", FAR
    if digits[0] == "0" and len(digits) in (10, 11) and is_domestic(digits, grouped):
        if kind == "pension_number" and distance != FAR and _SHAPE_NEAR_LABEL[kind].fullmatch(grouped):
            return kind, False
        if distance == DIRECT and (
            kind == OTHER or (kind in CONTRARY and grouped == digits and len(digits) == 10)
        ):
            return None
        if distance == DIRECT and kind in ("bank_account", "health_insurance") and grouped.count("-") < 2:
            return kind, False
        return "phone_number", grouped == digits and (
            kind in CONTRARY if len(digits) == 11 else kind != "phone_number"
        )
    if kind in _DIGITS_IN_FIELD:
        if distance == DIRECT:
            fits = len(digits) in _DIGITS_IN_FIELD[kind] and not ("-" in grouped and _DATE.fullmatch(grouped))
        else:
            fits = bool(_SHAPE_NEAR_LABEL[kind].fullmatch(grouped) and not _DATE.fullmatch(grouped))
        if fits and not (kind != "credit_card" and len(digits) > 13 and _is_card(digits, grouped)):
            return kind, False
    if _POST_BANK.fullmatch(grouped) and (distance != DIRECT or kind == SYMBOL):
        return "bank_account", False
    if kind in CONTRARY and (distance != FAR if grouped == digits else distance == DIRECT):
        if kind == OTHER or grouped == digits or len(digits) < 14:  # 「決済は4111-…」 is a card
            return None
    return _by_itself(digits, grouped, kind)


def _by_itself(digits: str, grouped: str, kind: str) -> Verdict | None:
    plain = grouped == digits
    if len(digits) > 10 and has_japan_code(grouped) and not (plain and len(digits) < 12):
        return "phone_number", plain
    if len(digits) > 13:
        return ("credit_card", plain) if _is_card(digits, grouped) else None
    if len(digits) != 12 or kind == PARCEL or len(set(digits)) == 1 or not _passes_mod_11(digits):
        return None
    if plain:
        return None if _DATE.fullmatch(digits) else ("my_number", True)
    return ("my_number", False) if _PRINTED_MY_NUMBER.fullmatch(grouped) else None


def _is_card(digits: str, grouped: str) -> bool:
    if not _CARD.fullmatch(grouped):
        return False
    return sum(map(int, digits[-1::-2] + digits[-2::-2].translate(_DOUBLED))) % 10 == 0


def _passes_mod_11(digits: str) -> bool:
    remainder: int = sum(map(mul, map(int, digits), (6, 5, 4, 3, 2, 7, 6, 5, 4, 3, 2))) % 11
    return int(digits[-1]) == (0 if remainder <= 1 else 11 - remainder)
