"""Finds the guard's placeholders in a text, without knowing how they are spelled."""

from langchain_core.messages import HumanMessage

from lc_middleware_kit.testing import ModelCall


def placeholders_in(text: str, pii_type: str) -> list[str]:
    """The placeholders of one type, in order, each once."""
    return ModelCall([HumanMessage(text)], []).placeholders(pii_type)
