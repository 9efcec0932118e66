"""An approved tool, which no layer inside the approval can run again."""

from typing import Any

from langchain_core.messages import ToolCall
from langchain_core.runnables import RunnableConfig

from lc_middleware_kit._core.io import IO
from lc_middleware_kit._core.proxy import ToolProxy
from lc_middleware_kit._core.repair import outcome_unknown


class OnceTool(ToolProxy):
    has_run: bool = False

    async def _call(self, call: ToolCall, config: RunnableConfig, io: IO) -> Any:
        if self.has_run:
            return outcome_unknown(call, "failed")
        self.has_run = True
        return await super()._call(call, config, io)
