"""One tool call: its retries, its timeout, and what the model is told when it fails."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import count

from langchain.agents.middleware import PIIDetectionError, ToolCallRequest
from langgraph.errors import GraphBubbleUp, is_invalid_resume

from lc_middleware_kit._core.io import IO
from lc_middleware_kit._core.layer import CallTool, ToolResult
from lc_middleware_kit._core.notes import annotate, answer, error_kind, is_approved
from lc_middleware_kit._core.repair import outcome_unknown
from lc_middleware_kit._core.timeouts import TimeLimiter, TimeLimitError
from lc_middleware_kit.errors import KitError
from lc_middleware_kit.log import ExecutionLog
from lc_middleware_kit.resilience.backoff import Backoff
from lc_middleware_kit.resilience.faults import asked_wait


@dataclass(frozen=True)
class ToolPolicy:
    """Runs tool calls so that a failure costs the call and not the turn."""

    backoff: Backoff
    retry_tools: frozenset[str]
    retry_on: Callable[[Exception], bool]
    timeout: float | None
    limiter: TimeLimiter
    log: ExecutionLog

    async def run(self, request: ToolCallRequest, call: CallTool, io: IO) -> ToolResult:
        tool_call = request.tool_call
        for attempt in count(1):
            try:
                return await self.limiter.run(lambda: call(request), self.timeout, io)
            except TimeLimitError:
                # Not retried even when listed: the first run may still be going.
                return annotate(outcome_unknown(tool_call, "timed out"), error="TimeoutError")
            except (GraphBubbleUp, KitError, PIIDetectionError):
                raise
            except Exception as error:
                if is_approved(tool_call) or is_invalid_resume(error):
                    raise
                kind, delay = error_kind(error), self._delay(tool_call["name"], error, attempt)
            if delay is None:
                break
            self.log.record(request, "retry", tool_call["name"], "tool", reason=kind, duration=delay)
            await self.backoff.wait(delay, io)
        text = f"The tool failed with {kind}. Go on without its result, or tell the user that it failed."
        return annotate(answer(tool_call, "error", text), error=kind)

    def _delay(self, tool: str, error: Exception, attempt: int) -> float | None:
        if tool in self.retry_tools and self.retry_on(error):
            return self.backoff.delay(attempt, asked_wait(error, self.backoff.clock.time()))
        return None
