"""Loading a model, and telling one from another."""

from collections.abc import Hashable, Sequence
from functools import lru_cache
from hashlib import sha256
from typing import cast

from langchain.chat_models import init_chat_model
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import BaseMessage
from langchain_core.runnables import Runnable
from pydantic import SecretStr

from lc_middleware_kit._messages.metadata import add_metadata, kit_metadata
from lc_middleware_kit._messages.thinking import is_stored
from lc_middleware_kit._models.providers import client_kind, provider_of, unbound
from lc_middleware_kit.errors import ConfigurationError

_NAME_FIELDS = ("model_name", "model", "base_model_id", "model_id")
_ADDRESS_FIELDS = ("_url", "_base", "endpoint", "organization", "region_name", "location")


def load_model(model: str | BaseChatModel) -> BaseChatModel:
    if not isinstance(model, str | Runnable):
        raise ConfigurationError(f"model must be a chat model or its name, not {type(model).__name__}.")
    return init_chat_model(model) if isinstance(model, str) else model


def declared_name(model: BaseChatModel) -> str | None:
    for field in _name_fields(type(model)):
        if (name := getattr(model, field, None)) and isinstance(name, str):
            return name
    return None


@lru_cache(maxsize=64)
def _name_fields(kind: type) -> Sequence[str]:
    """Those that are worth asking for: a pydantic model is slow to say that it lacks an attribute."""
    if not issubclass(kind, BaseChatModel) or kind.model_config.get("extra") == "allow":
        return _NAME_FIELDS
    return [field for field in _NAME_FIELDS if field in kind.model_fields or hasattr(kind, field)]


def model_name(model: BaseChatModel) -> str:
    return declared_name(model) or _deployment(model) or type(model).__name__


def model_identity(model: BaseChatModel) -> Hashable:
    """The same for a model that is built anew for each call, and different for another endpoint or key."""
    return type(model), model_name(model), _deployment(model), hash(tuple(_access(model)))


def account_of(model: BaseChatModel) -> str:
    """A short name for a model's endpoint and key, which is the same in every process and reveals neither."""
    parts = sorted(part if isinstance(part, str) else part.get_secret_value() for part in _access(model))
    return sha256("\n".join(parts).encode()).hexdigest()[:12]


def label_reply(reply: BaseMessage, model: BaseChatModel) -> None:
    """Record who wrote a reply, where its client has not. Azure's, for one, say that they are OpenAI's."""
    if "provider" in kit_metadata(reply):
        return
    if not (name := reply.response_metadata.get("model_name")) or name == _deployment(model):
        reply.response_metadata = {**reply.response_metadata, "model_name": model_name(model)}
    if not (provider := provider_of(model).name):
        return
    # Some other layer may have put another provider's model in this one's place.
    if (reply.response_metadata.get("model_provider") or "").partition("_")[0] not in client_kind(model):
        return
    add_metadata(reply, provider=provider)
    if is_stored(reply):
        add_metadata(reply, account=account_of(model))
    if isinstance(tier := vars(unbound(model)).get("service_tier"), str):
        add_metadata(reply, service_tier=getattr(tier, "value", tier))


def _deployment(model: BaseChatModel) -> str | None:
    return cast("str | None", vars(unbound(model)).get("deployment_name"))


def _access(model: BaseChatModel) -> list[str | SecretStr]:
    return [
        value
        for field, value in vars(unbound(model)).items()
        if type(value) is SecretStr or (type(value) is str and field.endswith(_ADDRESS_FIELDS))
    ]
