"""Copies of exceptions with no personal data, which callbacks, checkpoints and callers would keep."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from types import SimpleNamespace
from typing import Any

from langgraph.errors import GraphBubbleUp, GraphInterrupt, ParentCommand, is_invalid_resume
from pydantic import ValidationError
from pydantic_core import PydanticCustomError

from lc_middleware_kit._tracebacks import error_frames, error_kind, error_place
from lc_middleware_kit.errors import KitError
from lc_middleware_kit.masking.masker import Source
from lc_middleware_kit.privacy.rewriter import Rewriter
from lc_middleware_kit.privacy.session import Session

_SLOTS = ("errno", "strerror", "filename", "filename2", "name")


def without_values(error: Exception, session: Session, source: Source) -> Exception:
    """The error, or a scrubbed copy of the same class, which has no cause and no traceback.

    A tool's error is always copied, since its frames and its causes hold real values.
    """
    if isinstance(error, GraphInterrupt):
        return GraphInterrupt(
            [replace(item, value=session.scrub(item.value, source)) for item in error.args[0]]
        )
    if isinstance(error, ParentCommand):
        return ParentCommand(session.scrub(error.args[0], source))
    if isinstance(error, GraphBubbleUp) or is_invalid_resume(error):
        return error
    said = [str(error), repr(error)]
    text, _ = scrubbed = session.scrub(said, source)
    # A subagent's limit or block must reach the controller as it is.
    if scrubbed is said and (source != "tool" or isinstance(error, KitError)):
        return error
    if isinstance(error, ValidationError):
        return _without_inputs(error, session, source)
    clean = next(copy for copy in _copies(error, text, session, source) if _says(copy, text, session))
    vars(clean).update(_facts(error))
    clean.add_note(f"{error_kind(error)} raised at {error_place(error)}")
    return clean


def _copies(error: Exception, text: str, session: Session, source: Source) -> Iterator[Exception]:
    """Copies, from the most faithful to the plainest. No constructor runs, as none may take these values."""
    kind: Any = type(error)
    slots = {name: getattr(error, name) for name in _SLOTS if getattr(error, name, None) is not None}
    readable = Rewriter(lambda text, _: text, _outline).value([list(error.args), slots | vars(error)])
    args, attributes = session.scrub(readable, source)
    if isinstance(error, ExceptionGroup):
        args = [args[0], [without_values(inner, session, source) for inner in error.exceptions]]
    fixed = {"__str__": lambda _: text, "__repr__": lambda _: f"{kind.__name__}({text!r})"}
    for make in (lambda: kind, lambda: type(kind.__name__, (kind,), fixed)):
        with suppress(Exception):
            copy = kind.__new__(make(), *args)
            copy.args = tuple(args)
            for name, value in attributes.items():
                object.__setattr__(copy, name, value)
            yield copy
    for base in kind.__mro__[1:]:
        with suppress(Exception):
            yield base(text)


def _outline(value: Any) -> SimpleNamespace | None:
    """What error handling reads of an HTTP response or request. Other unreadable objects are left out."""
    parts: dict[str, Any] = {}
    for name in ("status_code", "status", "reason", "reason_phrase", "method", "url", "text"):
        with suppress(Exception):
            part = getattr(value, name)
            parts[name] = part if isinstance(part, int) else str(part)
    if isinstance(headers := getattr(value, "headers", None), Mapping):
        waits = {str(name): wait for name, wait in headers.items() if "retry-after" in str(name).lower()}
        parts["headers"] = {
            spell(name): wait for name, wait in waits.items() for spell in (str.lower, str.title)
        }
    return SimpleNamespace(**parts) if parts else None


def _without_inputs(error: ValidationError, session: Session, source: Source) -> Exception:
    details: list[Any] = [
        {"type": PydanticCustomError("value_error", message), "loc": tuple(place), "input": None}
        for message, place in session.scrub([(item["msg"], item["loc"]) for item in error.errors()], source)
    ]
    return ValidationError.from_exception_data(error.title, details, hide_input=True)


def _says(copy: Exception, text: str, session: Session) -> bool:
    """Whether a copy still gives the error's message, and no value."""
    try:
        return (
            isinstance(copy, Exception) and text in str(copy) and not session.vault.known_values(repr(copy))
        )
    except Exception:
        return False


def _facts(error: Exception) -> dict[str, Any]:
    """Enough for a retry to tell an error that may pass from one that will not."""
    status = getattr(error, "status_code", getattr(getattr(error, "response", None), "status_code", None))
    facts = {"status_code": status, "is_retryable": getattr(error, "is_retryable", None)}
    origin = {"original_kind": error_kind(error), "original_frames": error_frames(error)}
    return origin | {k: v for k, v in facts.items() if isinstance(v, int)}
