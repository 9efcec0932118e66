"""The guard's errors. None holds a value."""

from collections.abc import Iterable

from langchain.agents.middleware import PIIDetectionError as StockPIIDetectionError

from lc_middleware_kit.errors import ConfigurationError, KitError
from lc_middleware_kit.files import UnreadableFileError
from lc_middleware_kit.masking.masker import UNSCANNABLE, Source


class PIIDetectionError(StockPIIDetectionError, KitError):
    """Text held a type that is blocked. The text was not kept.

    Attributes:
        pii_type: The type, or `unscannable` for content that cannot be read as text, such as an image.
        source: `input`, `tool`, `middleware`, `output`, or `data` outside an agent.
        spans: The start and end of each value of that type, in the string that held it.
        reason: For `unscannable`: `encrypted`, `damaged`, `no_text`, `too_large`, `unsupported` or
            `missing_extra`.
        matches: Always empty. LangChain's own error keeps the values here.
    """

    code = "pii_blocked"

    def __init__(
        self,
        pii_type: str,
        source: Source,
        spans: Iterable[tuple[int, int]] = (),
        unreadable: UnreadableFileError | None = None,
    ) -> None:
        self.reason = unreadable.reason if unreadable else None
        self._unreadable = unreadable
        self.pii_type = pii_type
        self.source = source
        self.spans = tuple((start, end) for start, end in spans)
        self.matches = []
        self.args = (pii_type, source, self.spans)

    def __str__(self) -> str:
        if self.pii_type == UNSCANNABLE:
            cause = f": {self._unreadable}" if self._unreadable else ""
            return (
                f"The {self.source} holds content that cannot be scanned{cause}. "
                'unscannable="allow" lets it in unmasked.'
            )
        return f"The {self.source} holds {self.pii_type}, which is blocked."


class UnmaskedRequestError(ConfigurationError):
    """A model was about to get values that the guard had no way to mask. The request was not sent.

    Attributes:
        pii_types: The types of those values.
        node: The graph's node in which the model was called.
        subagent: The name of the agent with no guard that called it, if it has one.
        layers: The middleware through which the call went, outermost first.
    """

    code = "unmasked_request"

    def __init__(self, pii_types: list[str], node: str, subagent: str | None = None) -> None:
        super().__init__(pii_types, node, subagent)
        self.subagent = subagent
        self.pii_types = pii_types
        self.node = node
        self.layers: list[str] = []

    def __str__(self) -> str:
        if self.subagent:
            place, fix = f"the subagent {self.subagent}", "Give that subagent the guard too."
        elif self.layers and self.node == "model":
            place = " or ".join(self.layers)
            fix = "Put PIIGuardMiddleware first in the stack, and change a request with request.override()."
        else:
            place, fix = f"the node {self.node}", "A subagent needs the guard too."
        return (
            f"A request that holds {', '.join(self.pii_types)} was not sent. It was made in {place}, "
            f"beyond the guard's reach. {fix} Wrap a model that your own code calls in "
            "protect(model, guard=guard). If a model may see the value, list it in the guard's allow."
        )
