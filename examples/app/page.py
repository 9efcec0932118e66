"""What every page begins with: its heading, and the session of its scenario."""

from collections.abc import Callable
from typing import Any

import streamlit as st
from demo import Demo, ModelSetupError

from .session import Session

CAUSES = {
    "name": "モデル名は「プロバイダー:モデル」の形で入力してください。",
    "key": "API キーが環境変数に設定されていません。設定してから、アプリを起動し直してください。",
    "package": "このプロバイダーのパッケージがインストールされていません。",
    "provider": "プロバイダー名が正しくないか、その設定が足りません。",
}


def heading(title: str, summary: str, reset: Callable[[], object]) -> None:
    def start_over() -> None:
        st.session_state.resets = st.session_state.get("resets", 0) + 1
        reset()

    with st.container(horizontal=True, vertical_alignment="center", key="heading"):
        st.title(title, anchor=False)
        st.button("リセット", icon=":material/refresh:", key="reset", on_click=start_over)
    # An empty page looks the same after a reset, so only this key tells a browser test that it is done.
    st.container(key=f"resets-{st.session_state.get('resets', 0)}").caption(summary)


def open_page(title: str, summary: str, build: Callable[[str | None], Demo[Any]]) -> Session:
    """Draw a page's heading, and give its session. Each model has its own, which lasts until a reset."""
    sessions, model = st.session_state.setdefault("sessions", {}), st.session_state.model
    key = (build.__name__, model)
    heading(title, summary, lambda: sessions.pop(key, None))
    if key not in sessions:
        try:
            sessions[key] = Session(build(model), model)
        except ModelSetupError as error:
            st.warning(f"このモデルは使えません。{CAUSES[error.cause]}")
            st.text(str(error))
            st.stop()
    sessions[key].refresh()
    return sessions[key]


@st.fragment(run_every=0.3)
def while_running(session: Session, draw: Callable[[], object]) -> None:
    """Keep drawing one part of the page, and draw all of it again when an exchange ends."""
    if session.has_news:
        st.rerun()
    draw()
