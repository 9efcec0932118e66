"""Finds a mail, reads it and drafts a reply, with placeholders wherever a person is meant.

It acts only on a request of which it knows every part. To any other, it says what it can do.
"""

import re
from dataclasses import dataclass
from typing import Any

from langchain_core.messages import ToolCall

from lc_middleware_kit.testing import ModelCall, tool_call

from .turn import PLEASE, Step, Turn, words

WRITING = (
    "(?:読んで、?)?(?:返信|返事|連絡|メール)を?(?:して|したい|書いて|送って|送信して|お願い(?:します)?)"
    "|返信|(?<=と)(?:送って|送信して|伝えて)"
)
READING = (
    "読んで|読みたい|見せて|見たい|開いて|教えて|(?:確認|表示)して"
    "|(?:届いて|来て)い?(?:る|ますか)|ある|ありますか|(?:一覧|受信箱|メール|内容)は?"
)
ALL = "全部|すべて|全て|みんな"
FILLERS = f"さん|さま|様|宛て?|について|の件|受信箱?|メール|内容|一覧|届いた|来た|新しい|新着|未読|{ALL}"
HELP = (
    "スクリプトのモデルにできるのは、メールの一覧、内容の確認、返信の下書きです。"
    "たとえば「受信メールを見せて」「田中さんに返信して」と話しかけてください。"
)
REVISIONS = (
    "この下書きは送信していません。スクリプトのモデルにできる直し方は、「もっと丁寧に」「短くして」"
    "「『資料を添付します』と追記して」の3つです。もう一度返信を頼むと、新しい下書きを作ります。"
)


@dataclass(frozen=True)
class Wish:
    """A request that the script knows: to read or to write, about whom and what, and in which words."""

    is_writing: bool
    person: str
    is_address: bool
    topic: list[str]
    dictated: str

    @classmethod
    def of(cls, turn: Turn) -> "Wish | None":
        match = re.fullmatch(f"(.*?)(?:({WRITING})|{READING}){PLEASE}", turn.request, re.DOTALL)
        if not match:
            return None
        rest, is_writing, dictated = match[1], bool(match[2]), ""
        quote = re.search(r"「(.+)」と、?\s*$", rest, re.DOTALL) or re.search(r"(?<=に)、?(.+)と$", rest)
        if is_writing and quote:
            rest, dictated = rest[: quote.start()], quote[1]
        addresses = [found for found in turn.placeholders("email") if found in rest]
        people = addresses + [found for found in turn.placeholders("person_name") if found in rest]
        # A second person, or a mail as the object of sending, is a forward. A second verb is another task.
        is_forward = len(people) > 1 or (is_writing and "を" in rest and not match[2].startswith("読"))
        rest = re.sub("|".join([*map(re.escape, people), FILLERS]), " ", rest)
        if is_forward or re.search("[しっんいきれめべけ][てで]|ない|ずに", rest):
            return None
        if not (is_writing or people or turn.says("メール|受信")):
            return None
        return cls(is_writing, "".join(people), bool(addresses), words(rest), dictated)


def mail_script(call: ModelCall) -> str | ToolCall:
    turn = Turn.of(call)
    if turn.steps and turn.steps[-1].tool == "send_email":
        return _after_review(turn.steps[-1])
    if (wish := Wish.of(turn)) is None:
        return f"このご依頼では何もしていません。{HELP}"
    if not turn.steps:
        return tool_call("list_emails", query=wish.person)
    last = turn.steps[-1]
    if not last.data:
        return "メールを読み込めませんでした。"
    if last.tool == "list_emails":
        return _after_listing(turn, wish, last.data["emails"])
    if wish.is_writing:
        return _reply_to(last.data, wish)
    return f"{last.data['from_name']}さんからの「{last.data['subject']}」です。\n\n{last.data['body']}"


def _after_listing(turn: Turn, wish: Wish, listed: list[dict[str, Any]]) -> str | ToolCall:
    if not listed and wish.is_address and wish.is_writing and not wish.topic:
        body = wish.dictated or "お世話になっております。"
        return tool_call("send_email", to=wish.person, subject="ご連絡", body=body)
    if not listed:
        return f"{wish.person}さんからのメールは見つかりませんでした。"
    mails = [m for m in listed if all(word in m["subject"] + m["from_name"] for word in wish.topic)]
    if not mails:
        return f"当てはまるメールが見つかりませんでした。{HELP}"
    if len(mails) == 1:
        return tool_call("read_email", email_id=mails[0]["id"])
    opened = [step for step in turn.earlier if step.tool == "read_email"]
    if opened and wish.is_writing and not turn.says(ALL):
        return tool_call("read_email", **opened[-1].args)
    lines = "".join(f"\n・{mail['from_name']}「{mail['subject']}」" for mail in mails)
    question = "\n\n返信は1通ずつです。「田中さんに返信して」のようにお伝えください。" * wish.is_writing
    return f"受信メールは{len(mails)}通です。{lines}{question}"


def _reply_to(mail: dict[str, Any], wish: Wish) -> ToolCall:
    name = wish.person if wish.person and not wish.is_address else mail["from_name"]
    proposed = re.search(r"\d+月\d+日の\d+時", mail["body"])
    point = wish.dictated or (
        f"{proposed[0]}で承知いたしました。" if proposed else "ご連絡の件、承知いたしました。"
    )
    body = f"{name}様\n\n{point}\nよろしくお願いいたします。"
    return tool_call("send_email", to=mail["from_address"], subject=f"Re: {mail['subject']}", body=body)


def _after_review(sending: Step) -> str | ToolCall:
    if sending.data:
        return f"{sending.data['sent_to']} に送信しました。"
    if "rejected" not in sending.text:
        return "送信を確認できませんでした。宛先と、送信済みのメールをご確認ください。"
    reason = sending.text.partition("Their reason: ")[2].strip()
    if not reason or re.fullmatch(
        f"(送信は?)?(送らないで?|しないで|中止(して)?|やめて|不要){PLEASE}", reason
    ):
        return "送信を取りやめました。"
    body = _revised(sending.args["body"], reason)
    return tool_call("send_email", **{**sending.args, "body": body}) if body else REVISIONS


def _revised(body: str, reason: str) -> str | None:
    def asks_for(change: str) -> re.Match[str] | None:
        return re.fullmatch(f"(?:もっと|もう少し)?(?:{change})(?:して|書いて|書き直して)?{PLEASE}", reason)

    greeting, gap, text = body.partition("\n\n") if "\n\n" in body else ("", "", body)
    if asks_for("丁寧に|ていねいに|敬語[でに]"):
        opening = "平素より大変お世話になっております。\n"
        text = opening + text.removeprefix(opening)
    elif asks_for("短く|簡潔に|長い|長すぎる"):
        text = next((line for line in text.splitlines() if "お世話" not in line), text)
    elif added := asks_for("[「『](.+)[」』][とを](?:追記|追加|書き足)"):
        text = f"{text}\n\n追伸: {added[1]}"
    else:
        return None
    return f"{greeting}{gap}{text}"
