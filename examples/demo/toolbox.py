"""What the demo's three sets of tools have in common."""

import json
import unicodedata
from pathlib import Path
from typing import Any

from langchain_core.tools import BaseTool


class Toolbox:
    """Tools that keep their own state, and note what they are given.

    Attributes:
        tools: What to give an agent.
        received: The name and arguments of every attempt, as the tool itself got them.
    """

    def __init__(self) -> None:
        self.tools: list[BaseTool] = []
        self.received: list[tuple[str, dict[str, Any]]] = []

    def note(self, name: str, /, **args: Any) -> None:
        self.received.append((name, args))


def load(name: str) -> Any:
    return json.loads((Path(__file__).parent / "data" / f"{name}.json").read_bytes())


def fold(text: str) -> str:
    """Text to search in or for, whatever its width, case and spacing."""
    return "".join(unicodedata.normalize("NFKC", text).casefold().split())
