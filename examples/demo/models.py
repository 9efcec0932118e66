"""The demo's models, scripted or real: how to get one, and how to take it down."""

import os
from collections.abc import Callable
from typing import Any
from unicodedata import normalize

from langchain.chat_models import init_chat_model
from langchain_core.exceptions import ModelAPIError
from langchain_core.language_models import BaseChatModel
from langchain_core.rate_limiters import BaseRateLimiter

from lc_middleware_kit.testing import ModelCall, ScriptedChatModel


class ModelSetupError(Exception):
    """A real model cannot be used. The message is one line, and gives the fix.

    Attributes:
        cause: What is at fault: the `name`, the `key`, a missing `package` or the `provider`.
    """

    def __init__(self, cause: str, message: str) -> None:
        super().__init__(" ".join(message.split()))
        self.cause = cause


def chat_model(
    name: str | None, script: Callable[[ModelCall], Any], *, alias: str = "scripted", **fields: Any
) -> BaseChatModel:
    """The model called `provider:name`, or with no name, one that follows the script under an alias."""
    if name is None:
        return ScriptedChatModel(script, model_name=alias, **fields)
    provider, _, model = (part.strip() for part in normalize("NFKC", name).partition(":"))
    provider = provider.lower()
    if not provider or not model:
        raise ModelSetupError("name", "Name the model as provider:name, such as anthropic:claude-sonnet-4-6.")
    key = f"{provider.upper()}_API_KEY"
    # Anthropic's client would only notice at its first request.
    if provider in ("anthropic", "openai") and not os.environ.get(key):
        raise ModelSetupError("key", f"{key} is not set. Set it with: export {key}=<your key>")
    try:
        return init_chat_model(model, model_provider=provider, **fields)
    except ImportError as error:  # LangChain names the package to install.
        raise ModelSetupError("package", str(error)) from None
    except Exception as error:  # Each client has its own class for a setting that it lacks.
        raise ModelSetupError("provider", str(error)) from None


class Outage(BaseRateLimiter):
    """A switch that takes a model down. Every chat model asks its rate limiter before each request."""

    is_on = False

    def acquire(self, *, blocking: bool = True) -> bool:
        if self.is_on:
            raise ModelAPIError("Overloaded")
        return True

    async def aacquire(self, *, blocking: bool = True) -> bool:
        return self.acquire()
