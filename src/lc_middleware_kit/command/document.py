"""One file, read in two passes: the first finds values, and the second also finds where they come back."""

import pickle
import re
import secrets
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import accumulate
from tempfile import SpooledTemporaryFile
from typing import IO, NamedTuple

from lc_middleware_kit.command import pieces
from lc_middleware_kit.command.pieces import Piece, moved, scanned_pieces
from lc_middleware_kit.detection import MAX_TEXT_LENGTH, Finding
from lc_middleware_kit.files import HEAD_BYTES, MAX_FILE_BYTES, Part, format_of, read_file
from lc_middleware_kit.files.text import decoded_blocks
from lc_middleware_kit.masking.keys import Keyring
from lc_middleware_kit.masking.masker import Masker, Text
from lc_middleware_kit.masking.policy import Action, Policy
from lc_middleware_kit.masking.vault import Vault

_SCOPE = "lc-kit"
_VALUES_OF_A_TYPE = 20_000
_HELD_IN_MEMORY = 2_000_000
_LINE_END = re.compile(r"\r\n?|\n")
_JSON_LINES = re.compile(r"\s*\{.*\}\r?\n")
# As in the guard, "to" and "may" are still words after a Mr. To or a Ms. May.
_SHORT_WORD = re.compile(r"[A-Za-z]{1,3}")


@dataclass(frozen=True)
class Rules:
    """What the command line says to find, and how to read it."""

    actions: Mapping[str, Action]
    allow: tuple[str, ...]
    encoding: str | None


class Place(NamedTuple):
    """Where a finding is. Lines and columns count from 1, in the text of the part."""

    type: str
    part: str
    line: int
    column: int
    cell: str


class _Policy(Policy):
    """Gives the masker findings that were made with more of the text than it sees."""

    def __init__(self, rules: Rules, known: Mapping[str, Iterable[str]] | None = None) -> None:
        super().__init__(
            rules.actions,
            block_input=(),
            allow=rules.allow,
            known=known,
            recognizers=(),
            unscannable="block",
            trusted_hosts=(),
        )
        self.findings: dict[str, list[Finding]] = {}

    def scan(self, text: str) -> list[Finding]:
        return self.unless_allowed(text, super().find([text], None)[0])

    def find(self, texts: list[str], label: str | None) -> list[list[Finding]]:
        return [self.findings[text] for text in texts]


def check(rules: Rules) -> None:
    """Raise `ConfigurationError` for rules that cannot work."""
    _Policy(rules)


class Document:
    """Reads a file to its end. Use it in a `with` block.

    Args:
        stream: The file's bytes.
        name: Its name, which only helps to tell its format.
        rules: What to find.
        on_piece: Called after each piece, in both passes.

    Attributes:
        parts: Its parts, without the text of a plain text file.
        is_text: It is plain text, and no mail or document.
    """

    def __init__(self, stream: IO[bytes], name: str, rules: Rules, on_piece: Callable[[], None]) -> None:
        self._on_piece = on_piece
        # The pieces wait on disk, under a key that dies with the process.
        self._keyring = Keyring(secrets.token_hex(32))
        self._spool = SpooledTemporaryFile(_HELD_IN_MEMORY, "w+")  # noqa: SIM115
        self._values: defaultdict[str, set[str]] = defaultdict(set)
        self._policy = _Policy(rules)
        head = stream.read(HEAD_BYTES)
        self.is_text = format_of(head, name) == "text"
        self.parts = [Part("")] if self.is_text else read_file(head + stream.read(MAX_FILE_BYTES), name)
        # A stand-in for a number is put in quotes only if the masker sees the whole of the JSON.
        length = MAX_TEXT_LENGTH // 2 if name.lower().endswith(".json") else pieces.PIECE_LENGTH
        try:
            for index, part in enumerate(self.parts):
                blocks = decoded_blocks(stream, head, rules.encoding) if self.is_text else [part.text]
                self._scan(index, [part.heading], length, is_heading=True)
                self._scan(index, blocks, length, is_heading=False)
        except BaseException:
            self._spool.close()
            raise
        self._policy = _Policy(rules, self._values)

    def __enter__(self) -> "Document":
        return self

    def __exit__(self, *error: object) -> None:
        self._spool.close()

    def places(self) -> Iterator[Place]:
        line, column, current = 1, 1, None
        for index, is_heading, (text, findings) in self._again():
            if (index, is_heading) != current:
                line, column, current = 1, 1, (index, is_heading)
            part = self.parts[index]
            starts = [1 - column, *(end.end() for end in _LINE_END.finditer(text))]
            for found in self._policy.with_listed(text, findings):
                if is_heading:
                    yield Place(found.type, f"{part.place}, name", 1, 1, "")
                    continue
                row = bisect_right(starts, found.start) - 1
                cell = ""
                if part.rows:
                    tabs = text.count("\t", max(starts[row], 0), found.start)
                    cell = f"{part.columns[tabs]}{part.rows[line + row - 1]}"
                yield Place(found.type, part.place, line + row, found.start - starts[row] + 1, cell)
            line, column = line + len(starts) - 1, len(text) - starts[-1] + 1

    def masked(self, keyring: Keyring) -> Iterator[str]:
        """The file's text, masked."""
        for index, is_heading, piece in self._again():
            if is_heading and index:
                yield "\n\n"
            segments = _segments(piece)
            # Of lines that are alike, the one with the most findings speaks for all.
            self._policy.findings = dict(sorted(segments, key=lambda segment: len(segment.findings)))
            # One vault for all would grow. A canonical one gives a value the same code wherever it is.
            masker = Masker(self._policy, Vault(keyring, _SCOPE, canonical=True), "data")
            masked = masker.mask({Text(text): False for text in self._policy.findings})
            yield "".join(masked[Text(segment.text)] for segment in segments)
            if is_heading and (error := self.parts[index].error):
                yield error.note
        if not self.is_text:
            yield "\n"

    def _scan(self, index: int, blocks: Iterable[str], length: int, *, is_heading: bool) -> None:
        for piece in scanned_pieces(blocks, self._policy.scan, length):
            self._remember(piece)
            print(self._keyring.seal(pickle.dumps((index, is_heading, piece)), b""), file=self._spool)
            self._on_piece()

    def _remember(self, piece: Piece) -> None:
        """Keep the values that get placeholders, as the guard's vault would."""
        text, findings = piece
        for found in self._policy.unless_well_known(text, None, findings):
            values = self._values[found.type]
            if len(values) < _VALUES_OF_A_TYPE and self._policy.action(found, typed=False) == "pseudonymize":
                spellings = (text[start:end] for start, end in [(found.start, found.end), *found.parts])
                values.update(value for value in spellings if not _SHORT_WORD.fullmatch(value))

    def _again(self) -> Iterator[tuple[int, bool, Piece]]:
        self._spool.seek(0)
        for sealed in self._spool:
            yield pickle.loads(self._keyring.open(sealed, b"")[0])
            self._on_piece()


def _segments(piece: Piece) -> list[Piece]:
    """JSON Lines are masked one by one, so that each stays valid."""
    if not _JSON_LINES.match(piece.text):
        return [piece]
    lines = [Piece(line, []) for line in re.findall(r".*\n|.+", piece.text)]
    starts = list(accumulate((len(line.text) for line in lines), initial=0))
    for found in piece.findings:
        index = bisect_right(starts, found.start) - 1
        if found.end > starts[index + 1]:
            return [piece]
        lines[index].findings.append(moved(found, -starts[index]))
    return lines
