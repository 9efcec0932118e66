"""Run the finders over a text and settle their overlaps."""

from collections.abc import Callable, Iterable
from functools import lru_cache

from lc_middleware_kit.detection._addresses import find_addresses
from lc_middleware_kit.detection._birth_dates import find_birth_dates
from lc_middleware_kit.detection._emails import find_emails
from lc_middleware_kit.detection._finding import PII_TYPES, Finding
from lc_middleware_kit.detection._folding import Folded
from lc_middleware_kit.detection._labels import field_kind
from lc_middleware_kit.detection._names import find_names
from lc_middleware_kit.detection._numbers import find_numbers
from lc_middleware_kit.detection._page import Page
from lc_middleware_kit.detection._pattern import NUMERALS, pattern
from lc_middleware_kit.detection._placeholders import hide
from lc_middleware_kit.detection._recognizer import Recognizer
from lc_middleware_kit.detection._vocabulary import WORDS
from lc_middleware_kit.errors import ConfigurationError

_Finder = Callable[[Page], Iterable[Finding]]

# Each finder with the types that it gives. Of two findings with the same span, the later one wins.
_FINDERS: dict[_Finder, set[str]] = {
    find_addresses: {"address", "postal_code"},
    find_names: {"person_name"},
    find_numbers: set(PII_TYPES) - {"person_name", "address", "date_of_birth", "email"},
    find_birth_dates: {"date_of_birth"},
    find_emails: {"email"},
}
_LONGEST_LABEL = 48
_NUMERAL = pattern(f"[0-9{NUMERALS}]")


class Scanner:
    """Finds a chosen set of types. One instance may be shared between threads.

    Args:
        types: The types to find; all built-in ones by default. A recognizer's type is always found.
        recognizers: Your own recognizers.

    Attributes:
        types: Every type that this scanner can report.

    Raises:
        ConfigurationError: A type is unknown.
    """

    def __init__(self, types: Iterable[str] | None = None, recognizers: Iterable[Recognizer] = ()) -> None:
        self._recognizers = tuple(recognizers) if isinstance(recognizers, Iterable) else (None,)
        if not all(isinstance(recognizer, Recognizer) for recognizer in self._recognizers):
            raise ConfigurationError("recognizers= takes a list of Recognizer objects.")
        own = [recognizer.type for recognizer in self._recognizers]
        known = tuple(dict.fromkeys([*PII_TYPES, *own]))
        chosen = known if types is None else _names(types)
        if unknown := [name for name in chosen if name not in known]:
            raise ConfigurationError(f"Unknown PII type {unknown[0]!r}. The types are: {', '.join(known)}.")
        self.types = tuple(name for name in known if name in chosen or name in own)
        self._built_in = frozenset(chosen).intersection(PII_TYPES)
        self._finders = [finder for finder, gives in _FINDERS.items() if gives & self._built_in]
        self._word_finders = [finder for finder in self._finders if finder in (find_names, find_emails)]
        self._finds_all = all(_FINDERS[finder] <= self._built_in for finder in self._finders)
        self._known = known

    def scan(self, text: str, *, label: str | None = None) -> list[Finding]:
        """Find personal data in a text.

        Args:
            text: Any text: prose, JSON, CSV, HTML or a log.
            label: The name of the field that holds the text. It counts as a JSON key would.

        Returns:
            Findings, sorted and disjoint.

        Raises:
            TextTooLongError: The text is longer than `MAX_TEXT_LENGTH`.
        """
        if not isinstance(text, str):
            raise TypeError(f"Only a str can be scanned, not {type(text).__name__}.")
        folded = Folded(text)
        visible = hide(self._known, folded.text)
        findings = folded.restore(self._find(visible, _key(label[-_LONGEST_LABEL:]) if label else ""))
        for recognizer in self._recognizers:
            findings += folded.restore(list(recognizer._find(visible)))
            if folded.text != text:
                findings += recognizer._find(hide(self._known, text))
        return _disjoint(findings) if len(findings) > 1 else findings

    def _find(self, text: str, key: str) -> list[Finding]:
        page = Page(key + text)
        findings: list[Finding] = []
        for finder in self._finders if _NUMERAL.search(text) else self._word_finders:
            findings += finder(page)
        if findings and not self._finds_all:
            findings = [found for found in findings if found.type in self._built_in]
        if not key:
            return findings
        shift = len(key)
        return [
            Finding(type, start - shift, end - shift, tuple((a - shift, b - shift) for a, b in parts), bare)
            for type, start, end, parts, bare in findings
            if start >= shift
        ]


def scan(text: str, types: Iterable[str] | None = None) -> list[Finding]:
    """Find personal data in a text.

    Args:
        text: Any text: prose, JSON, CSV, HTML or a log.
        types: The types to find; all of `PII_TYPES` by default.

    Returns:
        Findings, sorted and disjoint.

    Raises:
        ConfigurationError: A type is unknown.
        TextTooLongError: The text is longer than `MAX_TEXT_LENGTH`.
    """
    return _shared_scanner(None if types is None else _names(types)).scan(text)


@lru_cache(maxsize=64)
def _shared_scanner(types: tuple[str, ...] | None) -> Scanner:
    return Scanner(types)


@lru_cache(maxsize=1024)
def _key(label: str) -> str:
    """A JSON key of the label's kind, to put before the text."""
    kind = field_kind(Folded(label).text)
    return f'"{WORDS[kind].split()[0]}": "' if kind else ""


def _names(types: Iterable[str]) -> tuple[str, ...]:
    return (types,) if isinstance(types, str) else tuple(types)


def _disjoint(findings: list[Finding]) -> list[Finding]:
    """Drop what lies inside another finding and trim what sticks out, so no character is let go."""
    kept: list[Finding] = []
    covered = 0
    findings.reverse()  # of equal spans the later one wins, which is a user's recognizer
    for finding in sorted(findings, key=lambda finding: (finding.start, -finding.end)):
        if finding.end > covered:
            kept.append(finding if finding.start >= covered else finding._replace(start=covered, parts=()))
            covered = finding.end
    return kept
