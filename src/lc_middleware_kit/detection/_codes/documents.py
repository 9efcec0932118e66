"""Find the codes whose shape alone tells them: IBANs, a passport's machine-readable lines, foreign ids."""

from collections.abc import Iterator

from lc_middleware_kit.detection._finding import Finding
from lc_middleware_kit.detection._layout import Layout
from lc_middleware_kit.detection._pattern import pattern

_HINT = pattern("[A-Z](?:[0-9][0-9]|<<| [0-9]{2})")
_CODE = pattern(
    r"[A-Z](?<![A-Za-z0-9_/-][A-Z])(?:"
    r"(?P<passport>(?<=P)[<A-Z][A-Z<]{4,36}?<<[A-Z<]{2,38}"
    r"|[A-Z0-9][0-9<]{7}[0-9][A-Z<]{3}[0-9]{7}[MF<][0-9]{7}[A-Z0-9<]*)"
    r"|(?P<bank_account>[A-Z][0-9]{2}(?: ?[A-Z0-9]{4}){2,7}(?: ?[A-Z0-9]{1,3})?)"
    r"|(?P<residence_card>[A-Z] ?[0-9]{4} [0-9]{4} ?[A-Z]{2})"
    # The numbers of Britain, Singapore, Hong Kong and India
    r"|(?P<national_id>[A-Z](?: [0-9]{2}){3} [A-D]|(?<=[STFG])[0-9]{7}[A-Z]|[0-9]{6}\([0-9A]\)"
    r"|[A-Z]{2}P[A-Z][0-9]{4}[A-Z])"
    r")(?![A-Za-z0-9_])"
)
_CHINESE_ID = pattern(r"(?<![0-9A-Za-z])[1-6][0-9]{5}(?:19|20)[0-9]{9}X(?![0-9A-Za-z])")
_AS_PRINTED = pattern("[A-Z]{2}[0-9]{2} [A-Z0-9]{4}(?: [0-9]{4}){3,5}(?: [0-9]{1,3})?")  # though mistyped


def find_documents(layout: Layout) -> Iterator[Finding]:
    for code in _CHINESE_ID.finditer(layout.text) if layout.digits > 16 and "X" in layout.ascii else ():
        yield Finding("national_id", *code.span())
    for code in _CODE.finditer(layout.text) if _HINT.search(layout.ascii) else ():
        type, (start, end) = code.lastgroup or "", code.span()
        if type == "bank_account":
            end = start + (_iban_length(code[0]) or len(code[0]) * bool(_AS_PRINTED.fullmatch(code[0])))
        if end > start:
            yield Finding(type, start, end)


def _iban_length(code: str) -> int:
    """Drop groups from the end until the check digits fit, as a word in capitals may follow."""
    while len(compact := code.replace(" ", "")) >= 15:
        if int("".join(str(int(letter, 36)) for letter in compact[4:] + compact[:4])) % 97 == 1:
            return len(code)
        code = code.rpartition(" ")[0]
    return 0
