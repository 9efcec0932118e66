"""What happens to each type of value."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Literal, get_args

from lc_middleware_kit._core.options import Names, names
from lc_middleware_kit.detection import PII_TYPES, Finding, KnownValues, Recognizer, Scanner
from lc_middleware_kit.errors import ConfigurationError

Action = Literal["pseudonymize", "redact", "mask", "block", "ignore"]

_GONE_FOR_GOOD = ("my_number", "credit_card")
# What a model may make of a placeholder: one of ours, cut or garbled, or six capitals that are no word.
_WORD = r"[B-DF-HJ-NP-TV-Z]{0,2}(?:[AEIOU]{1,2}[B-DF-HJ-NP-TV-Z]{1,2}){1,3}[AEIOUY]?(?![A-Z0-9])"
_CODE_LIKE = rf"[a-z0-9][0-9][a-z0-9]{{2}}|(?-i:(?!{_WORD})[A-Z0-9]{{6}}(?![A-Za-z0-9]))"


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
        kinds = "|".join(re.escape(name.upper()) for name in types)
        self._stand_in = re.compile(
            rf"(?:{kinds})_(?:{_CODE_LIKE})|(?:REDACTED|MASKED)_(?:{kinds})", re.IGNORECASE
        )

    def find(self, text: str, label: str | None) -> list[Finding]:
        return self._scanner.scan(text, label=label)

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
        return f"[REDACTED_{pii_type.upper()}]"
    digits = re.findall(r"\d", value)
    is_long_number = len(digits) >= 10 and pii_type not in ("email", "address")
    return f"[MASKED_{pii_type.upper()} ****{''.join(digits[-4:]) if is_long_number else ''}]"


def _check(option: str, given: Iterable[str], known: Collection[str]) -> None:
    if unknown := sorted({str(name) for name in given if name not in known}):
        raise ConfigurationError(
            f"{option} does not know {', '.join(unknown)}. It takes: {', '.join(known)}."
        )
