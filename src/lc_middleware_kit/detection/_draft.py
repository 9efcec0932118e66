import re

from lc_middleware_kit.detection._finding import Finding
from lc_middleware_kit.detection._morphemes import tokenize
from lc_middleware_kit.detection._pattern import pattern

_EMAIL = pattern(r"(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+", re.ASCII)
_NUMBER = pattern(r"\+?[0-9]+(?:[- ][0-9]+)*")
_JAPANESE = pattern("[ぁ-ヿ一-鿿々 ]{1,500}")


def find_all(text: str, label: str | None, types: frozenset[str]) -> list[Finding]:
    found = [Finding("email", *match.span()) for match in _EMAIL.finditer(text)]
    for match in _NUMBER.finditer(text):
        digits = re.sub("[^0-9]", "", match[0])
        before = (label or "") + text[max(0, match.start() - 12) : match.start()]
        labelled = bool(re.search("マイナンバー|個人番号|my_number|カード|card", before))
        bare = not labelled and digits == match[0]
        if match[0].startswith(("0", "+81")) and len(digits.removeprefix("8")) in (10, 11):
            found.append(Finding("phone_number", *match.span()))
        elif len(digits) == 12:
            rest = sum(int(d) * int(w) for d, w in zip(digits, "65432765432", strict=False)) % 11
            if labelled or int(digits[-1]) == (0 if rest < 2 else 11 - rest):
                found.append(Finding("my_number", *match.span(), bare=bare))
        elif 14 <= len(digits) <= 16:
            total = sum(sum(divmod(int(d) * (1 + i % 2), 10)) for i, d in enumerate(reversed(digits)))
            if labelled or total % 10 == 0:
                found.append(Finding("credit_card", *match.span(), bare=bare))
    for match in _JAPANESE.finditer(text):
        names: list[list[tuple[int, int]]] = []
        for word in tokenize(match[0]):
            if word.part_of_speech()[2] == "人名":
                span = (match.start() + word.begin(), match.start() + word.end())
                if names and text[names[-1][-1][1] : span[0]] in ("", " "):
                    names[-1].append(span)
                else:
                    names.append([span])
        for parts in names:
            if len(parts) > 1:
                found.append(Finding("person_name", parts[0][0], parts[-1][1], tuple(parts)))
            elif text.startswith(("さん", "様", "部長", "です"), parts[0][1]):
                found.append(Finding("person_name", *parts[0]))
    return [finding for finding in found if finding.type in types]
