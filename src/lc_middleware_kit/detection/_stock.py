"""Detectors in the shape that LangChain's own `PIIMiddleware` takes."""

from collections.abc import Callable
from typing import TypedDict

from lc_middleware_kit.detection._recognizer import Recognizer
from lc_middleware_kit.detection._scanner import Scanner


class Match(TypedDict):
    """Has the keys of LangChain's `PIIMatch`."""

    type: str
    value: str
    start: int
    end: int


def detector(type: str | Recognizer) -> Callable[[str], list[Match]]:
    """Make a detector for stock `PIIMiddleware(name, detector=...)`.

    Args:
        type: One of `PII_TYPES`, or a recognizer of your own.

    Raises:
        ConfigurationError: The type is unknown.
    """
    scanner = Scanner((), [type]) if isinstance(type, Recognizer) else Scanner([type])

    def detect(text: str) -> list[Match]:
        return [
            Match(type=found.type, value=text[found.start : found.end], start=found.start, end=found.end)
            for found in scanner.scan(text)
        ]

    return detect


_detect_phone = detector("phone_number")
_detect_my_number = detector("my_number")


def detect_jp_phone(text: str) -> list[Match]:
    """Find phone numbers, for `PIIMiddleware("phone_number", detector=detect_jp_phone)`."""
    return _detect_phone(text)


def detect_my_number(text: str) -> list[Match]:
    """Find My Numbers, for `PIIMiddleware("my_number", detector=detect_my_number)`."""
    return _detect_my_number(text)
