"""A mailbox in memory, and the three tools that work on it."""

from typing import Annotated, Any

from langchain_core.tools import tool
from pydantic import Field

from .toolbox import Toolbox, fold, load

_WORD, _LABEL = r"[A-Za-z0-9_%+'=-]+", r"[A-Za-z0-9]+(-+[A-Za-z0-9]+)*"
ADDRESS = rf"^{_WORD}(\.{_WORD})*@({_LABEL}\.)+[A-Za-z]{{2,}}$"
Address = Annotated[str, Field(pattern=ADDRESS)]


class Mailbox(Toolbox):
    """Invented mail to read. What is sent goes to `outbox`, and nowhere else."""

    def __init__(self) -> None:
        super().__init__()
        self.inbox: list[dict[str, Any]] = load("inbox")
        self.outbox: list[dict[str, str]] = []
        self.tools = [tool(self.list_emails), tool(self.read_email), tool(self.send_email)]

    def list_emails(self, query: str = "") -> dict[str, Any]:
        """受信メールを一覧します。query は差出人の名前（敬称なし）、アドレス、件名での絞り込みです。"""
        self.note("list_emails", query=query)
        found = (
            mail
            for mail in self.inbox
            if any(fold(query) in fold(mail[field]) for field in ("from_name", "from_address", "subject"))
        )
        return {
            "emails": [{field: mail[field] for field in ("id", "from_name", "subject")} for mail in found]
        }

    def read_email(self, email_id: int) -> dict[str, Any]:
        """メールを1通開き、差出人のアドレスと本文を返します。"""
        self.note("read_email", email_id=email_id)
        missing = {"error": "この id のメールはありません。"}
        return next((mail for mail in self.inbox if mail["id"] == email_id), missing)

    def send_email(self, to: Address, subject: str, body: str) -> dict[str, str]:
        """メールを送信します。to は宛先のメールアドレスです。"""
        self.note("send_email", to=to, subject=subject, body=body)
        self.outbox.append({"to": to, "subject": subject, "body": body})
        return {"sent_to": to}
