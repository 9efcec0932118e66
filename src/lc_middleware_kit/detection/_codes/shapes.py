"""What the codes look like that only a label tells."""

from lc_middleware_kit.detection._codes.handles import HANDLE
from lc_middleware_kit.detection._pattern import UNIT, pattern
from lc_middleware_kit.detection._vocabulary import DIGITAL_ADDRESS, IBAN, PIN

# Secrets are any word, and are judged apart.
CODES = {
    PIN: r"[#*]?[0-9]{3,8}(?:[- ][0-9]{3,4}(?![-0-9]))?",
    "social_handle": rf"(?:@|live:\.?)?(?=[0-9_.]*[a-z])(?>{HANDLE})",
    "national_id": r"(?=(?:[a-z .-]{0,6}[0-9]){4})[a-z]{0,5}[ -]?[0-9](?:[-. ]?[0-9]|[a-z](?=[a-z0-9])){3,18}"
    r"(?:[- ]?[a-z](?![a-z])|\([0-9a]\))?",
    "passport": r"[a-z]{0,2}[0-9]{6,9}|(?=(?:[a-z]*[0-9]){4})[a-z0-9]{9}",
    "drivers_license": r"(?=[0-9]*[a-z])(?=(?:[a-z-]*[0-9]){5})[a-z0-9][a-z0-9-]{6,17}",
    "license_plate": r"[0-9]{1,2}-[0-9]{2}|[0-9]{4}|[0-9]?[a-z]{1,3}[- ]?[0-9]{2,4}(?: ?(?-i:[A-Z]{1,3}))?",
    "residence_card": r"[a-z]{2} ?[0-9]{4} ?[0-9]{4} ?[a-z]{2}",
    IBAN: r"[a-z]{2}[0-9]{2}(?: ?(?-i:[A-Z0-9]{4})){2,7}(?: ?[0-9]{1,3})?",
    DIGITAL_ADDRESS: r"[a-z0-9]{3}-?[a-z0-9]{4}",
}
SHAPES = {
    kind: pattern(rf"(?i)(?:{code})(?![0-9a-z@_]|[-.,:/][0-9a-z]|{UNIT})") for kind, code in CODES.items()
}
# Up to a space, a quote or the next parameter, without the punctuation that ends a sentence.
WORD = pattern(
    r"(?!(?<=[^ -~])[!?])"
    r"[!#-&*+\--9=?-Z^_a-z~](?:(?:(?![&;][\w.]+=)[!#-&(-+\--;=?-_a-z|~])*[!#-&*+\-/-9=?-Z^_a-z~])?"
)
