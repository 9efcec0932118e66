"""Test your own agent with no provider, no waiting and no leak. Run it with pytest, or as a script."""

# --8<-- [start:agent]
from langchain.tools import tool

from lc_middleware_kit import ResilienceMiddleware, create_email_agent, invoke_agent, resume_agent
from lc_middleware_kit.testing import FakeClock, LeakCheck, ScriptedChatModel, tool_call


def build_agent(model, outbox, *, backup=(), clock=None):
    """The agent under test. It takes whatever a test needs to replace."""

    @tool
    def send_email(to: str) -> str:
        """案内メールを送ります。"""
        outbox.append(to)
        return f"{to}に送信しました。"

    resilience = ResilienceMiddleware(fallback_models=backup, initial_delay=5, jitter=False, clock=clock)
    return create_email_agent(model, [send_email], middleware=[resilience])
    # --8<-- [end:agent]


# --8<-- [start:script]
def send_to_the_user(sent):
    return tool_call("send_email", to=sent.placeholders("email")[0])


def test_a_rejected_mail_is_not_sent():
    model, outbox = ScriptedChatModel([send_to_the_user, "取りやめました。"]), []
    agent = build_agent(model, outbox)

    paused = invoke_agent(agent, "taro@example.co.jpに案内を送って")
    (approval,) = paused.approvals
    resume_agent(agent, "reject", paused.thread_id, approval_id=approval.id, reason="まだ早い")

    assert approval.args == {"to": "taro@example.co.jp"}
    assert outbox == []
    assert "まだ早い" in model.calls[-1].last.text
    # --8<-- [end:script]


# --8<-- [start:clock]
def test_an_outage_ends_on_the_backup():
    down, clock = ScriptedChatModel(lambda sent: ConnectionError()), FakeClock()
    backup = ScriptedChatModel(["こんにちは。"], model_name="backup")

    reply = invoke_agent(build_agent(down, [], backup=[backup], clock=clock), "こんにちは")

    assert (reply.status, reply.model) == ("success", "backup")
    assert clock.sleeps == [5, 5]
    # --8<-- [end:clock]


# --8<-- [start:leaks]
def test_only_the_tool_gets_the_address():
    outbox = []
    agent = build_agent(ScriptedChatModel([send_to_the_user, "送りました。"]), outbox)

    with LeakCheck(["田中", "taro@example.co.jp"], checkpointer=agent.checkpointer) as check:
        paused = invoke_agent(agent, "田中さん（taro@example.co.jp）に案内を送って", config=check.config)
        (approval,) = paused.approvals
        resume_agent(agent, "approve", paused.thread_id, approval_id=approval.id, config=check.config)

    assert outbox == ["taro@example.co.jp"]
    # --8<-- [end:leaks]


if __name__ == "__main__":
    for test in (
        test_a_rejected_mail_is_not_sent,
        test_an_outage_ends_on_the_backup,
        test_only_the_tool_gets_the_address,
    ):
        test()
        print("passed:", test.__name__)
