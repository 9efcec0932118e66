"""Stand-ins and checks for testing agents offline."""

from lc_middleware_kit.testing.clock import FakeClock
from lc_middleware_kit.testing.leaks import LeakCheck
from lc_middleware_kit.testing.model import ModelCall, ScriptedChatModel, ScriptExhaustedError, tool_call

__all__ = ["FakeClock", "LeakCheck", "ModelCall", "ScriptExhaustedError", "ScriptedChatModel", "tool_call"]
