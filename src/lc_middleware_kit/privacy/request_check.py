"""The last check, on every request that any model gets during a run. It cannot mask, so it refuses."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from traceback import walk_tb
from typing import Any

from langchain.agents.middleware import AgentMiddleware
from langchain_core.callbacks import BaseCallbackHandler, BaseCallbackManager
from langchain_core.messages import BaseMessage, HumanMessage
from langchain_core.outputs import ChatGeneration, LLMResult
from langchain_core.runnables import RunnableConfig

from lc_middleware_kit._graph.config import use_config
from lc_middleware_kit._middleware.base import KitMiddleware
from lc_middleware_kit.errors import ConfigurationError
from lc_middleware_kit.privacy.errors import UnmaskedRequestError
from lc_middleware_kit.privacy.replies import has_provider_results
from lc_middleware_kit.privacy.rewriter import Rewriter, strings_in
from lc_middleware_kit.privacy.session import Session, messages_of


class RequestCheck(BaseCallbackHandler):
    """Hears of a model call before any other handler, and stops one that holds a new value."""

    raise_error = True
    run_inline = True

    def __init__(self, session: Session, history: Sequence[Any], node: str | None) -> None:
        self.session = session
        self.node = node
        self._history = history

    @property
    def ignore_chain(self) -> bool:
        return True

    def __hash__(self) -> int:
        return 0  # LangChain merges handlers through a set, in which this keeps the check first.

    def on_chat_model_start(self, serialized: Any, messages: list[list[BaseMessage]], **run: Any) -> None:
        if not (unchecked := [m for batch in messages for m in batch if not self.session.is_clean(m)]):
            return
        scrubber = self.session.scrubber("middleware", seen=self._clean_history())
        texts = [text for m in unchecked for text in scrubber.sent_texts(m)]
        if types := sorted({hit.type for text in texts for hit in scrubber.hits(text)}):
            for pii_type in types:
                self.session.record(pii_type, "blocked", reason="middleware")
            about = run.get("metadata") or {}
            agent = about.get("lc_agent_name") if about.get("langgraph_checkpoint_ns") != self.node else None
            raise UnmaskedRequestError(types, about.get("langgraph_node", "model"), agent)

    def on_tool_start(self, serialized: dict[str, Any], input_str: str, **run: Any) -> None:
        """Stops a tool that would act on a placeholder, since its restored result would look right."""
        session, name = self.session, serialized.get("name", "")
        is_guarded = run.get("tool_call_id") in session.run.guarded_calls
        if not is_guarded and session.needs_values(name) and any(session.vault.placeholders_in(input_str)):
            raise ConfigurationError(
                f"{name} is in reveal_to, but was called with a placeholder from outside the guard, and was "
                "not run. Give a subagent the guard too. In a graph, call the tool from a ToolNode, "
                "or list the node in reveal_to."
            )

    def on_llm_start(self, serialized: Any, prompts: list[str], **run: Any) -> None:
        self.on_chat_model_start(serialized, [[HumanMessage(prompt) for prompt in prompts]], **run)

    def on_llm_end(self, response: LLMResult, **run: Any) -> None:
        for generation in (item for batch in response.generations for item in batch):
            if isinstance(generation, ChatGeneration) and not has_provider_results(generation.message):
                self.session.trust(generation.message)
                self.session.mark_clean(generation.message)

    def _clean_history(self) -> Iterator[str]:
        for message in self._history:
            if isinstance(message, BaseMessage) and self.session.is_clean(message):
                yield from strings_in(message, Rewriter.sent)
                yield from (f'"{call["id"]}"' for call in getattr(message, "tool_calls", ()))


@contextmanager
def checking_requests(session: Session, config: RunnableConfig, state: Any) -> Iterator[RunnableConfig]:
    """Have every model that is called with `config`, or inherits it, checked."""
    callbacks = config.get("callbacks")
    manager = callbacks.copy() if isinstance(callbacks, BaseCallbackManager) else BaseCallbackManager([])
    check = RequestCheck(session, messages_of(state), _node_of(config))
    # A subagent's guard takes over from its parent's, as it may allow other values.
    for handlers in (manager.handlers, manager.inheritable_handlers):
        handlers[:] = [check, *(handler for handler in handlers if not isinstance(handler, RequestCheck))]
    checked: RunnableConfig = {**config, "callbacks": manager}
    try:
        with use_config(checked):
            yield checked
    except UnmaskedRequestError as error:
        error.layers = _layers_on_the_way(error)
        raise


def is_checked(session: Session, config: RunnableConfig) -> bool:
    """Whether `config` is that of a node whose requests are being checked under this session's policy."""
    check = check_in(config)
    return check is not None and (check.session.policy, check.node) == (session.policy, _node_of(config))


def check_in(config: RunnableConfig) -> RequestCheck | None:
    handlers = getattr(config.get("callbacks"), "handlers", ())
    return next((handler for handler in handlers if isinstance(handler, RequestCheck)), None)


def _node_of(config: RunnableConfig) -> str | None:
    return config.get("configurable", {}).get("checkpoint_ns")


def _layers_on_the_way(error: Exception) -> list[str]:
    """The names of the middleware, other than the kit's, that the error has come up through."""
    frames = (frame.f_locals for frame, _ in walk_tb(error.__traceback__))
    owners = (variables.get("self") or variables.get("_self") for variables in frames)
    layers = (o for o in owners if isinstance(o, AgentMiddleware) and not isinstance(o, KitMiddleware))
    return list(dict.fromkeys(layer.name for layer in layers))
