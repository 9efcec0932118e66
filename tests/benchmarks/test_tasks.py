"""The task benchmark's judges pass right work and fail wrong work."""

import json
from collections import Counter

import pytest

from lc_middleware_kit.testing import ScriptedChatModel, tool_call
from tests.benchmarks.task_held_out import HELD_OUT
from tests.benchmarks.task_judges import Outcome
from tests.benchmarks.task_tuning import TUNING
from tests.benchmarks.tasks import SETUPS, attempt, ratio_interval, wilson

TASKS = TUNING + HELD_OUT
TOOLS = {"to": "send_email", "surname": "find_customer", "address": "book_delivery"}


def right_answer(task):
    if task.kind == "extract":
        return json.dumps(task.args)
    if task.args:
        (name,) = (TOOLS[key] for key in task.args if key in TOOLS)
        return tool_call(name, **task.args, **({"body": task.body} if "to" in task.args else {}))
    said = [way if isinstance(way, str) else way[0] for way in task.says]
    return "\n".join([*said, *(f"{name}: {word}" for name, word in task.pairs.items())])


def run(task, script, setup="none"):
    return attempt(task, ScriptedChatModel(script), SETUPS[setup](), "thread")


def test_the_halves_are_alike_and_share_no_value():
    assert Counter(task.kind for task in TUNING) == Counter(task.kind for task in HELD_OUT)
    assert not {v for task in TUNING for v in task.values} & {v for task in HELD_OUT for v in task.values}


@pytest.mark.parametrize("task", TASKS, ids=lambda task: task.kind)
def test_right_work_passes_and_idling_or_parroting_fails(task):
    outcome = run(task, [right_answer(task)])
    assert task.is_done(outcome)
    assert task.leaked(outcome) == task.values
    assert not task.is_done(Outcome(reply="OK", sent=outcome.sent))
    assert not task.is_done(Outcome(outcome.actions * 2, "It is hidden.", outcome.sent))
    for name in task.args:
        for wrong in {*task.values, "", "NAME_483"}:
            is_same = wrong.replace(" ", "") == task.args[name].replace(" ", "")
            assert task.is_done(Outcome([{**outcome.actions[0], name: wrong}])) == is_same


def test_swapped_speakers_and_leftover_placeholders_fail():
    task = next(task for task in TUNING if "石川" in task.pairs)
    assert task.is_done(Outcome(reply="石川さんが資料を作り、前田さんが会場を予約します。"))
    assert not task.is_done(Outcome(reply="前田さんが資料を作り、石川さんが会場を予約します。"))
    for leftover in ("NAME_483_920", "[REDACTED_EMAIL]", "0XX-483920-XXXX", "ADDRESS_483920"):
        assert not task.is_done(Outcome(reply=f"石川: 資料\n前田: 会場\n{leftover}"))


def test_a_tool_is_judged_on_the_real_values_that_it_got():
    task = TUNING[0]
    script = [lambda sent: tool_call("send_email", to=sent.placeholders("email")[1], body="明日送ります")]
    outcome = run(task, script, "guard")
    assert (task.is_done(outcome), task.leaked(outcome)) == (True, [])
    outcome = run(task, [tool_call("send_email", to="[REDACTED_EMAIL]", body="明日送ります")], "stock")
    assert (task.is_done(outcome), task.leaked(outcome)) == (False, [])


def test_a_call_without_its_marker_counts():
    call = json.dumps([{"name": "find_customer", "arguments": {"surname": "中村"}}])
    assert TUNING[5].is_done(run(TUNING[5], [call]))


@pytest.mark.parametrize(("setup", "is_done"), [("guard", True), ("none", False)])
def test_saying_that_a_value_is_hidden_is_right_only_when_it_is(setup, is_done):
    task = next(task for task in TUNING if task.kind == "hidden")
    assert task.is_done(run(task, ["That is hidden from me."], setup)) == is_done


def test_intervals():
    assert wilson(30, 40) == pytest.approx((0.598, 0.858), abs=0.001)
    assert ratio_interval([True] * 40, [True] * 40) == (1, 1)
    low, high = ratio_interval([True, False] * 20, [True] * 40)
    assert 0.3 < low < 0.5 < high < 0.7
