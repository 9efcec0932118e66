"""Find e-mail addresses."""

from collections.abc import Iterator

from lc_middleware_kit.detection._finding import Finding
from lc_middleware_kit.detection._labels import is_label
from lc_middleware_kit.detection._layout import Layout
from lc_middleware_kit.detection._pattern import HIRAGANA, KANJI, KATAKANA, any_of, pattern

_LATIN = "a-z0-9à-öø-ɏḀ-ỿа-яё"
_LABEL = f"(?:[{_LATIN}][{_LATIN}_-]{{0,62}}+|[{KANJI}{HIRAGANA}ァ-ヺー]{{1,20}}?)"
_DOT = r"(?:\. ?| \. | ?[\[(]dot[\])] ?| dot |[ 、・]?(?:ドット|どっと)[ 、・]?)"
_SPOKEN_ENDINGS = "コム こむ ネット ジェーピー ジェイピー オルグ オーアールジー"
_DOMAIN = pattern(
    r"(?:@|\[at\]|\(at\)|アット(?:マーク)?|あっと(?:まーく)?|★|☆)([ 、・]?)"
    rf"(?:{_LABEL}{_DOT}){{1,8}}"
    rf"(xn--[a-z0-9]+|com|net|org|jp(?=tel|fax|http)|(?<! )[a-z]{{2,24}}|jp|{any_of(_SPOKEN_ENDINGS)})"
    r"(?:(?![a-z])|(?=tel|fax|http))"
)
_SPOKEN_IN_ENGLISH = pattern(r" at()(?: [a-z0-9-]+ dot){1,4} (com|net|org|jp)\b")
# These are read backwards from the sign. Old carrier addresses have doubled and trailing dots.
_LOCAL_PART = pattern(
    rf"( ?)(?:[{_LATIN}\u0300-\u036f._%+-]|(?<=[a-z])'(?=[a-z](?![a-z]))| tod "
    rf"| erocsrednu ){{0,255}}[{_LATIN}_]"
)
_SPOKEN_PART = pattern(r"()(?:[ 、・]?(?:[a-z0-9._ァ-ヺー-]++|とっど)){1,24}")
_JAPANESE_PART = pattern(
    rf"()[0-9._-]*(?:[{KANJI}]{{1,6}}|[{KATAKANA}]{{2,12}}|(?![はがをにでもの])[{HIRAGANA}]{{2,12}}?"
    rf"(?=[はがをにでへ][^{HIRAGANA}]|[^{HIRAGANA}]|\Z))"
)
_IN_A_URL = pattern(r"://(?:[^\s/@]*:[^\s/@]*)?\Z")
_FILE_TYPES = frozenset({"png", "jpg", "jpeg", "gif", "svg", "webp", "avif", "js", "css", "json", "service"})
_SURE_ENDINGS = frozenset({"com", "net", "org", "jp", *_SPOKEN_ENDINGS.split()})
_REPOSITORY = pattern(r"git@(?:github|gitlab|bitbucket|[\w.-]+[:/][\w~])")


def find_emails(layout: Layout) -> Iterator[Finding]:
    text = layout.lowered
    covered = 0
    if "." not in layout.ascii and "dot" not in text and "ドット" not in text and "どっと" not in text:
        return
    for domain in (*_DOMAIN.finditer(text), *(_SPOKEN_IN_ENGLISH.finditer(text) if " dot " in text else ())):
        sign = domain.start()
        before = text[max(covered if covered <= sign else 0, sign - 256) : sign][::-1]
        if text[sign] in "アあ":
            local = _SPOKEN_PART.match(before)
        else:
            local = _LOCAL_PART.match(before) or (_JAPANESE_PART.match(before) if text[sign] == "@" else None)
        if not local or domain[2] in _FILE_TYPES:
            continue
        start = sign - local.end()
        if local[1] and not domain[1] and text[sign] == "@":  # a mention
            continue
        is_plain = text[sign] == "@" and not domain[1] and domain[0].isascii() and local[0] < "ぁ"
        if not is_plain and (domain[2] not in _SURE_ENDINGS or is_label(text[start:sign])):
            continue
        if not _REPOSITORY.match(text, start) and not _IN_A_URL.search(text, max(0, start - 80), start):
            covered = domain.end()
            yield Finding("email", start, covered)
