"""What is particular to each provider's API. To support another, add a row to `_PROVIDERS`."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from types import MappingProxyType
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.runnables import Runnable

from lc_middleware_kit._graph.compat import uses_responses_api

_EVERYWHERE = ("max_tokens", "stop", "temperature", "top_p")


def _settings(*more: str, **renamed: str) -> Mapping[str, str]:
    return MappingProxyType({name: name for name in (*_EVERYWHERE, *more)} | renamed)


@dataclass(frozen=True)
class Provider:
    """One provider's API, as LangChain's client speaks it.

    Attributes:
        name: As in `init_chat_model`. None for a client that has no row.
        api: The format of requests and replies, which several providers may share.
        otel_name: OpenTelemetry's `gen_ai.provider.name`, if it is not `name`.
        price_list: The provider's id in `genai-prices`, if the model's name does not tell.
        settings: The model settings that a fallback takes over, each with its name in this client.
        call_id: The tool-call ids that the API accepts.
        max_tools: The most tools in a request.
        single_attempt: The fields that make the client send one request for a call.
        ends_streams_with_a_reason: Whether a stream with no finish reason has been cut off.
    """

    name: str | None = None
    api: str | None = None
    otel_name: str | None = None
    price_list: str | None = None
    settings: Mapping[str, str] = field(default_factory=_settings)
    call_id: re.Pattern[str] = re.compile(".+")
    max_tools: int | None = None
    single_attempt: Mapping[str, Any] = field(default_factory=lambda: {"max_retries": 0})
    ends_streams_with_a_reason: bool = False


_UNKNOWN = Provider()
_OPENAI = Provider(
    "openai",
    "chat_completions",
    settings=_settings("parallel_tool_calls", "seed", "strict"),
    call_id=re.compile(".{1,40}"),
    max_tools=128,
    ends_streams_with_a_reason=True,
)
_BEDROCK = Provider(
    "bedrock_converse",
    "converse",
    otel_name="aws.bedrock",
    price_list="aws",
    settings=_settings("strict"),
    call_id=re.compile(r"[\w-]{1,64}", re.ASCII),
)
_GEMINI = Provider(
    "google_genai",
    "gemini",
    otel_name="gcp.gemini",
    price_list="google",
    settings=_settings("seed", max_tokens="max_output_tokens"),
    single_attempt={"max_retries": 1},  # It counts attempts, and reads 0 as its default.
    ends_streams_with_a_reason=True,
)
_ANTHROPIC = Provider(
    "anthropic",
    "messages",
    settings=_settings("parallel_tool_calls", "strict"),
    ends_streams_with_a_reason=True,
)

# By the client's `_llm_type`.
_PROVIDERS: Mapping[str, Provider] = MappingProxyType(
    {
        "anthropic-chat": _ANTHROPIC,
        "openai-chat": _OPENAI,
        "azure-openai-chat": replace(
            _OPENAI, name="azure_openai", otel_name="azure.ai.openai", price_list="azure"
        ),
        "amazon_bedrock_converse_chat": _BEDROCK,
        "amazon_bedrock_chat": replace(_BEDROCK, name="bedrock", api="invoke_model"),
        "chat-google-generative-ai": _GEMINI,
        "litellm-chat": Provider(
            call_id=_OPENAI.call_id, single_attempt={"max_retries": 1, "model_kwargs": {"max_retries": 0}}
        ),
    }
)
# OpenAI's two APIs share a client, and so do Google's two services.
_RESPONSES = MappingProxyType(
    {
        provider.name: replace(
            provider,
            api="responses",
            settings=_settings("parallel_tool_calls", "strict"),
            call_id=re.compile(".{1,64}"),
        )
        for provider in _PROVIDERS.values()
        if provider.api == "chat_completions"
    }
)
_VERTEX = replace(_GEMINI, name="google_vertexai", otel_name="gcp.vertex_ai")
_BY_NAME = MappingProxyType({row.name: row for row in (*_PROVIDERS.values(), _VERTEX, _UNKNOWN)})

LOWEST_TOOL_LIMIT = min(row.max_tools for row in _PROVIDERS.values() if row.max_tools)


def provider_of(model: BaseChatModel, request: Mapping[str, Any] | None = None) -> Provider:
    """The row for a model. Some settings and tools in a `request` switch OpenAI's client to Responses."""
    provider = _PROVIDERS.get(client_kind(model), _UNKNOWN)
    if provider.name in _RESPONSES and uses_responses_api(unbound(model), request or {}):
        return _RESPONSES[provider.name]
    return (
        _VERTEX
        if provider is _GEMINI and getattr(getattr(unbound(model), "client", None), "vertexai", None)
        else provider
    )


def provider_named(name: str | None) -> Provider:
    return _BY_NAME.get(name, _UNKNOWN)


def takes_late_system_messages(model: BaseChatModel) -> bool:
    """Whether a system message may stand in the middle of a history."""
    return provider_of(model).api == "responses" or bool(
        profile_of(model).get("mid_conversation_system_messages")
    )


def client_kind(model: BaseChatModel) -> str:
    """The sort of client that a model is, such as `anthropic-chat`."""
    return str(getattr(unbound(model), "_llm_type", ""))


def inner_field(model: Any) -> str | None:
    """Where `bind`, `with_config` or `protect` keeps the model that it wraps."""
    fields = vars(model)
    name = "bound" if "bound" in fields else "wrapped" if "wrapped" in fields else None
    return name if name and isinstance(fields[name], Runnable) else None


def unbound(model: Any) -> Any:
    """The provider's own chat model, inside any wrappers."""
    return unbound(vars(model)[name]) if (name := inner_field(model)) else model


def profile_of(model: BaseChatModel) -> Mapping[str, Any]:
    """What LangChain knows of a model's abilities."""
    return getattr(unbound(model), "profile", None) or {}
