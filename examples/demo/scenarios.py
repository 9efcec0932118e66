"""The three scenarios, each an agent with the demo's tools."""

from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from langgraph.graph.state import CompiledStateGraph
from langgraph.store.memory import InMemoryStore

from lc_middleware_kit import (
    ExecutionLog,
    LimitsMiddleware,
    ResilienceMiddleware,
    create_email_agent,
    create_resilient_agent,
    create_tool_selector_agent,
    resilient_stack,
)

from .catalogue import Catalogue
from .mail import Mailbox
from .models import Outage, chat_model
from .research import Research
from .scripts import catalogue_script, mail_script, research_script
from .toolbox import Toolbox

Tools = TypeVar("Tools", bound=Toolbox)

PROMPT = "日本語で簡潔に答えてください。マークダウンは使わないでください。"
COOLDOWN = 10  # Seconds. The default of 30 is long to watch.


@dataclass(frozen=True)
class Demo(Generic[Tools]):
    """An agent, and the parts that show what it did."""

    agent: CompiledStateGraph[Any, Any, Any, Any]
    toolbox: Tools
    log: ExecutionLog


@dataclass(frozen=True)
class ResilientDemo(Demo[Research]):
    """A demo with a switch for its main model, and the layers that know its breakers and limits."""

    outage: Outage
    resilience: ResilienceMiddleware
    limits: LimitsMiddleware


def email_demo(model: str | None = None) -> Demo[Mailbox]:
    """A mail assistant. Here and below, `model` is `provider:name`, or None for the scripted one."""
    mailbox, log = Mailbox(), ExecutionLog()
    agent = create_email_agent(
        chat_model(model, mail_script),
        mailbox.tools,
        read_only=["list_emails", "read_email"],  # Every other tool needs approval.
        reveal_to=["list_emails"],  # It may search by a real name.
        on_new_message="keep",  # A draft waits for its reviewer while the user goes on talking.
        store=InMemoryStore(),  # It lists the drafts of every thread, for the reviewer's inbox.
        system_prompt=f"{PROMPT}返信を頼まれたら、メールを読み、確認を求めずに send_email を呼んでください。",
        log=log,
    )
    return Demo(agent, mailbox, log)


def resilient_demo(model: str | None = None) -> ResilientDemo:
    """A researcher whose tools fail, and whose main model can be taken down. Its first search fails once."""
    research, log, outage = Research(seed=3), ExecutionLog(), Outage()
    # The scenario's layers, built first so that two of them can be asked for their state.
    stack = resilient_stack(
        fallback_models=[chat_model(model, research_script, alias="backup")],
        retry_tools=["search_web", "query_database"],
        tool_limits={"search_web": 3},
        middleware=[ResilienceMiddleware(cooldown=COOLDOWN)],
        log=log,
    )
    agent = create_resilient_agent(
        chat_model(model, research_script, alias="primary", rate_limiter=outage),
        research.tools,
        middleware=stack,
        system_prompt=PROMPT,
    )
    layers = {type(layer): layer for layer in stack}
    return ResilientDemo(agent, research, log, outage, layers[ResilienceMiddleware], layers[LimitsMiddleware])


def selector_demo(model: str | None = None) -> Demo[Catalogue]:
    """An assistant with twelve tools, which is offered `search` and at most three more."""
    catalogue, log = Catalogue(), ExecutionLog()
    agent = create_tool_selector_agent(
        chat_model(model, catalogue_script),
        catalogue.tools,
        selector_model=chat_model(model, catalogue_script, alias="selector"),
        max_tools=3,
        always_include=["search"],
        system_prompt=PROMPT,
        log=log,
    )
    return Demo(agent, catalogue, log)
