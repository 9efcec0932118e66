"""Find personal data in Japanese text: text in, spans out."""

from lc_middleware_kit.detection._finding import MAX_TEXT_LENGTH, PII_TYPES, Finding, TextTooLongError
from lc_middleware_kit.detection._known import KnownValues
from lc_middleware_kit.detection._recognizer import Recognizer
from lc_middleware_kit.detection._scanner import Scanner, scan
from lc_middleware_kit.detection._stock import detect_jp_phone, detect_my_number, detector

__all__ = [
    "MAX_TEXT_LENGTH",
    "PII_TYPES",
    "Finding",
    "KnownValues",
    "Recognizer",
    "Scanner",
    "TextTooLongError",
    "detect_jp_phone",
    "detect_my_number",
    "detector",
    "scan",
]
