"""Find the silent mistakes in a stock stack, and see the kit's stack for the same job."""

from langchain.agents.middleware import (
    ModelCallLimitMiddleware,
    ModelFallbackMiddleware,
    ModelRetryMiddleware,
    ToolCallLimitMiddleware,
    ToolRetryMiddleware,
)

from lc_middleware_kit import LimitsMiddleware, ResilienceMiddleware, check_stack
from lc_middleware_kit.testing import ScriptedChatModel

backup = ScriptedChatModel(["予備のモデルです。"])

stock = [
    ModelCallLimitMiddleware(run_limit=5),
    ToolCallLimitMiddleware(run_limit=10),
    ToolCallLimitMiddleware(tool_name="search_web", run_limit=3),
    ModelFallbackMiddleware(backup),
    ToolRetryMiddleware(max_retries=2),
    ModelRetryMiddleware(max_retries=2),
]
kit = [
    LimitsMiddleware(model_calls=5, tool_calls=10, tool_limits={"search_web": 3}),
    ResilienceMiddleware(fallback_models=[backup], retry_tools=["search_web"], max_retries=2),
]

print("Stock:", check_stack(stock))
print("Kit:", check_stack(kit))
