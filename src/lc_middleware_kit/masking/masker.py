"""Replaces the values in texts with stand-ins: placeholders, or the marks of what is gone for good."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from html import unescape
from typing import Literal, NamedTuple
from urllib.parse import unquote

from lc_middleware_kit._placeholders import NAME
from lc_middleware_kit._text import Edit, splice
from lc_middleware_kit.detection import Finding, TextTooLongError
from lc_middleware_kit.errors import KitError
from lc_middleware_kit.masking.json_numbers import json_numbers
from lc_middleware_kit.masking.links import keep_links, links_in
from lc_middleware_kit.masking.names import Name, is_one_name, readings_among, surname_first
from lc_middleware_kit.masking.policy import Action, Policy, mark
from lc_middleware_kit.masking.vault import Vault

Source = Literal["input", "tool", "middleware", "output", "data"]
"""Who wrote a text. `data` is what a program masks by itself, outside an agent."""

UNSCANNABLE = "unscannable"
NEEDS_ESCAPE = re.compile(r'["\\\x00-\x1f]')

_OUTCOMES = {"pseudonymize": "pseudonymized", "redact": "redacted", "mask": "masked", "report": "reported"}
_ESCAPE = re.compile(r"\\|%[0-9A-Fa-f]{2}|&#?\w+;")
_DOUBLED_BACKSLASHES = re.compile(r"\\+(?=u[0-9a-fA-F]{4})")
# After a Mr. To or a Ms. May, "to" and "may" are still words.
_SHORT_WORD = re.compile(r"[a-z]{1,3}")
_SHORT_VALUE = 6
_IDENTIFIER = re.compile("(?:(?<=[A-Z])(?<!XXXX)|(?<=[A-Z]_))NAME_|[Nn]ame_")


class Hit(NamedTuple):
    start: int
    end: int
    type: str
    action: Action
    parts: tuple[tuple[int, int], ...] = ()


class Text(NamedTuple):
    """A string with the name of its field, and the class that it had if it was a number or a date."""

    text: str
    label: str | None = None
    python_type: str = ""


class BlockedError(KitError):
    """A text holds a type that is blocked. Its arguments are the type and the spans."""

    code = "pii_blocked"


@dataclass
class Masker:
    """Scans all before it replaces any, so a block keeps nothing, and a value found late is masked early.

    Attributes:
        trusted: Texts that a model wrote or is sent anyway. A value that stands in one is left.
        is_answer: The text answers an interrupt, and may send back values that its author was shown.
        counts: How many values of each type met each outcome.
    """

    policy: Policy
    vault: Vault
    source: Source
    trusted: Iterable[str] = ()
    is_answer: bool = False
    counts: Counter[tuple[str, str]] = field(default_factory=Counter)

    def mask(self, texts: Mapping[Text, bool]) -> dict[Text, str]:
        """Mask texts, each given with whether a person typed it."""
        found = {item: self._decide(item, findings, texts[item]) for item, findings in self._scan(texts)}
        for item in texts if self.source != "output" else ():
            self.vault.reserve_codes_in(item.text, self.policy.types)
        # All values enter the vault first, so that each is known wherever else it stands.
        masked = {item: self._replace(item, hits) for item, hits in found.items()}
        for item, hits in found.items():
            if hits is None:
                self.counts[UNSCANNABLE, "withheld"] += 1
                continue
            if (complete := self._with_own_words(item.text, self._with_known(item.text, hits))) != hits:
                masked[item] = self._replace(item, complete)
            self.counts.update((hit.type, _OUTCOMES[hit.action]) for hit in complete)
        return masked

    def hits(self, text: str) -> list[Hit]:
        """The values in one text that may not pass. Nothing is added to the vault."""
        hits = self._with_known(
            text, self._decide(Text(text), self.policy.find_again(text), typed=False) or []
        )
        return [hit for hit in hits if hit.action != "report"]

    def block(self, pii_type: str, spans: list[tuple[int, int]]) -> None:
        self.counts[pii_type, "blocked"] += len(spans) or 1
        raise BlockedError(pii_type, spans)

    def _scan(self, texts: Iterable[Text]) -> Iterator[tuple[Text, list[Finding] | None]]:
        """Scan each text, and the values of one field together. None is a tool's text that is too long."""
        columns: dict[object, list[Text]] = {}
        for item in texts:
            columns.setdefault(item.label or item, []).append(item)
        for items in columns.values():
            try:
                if self.source == "middleware" and items[0].label is None:
                    yield items[0], self.policy.find_again(items[0].text)
                else:
                    found = self.policy.find([item.text for item in items], items[0].label)
                    yield from zip(items, found, strict=True)
            except TextTooLongError:
                if self.source != "tool":
                    raise
                yield from ((item, None) for item in items)

    def _decide(self, item: Text, findings: list[Finding] | None, typed: bool) -> list[Hit] | None:
        if findings is None:
            return None
        text = item.text
        findings = self.policy.unless_allowed(text, self.policy.unless_well_known(text, item.label, findings))
        findings = self.policy.with_listed(text, findings)
        hits = [
            hit for finding in self._untrusted(text, findings) for hit in self._hits(text, finding, typed)
        ]
        if blocked := [hit for hit in hits if hit.action == "block"]:
            self.block(blocked[0].type, [(h.start, h.end) for h in blocked if h.type == blocked[0].type])
        return hits

    def _hits(self, text: str, finding: Finding, typed: bool) -> list[Hit]:
        action = self.policy.action(finding, typed=typed)
        if self.is_answer and text[finding.start : finding.end] in self.vault:
            action = "pseudonymize"
        if action == "ignore":
            return []
        if action == "pseudonymize" and self.source != "output":
            parts = finding.parts or (finding[1:3],)
            if len(parts) > 1 and finding.type == NAME and self._is_one_name(text, parts):
                return [Hit(parts[0][0], parts[-1][1], NAME, action, parts)]
            return [Hit(*span, finding.type, action) for span in parts]
        # A placeholder in the model's output would only be restored again.
        return [
            Hit(finding.start, finding.end, finding.type, "redact" if action == "pseudonymize" else action)
        ]

    def _is_one_name(self, text: str, parts: tuple[tuple[int, int], ...]) -> bool:
        return is_one_name(text, parts) and not any(self.vault.has_version_1(text[a:b]) for a, b in parts)

    def _with_known(self, text: str, hits: list[Hit]) -> list[Hit]:
        """The hits, with the values that the vault knows from elsewhere."""
        known = [f for f in self.vault.known_values(text) if not _SHORT_WORD.fullmatch(text, f.start, f.end)]
        covered = {hit[:2] for hit in hits}
        if known := [found for found in known if found[1:3] not in covered]:
            known = self.policy.unless_well_known(text, None, known, keep_whole=True)
        if not (known := self._untrusted(text, self.policy.unless_allowed(text, known))):
            return hits
        action: Action = "redact" if self.source == "output" else "pseudonymize"
        return _merged(hits, [Hit(item.start, item.end, item.type, action) for item in known])

    def _with_own_words(self, text: str, hits: list[Hit]) -> list[Hit]:
        """Hide an identifier such as `COLUMN_NAME_363` too, if it would be restored as somebody's name."""
        if "_" not in text or self.source in ("middleware", "output"):
            return hits
        words = [
            Hit(start, end, "word", "pseudonymize")
            for start, end, entry in self.vault.placeholders_in(text)
            if len(entry[0]) == 3 and _IDENTIFIER.match(text, start)
        ]
        return _merged(hits, words) if words else hits

    def _untrusted(self, text: str, findings: list[Finding]) -> list[Finding]:
        if not findings or not self._trusted_text:
            return findings
        return [finding for finding in findings if not _stands_in(self._trusted_text, text, finding)]

    @cached_property
    def _trusted_text(self) -> str:
        return "\0".join(self.trusted)

    def _replace(self, item: Text, hits: list[Hit] | None) -> str:
        """The text with a stand-in for each hit. The vault learns the values, and how to write them back."""
        text = item.text
        if hits is None:
            return "[withheld: too long to scan for personal data]"
        if not (hits := [hit for hit in hits if hit.action != "report"]):
            return text
        if item.python_type:
            hits = [hits[0]._replace(start=0, end=len(text), parts=())]
        numbers = json_numbers(text, [hit.start for hit in hits]) if self.source != "input" else {}
        if numbers:
            hits = [hit._replace(end=numbers[hit.start].end) if hit.start in numbers else hit for hit in hits]
        in_links = {edit[0] for link in links_in(text, [(*h[:2], "") for h in hits]) for edit in link.edits}
        values = [self._value(text[hit.start : hit.end], hit.type, hit.start in in_links) for hit in hits]
        # A placeholder by itself stands for its value wherever it is copied, and so has no original.
        is_alone = hits[0][:2] == (0, len(text))
        values = [text] if is_alone and self.source == "data" else values
        parts = self._name_parts(text, hits, values)
        edits: list[Edit] = []
        written: list[Edit] = []
        shift, is_exact, starts = 0, True, {hit.start for hit in hits}
        for (start, end, pii_type, action, _), value in zip(hits, values, strict=True):
            as_written = text[start:end]
            if action != "pseudonymize":
                stand_in = mark(pii_type, as_written, action)
            else:
                python_type = type(json.loads(value)).__name__ if start in numbers else item.python_type
                stand_in = self.vault.placeholder(pii_type, value, python_type, parts=parts.get(start, ()))
                # Whatever stand-in comes next may begin with a letter or a digit.
                following = text[end : end + 16] if end not in starts else "0"
                stand_in = self.vault.stopped(stand_in, following)
            if number := numbers.get(start):
                stand_in = number.quote + stand_in + number.quote
            if action == "pseudonymize":
                written.append((start + shift, start + shift + len(stand_in), as_written))
                is_plain = value == as_written and start not in numbers and not NEEDS_ESCAPE.search(value)
                is_exact &= is_plain
            edits.append((start, end, stand_in))
            shift += len(stand_in) - (end - start)
        masked = splice(text, edits)
        keep_links(self.vault, masked, written)
        if not is_exact and not is_alone:
            self.vault.keep_original(masked, splice(masked, written))
        return masked

    def _value(self, written: str, pii_type: str, is_in_link: bool) -> str:
        may_be_escaped = is_in_link or (self.source != "input" and pii_type != "secret")
        return _unescaped(written) if may_be_escaped else written

    def _name_parts(self, text: str, hits: list[Hit], values: list[str]) -> dict[int, tuple[str, ...]]:
        """By its start, the parts of each full name. Readings get the codes of their kanji on the way."""
        names = []
        for hit, value in zip(hits, values, strict=True):
            if hit.type == NAME and hit.action == "pseudonymize":
                words = [_unescaped(text[start:end]) for start, end in hit.parts]
                names.append(Name(hit.start, hit.end, value, surname_first(value, words) if words else ()))
        for name, reading in readings_among(text, names):
            self.vault.placeholder(NAME, name.value, parts=name.parts)
            if len(name.parts) == len(reading.parts):
                for word, sound in zip(name.parts, reading.parts, strict=True):
                    self.vault.placeholder(NAME, sound, like=word)
            self.vault.placeholder(NAME, reading.value, parts=reading.parts, like=name.value)
        return {name.start: name.parts for name in names}


def _stands_in(trusted: str, text: str, found: Finding) -> bool:
    """A short value counts only with its neighbours, or 青森 would vouch for 森."""
    start, end = found.start, found.end
    margin = 2 if end - start < _SHORT_VALUE else 0
    windows = {text[max(start - margin, 0) : end], text[start : end + margin]}
    return any(window in trusted for window in windows - {text[start:end]} or windows)


def _unescaped(value: str) -> str:
    """A value without the escapes of the JSON, URL or HTML that it stood in."""
    if not _ESCAPE.search(value):
        return value
    with suppress(ValueError):
        value = json.loads('"' + _DOUBLED_BACKSLASHES.sub(r"\\", value) + '"', strict=False)
    return unescape(unquote(value))


def _merged(found: list[Hit], known: list[Hit]) -> list[Hit]:
    """Both lists as one, covering all that either covers. Of two equal spans, the found one stays."""
    merged: list[Hit] = []
    for hit in sorted([*found, *known], key=lambda hit: (hit.start, -hit.end)):
        covered = merged[-1].end if merged else 0
        if hit.end > covered:
            merged.append(hit if hit.start >= covered else hit._replace(start=covered, parts=()))
    return merged
