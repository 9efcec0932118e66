"""Checking a tool's arguments without running it."""

from typing import Any

from langchain_core.tools import BaseTool
from pydantic import BaseModel, ValidationError

from lc_middleware_kit._core.placeholders import PLACEHOLDER


def describe(error: ValidationError, *, excuse_placeholders: bool = False) -> str:
    """A validation error's places and causes, without the values that its own text quotes."""
    return "; ".join(
        f"{'.'.join(map(str, item['loc']))}: {item['msg']}"
        for item in error.errors()
        if not (excuse_placeholders and isinstance(item["input"], str) and PLACEHOLDER.search(item["input"]))
    )


def argument_problem(tool: BaseTool, args: dict[str, Any]) -> str:
    """What is wrong with the arguments, or "". A placeholder passes for any value, being no value yet."""
    if hasattr(tool, "problem_with"):  # A proxy, which may know the real values.
        return str(tool.problem_with(args))
    schema = tool.tool_call_schema
    if isinstance(schema, dict):
        missing = [f"{name}: Field required" for name in schema.get("required", ()) if name not in args]
        return "; ".join(missing)
    try:
        if issubclass(schema, BaseModel):
            schema.model_validate(args)
    except ValidationError as error:
        return describe(error, excuse_placeholders=True)
    return ""
