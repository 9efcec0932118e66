"""`protect`: one guard for agents, graphs, chat models and embeddings."""

from typing import Any, TypeVar, overload

from langchain_core.embeddings import Embeddings
from langchain_core.language_models import BaseChatModel
from langchain_core.runnables import Runnable, RunnableBinding
from langgraph.graph.state import CompiledStateGraph

from lc_middleware_kit._graph.config import Agent
from lc_middleware_kit.errors import ConfigurationError
from lc_middleware_kit.privacy.chat_model import ProtectedChatModel
from lc_middleware_kit.privacy.embeddings import ProtectedEmbeddings
from lc_middleware_kit.privacy.guard import PIIGuardMiddleware
from lc_middleware_kit.privacy.protected_graph import protected_graph

AgentT = TypeVar("AgentT", bound=Agent)


@overload
def protect(target: AgentT, *, guard: PIIGuardMiddleware | None = None) -> AgentT: ...
@overload
def protect(target: Embeddings, *, guard: PIIGuardMiddleware) -> Embeddings: ...
@overload
def protect(
    target: BaseChatModel | RunnableBinding[Any, Any], *, guard: PIIGuardMiddleware
) -> BaseChatModel: ...
def protect(target: Any, *, guard: PIIGuardMiddleware | None = None) -> Any:
    """Keep personal data away from an agent, a graph, a chat model or embeddings.

    A graph's input and what its nodes write are masked before any checkpoint or trace has them, which no
    middleware can do. Results, streams and interrupts are restored. `get_state` and `astream_events` show
    placeholders. A chat model gets masked messages, and its reply is restored. Embeddings get masked texts.

    Args:
        target: A compiled graph, a chat model or an `Embeddings`.
        guard: The guard to use. An agent that has one in its middleware, or a graph with such an agent
            as a node, needs none.

    Returns:
        An object of the same kind, to be used in the target's place.

    Raises:
        ConfigurationError: There is no guard, or a graph has a durable checkpointer and a random key.
    """
    if not isinstance(guard, PIIGuardMiddleware | None):
        raise ConfigurationError(f"guard must be a PIIGuardMiddleware, not {type(guard).__name__}.")
    if isinstance(target, CompiledStateGraph):
        return protected_graph(target, guard)
    model: Runnable[Any, Any] = target
    while isinstance(model, RunnableBinding):
        model = model.bound
    if not isinstance(model, BaseChatModel) and not isinstance(target, Embeddings):
        raise ConfigurationError(
            f"protect() takes a compiled StateGraph, a chat model or embeddings, not a "
            f"{type(target).__name__}. For a chain or an entrypoint, protect the model that it calls."
        )
    if guard is None:
        raise ConfigurationError("protect() needs guard=PIIGuardMiddleware(...) for a model or embeddings.")
    if isinstance(model, BaseChatModel):
        return ProtectedChatModel(wrapped=target, guard=lambda: guard, profile=model.profile)
    return ProtectedEmbeddings(target, guard)
