"""Writes what a tool returned as JSON, so that keys and columns stay beside their values as labels.

LangChain would use `str()`, whose escapes and class names hide values from the scanner.
"""

import json
import sys
from collections.abc import Collection, Mapping
from dataclasses import fields, is_dataclass
from datetime import date, datetime, time
from enum import Enum
from typing import Any

from pydantic import BaseModel

from lc_middleware_kit.privacy.attachments import (
    Attachment,
    attachment_in,
    holds_file,
    is_file_block,
    read_string,
)

# As when pandas prints a frame, a longer one is shown by its first and last rows.
_ROWS_SHOWN_WHOLE = 60
_ROWS_AT_EACH_END = 5


def is_pandas(value: Any, *kinds: str) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(value, tuple(getattr(pandas, kind) for kind in kinds))


def as_text(result: Any) -> str:
    try:
        plain = _plain(result)
    except RecursionError:  # It holds itself.
        return str(result)
    return plain if isinstance(plain, str) else json.dumps(plain, ensure_ascii=False)


def _plain(value: Any) -> Any:
    if type(value) is str:  # JSON's escapes would hide a file's form.
        return read_string(value).text if holds_file(value) else value
    if value is None or type(value) in (int, float, bool):
        return value
    if isinstance(value, Enum):
        return _plain(value.value)
    if isinstance(value, bytes | bytearray | memoryview):
        return Attachment(bytes(value)).read().text
    if type(value) is dict and is_file_block(value) and (file := attachment_in(value)):
        return file.read().text
    if isinstance(value, date):
        return str(value).removesuffix(f" {time()}") if isinstance(value, datetime) else str(value)
    if is_pandas(value, "DataFrame"):
        return _plain(_rows(value))
    if is_pandas(value, "Series"):
        return _plain({value.name: value.tolist()} if isinstance(value.name, str) else value.to_dict())
    if isinstance(value, BaseModel):
        hidden = {name for name, field in type(value).model_fields.items() if not field.repr}
        return _plain({name: item for name, item in value if name not in hidden})
    if is_dataclass(value) and not isinstance(value, type):
        return _plain({field.name: getattr(value, field.name) for field in fields(value) if field.repr})
    if hasattr(value, "_asdict"):
        return _plain(value._asdict())
    if isinstance(value, Mapping):
        return {str(_plain(key)): _plain(item) for key, item in value.items()}
    if hasattr(value, "tolist"):
        return _plain(value.tolist())
    is_list = isinstance(value, Collection) and not isinstance(value, str | range)
    return [_plain(item) for item in value] if is_list else str(value)


def _rows(frame: Any) -> Any:
    has_labels = any(frame.index.names) or frame.index.dtype.kind != "i"
    table = frame.reset_index(allow_duplicates=True) if has_labels else frame
    columns = [f"{name} ({n})" if name in table.columns[:n] else name for n, name in enumerate(table.columns)]

    def records(part: Any) -> list[dict[Any, Any]]:
        return [dict(zip(columns, row, strict=True)) for row in part.itertuples(index=False, name=None)]

    if len(table) <= _ROWS_SHOWN_WHOLE:
        return records(table)
    first, last = table.head(_ROWS_AT_EACH_END), table.tail(_ROWS_AT_EACH_END)
    return {"row_count": len(table), "first_rows": records(first), "last_rows": records(last)}
