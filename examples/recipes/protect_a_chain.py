"""Protect the model of a plain chain."""

from langchain_core.output_parsers import StrOutputParser
from langchain_core.prompts import ChatPromptTemplate

from lc_middleware_kit import PIIGuardMiddleware, protect
from lc_middleware_kit.testing import ScriptedChatModel

model = ScriptedChatModel(lambda sent: f"返品（連絡先: {sent.placeholders('email')[0]}）")
prompt = ChatPromptTemplate([("system", "問い合わせを分類してください。"), ("user", "{text}")])
chain = prompt | protect(model, guard=PIIGuardMiddleware()) | StrOutputParser()

answer = chain.invoke({"text": "返品したいです。taro@example.co.jpまでお願いします。"})
print("The model saw:", model.calls[0].last.text)
print("You get:", answer)
