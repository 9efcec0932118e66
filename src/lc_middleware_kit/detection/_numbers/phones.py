"""Tell whether digits are a phone number, by libphonenumber's numbering plans."""

from lc_middleware_kit.detection._pattern import pattern


def _japanese_plan() -> str:
    from phonenumbers import PhoneMetadata

    plan = PhoneMetadata.metadata_for_region("JP")
    kinds = ("fixed_line", "mobile", "voip", "toll_free", "premium_rate", "uan", "personal_number")
    return "0(?!0)(?:" + "|".join(getattr(plan, kind).national_number_pattern for kind in kinds) + ")"


_IN_PLAN = pattern(_japanese_plan)
# Sample and mistyped numbers fall outside the plan, but these groupings are nothing else.
_UNMISTAKABLE = pattern(r"0[5-9]0-[0-9]{4}-[0-9]{4}|0[36]-[0-9]{4}-[0-9]{4}")
_GROUPINGS = pattern(
    r"0[0-9]{1,4}-(?:[0-9]{1,4}-[0-9]{4}|[0-9]{5,8})|0[0-9]{2}0-[0-9]{3}-[0-9]{3}|0120(?:-[0-9]{2}){3}"
    r"|0120-[0-9]{4}-[0-9]{2}|0[5-9]0-[0-9]{3}-[0-9]{5}|0[5-9]0[0-9]{4}-[0-9]{4}"
)
_COUNTRY_PREFIX = pattern(r"(?:010-?|00)?81-?(?:0-?)?(?=[1-9])")


def is_domestic(digits: str, grouped: str) -> bool:
    """Tell whether a number with its leading zero is in use, and is grouped as phone numbers are."""
    if _UNMISTAKABLE.fullmatch(grouped):
        return True
    return bool(_IN_PLAN.fullmatch(digits) and (grouped == digits or _GROUPINGS.fullmatch(grouped)))


def has_japan_code(grouped: str) -> bool:
    """Tell whether the digits are 81 and then a Japanese number."""
    prefix = _COUNTRY_PREFIX.match(grouped)
    if not prefix:
        return False
    national = "0" + grouped[prefix.end() :]
    return bool(_IN_PLAN.fullmatch(national.replace("-", "")) or _UNMISTAKABLE.fullmatch(national))


def is_international(digits: str, grouped: str) -> bool:
    """Tell whether the digits after a plus sign are a country code and a number of that country."""
    if digits.startswith("0"):
        return False
    if digits.startswith("81"):
        return len(digits[2:].removeprefix("0")) in (9, 10)
    import phonenumbers

    try:
        number = phonenumbers.parse(f"+{digits}")
    except phonenumbers.NumberParseException:
        return False
    if grouped.startswith(f"{number.country_code}-"):
        return phonenumbers.is_possible_number(number)
    return phonenumbers.is_valid_number(number)
