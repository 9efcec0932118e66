"""The chat that every page has, with a column beside each exchange for what went on inside."""

import time
from collections.abc import Callable, Sequence
from contextlib import closing
from typing import Any

import streamlit as st
from demo import Demo, ModelSetupError
from streamlit.delta_generator import DeltaGenerator

from lc_middleware_kit import AgentResponse

from .session import Exchange, Session

HEIGHT = 500  # style.css stretches it to the window.
AVATARS = {"user": ":material/person:", "assistant": ":material/smart_toy:", "notice": ":material/block:"}


def open_page(title: str, summary: str, build: Callable[[str | None], Demo[Any]]) -> Session:
    """Draw a page's heading, and give its session. A reset or another model starts a new one."""
    with st.container(horizontal=True, vertical_alignment="center"):
        st.title(title, anchor=False)
        is_reset = st.button("リセット", icon=":material/refresh:", key="reset")
    st.caption(summary)
    key, model = build.__name__, st.session_state.model
    if is_reset or key not in st.session_state or st.session_state[key].model != model:
        try:
            st.session_state[key] = Session(build(model), model)
        except ModelSetupError as error:
            st.warning("このモデルは使えません。次の点を直すか、スクリプトに戻してください。")
            st.text(str(error))
            st.stop()
    return st.session_state[key]


def chat(
    session: Session,
    samples: Sequence[str],
    heading: str,
    inside: Callable[[Exchange], None],
    *,
    opening: Callable[[], None] | None = None,
    ending: Callable[[Session], None] | None = None,
) -> None:
    """Draw the chat and run what is queued, so call it last.

    `inside` draws the second column of an exchange, under `heading`. `opening` draws that column while
    the chat is empty, and `ending` draws below the last reply.
    """
    for column, text in zip(st.columns(2), ["ユーザーに見えるもの", heading], strict=True):
        column.markdown(f"**{text}**")
    window = st.container(height=HEIGHT, autoscroll=True, key="window")
    with st.container(horizontal=True, gap="xsmall"):
        for sample in samples:
            st.button(sample, key=sample, on_click=session.say, args=[sample])
    if (typed := st.container().chat_input("メッセージを入力", max_chars=2000)) and typed.strip():
        session.say(typed)

    if not session.exchanges:
        left, right = window.columns(2, gap="medium")
        left.caption("下の例を選ぶか、メッセージを入力してください。")
        if opening:
            with right:
                opening()
        return
    for exchange in session.exchanges:
        if exchange is not session.exchanges[0]:
            window.divider()
        left, right = window.columns(2, gap="medium")
        with left:
            _bubble("user").text(exchange.said)
            is_latest = exchange is session.exchanges[-1]
            if is_latest and session.queued:
                _stream(session)
                st.rerun()
            _outcome(exchange.reply)
            if is_latest and ending:
                ending(session)
        if exchange.events:
            with right:
                inside(exchange)


def _bubble(role: str) -> DeltaGenerator:
    return st.chat_message(role, avatar=AVATARS[role])


def _outcome(reply: AgentResponse | None) -> None:
    if reply is None:
        _bubble("notice").text("応答を中断しました。")
    elif reply.status == "success":
        _bubble("assistant").text(reply.message)
    elif reply.status == "error":
        _bubble("notice").text(f"{reply.message}\n{reply.error.detail}")
    elif reply.status != "pending_approval":
        _bubble("notice").text(reply.message)


def _stream(session: Session) -> None:
    bubble, text = _bubble("assistant").empty(), ""
    bubble.text("…")
    with closing(session.run()) as events:
        for event in events:
            if event.kind == "text":
                text += event.text
                time.sleep(0 if session.model else 0.02)  # A script writes too fast to watch.
            elif event.kind == "reset":
                text = text.removesuffix(event.text)
            bubble.text(
                f"{text}\n{event.tool} を実行中…".lstrip() if event.kind == "tool_start" else text or "…"
            )
