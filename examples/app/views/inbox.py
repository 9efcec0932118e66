"""The reviewer's page: the drafts of every conversation, and what became of earlier ones."""

from datetime import datetime, timedelta, timezone
from uuid import uuid4

import streamlit as st
from app.chat import outcome
from app.drafts import draft_card
from app.markup import label, record_card, scroll_to
from app.page import open_page, while_running
from demo import email_demo

from lc_middleware_kit import Approval, ApprovalRecord, approval_history, pending_approvals

REQUESTS = ["佐藤さんに「見積書は本日発送します。」と返信して", "鈴木さんに返信して"]
PAGE = 10
JAPAN = timezone(timedelta(hours=9))
DECISIONS = {"approve": "承認", "edit": "編集して承認", "reject": "差し戻し"}
OUTCOMES = {
    "success": ("good", "送信済み"),
    "rejected": ("warn", "差し戻し"),
    "cancelled": ("plain", "取り消し"),
    "expired": ("plain", "期限切れ"),
    "error": ("bad", "送信失敗"),
    "unknown": ("bad", "結果不明"),
}


def add_requests() -> None:
    for request in REQUESTS:
        session.say(request, uuid4().hex)


def clock(moment: datetime) -> str:
    return f"{moment.astimezone(JAPAN):%H:%M:%S}"


def origin(item: Approval | ApprovalRecord) -> str:
    number = session.threads.index(item.thread_id)
    return f"同僚の会話 {number}" if number else "あなたの会話"


def reviewer() -> str | None:
    return st.session_state.reviewer.strip() or None


def waiting() -> None:
    approvals = pending_approvals(session.demo.agent, limit=PAGE + 1)
    label(f"承認待ち（{len(approvals)}）" if len(approvals) <= PAGE else f"承認待ち（古い順に {PAGE} 件）")
    for approval in approvals[:PAGE]:
        draft_card(session, approval, f"{origin(approval)}・{clock(approval.requested_at)}", reviewer)
    if not approvals:
        st.caption(
            "承認を待つメールはありません。メールのページで返信を頼むか、同僚の依頼を追加してください。"
        )


def history() -> None:
    every = (record for thread in session.threads for record in approval_history(session.demo.agent, thread))
    records = [record for record in every if record.outcome != "pending" and record.decided_at]
    label(f"履歴（{len(records)}）")
    for record in sorted(records, key=lambda record: record.decided_at, reverse=True):
        notes = [f"宛先: {record.args.get('to')}", f"{origin(record)}・{clock(record.decided_at)}"]
        if record.decision:
            notes[-1] += f"・{record.reviewer or '記名なし'}が{DECISIONS[record.decision]}"
        if record.reason:
            notes.append(f"理由: {record.reason}")
        tone, tag = OUTCOMES.get(record.outcome, ("bad", "送信せず"))
        record_card(tone, tag, str(record.args.get("subject")), notes, str(record.args.get("body")))
    if not records:
        st.caption("承認や差し戻しをすると、誰がいつ判断したかがここに残ります。")


session = open_page(
    "承認トレイ",
    "すべての会話の下書きが、古い順に並びます。メールのページと同じエージェントなので、リセットすると両方が消えます。",
    email_demo,
)
with st.container(horizontal=True, vertical_alignment="bottom"):
    st.text_input("承認者の名前", "総務担当", 40, "reviewer", width=180, persist_state="session")
    st.button("同僚の依頼を追加", on_click=add_requests, disabled=bool(session.running))
with st.container(key="answer"):
    latest = session.exchanges[-1] if session.exchanges else None
    if session.running:
        while_running(session, lambda: st.caption("処理しています…"))
    elif latest and (latest.approval_id or latest.thread_id != session.thread_id):
        outcome(latest.reply)
        scroll_to("answer", occasion=len(session.exchanges))
left, right = st.columns(2, gap="medium")
with left, st.container(gap="xsmall", key="waiting"):
    waiting()
with right, st.container(gap="xsmall", key="history"):
    history()
