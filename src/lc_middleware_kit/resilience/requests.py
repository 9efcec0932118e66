"""Makes a request acceptable to the model that is about to get it. The stored thread does not change."""

from collections.abc import Iterator, Mapping
from operator import is_
from typing import Any

from langchain.agents.middleware import ModelRequest
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AnyMessage
from langchain_core.messages.tool import tool_call

from lc_middleware_kit._graph.compat import without_foreign_cache_markers
from lc_middleware_kit._messages.call_ids import with_valid_call_ids
from lc_middleware_kit._messages.finish_reasons import is_empty
from lc_middleware_kit._messages.metadata import kit_metadata
from lc_middleware_kit._messages.system import merge_system_messages, split_system_messages
from lc_middleware_kit._messages.thinking import is_stored, is_thinking
from lc_middleware_kit._messages.trimming import trimmed
from lc_middleware_kit._models.clients import account_of, model_name
from lc_middleware_kit._models.providers import (
    Provider,
    client_kind,
    profile_of,
    provider_named,
    provider_of,
    takes_late_system_messages,
)
from lc_middleware_kit._models.tool_limit import within_tool_limit
from lc_middleware_kit._text import well_formed_data

_SAME_SETTING = {
    "max_completion_tokens": "max_tokens",
    "max_output_tokens": "max_tokens",
    "stop_sequences": "stop",
}
# These name the main model, or something that only its account has.
_NOT_FOR_A_FALLBACK = frozenset(
    {"model", "model_id", "previous_response_id", "previous_interaction_id", "conversation", "cached_content"}
)


def request_for(model: BaseChatModel, request: ModelRequest[Any]) -> ModelRequest[Any]:
    """The request as `model` can take it, whether that is the request's own model or a fallback."""
    is_main = model is request.model
    if not is_main:
        request = _for_fallback(request, model)
    provider = _provider(model, request)
    request = within_tool_limit(request, provider.max_tools)
    given = request.messages
    instructions, messages = split_system_messages(trimmed(given), lambda: takes_late_system_messages(model))
    messages = with_valid_call_ids(list(_readable(messages, model, provider, is_main)), provider.call_id)
    if instructions:
        system = merge_system_messages([*filter(None, [request.system_message]), *instructions])
        return request.override(system_message=system, messages=messages)
    is_same = len(messages) == len(given) and all(map(is_, messages, given))
    return request if is_same else request.override(messages=messages)


def _provider(model: BaseChatModel, request: ModelRequest[Any]) -> Provider:
    if not client_kind(model).endswith("openai-chat"):
        return provider_of(model)
    tools = [tool if _is_built_in(tool) else {"type": "function"} for tool in request.tools]
    return provider_of(model, {**request.model_settings, "tools": tools})


def _for_fallback(request: ModelRequest[Any], model: BaseChatModel) -> ModelRequest[Any]:
    """Leave out or translate the cache marks, settings and built-in tools of the main model."""
    main, other = _provider(request.model, request), provider_of(model)
    request = without_foreign_cache_markers(request, model)
    settings = {key: value for key, value in request.model_settings.items() if key not in _NOT_FOR_A_FALLBACK}
    if main.api == other.api if main.api else client_kind(model) == client_kind(request.model):
        return request.override(model_settings=_within_abilities(settings, model))
    common = _within_abilities({_SAME_SETTING.get(key, key): value for key, value in settings.items()}, model)
    if not (tools := [tool for tool in request.tools if not _is_built_in(tool)]):
        common = {key: value for key, value in common.items() if key not in ("parallel_tool_calls", "strict")}
    return request.override(
        tools=tools,
        tool_choice=_common_tool_choice(request.tool_choice),
        model_settings={other.settings[key]: value for key, value in common.items() if key in other.settings},
        system_message=request.system_message and _without_cache_points(request.system_message),
        messages=list(map(_without_cache_points, request.messages)),
    )


def _within_abilities(settings: Mapping[str, Any], model: BaseChatModel) -> dict[str, Any]:
    profile, kept = profile_of(model), dict(settings)
    for ability, names in (
        ("temperature", ("temperature", "top_p")),
        ("reasoning_output", ("reasoning", "reasoning_effort", "thinking")),
    ):
        if profile.get(ability) is False:
            kept = {key: value for key, value in kept.items() if key not in names}
    if kept.get("max_tokens") and (most := profile.get("max_output_tokens")):
        kept["max_tokens"] = min(kept["max_tokens"], most)
    return kept


def _common_tool_choice(choice: Any) -> Any:
    """A tool's name, `any` or `auto`, which every client translates for itself."""
    if isinstance(choice, dict):
        named = choice.get("function") or choice.get("tool") or choice
        return _common_tool_choice(named.get("name") or choice.get("type") or next(iter(choice), None))
    return "any" if choice in ("required", True) else choice


def _without_cache_points(message: Any) -> Any:
    """Bedrock's cache markers are blocks of their own."""
    if isinstance(message.content, str):
        return message
    blocks = [block for block in message.content if isinstance(block, str) or "cachePoint" not in block]
    return message if len(blocks) == len(message.content) else message.model_copy(update={"content": blocks})


def _is_built_in(tool: object) -> bool:
    return isinstance(tool, dict) and tool.keys().isdisjoint(
        ("function", "parameters", "input_schema", "properties")
    )


def _readable(
    messages: list[AnyMessage], model: BaseChatModel, provider: Provider, is_main: bool
) -> Iterator[AnyMessage]:
    """The history without empty replies, halves of emoji, and what only another model can read."""
    account = None
    for message in messages:
        if (content := well_formed_data(message.content)) is not message.content:
            message = message.model_copy(update={"content": content})
        if message.type != "ai":
            yield message
            continue
        if message.tool_calls and (calls := well_formed_data(message.tool_calls)) is not message.tool_calls:
            message = message.model_copy(update={"tool_calls": calls})
        if is_stored(message):
            # A reply with no label is taken to be the main model's.
            account = account or account_of(model)
            is_native = kit_metadata(message).get("account", is_main and account) == account
            is_native = (
                is_native and provider.api != "chat_completions" and _can_read_thinking(model, message)
            )
        else:
            is_native = isinstance(message.content, str) or _is_from(model, provider, message)
        if not is_native or message.invalid_tool_calls:
            message = _plain(message)
        if not is_empty(message):
            yield message


def _can_read_thinking(model: BaseChatModel, reply: AIMessage) -> bool:
    return profile_of(model).get("reasoning_output") is not False or not any(map(is_thinking, reply.content))


def _is_from(model: BaseChatModel, provider: Provider, reply: AIMessage) -> bool:
    about = reply.response_metadata
    # `google_genai` is the provider of `chat-google-generative-ai`, and so on.
    author = (about.get("model_provider") or "").partition("_")[0]
    if label := kit_metadata(reply).get("provider"):
        is_same_api = provider_named(label).api == provider_named(provider.name).api
        return is_same_api or client_kind(model).startswith(author)
    return author in client_kind(model) or (
        provider.name is None and about.get("model_name") == model_name(model)
    )


def _plain(reply: AIMessage) -> AIMessage:
    """A reply's text and tool calls. `create_agent` answers a malformed call, so that needs a valid form."""
    mended = [
        tool_call(name=c["name"] or "unknown", args={}, id=c["id"])
        for c in reply.invalid_tool_calls
        if c["id"]
    ]
    return reply.model_copy(
        update={
            # Of an empty string, the Responses client would make an empty item.
            "content": str(reply.text) or [],
            "tool_calls": [*reply.tool_calls, *mended],
            "invalid_tool_calls": [],
            "additional_kwargs": {},
            "response_metadata": {},
        }
    )
