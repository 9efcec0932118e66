"""Why a file cannot be read."""

from typing import Literal

from lc_middleware_kit.errors import KitError

Reason = Literal["encrypted", "damaged", "no_text", "too_large", "unsupported", "missing_extra"]


class UnreadableFileError(KitError):
    """A file cannot be read as text. The message names the cause, and never quotes the file.

    Attributes:
        reason: The kind of cause.
    """

    code = "unreadable_file"

    def __init__(self, reason: Reason, cause: str) -> None:
        super().__init__(reason, cause)
        self.reason = reason

    def __str__(self) -> str:
        return str(self.args[1])

    @property
    def note(self) -> str:
        """What stands in the file's place."""
        return f"[withheld: {self}]"


def encrypted(what: str) -> UnreadableFileError:
    return UnreadableFileError("encrypted", f"the {what} is encrypted; save a copy without the password")


def damaged(what: str) -> UnreadableFileError:
    return UnreadableFileError("damaged", f"the {what} is damaged or incomplete")


def image_only(what: str) -> UnreadableFileError:
    return UnreadableFileError("no_text", f"the {what} holds only images, and no text; run OCR on it first")


def unsupported(what: str) -> UnreadableFileError:
    return UnreadableFileError("unsupported", f"{what} cannot be read as text")


def too_large(limit: str) -> UnreadableFileError:
    return UnreadableFileError("too_large", f"the file is too large: it is over the limit of {limit}")
