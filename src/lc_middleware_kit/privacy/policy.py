"""What happens to each type of value."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Literal, get_args

from xxhash import xxh3_128_intdigest

from lc_middleware_kit._concurrency.lru import LRUCache
from lc_middleware_kit._options import Names, names
from lc_middleware_kit._placeholders import loose_pattern, masked, redacted
from lc_middleware_kit.detection import PII_TYPES, Finding, KnownValues, Recognizer, Scanner
from lc_middleware_kit.errors import ConfigurationError
from lc_middleware_kit.privacy.links import TrustedHosts

Action = Literal["pseudonymize", "redact", "mask", "block", "ignore"]

_GONE_FOR_GOOD = ("my_number", "credit_card")
_TEXTS_REMEMBERED = 4_096


class Policy:
    """Finds values, and decides for each."""

    def __init__(
        self,
        actions: Mapping[str, Action] | None,
        *,
        block_input: Names,
        allow: Names,
        recognizers: Sequence[Recognizer],
        unscannable: str,
        trusted_hosts: Names,
    ) -> None:
        if not isinstance(actions, Mapping | None):
            raise ConfigurationError('policy maps types to actions, as in {"email": "redact"}.')
        if not all(isinstance(recognizer, Recognizer) for recognizer in recognizers):
            raise ConfigurationError('recognizers lists objects such as Recognizer("staff_id", pattern=...).')
        types = [*PII_TYPES, *(recognizer.type for recognizer in recognizers)]
        self.block_input = names("block_input", block_input)
        self._actions: dict[str, Action] = {
            name: "redact" if name in _GONE_FOR_GOOD else "pseudonymize" for name in types
        }
        self._actions.update(actions or {})
        _check("policy", actions or {}, types)
        _check("policy", self._actions.values(), get_args(Action))
        _check("block_input", self.block_input, types)
        _check("unscannable", [unscannable], ("block", "allow"))
        self.allows_unscannable = unscannable == "allow"

        wanted = {name for name in types if self._actions[name] != "ignore" or name in self.block_input}
        self._scanner = Scanner(
            wanted, [recognizer for recognizer in recognizers if recognizer.type in wanted]
        )
        self.allowed = KnownValues()
        for value in names("allow", allow):
            self.allowed.add(value, "allowed")
        self.trusted_hosts = TrustedHosts(trusted_hosts)
        self._stand_in = loose_pattern(types)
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

    def action(self, finding: Finding, *, typed: bool) -> Action:
        """What to do with a finding. `typed` says that a person typed the text."""
        action = "block" if typed and finding.type in self.block_input else self._actions.get(finding.type)
        # Bare digits may be an order number, which the agent still needs.
        return "pseudonymize" if action is None or (finding.bare and action != "ignore") else action

    def has_stand_in(self, text: str) -> bool:
        """Whether the text holds a mark, or anything shaped like a placeholder."""
        return "_" in text and self._stand_in.search(text) is not None


def mark(pii_type: str, value: str, action: Action) -> str:
    """What stands for a value that is gone for good."""
    if action != "mask":
        return redacted(pii_type)
    digits = re.findall(r"\d", value)
    is_long_number = len(digits) >= 10 and pii_type not in ("email", "address")
    return masked(pii_type, "".join(digits[-4:]) if is_long_number else "")


def _check(option: str, given: Iterable[str], known: Collection[str]) -> None:
    if unknown := sorted({str(name) for name in given if name not in known}):
        raise ConfigurationError(
            f"{option} does not know {', '.join(unknown)}. It takes: {', '.join(known)}."
        )
