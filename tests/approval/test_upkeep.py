"""Nothing that is done to a checkpointer lets an action run again."""

import pytest
from langgraph.checkpoint.memory import InMemorySaver

from tests.approval.desk import ADDRESS, Desk


@pytest.mark.parametrize("on_new_message", ["cancel", "keep"])
def test_pruning_keeps_claims_approvals_and_values(call, connect, postgres_url, on_new_message):
    saver = connect(postgres_url)
    desk = Desk(call, saver, on_new_message=on_new_message)
    thread = desk.say("こんにちは").thread_id
    for _ in range(9):
        desk.say("こんにちは", thread)
    first, second = desk.say(f"{ADDRESS} 宛に1円と2円返して", thread).approvals
    if on_new_message == "keep":
        desk.say("まだですか", thread)
    desk.kill_in_the_tool(first)
    call(saver.prune, [thread])
    assert desk.answer(first).unknown_outcomes == ["refund"]
    call(saver.prune, [thread])
    assert desk.answer(second).status == "success"
    assert (desk.paid, desk.outcomes(thread)) == ([(1, ADDRESS), (2, ADDRESS)], ["unknown", "success"])


@pytest.mark.parametrize("is_resumed_first", [False, True])
def test_an_action_whose_record_was_deleted_is_not_run(call, is_resumed_first):
    saver = InMemorySaver()
    desk = Desk(call, saver)
    approval = desk.ask(thread="t")
    desk.kill_in_the_tool(approval)
    del saver.storage["t"]["lc_kit_ledger_v2"]
    for place in [place for place in saver.writes if place[1] == "lc_kit_ledger_v2"]:
        del saver.writes[place]
    if is_resumed_first:
        call(desk.agent.invoke, None, {"configurable": {"thread_id": "t"}})
    assert desk.answer(approval).unknown_outcomes == ["refund"]
    assert (desk.paid, desk.outcomes("t")) == ([500], ["unknown"])
