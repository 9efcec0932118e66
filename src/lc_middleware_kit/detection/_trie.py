"""Search for many words at once. With thousands, this is quicker than `re` both to build and to run."""

from collections.abc import Iterable, Iterator

from lc_middleware_kit.detection._finding import Span

_Node = dict[str, "_Node"]
_END = ""  # the key of a node where a word ends


class Trie:
    """A set of words, stored letter by letter."""

    def __init__(self, words: Iterable[str]) -> None:
        self._root: _Node = {}
        for word in words:
            node = self._root
            for character in word:
                node = node.setdefault(character, {})
            node[_END] = {}

    def longest(self, text: str, start: int) -> int:
        """Where the longest word that begins at `start` ends, or 0."""
        node, end = self._root, 0
        while start < len(text) and (node := node.get(text[start], {})):
            start += 1
            if _END in node:
                end = start
        return end

    def spans(self, text: str) -> Iterator[Span]:
        """The longest words, from the left and without overlap."""
        end = 0
        for start, node in enumerate(map(self._root.get, text)):
            # The second letter rules out most places, and saves a call.
            if (
                node
                and (_END in node or text[start + 1 : start + 2] in node)
                and start >= end
                and (found := self.longest(text, start))
            ):
                yield start, (end := found)
