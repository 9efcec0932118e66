import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import ToolSearchMiddleware
from langchain_core.tools import StructuredTool

from lc_middleware_kit.selection.ranker import ToolRanker
from lc_middleware_kit.testing import ScriptedChatModel, tool_call

pytestmark = pytest.mark.filterwarnings("ignore::langchain_core._api.LangChainBetaWarning")


def catalogue(size):
    descriptions = {f"filler_{number}": "Fold paper." for number in range(size - 1)}
    descriptions["get_weather"] = "Get the forecast."
    return [
        StructuredTool.from_function(lambda: "晴れ", name=name, description=description)
        for name, description in descriptions.items()
    ]


def search(call, tools, query, *steps, retriever):
    model = ScriptedChatModel([tool_call("tool_search", query=query), *steps, "done"])
    middleware = ToolSearchMiddleware(retriever=retriever, searchable_tools=tools)
    call(create_agent(model, tools, middleware=[middleware]).invoke, {"messages": ["お願い"]})
    return model.calls


def test_a_japanese_search_loads_the_tool_where_stock_finds_none(call):
    tools = catalogue(8)
    assert search(call, tools, "大阪の天気", retriever=None)[1].tools == ["tool_search"]
    calls = search(
        call, tools, "大阪の天気", tool_call("get_weather"), retriever=ToolRanker().as_retriever(k=2)
    )
    assert calls[1].tools == ["tool_search", "get_weather", "filler_0"]
    assert calls[2].last.content == "晴れ"


def test_a_search_without_signal_loads_every_tool(call):
    tools = catalogue(8)
    calls = search(call, tools, "盆栽の剪定", retriever=ToolRanker().as_retriever())
    assert calls[1].tools == ["tool_search", *(tool.name for tool in tools)]


def test_with_too_many_to_load_the_model_is_told_to_search_again(call):
    again = tool_call("tool_search", query="forecast")
    calls = search(call, catalogue(101), "盆栽の剪定", again, retriever=ToolRanker().as_retriever(k=1))
    assert "Try other words" in calls[1].last.content
    assert calls[2].tools == ["tool_search", "get_weather"]
