"""Small guarded agents, and a LangSmith client that keeps what it is sent."""

import re

from langchain.agents import create_agent
from langchain.agents.middleware import AgentMiddleware
from langchain_core.embeddings import Embeddings
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langsmith import Client

from lc_middleware_kit import PIIGuardMiddleware, protect
from lc_middleware_kit.testing import ScriptedChatModel


def echo(sent):
    return sent.last.text


def shape(text):
    """A text with a star for each code."""
    return re.sub(r"(?:(?<=[_u])|(?<=XX-))(?:[0-9]{3}){1,3}(?![0-9])", "*", text)


def guarded(script, tools=(), *, build=None, **options):
    model = ScriptedChatModel(script)
    build = {"checkpointer": InMemorySaver(), **(build or {})}
    middleware = [*build.pop("outside", []), PIIGuardMiddleware(**options), *build.pop("middleware", [])]
    return protect(create_agent(model, tools, middleware=middleware, **build)), model


def returning(result):
    @tool
    def lookup():
        """Looks something up."""
        return result

    return lookup


def layer(name, *, request=None, response=None, call=None, result=None, **hooks):
    """A sync and async middleware, from functions that change what passes through it."""

    def same(value):
        return value

    def wrapping(hook, before, after):
        def wrap(self, given, handler):
            return (after or same)(handler((before or same)(given)))

        async def awrap(self, given, handler):
            return (after or same)(await handler((before or same)(given)))

        return {hook: wrap, f"a{hook}": awrap} if before or after else {}

    methods = wrapping("wrap_model_call", request, response) | wrapping("wrap_tool_call", call, result)
    methods |= {hook: lambda self, state, runtime, run=run: run(state) for hook, run in hooks.items()}
    return type(name, (AgentMiddleware,), methods)()


class Trigrams(Embeddings):
    def __init__(self):
        self.sent = []

    def embed_documents(self, texts):
        return [self.embed_query(text) for text in texts]

    def embed_query(self, text):
        self.sent.append(text)
        slots = {int.from_bytes(text[n : n + 3].encode()) % 4_093 for n in range(len(text))}
        return [float(slot in slots) for slot in range(4_093)]


class LangSmith(Client):
    def __init__(self):
        super().__init__("http://127.0.0.1:9", api_key="unused", auto_batch_tracing=False, info={})
        self.heard = []

    def create_run(self, *args, **run):
        self.heard.append(repr((args, run)))

    update_run = create_run
