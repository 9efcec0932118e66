"""Takes the values out of one piece of input, tool output, middleware's text or model output."""

import json
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from datetime import date, datetime
from decimal import Decimal
from functools import cached_property, partial
from html import unescape
from numbers import Integral
from typing import Any, NamedTuple
from urllib.parse import unquote

from langchain_core.messages import BaseMessage

from lc_middleware_kit._messages.text import Edit, splice, well_formed
from lc_middleware_kit.detection import Finding, TextTooLongError
from lc_middleware_kit.privacy.errors import UNSCANNABLE, PIIDetectionError, Source
from lc_middleware_kit.privacy.links import keep_links, links_in
from lc_middleware_kit.privacy.objects import WITHHELD
from lc_middleware_kit.privacy.policy import Action, Policy, mark
from lc_middleware_kit.privacy.rewriter import Rewriter, thoughts_in, without_thoughts
from lc_middleware_kit.privacy.vault import Vault

_OUTCOMES = {"pseudonymize": "pseudonymized", "redact": "redacted", "mask": "masked"}
_JSON_STRING = re.compile(r'"[^"\\]*+(?:\\.[^"\\]*+)*+"')
_JSON_NUMBER = re.compile(r"-?[0-9][0-9.eE+]*+(?=\s*[,\]}])")
_ESCAPE = re.compile(r"\\|%[0-9A-Fa-f]{2}|&#?\w+;")
_DOUBLED_BACKSLASHES = re.compile(r"\\+(?=u[0-9a-fA-F]{4})")
# After a Mr. To or a Ms. May, "to" and "may" are still words.
_SHORT_WORD = re.compile(r"[a-z]{1,3}")
_SHORT_VALUE = 6


class Hit(NamedTuple):
    start: int
    end: int
    type: str
    action: Action


class _Text(NamedTuple):
    text: str
    label: str | None = None
    python_type: str = ""


class Scrubber:
    """Scans all before it replaces any, so a block keeps nothing, and a value found late is masked early.

    Args:
        policy: What to find, and what to do with it.
        vault: Where values go.
        source: Who wrote the text. Middleware may hand on messages that are clean already.
        passed: Strings that have passed the guard, and need no scan.
        trusted: Texts that a model wrote or is sent anyway. A value that stands in one is left.
        is_answer: It answers an interrupt, and may send back values that its author was shown.

    Attributes:
        counts: How many values of each type met each outcome.
        results: Each string, as it came out.
    """

    def __init__(
        self,
        policy: Policy,
        vault: Vault,
        source: Source,
        *,
        passed: Collection[str] = (),
        trusted: Iterable[str] = (),
        is_answer: bool = False,
    ) -> None:
        self.counts: Counter[tuple[str, str]] = Counter()
        self.results: list[str] = []
        self._policy = policy
        self._vault = vault
        self._source = source
        self._passed = passed
        self._trusted = trusted
        self._is_answer = is_answer
        self._value: Any = None
        self._texts: dict[_Text, bool] = {}
        self._new: dict[_Text, str] = {}
        self._messages: list[BaseMessage] = []
        self._has_opaque = self._has_changed = False

    def read(self, value: Any, *, typed: Iterable[Any] = ()) -> int:
        """Collect the strings in any data, and return about how much work they are, in characters.

        `typed` lists the parts of the data that a person typed, which `block_input` covers.
        """
        self._value = value
        for part in typed:
            collect = partial(self._collect, typed=True)
            Rewriter(collect, scalar=collect).value(part)
        Rewriter(self._collect, self._collect_opaque, self._collect, self._collect_message).value(value)
        return sum(len(item.text) + 50 for item in self._texts)

    def scrub(self) -> Any:
        """What was read, with its values taken out."""
        if self._has_opaque and self._source == "input" and not self._policy.allows_unscannable:
            self._block(UNSCANNABLE, [])
        found = {item: self._decide(item, findings) for item, findings in self._findings()}
        # All values enter the vault first, so that each is known wherever else it stands.
        written = {item: self._replace(item, hits) for item, hits in found.items() if hits != []}
        for item, hits in found.items():
            known = self._with_known(item.text, hits) if hits is not None else None
            if known != hits:
                written[item] = self._replace(item, known)
            self._count(known)
            if (new := well_formed(written.get(item, item.text))) is not item.text:
                self._new[item] = new
            self.results.append(new)
        if not self._new and not self._has_opaque:
            for message in self._messages:
                self._vault.mark_clean(message)
            return self._value
        return Rewriter(self._write, self._withhold, self._write, self._write_message).value(self._value)

    def hits(self, text: str) -> list[Hit]:
        """The values in one text. Nothing is added to the vault."""
        return self._with_known(text, self._decide(_Text(text), self._policy.find_again(text)) or [])

    def _collect(self, value: Any, label: str | None, typed: bool = False) -> Any:
        if (item := _text_of(value, label)).text not in self._passed:
            self._texts.setdefault(item, typed)
        return value

    def _collect_opaque(self, value: Any) -> Any:
        self._has_opaque = True
        return value

    def _collect_message(self, rewriter: Rewriter, message: BaseMessage) -> BaseMessage:
        if self._source != "middleware" or not self._vault.is_clean(message):
            self._messages.append(rewriter.sent(message))
            rewriter.value(thoughts_in(message))
        return rewriter.extras(message)

    def _write(self, value: Any, label: str | None) -> Any:
        return self._new.get(_text_of(value, label), value)

    def _write_message(self, rewriter: Rewriter, message: BaseMessage) -> BaseMessage:
        new = message
        if self._source != "middleware" or not self._vault.is_clean(message):
            new, thoughts = rewriter.sent(message), thoughts_in(message)
            # Thinking cannot be edited, and is valid only after the history that it was made for.
            if thoughts and (self._has_changed or rewriter.value(thoughts) is not thoughts):
                new = without_thoughts(new)
            self._has_changed |= new is not message
            self._vault.mark_clean(new)
        return rewriter.extras(new)

    def _withhold(self, value: Any) -> Any:
        # In state, middleware keeps handles that no checkpoint or model gets. A content block is a dict.
        is_handle = self._source == "middleware" and not isinstance(value, dict | bytes)
        if is_handle or self._source == "output" or self._policy.allows_unscannable:
            return value
        self.counts[UNSCANNABLE, "withheld"] += 1
        return WITHHELD

    def _findings(self) -> Iterator[tuple[_Text, list[Finding] | None]]:
        """Scan each text, and the values of one field together. None is a tool's text that is too long."""
        columns: dict[object, list[_Text]] = {}
        for item in self._texts:
            columns.setdefault(item.label or item, []).append(item)
        for items in columns.values():
            try:
                if self._source == "middleware" and items[0].label is None:
                    yield items[0], self._policy.find_again(items[0].text)
                else:
                    found = self._policy.find([item.text for item in items], items[0].label)
                    yield from zip(items, found, strict=True)
            except TextTooLongError:
                if self._source != "tool":
                    raise
                yield from ((item, None) for item in items)

    def _decide(self, item: _Text, findings: list[Finding] | None) -> list[Hit] | None:
        if findings is None:
            return None
        typed = self._texts.get(item, False)
        hits = [
            hit for f in self._unless_allowed(item.text, findings) for hit in self._hits(item.text, f, typed)
        ]
        if blocked := [hit for hit in hits if hit.action == "block"]:
            self._block(blocked[0].type, [(h.start, h.end) for h in blocked if h.type == blocked[0].type])
        return hits

    def _hits(self, text: str, finding: Finding, typed: bool) -> list[Hit]:
        action = self._policy.action(finding, typed=typed)
        if self._is_answer and text[finding.start : finding.end] in self._vault:
            action = "pseudonymize"
        if action == "ignore":
            return []
        if action == "pseudonymize" and self._source != "output":
            return [Hit(*span, finding.type, action) for span in finding.parts or [finding[1:3]]]
        # A placeholder in the model's output would only be restored again.
        return [
            Hit(finding.start, finding.end, finding.type, "redact" if action == "pseudonymize" else action)
        ]

    def _with_known(self, text: str, hits: list[Hit]) -> list[Hit]:
        """The hits, with the values that the vault knows from elsewhere."""
        known = [f for f in self._vault.known_values(text) if not _SHORT_WORD.fullmatch(text, f.start, f.end)]
        if not (known := self._unless_allowed(text, known)):
            return hits
        action: Action = "redact" if self._source == "output" else "pseudonymize"
        return _merged(hits, [Hit(item.start, item.end, item.type, action) for item in known])

    def _unless_allowed(self, text: str, findings: list[Finding]) -> list[Finding]:
        if findings and (allowed := self._policy.allowed.find(text)):
            starts = [span.start for span in allowed]
            findings = [
                f for f in findings if (i := bisect_right(starts, f.start)) == 0 or allowed[i - 1].end < f.end
            ]
        if not findings or not self._trusted_text:
            return findings
        return [finding for finding in findings if not _stands_in(self._trusted_text, text, finding)]

    @cached_property
    def _trusted_text(self) -> str:
        return "\0".join(self._trusted)

    def _replace(self, item: _Text, hits: list[Hit] | None) -> str:
        """The text with a stand-in for each hit. The vault learns the values, and how to write them back."""
        text = item.text
        if hits is None:
            return "[withheld: too long to scan for personal data]"
        if item.python_type:
            hits = [hits[0]._replace(start=0, end=len(text))]
        numbers = _json_numbers(text, hits) if self._source != "input" else {}
        hits = [hit._replace(end=numbers.get(hit.start, hit.end)) for hit in hits] if numbers else hits
        in_links = {edit[0] for link in links_in(text, [(*h[:2], "") for h in hits]) for edit in link.edits}
        edits: list[Edit] = []
        written: list[Edit] = []
        shift, is_exact = 0, True
        for start, end, pii_type, action in hits:
            value = as_written = text[start:end]
            if action != "pseudonymize":
                stand_in = mark(pii_type, value, action)
            else:
                if start in in_links or (self._source != "input" and pii_type != "secret"):
                    value = _unescaped(value)
                python_type = type(json.loads(value)).__name__ if start in numbers else item.python_type
                stand_in = self._vault.placeholder(pii_type, value, python_type)
            stand_in = f'"{stand_in}"' if start in numbers else stand_in
            if action == "pseudonymize":
                written.append((start + shift, start + shift + len(stand_in), as_written))
                is_exact &= start in in_links or (value == as_written and start not in numbers)
            edits.append((start, end, stand_in))
            shift += len(stand_in) - (end - start)
        masked = splice(text, edits)
        if in_links:
            keep_links(self._vault, masked, written)
        if not is_exact:
            self._vault.keep_original(masked, splice(masked, written))
        return masked

    def _count(self, hits: list[Hit] | None) -> None:
        outcomes = [(hit.type, _OUTCOMES[hit.action]) for hit in hits or ()]
        self.counts.update([(UNSCANNABLE, "withheld")] if hits is None else outcomes)

    def _block(self, pii_type: str, spans: list[tuple[int, int]]) -> None:
        self.counts[pii_type, "blocked"] += len(spans) or 1
        raise PIIDetectionError(pii_type, self._source, spans)


def _text_of(value: Any, label: str | None) -> _Text:
    if isinstance(value, str):
        return _Text(value, label)
    kinds = (
        ("int", Integral),
        ("float", float),
        ("Decimal", Decimal),
        ("datetime", datetime),
        ("date", date),
    )
    python_type = next((name for name, kind in kinds if isinstance(value, kind)), "")
    return _Text(str(value).removesuffix(".0") if python_type == "float" else str(value), label, python_type)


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
            merged.append(hit if hit.start >= covered else hit._replace(start=covered))
    return merged


def _json_numbers(text: str, hits: list[Hit]) -> dict[int, int]:
    """The start and end of each hit that is a bare number in JSON, where a stand-in needs quotes."""
    numbers = (_JSON_NUMBER.match(text, hit.start) for hit in hits if text[hit.start - 1] in ":,[ \t\n")
    digits = [number.span() for number in numbers if number]
    if not digits:
        return {}
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return {}
    edges = [edge for string in _JSON_STRING.finditer(text) for edge in string.span()]
    return {start: end for start, end in digits if edges and bisect_right(edges, start) % 2 == 0}
