"""The tool selector page: which of the twelve tools each turn was offered."""

import streamlit as st
from app.chat import chat
from app.markup import tool_tiles
from app.page import open_page
from app.session import Exchange
from demo import selector_demo

SAMPLES = [
    "明日の天気と予定を教えて",
    "日経平均とドルの為替は？",
    "大阪出張の新幹線とホテル、会食の店を探して",
    "富士山の高さは？",
]


def choice(exchange: Exchange) -> None:
    labels = session.demo.toolbox.labels
    offered = next((event.tools for event in exchange.events if event.kind == "selection"), ())
    tool_tiles(labels, offered)
    st.caption(f"{len(labels)} 個のうち {len(offered)} 個をモデルに渡しました。")


session = open_page(
    "ツールの自動選択",
    "12 個のツールから、そのターンに必要なものを最大 3 個選んでモデルに渡します。ウェブ検索は常に渡します。",
    selector_demo,
)
chat(
    session,
    SAMPLES,
    "モデルに渡したツール",
    choice,
    opening=lambda: tool_tiles(session.demo.toolbox.labels, ()),
)
