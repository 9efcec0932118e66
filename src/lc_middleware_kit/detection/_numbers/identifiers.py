"""Decide what a run of digits is, from its shape, its check digit and its label."""

from operator import mul

from lc_middleware_kit.detection._labels import DIRECT, FAR, NEAR, Label
from lc_middleware_kit.detection._numbers.phones import has_japan_code, is_domestic
from lc_middleware_kit.detection._pattern import pattern
from lc_middleware_kit.detection._vocabulary import BRANCH, CONTRARY, GOODS, OTHER, PARCEL, SYMBOL, VAGUE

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
    "national_id": range(7, 19),
}
# ...and what it must look like when the label is only somewhere before it.
_SHAPE_NEAR_LABEL = {
    "my_number": pattern(r"[0-9]{4}-?[0-9]{4}-?[0-9]{4}"),
    "drivers_license": pattern(r"(?:[0-9]-?){12}"),
    "credit_card": pattern(r"[2-6][0-9]{3}(?:-?[0-9]{4}){3}|3[0-9]{3}-?[0-9]{6}-?[0-9]{4,5}"),
    "pension_number": pattern(r"[0-9]{4}-?[0-9]{6}(?:-[0-9]{4})?"),
    "postal_code": pattern(r"[0-9]{3}-?[0-9]{4}"),
    "phone_number": pattern(r"0[1-9](?:-?[0-9]){8,9}|[0-9]{3}-[0-9]{3}-[0-9]{4}"),
    "bank_account": pattern(r"(?:[0-9]{3}-)?[0-9]{7}|1[0-9]{3}0-(?:[0-9]-)?[0-9]{6,8}"),
    "national_id": pattern(r"(?:[0-9]-?){9,18}"),
    "health_insurance": pattern(r"[0-9]{8}(?:-[0-9]{1,8}){0,2}"),
}
_DATE = pattern(
    r"(?:19|20)[0-9]{2}"
    r"(?:-[01]?[0-9]-[0-3]?[0-9](?:-[0-9]{1,2})?|[01][0-9][0-3][0-9](?:[0-2][0-9][0-5][0-9])?)"
)
_CARD = pattern(
    r"(?:4[0-9]{3}|5[1-5][0-9]{2}|2(?:2[2-9]|[3-6][0-9]|7[0-2])[0-9]|35[2-8][0-9]|6(?:011|[245][0-9]{2}))"
    r"(?:-?[0-9]{4}){3}|3[47][0-9]{2}-?(?:[0-9]{6}-?[0-9]{5}|[0-9]{4}-[0-9]{4}-[0-9]{3})"
    r"|3(?:[689][0-9]|0[0-5])[0-9]-?(?:[0-9]{6}-?[0-9]{4}|[0-9]{4}-[0-9]{4}-[0-9]{2})"
)
_PRINTED_MY_NUMBER = pattern(r"[0-9]{4}-[0-9]{4}-[0-9]{4}")
_POST_BANK = pattern(r"1[0-9]{3}0-(?:[0-9]-)?[0-9]{6,7}1|0[0-2][0-9]{2}0-[0-9]-[0-9]{3,7}")
_NORTH_AMERICAN = pattern("(?:1-)?[2-9][0-8][0-9]-[2-9][0-9]{2}-[0-9]{4}")
_BORN = "(?:0[1-9]|1[0-2])[0-3][0-9]"
# The groupings of the United States, Korea, China, Brazil and Thailand.
_FOREIGN_ID = pattern(
    rf"(?!000|666|9)[0-9]{{3}}-(?!00)[0-9]{{2}}-[0-9]{{4}}|[0-9]{{2}}{_BORN}-[1-8][0-9]{{6}}"
    rf"|[1-6][0-9]{{5}}(?:19[3-9]|20[0-2])[0-9]{_BORN}[0-9]{{4}}|(?:[0-9]{{3}}-){{3}}[0-9]{{2}}"
    r"|[1-8]-[0-9]{4}-[0-9]{5}-[0-9]{2}-[0-9]"
)
_DOUBLED = str.maketrans("0123456789", "0246813579")


def identify(digits: str, grouped: str, label: Label) -> Verdict | None:
    """Name the type of a number of seven digits or more, whose groups `grouped` joins with dashes."""
    kind, distance = label
    if digits[0] == "0" and len(digits) in (10, 11) and is_domestic(digits, grouped):
        return _phone_unless_labelled(digits, grouped, kind, distance)
    if len(digits) > 13 and _is_card(digits, grouped):
        if kind in (OTHER, GOODS) and distance == DIRECT:
            return None
        return "credit_card", grouped == digits and kind != "credit_card"
    if kind == BRANCH and distance != FAR:
        kind, distance = "bank_account", FAR
    if kind in _DIGITS_IN_FIELD and _fits(digits, grouped, kind, distance):
        # These two are destroyed by default, which takes more than a label in an earlier sentence.
        doubted = kind == "credit_card" or (kind == "my_number" and not _passes_mod_11(digits))
        return kind, doubted and distance == FAR and grouped == digits
    if _POST_BANK.fullmatch(grouped) and (distance != DIRECT or kind == SYMBOL):
        return "bank_account", False
    if kind in CONTRARY and (distance == DIRECT or (distance == NEAR and grouped == digits)):
        return (
            ("phone_number", True)
            if kind == VAGUE and grouped != digits and has_japan_code(grouped)
            else None
        )
    return _unlabelled(digits, grouped, kind)


def _phone_unless_labelled(digits: str, grouped: str, kind: str, distance: int) -> Verdict | None:
    if (
        kind == "pension_number"
        and (distance != FAR or grouped != digits)
        and _SHAPE_NEAR_LABEL[kind].fullmatch(grouped)
    ):
        return kind, False
    is_loose = grouped == digits and len(digits) == 10  # seven in ten such numbers are in the plan
    if distance == DIRECT:
        if kind in (OTHER, GOODS) or (is_loose and kind in CONTRARY and kind != VAGUE):
            return None
        if kind in ("bank_account", "health_insurance", "national_id") and grouped.count("-") < 2:
            return kind, False
        if kind in CONTRARY:
            return "phone_number", grouped == digits
    return "phone_number", is_loose and kind != "phone_number"


def _fits(digits: str, grouped: str, kind: str, distance: int) -> bool:
    if _DATE.fullmatch(grouped) and (distance != DIRECT or grouped != digits or kind == "phone_number"):
        return False
    if distance == DIRECT:
        return len(digits) in _DIGITS_IN_FIELD[kind]
    return bool(_SHAPE_NEAR_LABEL[kind].fullmatch(grouped))


def _unlabelled(digits: str, grouped: str, kind: str) -> Verdict | None:
    is_plain = grouped == digits
    if kind not in CONTRARY and grouped.count("-") > 1:
        if _CARD.fullmatch(grouped) and len(set(digits)) > 3:  # a mistyped card is still somebody's
            return "credit_card", True
        if _NORTH_AMERICAN.fullmatch(grouped):
            return "phone_number", True
    if _FOREIGN_ID.fullmatch(grouped) and digits[0] != "0":
        return "national_id", True
    if len(digits) > 10 + is_plain and has_japan_code(grouped) and not (is_plain and _passes_mod_11(digits)):
        return "phone_number", is_plain
    if kind == PARCEL or len(set(digits)) == 1 or not _passes_mod_11(digits) or _DATE.fullmatch(grouped):
        return None
    return ("my_number", True) if is_plain or _PRINTED_MY_NUMBER.fullmatch(grouped) else None


def _is_card(digits: str, grouped: str) -> bool:
    if not _CARD.fullmatch(grouped):
        return False
    return sum(map(int, digits[-1::-2] + digits[-2::-2].translate(_DOUBLED))) % 10 == 0


def _passes_mod_11(digits: str) -> bool:
    if len(digits) != 12:
        return False
    remainder: int = sum(map(mul, map(int, digits), (6, 5, 4, 3, 2, 7, 6, 5, 4, 3, 2))) % 11
    return int(digits[-1]) == (0 if remainder <= 1 else 11 - remainder)
