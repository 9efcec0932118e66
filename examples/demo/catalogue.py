"""Twelve everyday tools for a selector to choose from."""

from langchain_core.tools import BaseTool, tool

from .toolbox import Toolbox, load


class Catalogue(Toolbox):
    """Each tool gives one sample answer, whatever it is asked: the point is which are on offer.

    Attributes:
        labels: By tool, a short Japanese name.
    """

    def __init__(self) -> None:
        super().__init__()
        entries = load("catalogue")
        self.labels = {entry["name"]: entry["label"] for entry in entries}
        self.tools = [self._tool(entry) for entry in entries]

    def _tool(self, entry: dict[str, str]) -> BaseTool:
        @tool(entry["name"], description=entry["description"])
        def answer(query: str) -> dict[str, str]:
            self.note(entry["name"], query=query)
            return {"sample": entry["result"]}

        return answer
