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
_BACKSLASHES = re.compile(r"\\+")


class _Hit(NamedTuple):
    start: int
    end: int
    type: str
    action: Action


class Scrubber:
    """Scrubs in two passes, so that a block keeps nothing, and a value found late is masked early too.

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
        self._hits: dict[tuple[str, str | None], list[_Hit] | None] = {}
        self._is_answer = is_answer

    def scrub(self, value: Any, *, typed: Iterable[Any] = ()) -> Any:
        """Scrub any data. `typed` lists the parts of it that a person typed, which `block_input` covers."""
        for part in typed:
            Rewriter(partial(self._inspect, typed=True), self._opaque).value(part)
        Rewriter(self._inspect, self._opaque).value(value)
        for (text, _), hits in self._hits.items():
            for hit in hits or ():
                if hit.action == "pseudonymize":
                    self._placeholder(text, hit)
        return Rewriter(self._replace, self._withhold).value(value)

    def edits(self, text: str) -> Iterator[tuple[int, int, str]]:
        """The start, end and stand-in of each value in one text."""
        self._inspect(text, None)
        return self._edits(text, self._hits[text, None] or [])

    def _inspect(self, text: str, label: str | None, typed: bool = False) -> str:
        if (text, label) in self._hits:
            return text
        try:
            findings = self._policy.find(text, label)
        except TextTooLongError:
            if self.source != "tool":
                raise
            self._hits[text, label] = None
            return text
        hits = [
            hit
            for finding in self._unless_allowed(text, findings)
            for hit in self._decide(text, finding, typed)
        ]
        if blocked := [hit for hit in hits if hit.action == "block"]:
            self._block(
                blocked[0].type, [(hit.start, hit.end) for hit in blocked if hit.type == blocked[0].type]
            )
        self._hits[text, label] = hits
        return text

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

    def _replace(self, text: str, label: str | None) -> str:
        found = self._hits[text, label]
        if found is None:
            self.counts[UNSCANNABLE, "withheld"] += 1
            return "[withheld: too long to scan for personal data]"
        return splice(text, self._edits(text, found))

    def _edits(self, text: str, hits: list[_Hit]) -> Iterator[tuple[int, int, str]]:
        if known := self._unless_allowed(text, self._vault.known_values(text)):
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
        allowed = self._policy.allowed.find(text) if findings else []
        starts = [span.start for span in allowed]
        return [
            f for f in findings if (i := bisect_right(starts, f.start)) == 0 or allowed[i - 1].end < f.end
        ]

    def _opaque(self, value: Any) -> Any:
        if self.source == "input" and not self._policy.allows_unscannable:
            self._block(UNSCANNABLE, [])
        return value

    def _withhold(self, value: Any) -> Any:
        if self.source != "tool" or self._policy.allows_unscannable:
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
