"""The e-mail page: a mailbox, both sides of the guard, and approvals."""

import streamlit as st
from app.chat import chat
from app.drafts import draft_card
from app.markup import mail_card, tagged_lines
from app.page import open_page
from app.session import Exchange
from demo import Mailbox, email_demo

from lc_middleware_kit import pending_approvals

SAMPLES = ["田中さんに返信して", "受信メールを見せて", "佐藤さんのメールを読んで", "090-1234-5678 に連絡して"]
VERBS = {"saw": ("plain", "入力"), "wrote": ("info", "出力")}


def model_side(exchange: Exchange) -> None:
    lines = [(*VERBS[verb], text) for step in exchange.trace.steps for verb, text in step.model]
    tagged_lines(lines or [("good", "なし", "モデルには何も送っていません。")])


def drafts(exchange: Exchange) -> None:
    """The drafts that wait: those of this exchange, and then those kept from earlier ones."""
    approvals = pending_approvals(session.demo.agent, session.thread_id)
    new = [approval for approval in approvals if approval.requested_at.timestamp() >= exchange.started]
    if new:
        with st.container(key=f"new-{exchange.id}", gap="xsmall"):
            for approval in new:
                draft_card(session, approval, "このメールを送信しますか", lambda: "本人")
    for approval in approvals:
        if approval not in new:
            draft_card(session, approval, "前の下書きは、承認待ちのまま残っています", lambda: "本人")


def folders(mailbox: Mailbox) -> None:
    inbox, outbox = st.tabs([f"受信箱（{len(mailbox.inbox)}）", f"送信済み（{len(mailbox.outbox)}）"])
    with inbox, st.container(gap="xsmall"):
        for index, mail in enumerate(mailbox.inbox):
            sender = f"{mail['from_name']} <{mail['from_address']}>"
            mail_card(mail["subject"], sender, mail["body"], is_open=index == 0)
    with outbox, st.container(gap="xsmall"):
        for mail in reversed(mailbox.outbox):
            mail_card(mail["subject"], f"宛先: {mail['to']}", mail["body"], is_open=True)
        if not mailbox.outbox:
            st.caption("まだ何も送信していません。")


session = open_page(
    "メールアシスタント",
    "氏名やアドレスはプレースホルダーに置き換わり、モデルには届きません。送信は、人が承認したあとに一度だけ行われます。",
    email_demo,
)
main, side = st.container(key="split").columns([3, 1], gap="medium")
with side:
    folders(session.demo.toolbox)
with main:
    chat(session, SAMPLES, "モデルに見えるもの", model_side, ending=drafts)
