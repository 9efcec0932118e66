"""Objects are scrubbed by their keys and columns, and come back as what they were."""

import json
import re
from collections import defaultdict, namedtuple
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Any

import httpx
import numpy as np
import pandas as pd
import pytest
from langchain.agents import AgentState
from langchain.agents.middleware import ToolRetryMiddleware
from langchain_core.documents import Document
from langchain_core.tools import BaseTool, ToolException, tool
from langgraph.types import Command, interrupt
from pydantic import BaseModel

from lc_middleware_kit import Recognizer, invoke_agent
from lc_middleware_kit.testing import LeakCheck, tool_call
from tests.privacy.agents import echo, guarded, returning

EMAIL, BORN = "rin@example.com", date(1975, 4, 9)
FRAME = pd.DataFrame(
    {"氏名": ["鵤 紬"], "生年月日": [pd.Timestamp(BORN)], "口座番号": [5520918], "数量": [12]}
)
PLANTED = [EMAIL, "鵤", "1975", "166233600000", "5520918", "3847"]


@dataclass
class Row:
    birthday: date


class Customer(BaseModel):
    birthday: date
    account_number: int


RESULTS = {
    "frame": FRAME,
    "frame by name": FRAME.set_index("氏名"),
    "long frame": pd.concat([FRAME] * 100),
    "row of a frame": FRAME.iloc[0],
    "column": FRAME["生年月日"],
    "str": str(FRAME),
    "to_dict": FRAME.to_dict(),
    "to_json": FRAME.to_json(),
    "date": {"生年月日": BORN},
    "decimal": {"口座番号": Decimal(5520918)},
    "dataclass": Row(BORN),
    "model": [Customer(birthday=BORN, account_number=5520918)],
    "named tuple": namedtuple("Person", "birthday")(BORN),
    "bytes": "氏名: 鵤 紬".encode(),
    "documents": [Document("電話は090\xa03847\u30002915、氏名：鵤\u3000紬")],
}


@pytest.mark.parametrize("name", RESULTS)
def test_a_result_is_masked_by_its_labels(call, name):
    agent, model = guarded([tool_call("lookup"), echo], [returning(RESULTS[name])])
    reply = call(invoke_agent, agent, "調べて")
    assert not [value for value in PLANTED if value in model.calls[-1].last.text]
    assert any(value in reply.message for value in PLANTED) or name == "to_json"


class State(AgentState):
    record: Any


@pytest.mark.parametrize(
    "record",
    [
        {"生年月日": BORN, "口座番号": 5520918, "memo": {"口座番号": "5520918"}, "数量": 12},
        {"口座番号": [Decimal(5520918), 5520918.0], "mail": EMAIL.encode()},
        Row(BORN),
        Customer(birthday=BORN, account_number=5520918),
        FRAME,
        FRAME.set_index("氏名"),
        FRAME.iloc[0],
        FRAME.set_index("氏名").T,
        defaultdict(list, mail=[EMAIL]),
        np.array([EMAIL]),
    ],
)
def test_state_comes_back_with_its_types(call, record):
    agent, _ = guarded(echo, build={"state_schema": State, "checkpointer": None})
    with LeakCheck([EMAIL, "鵤", "1975-04", "1975, 4", " 5520918", "'5520918"]) as check:
        returned = call(agent.invoke, {"messages": ["はい"], "record": record}, check.config)["record"]
    assert repr(returned) == repr(record)


def test_a_number_reaches_a_tool_as_its_schema_wants_it():
    got = []

    @tool
    def pay(text: str, number: int, anything: Any) -> str:
        """Pays."""
        return got.append((text, number, anything)) or "済"

    def ask(sent):
        return tool_call(
            "pay", **dict.fromkeys(["text", "number", "anything"], sent.placeholders("bank_account")[0])
        )

    script = [tool_call("lookup"), ask, "はい"]
    invoke_agent(guarded(script, [returning({"口座番号": 5520918}), pay], reveal_to="pay")[0], "払って")
    assert got == [("5520918", 5520918, 5520918)]


def test_a_value_is_escaped_in_json_and_plain_outside_it():
    secret = 'E-"48\\21'

    def answer(sent):
        (value,) = sent.placeholders("staff_id")
        return f'{value}\n{{"id": "{value}"}}'

    options = {"recognizers": [Recognizer("staff_id", pattern=r'E-"\d+\\+\d+')]}
    plain, written = invoke_agent(guarded(answer, **options)[0], f"社員 {secret}").message.split("\n")
    assert (plain, json.loads(written)) == (secret, {"id": secret})


class OrderError(Exception):
    def __init__(self, code, *, customer):
        super().__init__(code)
        self.code, self.customer = code, customer

    def __str__(self):
        return f"{self.code}: {self.customer}"


class OpaqueError(Exception):
    def __init__(self, response, customer):
        self.response = response

    def __str__(self):
        return self.response.text


@pytest.mark.parametrize(
    "error",
    [
        OrderError(404, customer=EMAIL),
        OpaqueError(type("Response", (), {"text": EMAIL})(), EMAIL),
        FileNotFoundError(2, "No such file", EMAIL),
        json.JSONDecodeError(f"No {EMAIL}", EMAIL, 0),
        KeyError(EMAIL),
        ExceptionGroup("失敗", [ValueError(EMAIL)]),
        UnicodeDecodeError("ascii", EMAIL.encode(), 0, 1, "bad"),
    ],
    ids=lambda error: type(error).__name__,
)
def test_an_exception_keeps_its_class_and_loses_its_values(call, thread, error):
    @tool
    def lookup():
        """Fails."""
        raise error

    agent, _ = guarded([tool_call("lookup")], [lookup])
    with LeakCheck([EMAIL], checkpointer=agent.checkpointer) as check:
        with pytest.raises(type(error)) as raised:
            call(agent.invoke, {"messages": ["調べて"]}, {**thread, **check.config})
        check.look("exception", raised.value)
    assert getattr(raised.value, "code", None) == getattr(error, "code", None)


def test_error_handling_can_still_read_a_response_and_a_validation_error(call):
    request = httpx.Request("GET", f"https://crm.example/{EMAIL}")
    attempts = [
        httpx.Response(503, request=request, text=EMAIL, headers={"Retry-After": "1"}).raise_for_status,
        lambda: Customer(birthday=EMAIL),
    ]

    @tool
    def lookup():
        """Fails."""
        attempts.pop(0)()

    def may_pass(error):
        check.look("error", error)
        return (error.response.status_code, error.response.headers["Retry-After"]) == (503, "1")

    retry = ToolRetryMiddleware(retry_on=may_pass, initial_delay=0)
    agent, model = guarded([tool_call("lookup"), "はい"], [lookup], build={"middleware": [retry]})
    with LeakCheck([EMAIL], checkpointer=agent.checkpointer) as check:
        assert call(invoke_agent, agent, "調べて", config=check.config).status == "success"
    assert (attempts, model.calls[-1].last.status) == ([], "error")


def test_a_tools_own_error_handling_and_callbacks_see_no_value(call):
    @tool
    def lookup(to: str):
        """Fails."""
        raise ToolException(f"{to}は不明")

    script = [lambda sent: tool_call("lookup", to=sent.last.text), echo]
    with LeakCheck([EMAIL]) as check:
        lookup.handle_tool_error, lookup.callbacks = True, check.config["callbacks"]
        assert (
            call(invoke_agent, guarded(script, [lookup], reveal_to="*")[0], EMAIL).message == f"{EMAIL}は不明"
        )


def test_a_tool_with_its_own_invoke_gets_values_there():
    class Checked(BaseTool):
        name: str = "checked"
        description: str = "Checks first."

        def invoke(self, input, config=None, **kwargs):
            assert input["args"] == {"to": EMAIL}
            return super().invoke(input, config, **kwargs)

        def _run(self, to: str):
            return to

    agent, _ = guarded(
        [lambda sent: tool_call("checked", to=sent.last.text), echo], [Checked()], reveal_to="*"
    )
    with LeakCheck([EMAIL]) as check:
        assert invoke_agent(agent, EMAIL, config=check.config).message == EMAIL


@pytest.mark.parametrize("by_id", [True, False])
def test_a_revealed_tool_gets_the_real_answers_to_its_interrupts(call, saver, by_id):
    got, other = [], "ken@example.com"

    @tool
    def ask():
        """Asks twice."""
        return got.append([interrupt("宛先は？"), interrupt("CCは？")]) or "済"

    agent, _ = guarded(
        [tool_call("ask"), "はい"], [ask], reveal_to="*", key="k" * 32, build={"checkpointer": saver}
    )
    reply = call(invoke_agent, agent, "送って")
    for answer in (EMAIL, other):
        resume = {reply.interrupts[0].id: answer} if by_id else answer
        reply = call(invoke_agent, agent, Command(resume=resume), reply.thread_id)
    assert got == [[EMAIL, other]]
    assert not re.search(
        "@(?!hidden)", repr(call.collect(saver.list, {"configurable": {"thread_id": reply.thread_id}}))
    )


def test_half_an_emoji_does_not_break_the_response(call):
    agent, _ = guarded([tool_call("lookup"), lambda sent: f"{sent.last.text}\ud83d"], [returning("済\udc00")])
    assert (
        json.loads(call(invoke_agent, agent, "やあ\ud83d").model_dump_json())["message"] == "済\ufffd\ufffd"
    )
