"""Finds a mail, reads it and drafts a reply, with placeholders wherever a person is meant."""

import re
from typing import Any

from langchain_core.messages import ToolCall

from lc_middleware_kit.testing import ModelCall, tool_call

from .turn import Step, Turn

SURNAME = r"NAME_[0-9]+"
ADDRESS = r"u[0-9]+[a-z]?@hidden\.example"
WRITING = "返信|返事|送って|送信して|伝えて|連絡して|メールして|reply|send"
READING = "メール|受信|読|見せ|内容|届い|mail|inbox"
HELP = "メールの一覧、内容の確認、返信ができます。たとえば「受信メールを見せて」と話しかけてください。"


def mail_script(call: ModelCall) -> str | ToolCall:
    turn = Turn.of(call)
    if not turn.steps:
        if not turn.says(f"{WRITING}|{READING}|{SURNAME}"):
            return HELP
        return tool_call("list_emails", query=turn.says(ADDRESS) or turn.says(SURNAME))
    last = turn.steps[-1]
    if last.tool == "send_email":
        return _after_review(turn, last)
    if not last.data:
        return "メールを読み込めませんでした。"
    if last.tool == "list_emails":
        return _after_listing(turn, last)
    if turn.says(WRITING):
        return _reply_to(last.data, turn)
    return f"{last.data['from_name']}さんからの「{last.data['subject']}」です。\n\n{last.data['body']}"


def _after_listing(turn: Turn, listing: Step) -> str | ToolCall:
    mails = listing.data["emails"]
    if not mails:
        if turn.says(ADDRESS) and turn.says(WRITING):
            body = _dictated(turn.request) or "お世話になっております。"
            return tool_call("send_email", to=turn.says(ADDRESS), subject="ご連絡", body=body)
        return f"{listing.args['query']}さんからのメールは見つかりませんでした。"
    best = max(mails, key=lambda mail: turn.mentions(mail["subject"]))
    if listing.args["query"] or turn.mentions(best["subject"]):
        return tool_call("read_email", email_id=best["id"])
    opened = [step for step in turn.earlier if step.tool == "read_email"]
    if opened and turn.says(f"^(これ|それ|このメール|そのメール)?に?(「.*」と)?({WRITING})"):
        return tool_call("read_email", **opened[-1].args)
    lines = "".join(f"\n・{mail['from_name']}「{mail['subject']}」" for mail in mails)
    question = "\n\nどなたに返信しますか。" if turn.says(WRITING) else ""
    return f"受信メールは{len(mails)}通です。{lines}{question}"


def _reply_to(mail: dict[str, Any], turn: Turn) -> ToolCall:
    surname = re.match(SURNAME, mail["from_name"])
    proposed = re.search(r"\d+月\d+日の\d+時", mail["body"])
    point = _dictated(turn.request) or (
        f"{proposed[0]}で承知いたしました。" if proposed else "ご連絡の件、承知いたしました。"
    )
    body = f"{surname[0] if surname else 'ご担当者'}様\n\n{point}\nよろしくお願いいたします。"
    return tool_call("send_email", to=mail["from_address"], subject=f"Re: {mail['subject']}", body=body)


def _after_review(turn: Turn, sending: Step) -> str | ToolCall:
    if sending.data:
        return f"{sending.data['sent_to']} に送信しました。"
    if "rejected" not in sending.text:
        return "送信を確認できませんでした。送信済みのメールをご確認ください。"
    reason = sending.text.partition("Their reason: ")[2]
    if not reason or re.search("送らない|中止|やめ|不要", reason):
        return "送信を取りやめました。"
    return tool_call("send_email", **{**sending.args, "body": _revised(sending.args["body"], reason)})


def _revised(body: str, reason: str) -> str:
    greeting, gap, text = body.partition("\n\n") if "\n\n" in body else ("", "", body)
    if re.search("丁寧|ていねい|敬語", reason):
        text = f"平素より大変お世話になっております。\n{text}"
    elif re.search("短く|簡潔|長い", reason):
        text = next((line for line in text.splitlines() if "お世話" not in line), text)
    else:
        text = f"{text}\n\n追伸: {_dictated(reason) or reason}"
    return f"{greeting}{gap}{text}"


def _dictated(request: str) -> str:
    """What the user wants said, as in 「承知しました」と返信して."""
    match = re.search("「(.+)」と", request, re.DOTALL) or re.search(
        "に、?(.+)と(?:返|伝え|送|連絡)", request
    )
    return match[1] if match else ""
