"""The demo app: uv run streamlit run examples/app/main.py"""

import sys
from pathlib import Path

import streamlit as st

HERE = Path(__file__).resolve().parent
if str(HERE.parent) not in sys.path:
    sys.path.append(str(HERE.parent))  # The pages import `app` and `demo` from there.

from app.markup import set_up  # noqa: E402

SCRIPTED = "スクリプト（キー不要）"
MODELS = {"Anthropic": "anthropic:claude-sonnet-4-6", "OpenAI": "openai:gpt-4o-mini"}

st.set_page_config(page_title="lc-middleware-kit デモ", layout="wide", initial_sidebar_state=230)
set_up()
# The pages have no icons: a browser would fetch those from Google for its tab.
page = st.navigation(
    [
        st.Page("views/mail.py", title="メール"),
        st.Page("views/inbox.py", title="承認トレイ"),
        st.Page("views/masking.py", title="マスキング"),
        st.Page("views/resilient.py", title="障害対応"),
        st.Page("views/selector.py", title="ツール選択"),
    ]
)

with st.sidebar:
    choice = st.radio("モデル", [SCRIPTED, *MODELS], key="provider")
    if choice == SCRIPTED:
        st.session_state.model = None
        st.caption("モデルは決まった規則で応答します。ミドルウェアは実際に動いています。")
    else:
        st.session_state.model = st.text_input("モデル名（provider:name）", MODELS[choice])
        st.caption("キーは環境変数から読み込みます。")
    st.caption("サンプルのデータは架空です。メールが外部に送られることはありません。")

page.run()
