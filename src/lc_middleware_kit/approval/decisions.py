"""The question that a reviewer is asked, and the answers that count.

Both have the shapes of stock `HumanInTheLoopMiddleware` in its `per_call` mode.
"""

from collections.abc import Collection
from typing import Any, Literal, get_args

from langchain_core.messages import ToolCall
from langchain_core.tools import BaseTool
from langgraph.types import Interrupt

from lc_middleware_kit._middleware.tool_proxy import argument_problem

DecisionType = Literal["approve", "edit", "reject"]
DECISIONS: tuple[DecisionType, ...] = get_args(DecisionType)

Decision = dict[str, Any]


def question(approval_id: str, call: ToolCall, allowed: Collection[str], problem: str) -> Interrupt[Any]:
    value = {
        "type": "tool_approval",
        "id": approval_id,
        "tool_call_id": call["id"],
        "name": call["name"],
        "args": call["args"],
        "description": f"{call['name']} needs approval.",
        "allowed_decisions": [decision for decision in DECISIONS if decision in allowed],
    }
    return Interrupt({**value, "problem": problem} if problem else value, approval_id)


def is_question(interrupt: Interrupt[Any]) -> bool:
    value = interrupt.value
    return (
        isinstance(value, dict) and value.get("type") == "tool_approval" and value.get("id") == interrupt.id
    )


def decision_problem(decision: object, allowed: Collection[str], name: str, tool: BaseTool | None) -> str:
    """Why an answer cannot be acted on, or ""."""
    if not isinstance(decision, dict) or decision.get("type") not in list(allowed):
        return f"An answer is a dict whose type is one of: {', '.join(sorted(allowed))}."
    if decision["type"] != "edit":
        return ""
    action = decision.get("edited_action")
    if not isinstance(action, dict) or not isinstance(args := action.get("args"), dict):
        return "An edit needs edited_action, with all of the new args."
    if action.get("name", name) != name:
        return "An edit cannot switch to another tool."
    if tool is None:
        return ""
    # Validation would drop a misspelt name, and the reviewer's change with it.
    if tool.args and (strangers := sorted(map(str, args.keys() - tool.args.keys()))):
        return f"{name} has no argument {', '.join(strangers)}."
    return argument_problem(tool, args)
