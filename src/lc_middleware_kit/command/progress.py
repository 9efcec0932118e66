"""A progress bar on standard error, if that is a terminal."""

import sys
import time

_WIDTH = 24
_SECONDS_BETWEEN = 0.1


class Progress:
    def __init__(self, files: int, size: int) -> None:
        self._files, self._size = files, size
        self._files_done = self._size_done = 0
        self._is_on = sys.stderr.isatty()
        self._is_drawn = False
        self._drawn_at = 0.0

    def finish_file(self, size: int) -> None:
        self._files_done += 1
        self._size_done += size
        self.show(0)

    def show(self, read: int) -> None:
        """Draw the bar, with `read` bytes of the current file done."""
        if not self._is_on or not self._size or time.monotonic() - self._drawn_at < _SECONDS_BETWEEN:
            return
        share = min((self._size_done + read) / self._size, 1)
        bar = ("#" * round(share * _WIDTH)).ljust(_WIDTH, "-")
        sys.stdout.flush()
        print(f"\r[{bar}] {share:4.0%}  {self._files_done}/{self._files} files", end="", file=sys.stderr)
        sys.stderr.flush()
        self._is_drawn, self._drawn_at = True, time.monotonic()

    def clear(self) -> None:
        if self._is_drawn:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
            self._is_drawn = False
