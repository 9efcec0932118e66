"""Keeps citations pointing at their words, when masking or restoring changes a text's length."""

import re
from bisect import bisect_left, bisect_right
from difflib import SequenceMatcher
from itertools import accumulate
from typing import Any

# A placeholder is one token, so that no part of it is matched with a value.
_TOKEN = re.compile(r"\w+|.", re.ASCII | re.DOTALL)


def with_moved_annotations(old: dict[str, Any], new: Any) -> Any:
    """A rewritten text block, with the offsets of its annotations in the new text."""
    if new is old or not old.get("annotations") or old.get("text") == new.get("text"):
        return new
    offsets = _Offsets(old["text"], new["text"], in_bytes=False)
    return {**new, "annotations": list(map(offsets.moved, new["annotations"]))}


def with_moved_grounding(about: dict[str, Any], old: str, new: str) -> dict[str, Any]:
    """The same for Gemini's `grounding_metadata`, which counts bytes."""
    grounding, offsets = about["grounding_metadata"], _Offsets(old, new, in_bytes=True)
    supports = [
        {**support, "segment": offsets.moved(support.get("segment"))}
        for support in grounding.get("grounding_supports") or ()
    ]
    return {**about, "grounding_metadata": {**grounding, "grounding_supports": supports}}


class _Offsets:
    """Where each offset in a text is after some of its words were replaced."""

    def __init__(self, old: str, new: str, *, in_bytes: bool) -> None:
        tokens = _TOKEN.findall(old), _TOKEN.findall(new)
        before, after = (
            [0, *accumulate(len(token.encode(errors="replace") if in_bytes else token) for token in text)]
            for text in tokens
        )
        runs = SequenceMatcher(None, *tokens).get_matching_blocks()
        self._starts = [before[run.a] for run in runs]
        self._ends = [before[run.a + run.size] for run in runs]
        self._shifts = [after[run.b] - before[run.a] for run in runs]

    def moved(self, span: Any) -> Any:
        """A span that begins or ends inside a replaced word grows to hold all of the new one."""
        if not isinstance(span, dict):
            return span
        moved = dict(span)
        if isinstance(start := span.get("start_index"), int):
            run = bisect_right(self._starts, start) - 1
            moved["start_index"] = min(start, self._ends[run]) + self._shifts[run] if run >= 0 else 0
        if isinstance(end := span.get("end_index"), int):
            run = min(bisect_left(self._ends, end), len(self._ends) - 1)
            moved["end_index"] = max(end, self._starts[run]) + self._shifts[run]
        return moved
