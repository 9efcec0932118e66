"""What can be said of an exception without its text, which may hold personal data."""

from traceback import walk_tb
from typing import cast


def error_kind(error: BaseException) -> str:
    """The name of an error's class. The guard's value-free copy of an error keeps the original's."""
    return cast("str", getattr(error, "original_kind", type(error).__name__))


def error_place(error: BaseException) -> str:
    """Where an error was raised, innermost first, with none of the text or source lines of a traceback."""
    frames = [f"{frame.f_code.co_filename}:{line}" for frame, line in walk_tb(error.__traceback__)]
    return " < ".join(frames[:-4:-1])
