"""Turns files into text: CSV and other text, mail, Word, Excel and PDF."""

from lc_middleware_kit.files.errors import UnreadableFileError
from lc_middleware_kit.files.formats import HEAD_BYTES, format_of, read_file
from lc_middleware_kit.files.limits import MAX_FILE_BYTES
from lc_middleware_kit.files.parts import Part, joined

__all__ = ["HEAD_BYTES", "MAX_FILE_BYTES", "Part", "UnreadableFileError", "format_of", "joined", "read_file"]
