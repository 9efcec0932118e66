"""Give the e-mail agent the tool selector and the retries of the other two scenarios."""

from langchain.tools import tool

from lc_middleware_kit import (
    ExecutionLog,
    LoggingToolSelectorMiddleware,
    ResilienceMiddleware,
    create_email_agent,
    invoke_agent,
)
from lc_middleware_kit.testing import ScriptedChatModel, tool_call

failures = [ConnectionError()]


@tool
def search_mail(sender: str) -> str:
    """差出人でメールを検索します。"""
    if failures:
        raise failures.pop()
    return f"{sender}さんから1通: 見積もりの件"


@tool
def get_weather(city: str) -> str:
    """都市の天気を調べます。"""
    return f"{city}は晴れです。"


model = ScriptedChatModel(
    [
        lambda sent: tool_call("search_mail", sender=sent.placeholders("person_name")[0]),
        lambda sent: sent.last.text,
    ]
)

log = ExecutionLog()
agent = create_email_agent(
    model,
    [search_mail, get_weather],
    read_only=["search_mail", "get_weather"],
    reveal_to=["search_mail"],
    log=log,
    # In any order: the factory places each one. This ResilienceMiddleware adds to the factory's own.
    middleware=[
        ResilienceMiddleware(retry_tools=["search_mail"], log=log),
        LoggingToolSelectorMiddleware(max_tools=1, ranker_only=True, log=log),
    ],
)

print(invoke_agent(agent, "田中さんからのメールを検索して").message)
print(log.timeline())
