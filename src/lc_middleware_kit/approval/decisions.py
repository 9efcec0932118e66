"""The question that a reviewer is asked, and the answers that count.

Both have the shapes of stock `HumanInTheLoopMiddleware` in its `per_call` mode.
"""

from collections.abc import Collection
from typing import Any, Literal, get_args

from langchain_core.messages import ToolCall
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import BaseTool
from langgraph.checkpoint.serde.types import INTERRUPT
from langgraph.types import Interrupt

from lc_middleware_kit._graph.ledger import Ledger
from lc_middleware_kit._middleware.tool_proxy import argument_problem

DecisionType = Literal["approve", "edit", "reject"]
DECISIONS: tuple[DecisionType, ...] = get_args(DecisionType)

Decision = dict[str, Any]

NO_CONTEXT = "This action was asked for in a run with a context. Pass the same context= with the answer."


def question(approval_id: str, call: ToolCall, allowed: Collection[str], problem: str = "") -> Interrupt[Any]:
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


def same_decision(first: Decision, second: Decision) -> bool:
    """Whether two answers have the same effect, whoever gave them."""
    if first["type"] != second.get("type"):
        return False
    return first["type"] != "edit" or bool(first["edited_action"]["args"] == second["edited_action"]["args"])


def is_question(interrupt: Interrupt[Any]) -> bool:
    value = interrupt.value
    return (
        isinstance(value, dict) and value.get("type") == "tool_approval" and value.get("id") == interrupt.id
    )


async def stored_questions(ledger: Ledger, namespace: str = "") -> dict[str, Interrupt[Any]]:
    """By id, the questions that were raised in a graph's unfinished step. Some may have been answered."""
    place: RunnableConfig = {"configurable": {"thread_id": ledger.thread_id, "checkpoint_ns": namespace}}
    saved = await ledger.io.call(ledger.saver.get_tuple, ledger.saver.aget_tuple, place)
    writes = (saved and saved.pending_writes) or ()
    raised = (item for _, channel, items in writes if channel == INTERRUPT for item in items)
    return {item.id: item for item in raised if is_question(item)}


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
