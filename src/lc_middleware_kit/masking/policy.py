"""What happens to each type of value."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Literal, get_args

from xxhash import xxh3_64_intdigest, xxh3_128_intdigest

from lc_middleware_kit._concurrency.lru import LRUCache
from lc_middleware_kit._options import Names, names
from lc_middleware_kit._placeholders import NAME, masked, redacted
from lc_middleware_kit.detection import PII_TYPES, Finding, KnownValues, Recognizer, Scanner
from lc_middleware_kit.detection.spellings import name_parts
from lc_middleware_kit.detection.well_known import talked_about
from lc_middleware_kit.errors import ConfigurationError
from lc_middleware_kit.masking.links import TrustedHosts

Action = Literal["pseudonymize", "redact", "mask", "block", "report", "ignore"]

Allow = str | re.Pattern[str] | Iterable[str | re.Pattern[str]]

_GONE_FOR_GOOD = ("my_number", "credit_card")
_TYPE_NAME = re.compile("[a-z][a-z0-9_]{0,59}")
_TEXTS_REMEMBERED = 4_096


class Policy:
    """Finds values, and decides for each."""

    def __init__(
        self,
        actions: Mapping[str, Action] | None,
        *,
        block_input: Names,
        allow: Allow,
        known: Mapping[str, Iterable[str]] | None,
        recognizers: Sequence[Recognizer],
        unscannable: str,
        trusted_hosts: Names,
    ) -> None:
        if not isinstance(actions, Mapping | None):
            raise ConfigurationError('policy maps types to actions, as in {"email": "redact"}.')
        if not all(isinstance(recognizer, Recognizer) for recognizer in recognizers):
            raise ConfigurationError('recognizers lists objects such as Recognizer("staff_id", pattern=...).')
        self._listed = _listed(known or {})
        scanned = [*PII_TYPES, *(recognizer.type for recognizer in recognizers)]
        types = list(dict.fromkeys([*scanned, *(known or ())]))
        actions = dict(actions or {})
        if "*" in actions:
            actions = dict.fromkeys(types, actions.pop("*")) | actions
        self.block_input = names("block_input", block_input)
        self._actions: dict[str, Action] = {
            name: "redact" if name in _GONE_FOR_GOOD else "pseudonymize" for name in types
        }
        self._actions.update(actions)
        _check("policy", actions, types)
        _check("policy", self._actions.values(), get_args(Action))
        _check("block_input", self.block_input, types)
        _check("unscannable", [unscannable], ("block", "allow"))
        self.allows_unscannable = unscannable == "allow"

        wanted = {name for name in scanned if self._actions[name] != "ignore" or name in self.block_input}
        # With `ignore`, a type's values in `known` are still masked.
        self._actions |= {
            name: "pseudonymize"
            for name in known or ()
            if name not in wanted and self._actions[name] == "ignore"
        }
        self._scanner = Scanner(
            wanted, [recognizer for recognizer in recognizers if recognizer.type in wanted]
        )
        allowed = [allow] if isinstance(allow, str | re.Pattern) else list(allow)
        self._allowed_patterns = [item for item in allowed if isinstance(item, re.Pattern)]
        self._allowed = KnownValues()
        for value in names("allow", [item for item in allowed if not isinstance(item, re.Pattern)]):
            self._allowed.add(value, "allowed")
        # What passed under one policy is scanned again under another, as after a trial with `report`.
        rules = [sorted(self._actions.items()), sorted(map(str, allowed)), unscannable]
        self.id = xxh3_64_intdigest(ascii(rules).encode())
        self.trusted_hosts = TrustedHosts(trusted_hosts)
        self.types = frozenset(types)
        self._found: LRUCache[int, list[Finding]] = LRUCache(_TEXTS_REMEMBERED)

    def find(self, texts: list[str], label: str | None) -> list[list[Finding]]:
        """The findings in each value of one field."""
        if len(texts) > 1:
            return self._scanner.scan_column(texts, label=label)
        return [self._scanner.scan(texts[0], label=label)]

    def find_again(self, text: str) -> list[Finding]:
        """The findings in a text that is likely to come back, as a prompt does."""
        key = xxh3_128_intdigest(text.encode(errors="surrogatepass"))
        found = self._found.get(key)
        return self._found.setdefault(key, self._scanner.scan(text)) if found is None else found

    def unless_allowed(self, text: str, findings: list[Finding]) -> list[Finding]:
        """The findings that `allow` does not cover."""
        findings = _outside(findings, self._allowed.find(text)) if findings else findings
        for pattern in self._allowed_patterns:
            values = (unicodedata.normalize("NFKC", text[found.start : found.end]) for found in findings)
            findings = [
                found for found, value in zip(findings, values, strict=True) if not pattern.fullmatch(value)
            ]
        return findings

    def unless_well_known(
        self, text: str, label: str | None, findings: list[Finding], *, keep_whole: bool = False
    ) -> list[Finding]:
        """The findings, but for the names of well-known people whom the text only talks about.

        With `keep_whole`, a finding stays if it is all of such a name, and goes if it is a part.
        """
        if people := talked_about(text, label, findings):
            whole = {found[1:3] for found in findings if keep_whole}
            return _outside(findings, [person for person in people if person[1:3] not in whole])
        return findings

    def with_listed(self, text: str, findings: list[Finding]) -> list[Finding]:
        """The findings, with the values in `known` that they do not cover."""
        if not (listed := _outside(self._listed.find(text), findings)):
            return findings
        listed = [f._replace(parts=name_parts(text, f.start, f.end)) if f.type == NAME else f for f in listed]
        merged: list[Finding] = []
        for found in sorted([*findings, *listed], key=lambda found: (found.start, -found.end)):
            if found.end > (covered := merged[-1].end if merged else 0):
                merged.append(found if found.start >= covered else found._replace(start=covered, parts=()))
        return merged

    def action(self, finding: Finding, *, typed: bool) -> Action:
        """What to do with a finding. `typed` says that a person typed the text."""
        action = "block" if typed and finding.type in self.block_input else self._actions.get(finding.type)
        # Bare digits may be an order number, which the agent still needs.
        is_bare = finding.bare and action not in ("report", "ignore")
        return "pseudonymize" if action is None or is_bare else action


def mark(pii_type: str, value: str, action: Action) -> str:
    """What stands for a value that is gone for good."""
    if action != "mask":
        return redacted(pii_type)
    digits = re.findall(r"\d", value)
    is_long_number = len(digits) >= 10 and pii_type not in ("email", "address")
    return masked(pii_type, "".join(digits[-4:]) if is_long_number else "")


def _listed(known: Mapping[str, Iterable[str]]) -> KnownValues:
    if not isinstance(known, Mapping) or not all(_TYPE_NAME.fullmatch(str(name)) for name in known):
        raise ConfigurationError('known maps types to lists of values, as in {"person_name": ["山田 花子"]}.')
    listed = KnownValues()
    for pii_type, values in known.items():
        for value in [values] if isinstance(values, str) else values:
            if not isinstance(value, str):
                raise ConfigurationError(
                    f"known[{pii_type!r}] must list strings, not {type(value).__name__}."
                )
            # A customer list parts a name with a space, which running text may not.
            for spelling in {value, "".join(value.split())} if pii_type == "person_name" else [value]:
                listed.add(spelling, pii_type)
    return listed


def _outside(findings: list[Finding], spans: list[Finding]) -> list[Finding]:
    """The findings that lie inside none of the sorted `spans`."""
    starts = [span.start for span in spans]
    return [f for f in findings if (i := bisect_right(starts, f.start)) == 0 or spans[i - 1].end < f.end]


def _check(option: str, given: Iterable[str], known: Collection[str]) -> None:
    if unknown := sorted({str(name) for name in given if name not in known}):
        raise ConfigurationError(
            f"{option} does not know {', '.join(unknown)}. It takes: {', '.join(known)}."
        )
