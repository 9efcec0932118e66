"""What a cell looks like when it holds one value of a kind and nothing else."""

import re

from lc_middleware_kit.detection._birth_dates import DATE
from lc_middleware_kit.detection._codes.shapes import CODES
from lc_middleware_kit.detection._pattern import NUMERALS, pattern
from lc_middleware_kit.detection._vocabulary import BUILDING, CITY, DIGITAL_ADDRESS, IBAN, KEY, PIN


def _cell(value: str, before: str = "", after: str = "") -> re.Pattern[str]:
    return pattern(rf"(?i) *+'?{before}(?P<value>{value}){after} *+")


def _number(fewest: int, most: int, before: str = "") -> re.Pattern[str]:
    """Spreadsheets and pandas take an identifier for an amount: 1,234,567, 1234567.0 or 1.234567e+06."""
    exponents = "|".join(f"0?{count - 1}" for count in range(fewest, most + 1))
    digits = (
        rf"(?!{_ISO_DATE}|[0-9]+\.[0-9]{{1,2}}\Z(?<!\.0))"
        rf"[0-9](?:(?:[-, ]|\.(?=[0-9]{{3}}))?[0-9]){{{fewest - 1},{most - 1}}}"
    )
    return _cell(rf"{digits}|[1-9]\.[0-9]+e\+(?:{exponents})", before, r"(?:\.0)?")


_ISO_DATE = r"(?:19|20)[0-9]{2}-[01][0-9]-[0-3][0-9]\b"
_TIME = r"(?:[ t][0-9]{1,2}:[0-9:.]{2,15}(?:z|[-+][0-9:]{4,5})?|(?:, [0-9]{1,6}){2,4}.*| ?生(?:まれ)?)?"
_SERIAL = r"[1-4][0-9]{4}|[0-9]{2}[01][0-9][0-3][0-9]|-?[0-9]{6,17}00|-?[0-9]{8,10}"
_PLAIN = r"[^\0-\x1f\":;@。=<>{}\[\]\ufffc]"
_SENTENCE = (
    r"です|ます|ください|を|様(?!方)|御中|tel|電話|[0-9]{3}-?[0-9]{4}(?![0-9]*\Z)|0[0-9]+-[0-9]+-[0-9]{4}"
)
_BLOCK = (
    rf"[0-9{NUMERALS}](?:丁目|番|号|[-ーの][0-9{NUMERALS}])|[市区町村字郡]{_PLAIN}{{0,12}}?[0-9]"
    r"|(?<![\w.-])[0-9]{1,5}[a-z]?,? [a-z]{2}.* [a-z]|[^ -~] ?[0-9]{1,4}\Z"
)
_NULL = r"(?:null|none|nil|nan|nat|n/a|true|false|undefined|string|str|なし|無し|不明|同上|[-.* ]+)\Z"
_PIECE = _cell(rf"(?!{_NULL}|.*?(?:{_SENTENCE})){_PLAIN}{{1,60}}(?<! )")

DIGIT_GROUP = "digit_group"  # a part of a number that is split over fields
SHAPES = {
    "email": _cell(r"[a-z0-9_][a-z0-9._%+-]{0,63}@(?:[a-z0-9-]{1,63}\.){1,6}[a-z]{2,24}"),
    "phone_number": _cell(
        rf"(?!{_ISO_DATE}|[0-9]+\.[0-9]+\Z(?<!\.0)|(?:[0-9]{{1,3}}\.){{3}})\(?\+?[0-9]"
        rf"(?:[-. ()]{{0,2}}[0-9]){{6,14}}?"
        r"|[1-9]\.[0-9]+e\+(?:0?[89]|1[01])",
        after=r"(?:\.0)?",
    ),
    "my_number": _number(10, 13),
    "credit_card": _number(13, 19),
    "drivers_license": _number(11, 13),
    "pension_number": _number(9, 14),
    "bank_account": _number(5, 16),
    "health_insurance": _number(6, 20),
    "postal_code": _cell(
        r"[0-9]{3}[- ]?[0-9]{4}|[0-9]{5}(?:[0-9]|-[0-9]{4})?|[0-9]{1,3}(?:[,. ][0-9]{3}){1,2}"
        r"|[a-z]{1,2}[0-9][a-z0-9]? [0-9][a-z][a-z0-9]",
        "(?:〒 ?)?",
        r"(?:\.0)?",
    ),
    "passport": _cell(f"[a-z]{{2}} [0-9]{{7}}|{CODES['passport']}"),
    "residence_card": _cell("[a-z]{2} ?[0-9]{8} ?[a-z]{2}"),
    "date_of_birth": _cell(rf"{DATE}|{_SERIAL}", after=rf"(?:\.0)?{_TIME}"),
    "address": _cell(
        rf"(?![0-9]{{3}}-?[0-9]{{4}}|〒|{_ISO_DATE}|.*?(?:{_SENTENCE}))(?=.*?(?:{_BLOCK}))(?!"
        rf"(?:[0-9a-f]{{2}}-){{5}})"
        rf"{_PLAIN}{{3,120}}(?<! )"
    ),
    **{kind: _cell(CODES[kind]) for kind in (PIN, "social_handle", "national_id", IBAN, DIGITAL_ADDRESS)},
    "license_plate": _cell(rf"(?=.*[0-9]{{2}})(?!.*(?:{_SENTENCE}))[\w ・.-]{{4,20}}(?<=[0-9a-z])"),
    "secret": _cell("[!#-~]{4,200}"),
    KEY: _cell("[!#-~]{10,300}"),
    DIGIT_GROUP: _cell("[0-9]{1,6}"),
    BUILDING: _PIECE,
    CITY: _PIECE,
}
