"""An approved tool, which no layer inside the approval can run again."""

from typing import Any

from langchain_core.messages import ToolCall
from langchain_core.runnables import RunnableConfig

from lc_middleware_kit._concurrency.io import IO
from lc_middleware_kit._messages.tool_results import outcome_unknown
from lc_middleware_kit._middleware.tool_proxy import ToolProxy


class OnceTool(ToolProxy):
    has_run: bool = False

    async def _call(self, call: ToolCall, config: RunnableConfig, io: IO) -> Any:
        if self.has_run:
            return outcome_unknown(call, "failed")
        self.has_run = True
        return await super()._call(call, config, io)
