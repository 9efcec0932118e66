"""Let a model answer from a Shift_JIS customer list without seeing who is in it."""

from base64 import b64encode

from langchain.agents import create_agent

from lc_middleware_kit import PIIGuardMiddleware, invoke_agent
from lc_middleware_kit.testing import ModelCall, ScriptedChatModel


def answer(sent: ModelCall) -> str:
    return f"急須のお客様の電話番号は{sent.placeholders('phone_number')[0]}です。"


def attachment(data: bytes, mime_type: str) -> dict:
    return {"type": "file", "base64": b64encode(data).decode(), "mime_type": mime_type}


model = ScriptedChatModel([answer])
agent = create_agent(model, middleware=[PIIGuardMiddleware()])

customers = "氏名,電話番号,商品\n山田 花子,090-3847-2915,急須\n佐藤 健一,080-5521-7346,湯のみ".encode("cp932")
question = {"type": "text", "text": "急須を買ったお客様の電話番号は？\n"}
reply = invoke_agent(agent, [question, attachment(customers, "text/csv")])
print("The model saw:", model.calls[0].last.text)
print("The user sees:", reply.message)

refused = invoke_agent(agent, [attachment(b"%PDF-1.7 cut short", "application/pdf")])
print("A broken file:", refused.error.detail)
