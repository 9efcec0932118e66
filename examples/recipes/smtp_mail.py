"""Send an approved mail over real SMTP, to a server that runs inside this script."""

import smtplib
import socket
from email import message_from_bytes, policy
from email.header import Header
from email.mime.text import MIMEText
from typing import Annotated

from aiosmtpd.controller import Controller
from langchain.tools import tool
from pydantic import AfterValidator, EmailStr

from lc_middleware_kit import create_email_agent, invoke_agent, resume_agent
from lc_middleware_kit.testing import ModelCall, ScriptedChatModel, tool_call


# --8<-- [start:tool]
def one_line(text: str) -> str:
    return " ".join(text.splitlines())


def smtp_tool(host: str, port: int):
    # The schema is checked on real values, before anyone is asked to approve.
    @tool
    def send_email(to: EmailStr, subject: Annotated[str, AfterValidator(one_line)], body: str) -> str:
        """メールを1通送ります。"""
        mail = MIMEText(body, "plain", "utf-8")
        mail["From"], mail["To"] = "support@example.com", to
        # Header encodes all of it. EmailMessage would first decode a typed =?utf-8?q?=0A?= to a line break.
        mail["Subject"] = Header(subject, "utf-8")
        with smtplib.SMTP(host, port, local_hostname="localhost", timeout=10) as smtp:
            smtp.send_message(mail, to_addrs=[to])
        return "送信しました。"

    return send_email
    # --8<-- [end:tool]


class Inbox:
    """A mail server on loopback that keeps what it gets."""

    def __init__(self):
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.address = free.getsockname()
        self.server = Controller(self, *self.address, server_hostname="localhost")
        self.mails = []

    async def handle_DATA(self, server, session, envelope):
        self.mails.append((envelope.rcpt_tos, message_from_bytes(envelope.content, policy=policy.default)))
        return "250 OK"


def draft(sent: ModelCall):
    name, address = sent.placeholders("person_name")[0], sent.placeholders("email")[0]
    return tool_call("send_email", to=address, subject="日程の件", body=f"{name}様\n火曜日に伺います。")


if __name__ == "__main__":
    inbox = Inbox()
    inbox.server.start()
    try:
        agent = create_email_agent(ScriptedChatModel([draft, "送りました。"]), [smtp_tool(*inbox.address)])
        paused = invoke_agent(agent, "田中さん（taro@example.co.jp）に火曜日に伺うと伝えて")
        print("To approve:", paused.approvals[0].args)
        for _ in range(2):  # A double click.
            resume_agent(agent, "approve", paused.thread_id, approval_id=paused.approvals[0].id)
    finally:
        inbox.server.stop()
    for recipients, mail in inbox.mails:
        print("Delivered:", recipients, mail["Subject"], mail.get_content().split())
