"""The chat of a scenario, with a column beside each exchange for what went on inside."""

from collections.abc import Callable, Sequence

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from lc_middleware_kit import AgentResponse

from .labels import LIMITS
from .markup import label, scroll_to
from .page import while_running
from .session import Exchange, Session

AVATARS = {"user": ":material/person:", "assistant": ":material/smart_toy:", "notice": ":material/block:"}


def chat(
    session: Session,
    samples: Sequence[str],
    heading: str,
    inside: Callable[[Exchange], None],
    *,
    opening: Callable[[], None] | None = None,
    ending: Callable[[Exchange], None] | None = None,
) -> None:
    """Draw the chat.

    `inside` draws the second column of an exchange, under `heading`. `opening` draws that column while
    the chat is empty, and `ending` draws below the last reply.
    """
    window = st.container(border=True, key="window")
    with st.container(horizontal=True, gap="xsmall", key="samples"):
        for sample in samples:
            st.button(sample, key=sample, on_click=session.say, args=[sample])
    st.container().chat_input(
        "メッセージを入力", max_chars=2000, key="typed", on_submit=_send, args=[session]
    )

    exchanges = [exchange for exchange in session.exchanges if exchange.thread_id == session.thread_id]
    if not exchanges:
        left, right = window.columns(2, gap="medium")
        left.caption("下の例を選ぶか、メッセージを入力してください。")
        if opening:
            with right:
                opening()
    for number, exchange in enumerate(exchanges, 1):
        left, right = window.container(key=f"exchange-{exchange.id}").columns(2, gap="medium")
        with left, st.container(key=f"user-side-{exchange.id}", gap="xsmall"):
            label(f"{number}. ユーザーに見えるもの")
            _bubble("user").text(exchange.said)
            if exchange in session.running:
                while_running(session, lambda now=exchange: _bubble("assistant").text(now.progress or "…"))
                continue
            outcome(exchange.reply)
            if ending and exchange is exchanges[-1]:
                ending(exchange)
        with right, st.container(gap="xsmall"):
            label(f"{number}. {heading}")
            inside(exchange)
    if exchanges:
        last = exchanges[-1]
        scroll_to(
            f"exchange-{last.id}", f"user-side-{last.id}", f"new-{last.id}", occasion=len(session.running)
        )


def outcome(reply: AgentResponse | None) -> None:
    """Draw how an exchange ended. One that waits for approval has its card instead."""
    if reply is None:
        _bubble("notice").text("応答できませんでした。アプリを起動した端末に、原因を表示しています。")
    elif reply.status == "success":
        _bubble("assistant").text(reply.message)
    elif reply.status == "limit_reached":
        _bubble("notice").text(f"{reply.message}\n達した上限: {LIMITS.get(reply.limit, reply.limit)}の回数")
    elif reply.status == "error":
        _bubble("notice").text(f"{reply.message}\n{reply.error.detail}")
    elif reply.status != "pending_approval":
        _bubble("notice").text(reply.message)


def _send(session: Session) -> None:
    if typed := (st.session_state.typed or "").strip():
        session.say(typed)


def _bubble(role: str) -> DeltaGenerator:
    return st.chat_message(role, avatar=AVATARS[role])
