"""A draft that waits for approval, and the three ways to answer it."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any
from unicodedata import normalize

import streamlit as st
from demo.mail import ADDRESS

from lc_middleware_kit import Approval

from .markup import mail_card
from .session import Session

FIELDS = {"to": "宛先", "subject": "件名", "body": "本文"}
# What a Japanese keyboard gives for a hyphen or a full stop.
MISTYPED = str.maketrans("ー‐–—―−。", "------.")
ADDRESS_FAULTS = {
    r"^[^@]*$": "宛先に「@」がありません。",
    r"@.*@": "宛先に「@」が2つ以上あります。アドレスは1つだけ入力してください。",
    r"[,、]": "宛先にカンマがあります。ピリオド（.）の間違いではありませんか。",
    r"\s": "宛先に空白があります。アドレスだけを入力してください。",
    r"[^ -~]": "宛先には、英数字と記号だけを使えます。",
    r"": "宛先がメールアドレスの形になっていません。つづりとピリオドの位置を確認してください。",
}


def draft_card(session: Session, approval: Approval, title: str, reviewer: Callable[[], str | None]) -> None:
    """Draw a draft. `reviewer` is asked at the click, which may also be what submits a newly typed name."""

    def answer(decision: str, **details: Any) -> None:
        session.decide(approval, decision, reviewer=reviewer(), **details)

    draft = {name: str(approval.args.get(name, "")) for name in FIELDS}
    button = partial(st.button, disabled=bool(session.running))
    # The keys hold the approval's id, so that a late click cannot answer the next draft.
    with st.container(border=True, key=f"approval-{approval.id}"):
        st.markdown(f"**{title}**")
        mail_card(draft["subject"], f"宛先: {draft['to']}", draft["body"], is_open=True)
        with st.container(horizontal=True, gap="xsmall"):
            button(
                "承認して送信", f"approve-{approval.id}", type="primary", on_click=answer, args=["approve"]
            )
            if button("編集", f"edit-{approval.id}"):
                _edit_dialog(answer, approval.id, draft)
            if button("差し戻す", f"reject-{approval.id}"):
                _reject_dialog(answer, approval.id)


def problems_in(draft: dict[str, str]) -> dict[str, str]:
    """By field, what keeps an edited draft from being sent."""
    problems = {name: f"{FIELDS[name]}を入力してください。" for name in FIELDS if not draft[name].strip()}
    if draft["to"] and not re.fullmatch(ADDRESS, draft["to"]):
        problems["to"] = next(text for sign, text in ADDRESS_FAULTS.items() if re.search(sign, draft["to"]))
    return problems


@st.dialog("下書きを編集")
def _edit_dialog(answer: Callable[..., None], approval_id: str, draft: dict[str, str]) -> None:
    kept = f"edited-{approval_id}"  # An edit that was not accepted is there to correct.

    def submit() -> None:
        edited = {name: st.session_state[f"{name}-{approval_id}"] for name in FIELDS}
        edited["to"] = normalize("NFKC", edited["to"]).translate(MISTYPED).strip()
        st.session_state[kept] = edited
        if not problems_in(edited):
            answer("edit", args=edited)
            st.rerun()

    shown = st.session_state.get(kept, draft)
    problems = problems_in(shown)
    with st.form("edit", border=False, enter_to_submit=False):
        for name, text in shown.items():
            field = partial(st.text_area, height=180) if name == "body" else st.text_input
            with st.container(gap="xsmall", key=f"field-{name}"):
                field(FIELDS[name], text, key=f"{name}-{approval_id}")
                if name in problems:
                    st.error(problems[name])
        st.form_submit_button("この内容で送信", type="primary", on_click=submit)


@st.dialog("下書きを差し戻す")
def _reject_dialog(answer: Callable[..., None], approval_id: str) -> None:
    def submit() -> None:
        answer("reject", reason=st.session_state[f"reason-{approval_id}"].strip() or None)
        st.rerun()

    with st.form("reject", border=False):
        st.text_input("理由", placeholder="もっと丁寧に", max_chars=500, key=f"reason-{approval_id}")
        st.caption("「もっと丁寧に」「短くして」などと書くと作り直します。空欄なら送信を取りやめます。")
        st.form_submit_button("差し戻しを確定", type="primary", on_click=submit)
