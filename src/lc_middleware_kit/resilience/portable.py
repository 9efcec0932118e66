"""Makes a request that was built for one provider acceptable to another."""

from typing import Any

from langchain.agents.middleware import ModelRequest
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AnyMessage

from lc_middleware_kit._graph.compat import without_foreign_cache_markers
from lc_middleware_kit._models.clients import client_kind, model_name

_COMMON_SETTINGS = ("max_tokens", "parallel_tool_calls", "stop", "strict", "temperature", "top_p")


def for_fallback(request: ModelRequest[Any], model: BaseChatModel) -> ModelRequest[Any]:
    """Leave out the cache marks, settings and built-in tools of the main model's provider."""
    request = without_foreign_cache_markers(request, model)
    if client_kind(model).removeprefix("azure-") == client_kind(request.model).removeprefix("azure-"):
        return request
    return request.override(
        tools=[tool for tool in request.tools if not _is_built_in(tool)],
        model_settings={k: v for k, v in request.model_settings.items() if k in _COMMON_SETTINGS},
    )


def readable_by(model: BaseChatModel, messages: list[AnyMessage]) -> list[AnyMessage]:
    """Reduce other providers' replies to their text and tool calls."""
    kind, name = client_kind(model), model_name(model)
    kept: list[AnyMessage] = []
    for message in messages:
        if message.type != "ai" or isinstance(message.content, str) or _is_native(message, kind, name):
            kept.append(message)
        elif message.text or message.tool_calls or message.invalid_tool_calls:
            plain = {"content": str(message.text), "additional_kwargs": {}, "response_metadata": {}}
            kept.append(message.model_copy(update=plain))
    return kept


def _is_native(reply: AnyMessage, kind: str, name: str) -> bool:
    about = reply.response_metadata
    # `google_genai` is the provider of `chat-google-generative-ai`, and so on.
    provider = (about.get("model_provider") or "").partition("_")[0]
    return provider in kind or about.get("model_name") == name


def _is_built_in(tool: object) -> bool:
    return isinstance(tool, dict) and tool.keys().isdisjoint(
        ("function", "parameters", "input_schema", "properties")
    )
