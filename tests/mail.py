"""A mailbox with tools, and a model that answers mail with whatever placeholders it is sent."""

from langchain_core.tools import tool

from lc_middleware_kit import create_email_agent
from lc_middleware_kit.testing import ScriptedChatModel, tool_call

ADDRESS = "taro.tanaka@example.co.jp"
PRIVATE = [ADDRESS, "田中", "太郎"]
KEY = "a key for tests, which is long enough to seal"


class Mailbox:
    def __init__(self, on_send=lambda to, body: None):
        self.sent = []
        self.searches = []

        @tool
        def list_emails(sender: str = "") -> list[dict]:
            """Lists the inbox."""
            self.searches.append(sender)
            return [{"id": 1, "name": "田中太郎", "from": ADDRESS, "subject": "打ち合わせの件"}]

        @tool
        def send_email(to: str, body: str) -> str:
            """Sends a mail."""
            on_send(to, body)
            self.sent.append((to, body))
            return f"{to} に送信しました"

        self.tools = [list_emails, send_email]

    def agent(self, model=None, **options):
        options = {"read_only": ["list_emails"], "reveal_to": ["list_emails"], "pii_key": KEY, **options}
        return create_email_agent(model or ScriptedChatModel(reply_to_mail), self.tools, **options)


def reply_to_mail(sent):
    names = sent.placeholders("person_name")
    if sent.last.type == "human":
        return tool_call("list_emails", sender=names[0]) if "返信" in sent.last.text else "承知しました。"
    if sent.last.name == "list_emails" or "Their reason" in sent.last.text:
        drafts = [f"{names[0]}様、承知しました。", "追伸です。"][: 2 if "2通" in sent.text else 1]
        return [tool_call("send_email", to=sent.placeholders("email")[0], body=body) for body in drafts]
    return f"{names[0]}さんに送りました。" if sent.last.status == "success" else "送れませんでした。"


def assert_calls_are_answered(model):
    for request in model.calls:
        waiting = set()
        for message in request.messages:
            if message.type == "tool":
                waiting.remove(message.tool_call_id)
            else:
                assert not waiting
                waiting = {call["id"] for call in getattr(message, "tool_calls", [])}
        assert not waiting
