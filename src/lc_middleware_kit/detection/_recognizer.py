"""A user's own type of personal data."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from operator import index

from lc_middleware_kit.detection._finding import Finding, Span
from lc_middleware_kit.detection._pattern import pattern as lazy_pattern
from lc_middleware_kit.detection._placeholders import BLANK
from lc_middleware_kit.errors import ConfigurationError

_VISIBLE = lazy_pattern(rf"[^{BLANK}\s](?:[^{BLANK}]*[^{BLANK}\s])?")


class Recognizer:
    """Finds a type of your own, or more of a built-in type, with a pattern or a function.

    It is shown the text as written and, where that differs, the folded text too. So a pattern for
    `EMP-[0-9]{6}` also finds the value in full width or behind `\\uXXXX` escapes.

    Args:
        type: The findings' type, in lower snake case, such as `employee_id`.
        pattern: A regular expression. If it has a group named `value`, that group is the finding.
        function: Takes a text and gives `(start, end)` pairs. It may wrap any NER model.

    Raises:
        ConfigurationError: The type is not a valid name, the pattern does not compile, or there is
            not exactly one of `pattern` and `function`.
    """

    def __init__(
        self,
        type: str,
        *,
        pattern: str | re.Pattern[str] | None = None,
        function: Callable[[str], Iterable[tuple[int, int]]] | None = None,
    ) -> None:
        if not isinstance(type, str) or not re.fullmatch("[a-z][a-z0-9]*(?:_[a-z0-9]+)*", type):
            raise ConfigurationError(
                f"A type is a lower snake case name such as 'employee_id', not {type!r}."
            )
        self.type = type
        if pattern is not None and function is None:
            self._spans = _matcher(type, pattern)
        elif pattern is None and callable(function):
            self._spans = function
        else:
            raise ConfigurationError(f"Recognizer {type!r} needs either pattern= or a callable function=.")

    def __repr__(self) -> str:
        return f"Recognizer({self.type!r})"

    def _find(self, text: str) -> Iterator[Finding]:
        for start, end in self._checked(self._spans(text), len(text)):
            for piece in _VISIBLE.finditer(text, start, end):
                yield Finding(self.type, *piece.span())

    def _checked(self, answer: Iterable[Span], length: int) -> list[Span]:
        # Listed first, so that a generator's own errors pass as they are.
        pairs = list(answer) if isinstance(answer, Iterable) else [answer]
        with suppress(TypeError, ValueError):
            spans = [(index(start), index(end)) for start, end in pairs]
            if all(0 <= start <= end <= length for start, end in spans):
                return spans
        raise ConfigurationError(  # the answer is not shown, as it may hold the value
            f"The function of recognizer {self.type!r} must give (start, end) pairs of int within the text."
        )


def _matcher(type: str, pattern: str | re.Pattern[str]) -> Callable[[str], Iterable[tuple[int, int]]]:
    try:
        compiled = re.compile(pattern)
    except (re.error, TypeError) as error:
        raise ConfigurationError(f"The pattern of recognizer {type!r} does not compile: {error}.") from error
    group = compiled.groupindex.get("value", 0)
    return lambda text: (match.span(group) for match in compiled.finditer(text) if match[group])
