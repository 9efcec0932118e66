"""Find e-mail addresses."""

from collections.abc import Iterator

from lc_middleware_kit.detection._finding import Finding
from lc_middleware_kit.detection._layout import Layout
from lc_middleware_kit.detection._pattern import pattern

_LABEL = "[a-z0-9](?:[a-z0-9_-]{0,62})"
_DOMAIN = pattern(
    rf"(?:@|\[at\]|\(at\)|アット(?:マーク)?|あっと(?:まーく)?|★|☆)( ?)"
    rf"(?:{_LABEL}(?:\.| ?[\[(]dot[\])] ?)){{1,8}}"
    r"(xn--[a-z0-9]+|com|net|org|jp(?=tel|fax|http)|[a-z]{2,24})(?:(?![a-z])|(?=tel|fax|http))"
)
# Read backwards from the sign. Old carrier addresses have doubled and trailing dots.
_LOCAL_PART = pattern(r"( ?)(?:[a-z0-9._%+-]|(?<=[a-z])'(?=[a-z](?![a-z]))){0,255}[a-z0-9_]")
_FILE_TYPES = frozenset({"png", "jpg", "jpeg", "gif", "svg", "webp", "avif", "js", "css", "json", "service"})
_SURE_ENDINGS = frozenset({"com", "net", "org", "jp"})


def find_emails(layout: Layout) -> Iterator[Finding]:
    text = layout.lowered
    covered = 0
    for domain in _DOMAIN.finditer(text):
        sign = domain.start()
        local = _LOCAL_PART.match(text[max(covered, sign - 256) : sign][::-1])
        if not local or domain[2] in _FILE_TYPES or local[0] == "tig":  # git@ names a repository's host
            continue
        if local[1] and not domain[1] and text[sign] == "@":  # a mention
            continue
        if (domain[1] or text[sign] != "@") and domain[2] not in _SURE_ENDINGS:
            continue
        covered = domain.end()
        yield Finding("email", sign - local.end(), covered)
