"""Takes the values out of one piece of input, tool output or model output."""

import json
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple

from lc_middleware_kit.detection import Finding, TextTooLongError
from lc_middleware_kit.privacy.errors import UNSCANNABLE, PIIDetectionError, Source
from lc_middleware_kit.privacy.policy import Action, Policy, mark
from lc_middleware_kit.privacy.rewriter import Rewriter
from lc_middleware_kit.privacy.vault import Vault, splice

_OUTCOMES = {"pseudonymize": "pseudonymized", "redact": "redacted", "mask": "masked"}
_JSON_STRING = re.compile(r'"[^"\\]*+(?:\\.[^"\\]*+)*+"')
_UNICODE_ESCAPES = re.compile(r"(?:\\+u[0-9a-fA-F]{4})+")
# After a Mr. To or a Ms. May, "to" and "may" are still words.
_SHORT_WORD = re.compile(r"[a-z]{1,3}")
_BACKSLASHES = re.compile(r"\\+")


class _Hit(NamedTuple):
    start: int
    end: int
    type: str
    action: Action


class Scrubber:
    """Scans all before it replaces any, so a block keeps nothing, and a value found late is masked early.

    An answer to an interrupt (`is_answer`) may send back values that its author was shown, which are
    never blocked or destroyed.

    Attributes:
        counts: How many values of each type met each outcome.
    """

    def __init__(self, policy: Policy, vault: Vault, source: Source, *, is_answer: bool = False) -> None:
        self.source = source
        self.counts: Counter[tuple[str, str]] = Counter()
        self._policy = policy
        self._vault = vault
        self._value: Any = None
        self._texts: dict[tuple[str, str | None], bool] = {}
        self._has_opaque = False
        self._is_answer = is_answer

    def read(self, value: Any, *, typed: Iterable[Any] = ()) -> int:
        """Note the strings in any data, and return about how much work they are, in characters.

        `typed` lists the parts of the data that a person typed, which `block_input` covers.
        """
        self._value = value
        for part in typed:
            Rewriter(partial(self._note, typed=True)).value(part)
        Rewriter(self._note, self._note_opaque).value(value)
        return sum(len(text) + 50 for text, _ in self._texts)

    def scrub(self) -> Any:
        """What was read, with its values taken out."""
        if self._has_opaque and self.source == "input" and not self._policy.allows_unscannable:
            self._block(UNSCANNABLE, [])
        found = {key: self._inspect(*key, typed) for key, typed in self._texts.items()}
        for (text, _), hits in found.items():
            for hit in hits or ():
                if hit.action == "pseudonymize":
                    self._placeholder(text, hit)
        new = {
            key: clean for key, hits in found.items() if (clean := self._replace(key[0], hits)) is not key[0]
        }
        if not new and not self._has_opaque:
            return self._value
        return Rewriter(lambda text, label: new.get((text, label), text), self._withhold).value(self._value)

    def edits(self, text: str) -> Iterator[tuple[int, int, str]]:
        """The start, end and stand-in of each value in one text."""
        return self._edits(text, self._inspect(text, None, typed=False) or [])

    def _note(self, text: str, label: str | None, typed: bool = False) -> str:
        self._texts.setdefault((text, label), typed)
        return text

    def _note_opaque(self, value: Any) -> Any:
        self._has_opaque = True
        return value

    def _inspect(self, text: str, label: str | None, typed: bool) -> list[_Hit] | None:
        """None for a tool's text that is too long to scan."""
        try:
            findings = self._unless_allowed(text, self._policy.find(text, label))
        except TextTooLongError:
            if self.source != "tool":
                raise
            return None
        hits = [hit for finding in findings for hit in self._decide(text, finding, typed)]
        if blocked := [hit for hit in hits if hit.action == "block"]:
            self._block(blocked[0].type, [(h.start, h.end) for h in blocked if h.type == blocked[0].type])
        return hits

    def _decide(self, text: str, finding: Finding, typed: bool) -> list[_Hit]:
        action = self._policy.action(finding, typed=typed)
        if self._is_answer and text[finding.start : finding.end] in self._vault:
            action = "pseudonymize"
        if action == "ignore":
            return []
        if action == "pseudonymize" and self.source != "output":
            return [
                _Hit(*span, finding.type, action) for span in finding.parts or [(finding.start, finding.end)]
            ]
        # A placeholder in the model's output would only be restored again.
        return [
            _Hit(finding.start, finding.end, finding.type, "redact" if action == "pseudonymize" else action)
        ]

    def _replace(self, text: str, found: list[_Hit] | None) -> str:
        if found is None:
            self.counts[UNSCANNABLE, "withheld"] += 1
            return "[withheld: too long to scan for personal data]"
        return splice(text, self._edits(text, found))

    def _edits(self, text: str, hits: list[_Hit]) -> Iterator[tuple[int, int, str]]:
        known = [f for f in self._vault.known_values(text) if not _SHORT_WORD.fullmatch(text, f.start, f.end)]
        if known := self._unless_allowed(text, known):
            action: Action = "redact" if self.source == "output" else "pseudonymize"
            hits = _merged(hits, [_Hit(item.start, item.end, item.type, action) for item in known])
        numbers = _json_numbers(text, hits) if self.source == "tool" else ()
        for hit in hits:
            self.counts[hit.type, _OUTCOMES[hit.action]] += 1
            if hit.action == "pseudonymize":
                stand_in = self._placeholder(text, hit)
            else:
                stand_in = mark(hit.type, text[hit.start : hit.end], hit.action)
            yield hit.start, hit.end, f'"{stand_in}"' if hit.start in numbers else stand_in

    def _placeholder(self, text: str, hit: _Hit) -> str:
        value = text[hit.start : hit.end]
        if self.source == "tool" and "\\" in value:
            # The escapes belong to the tool's JSON: the name in it is still the one that the user typed.
            value = _UNICODE_ESCAPES.sub(
                lambda run: json.loads(_BACKSLASHES.sub(r"\\", f'"{run[0]}"')), value
            )
        return self._vault.placeholder(hit.type, value)

    def _unless_allowed(self, text: str, findings: list[Finding]) -> list[Finding]:
        if not findings or not (allowed := self._policy.allowed.find(text)):
            return findings
        starts = [span.start for span in allowed]
        return [
            f for f in findings if (i := bisect_right(starts, f.start)) == 0 or allowed[i - 1].end < f.end
        ]

    def _withhold(self, value: Any) -> Any:
        if self.source == "output" or self._policy.allows_unscannable:
            return value
        self.counts[UNSCANNABLE, "withheld"] += 1
        return "[withheld: content that cannot be scanned for personal data]"

    def _block(self, pii_type: str, spans: list[tuple[int, int]]) -> None:
        self.counts[pii_type, "blocked"] += len(spans) or 1
        raise PIIDetectionError(pii_type, self.source, spans)


def _merged(found: list[_Hit], known: list[_Hit]) -> list[_Hit]:
    """Both lists as one, covering all that either covers. Of two equal spans, the found one stays."""
    merged: list[_Hit] = []
    for hit in sorted([*found, *known], key=lambda hit: (hit.start, -hit.end)):
        covered = merged[-1].end if merged else 0
        if hit.end > covered:
            merged.append(hit if hit.start >= covered else hit._replace(start=covered))
    return merged


def _json_numbers(text: str, hits: list[_Hit]) -> set[int]:
    """The starts of the hits that are bare numbers in a JSON document, where a stand-in needs quotes."""
    digits = [
        hit for hit in hits if text[hit.start - 1] in ":,[ \t\n" and text[hit.start : hit.end].isdecimal()
    ]
    if not digits:
        return set()
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return set()
    edges = [edge for string in _JSON_STRING.finditer(text) for edge in string.span()]
    return {hit.start for hit in digits if edges and bisect_right(edges, hit.start) % 2 == 0}
