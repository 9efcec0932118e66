"""The e-mail page: a mailbox, both sides of the guard, and approvals."""

from functools import partial
from unicodedata import normalize

import streamlit as st
from app.chat import chat, open_page
from app.markup import mail_card, tagged_lines
from app.session import Exchange, Session
from demo import Mailbox, email_demo

from lc_middleware_kit import Approval

SAMPLES = ["田中さんに返信して", "受信メールを見せて", "佐藤さんのメールを読んで", "090-1234-5678 に連絡して"]
FIELDS = {"to": "宛先", "subject": "件名", "body": "本文"}
VERBS = {"saw": ("plain", "入力"), "wrote": ("info", "出力")}


def model_side(exchange: Exchange) -> None:
    lines = [(*VERBS[verb], text) for step in exchange.trace.steps for verb, text in step.model]
    tagged_lines(lines or [("good", "なし", "モデルには何も送っていません。")])


def approval_card(session: Session) -> None:
    if not (approvals := session.approvals()):
        return
    approval = approvals[0]
    draft = {name: str(approval.args.get(name, "")) for name in FIELDS}
    with st.container(border=True, key="approval"):
        st.markdown("**このメールを送信しますか**")
        mail_card(draft["subject"], f"宛先: {draft['to']}", draft["body"], is_open=True)
        with st.container(horizontal=True, gap="xsmall"):
            # The keys hold the approval's id, so that a late click cannot answer the next draft.
            decide = partial(session.decide, approval)
            st.button(
                "承認して送信",
                type="primary",
                key=f"approve-{approval.id}",
                on_click=decide,
                args=["approve"],
            )
            if st.button("編集", key=f"edit-{approval.id}"):
                edit_dialog(session, approval, draft)
            if st.button("差し戻す", key=f"reject-{approval.id}"):
                reject_dialog(session, approval)


@st.dialog("下書きを編集")
def edit_dialog(session: Session, approval: Approval, draft: dict[str, str]) -> None:
    kept = f"edited-{approval.id}"  # An edit that was not accepted is there to correct.

    def submit() -> None:
        args = {name: st.session_state[f"{name}-{approval.id}"] for name in FIELDS}
        st.session_state[kept] = args
        session.decide(approval, "edit", args={**args, "to": normalize("NFKC", args["to"]).strip()})

    if session.queued:
        st.rerun()
    with st.form("edit", border=False, enter_to_submit=False):
        for name, text in st.session_state.get(kept, draft).items():
            field = partial(st.text_area, height=180) if name == "body" else st.text_input
            field(FIELDS[name], text, key=f"{name}-{approval.id}")
        st.form_submit_button("この内容で送信", type="primary", on_click=submit)


@st.dialog("下書きを差し戻す")
def reject_dialog(session: Session, approval: Approval) -> None:
    def submit() -> None:
        session.decide(approval, "reject", reason=st.session_state[f"reason-{approval.id}"].strip() or None)

    if session.queued:
        st.rerun()
    with st.form("reject", border=False):
        st.text_input("理由", placeholder="もっと丁寧に", key=f"reason-{approval.id}")
        st.caption("理由を書くと下書きを作り直します。空欄なら送信を取りやめます。")
        st.form_submit_button("差し戻しを確定", type="primary", on_click=submit)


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
main, side = st.columns([3, 1], gap="medium")
with side:
    folders(session.demo.toolbox)
with main:
    chat(session, SAMPLES, "モデルに見えるもの", model_side, ending=approval_card)
