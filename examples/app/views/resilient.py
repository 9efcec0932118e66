"""The resilient page: switches that break things, and what the middleware does about it."""

from math import ceil

import streamlit as st
from app.chat import chat
from app.labels import LIMITS
from app.markup import tagged_lines
from app.page import open_page
from app.session import Exchange, Session
from demo import resilient_demo
from demo.research import FAILURE_RATES
from demo.scenarios import COOLDOWN

from lc_middleware_kit import Event

SAMPLES = [
    "緑茶の動向と売上を調べて",
    "緑茶、紅茶、麦茶、ココアの動向は？",
    "新商品が売れるまで確認して",
]
KINDS = {
    "model_call": ("plain", "モデル"),
    "tool_call": ("plain", "ツール"),
    "retry": ("warn", "再試行"),
    "fallback": ("info", "予備へ"),
    "circuit": ("bad", "回路"),
    "limit": ("bad", "上限"),
}
OUTCOMES = {
    "success": "成功",
    "error": "失敗",
    "scheduled": "失敗",
    "switched": "切り替え",
    "open": "ブレーカーで遮断",
    "half_open": "復旧したかを試す",
    "closed": "復旧",
    "limited": "実行せず",
    "refused": "超えた分は実行せず",
    "reached": "到達したため終了",
}
REASONS = {"circuit_open": "メインは遮断中", "server_error": "サーバーの障害"}


def timeline(exchange: Exchange) -> None:
    tagged_lines(
        (
            *KINDS.get(event.kind, ("plain", event.kind)),
            f"{event.time - exchange.started:.1f}秒　{describe(event)}",
        )
        for event in exchange.events
    )


def describe(event: Event) -> str:
    reason = f"（{REASONS.get(event.reason, event.reason)}）" if event.reason else ""
    return f"{LIMITS.get(event.name, event.name)}: {OUTCOMES.get(event.outcome, event.outcome)}{reason}"


def switches(session: Session) -> None:
    demo = session.demo
    st.markdown("**障害を起こす**")
    # Streamlit forgets the widgets of a page that is left, so the demo keeps the positions.
    tools_fail = st.toggle(
        "ツールがときどき失敗する",
        any(demo.toolbox.failure_rates.values()),
        key=f"tools-{session.thread_id}",
        help="ウェブ検索は30%、データベースは20%の確率で失敗します。",
    )
    demo.toolbox.failure_rates = {name: rate if tools_fail else 0 for name, rate in FAILURE_RATES.items()}
    demo.outage.is_on = st.toggle(
        "メインのモデルを止める", demo.outage.is_on, key=f"outage-{session.thread_id}"
    )


def breakers(session: Session) -> None:
    st.markdown("**サーキットブレーカー**")
    is_cooling = any(circuit.retry_in for circuit in session.demo.resilience.circuits())
    st.fragment(circuits, run_every=1 if is_cooling or session.running else None)(session)
    st.caption(f"5回続けて失敗したモデルは、{COOLDOWN}秒のあいだ呼び出しません。")


def circuits(session: Session) -> None:
    lines = []
    for circuit in session.demo.resilience.circuits():
        name = circuit.model + (f"（連続 {circuit.failures} 回失敗）" if circuit.failures else "")
        if circuit.state == "closed":
            lines.append(("good", "正常", name))
        elif circuit.state == "half_open":
            lines.append(("warn", "確認中", name))
        elif circuit.retry_in:
            lines.append(("bad", "遮断中", f"{name}\nあと {ceil(circuit.retry_in)} 秒"))
        else:
            lines.append(("warn", "確認待ち", f"{name}\n次の呼び出しで試します"))
    tagged_lines(lines or [("plain", "待機", "まだ呼び出していません。")])


def remaining(session: Session) -> None:
    st.markdown("**直近のターンの残り回数**")
    state = session.demo.agent.get_state({"configurable": {"thread_id": session.thread_id}}).values
    most = session.demo.limits.remaining({})
    for name, left in session.demo.limits.remaining(state).items():
        st.progress(left / most[name], f"{LIMITS[name]}　{left:.0f} / {most[name]}")


session = open_page(
    "障害に強いエージェント",
    "失敗したツールは再試行し、止まったモデルは予備に切り替えます。終わらない処理は、回数の上限で止めます。",
    resilient_demo,
)
main, side = st.container(key="split").columns([3, 1], gap="medium")
with side:
    for panel in (switches, breakers, remaining):
        with st.container(border=True):
            panel(session)
with main:
    chat(session, SAMPLES, "タイムライン", timeline)
