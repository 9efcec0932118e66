"""What can be said of an exception without its text, which may hold personal data."""

import logging
from traceback import walk_tb
from typing import cast


def error_kind(error: BaseException) -> str:
    """The name of an error's class. The guard's value-free copy of an error keeps the original's."""
    return cast("str", getattr(error, "original_kind", type(error).__name__))


def error_place(error: BaseException) -> str:
    """Where an error was raised, innermost first, with none of the text or source lines of a traceback."""
    frames = [f"{frame.f_code.co_filename}:{line}" for frame, line in walk_tb(error.__traceback__)]
    return " < ".join(frames[:-4:-1])


def error_frames(error: BaseException) -> list[str]:
    """A traceback's lines, without its source text. Of the guard's copy, the original's."""
    return getattr(error, "original_frames", None) or [
        f'  File "{frame.f_code.co_filename}", line {line}, in {frame.f_code.co_name}'
        for frame, line in walk_tb(error.__traceback__)
    ]


def log_crash(error: BaseException, thread_id: str | None, tool: str | None = None) -> None:
    """Log where a tool or a turn failed. The error's text is included only if the guard has scrubbed it."""
    said = f": {error}" if hasattr(error, "original_kind") else ""
    logging.getLogger("lc_middleware_kit").error(
        "%s failed in thread %s.\nTraceback (most recent call last):\n%s\n%s",
        f"The tool {tool}" if tool else "A turn",
        thread_id,
        "\n".join(error_frames(error)),
        error_kind(error) + said,
    )
