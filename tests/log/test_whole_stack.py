"""The log under the factories, with every layer and every sink."""

import asyncio
import io
import logging
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from typing import get_args

from langchain.agents import create_agent
from langchain_core.tools import tool
from opentelemetry import context, trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from prometheus_client import CollectorRegistry, generate_latest

from lc_middleware_kit import (
    ExecutionLog,
    ExecutionLogMiddleware,
    LimitsMiddleware,
    LoggingToolSelectorMiddleware,
    ResilienceMiddleware,
    create_resilient_agent,
    invoke_agent,
    resume_agent,
)
from lc_middleware_kit.log import JsonLinesSink, LoggingSink, OpenTelemetrySink, PrometheusSink
from lc_middleware_kit.log.events import Kind
from lc_middleware_kit.testing import ScriptedChatModel, tool_call
from tests.mail import PRIVATE, Mailbox
from tests.provider_server import Fault, ProviderServer

INVENTED = "invented_by_the_model"


async def make_current(span):
    context.attach(trace.set_span_in_context(span))


def test_every_kind_reaches_every_sink_once_and_without_text(call, caplog):
    registry, lines = CollectorRegistry(), io.StringIO()
    provider, exporter = TracerProvider(), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    sinks = [PrometheusSink(registry), OpenTelemetrySink(provider), JsonLinesSink(lines), LoggingSink()]
    log = ExecutionLog(sinks=[lambda event: 1 / 0, *sinks])
    caplog.set_level(logging.INFO, "lc_middleware_kit")

    listing, sending = tool_call("list_emails"), tool_call("send_email", to="総務", body="秘密の本文")
    steps = ["はい", [listing, listing], [sending, tool_call(INVENTED)], "送りました"]
    with (
        ProviderServer(Fault(529)) as dead,
        ProviderServer(steps) as spare,
        ProviderServer(lambda sent: "list_emails, send_email" if sent.tools else "要約") as small,
        provider.get_tracer("app").start_as_current_span("request") as parent,
    ):
        if call.is_async:  # The event loop has a context of its own.
            call.runner.run(make_current(parent))
        layers = [
            LimitsMiddleware(tool_calls=2, tool_limits={"list_emails": 1}, log=log),
            LoggingToolSelectorMiddleware(model=small.openai(), max_tools=2, log=log),
            ResilienceMiddleware(fallback_models=[spare.openai()], initial_delay=0.001, log=log),
        ]
        box = Mailbox()
        box.tools.append(tool("unused", description="Is never chosen.")(lambda: ""))
        options = {"summary_model": small.openai(), "summarize_at": 1_000, "middleware": layers, "log": log}
        agent = box.agent(dead.anthropic(), **options)
        call(invoke_agent, agent, "あ" * 1_100, "thread-1")
        [approval] = call(invoke_agent, agent, "田中さんに返信して", "thread-1").approvals
        assert call(resume_agent, agent, "approve", "thread-1", approval_id=approval.id).status == "success"

    kinds = Counter(event.kind for event in log.events("thread-1"))
    assert set(kinds) == set(get_args(Kind))
    once = {"model_call": 4, "tool_call": 2, "fallback": 4, "circuit": 1, "limit": 2, "approval": 2}
    assert {kind: kinds[kind] for kind in [*once, "selection", "summary"]} == once | {
        "selection": 2,
        "summary": 1,
    }
    replies = len(spare.requests) + len(small.requests)
    totals, turns = log.totals("thread-1"), log.turns("thread-1").values()
    assert (totals.input_tokens, totals.output_tokens, totals.unpriced_tokens) == (
        10 * replies,
        5 * replies,
        0,
    )
    assert [turn.model_calls for turn in turns] == [1, 3]

    spans, metrics = exporter.get_finished_spans(), generate_latest(registry).decode()
    samples = [sample for family in registry.collect() for sample in family.samples]
    assert sum(sample.value for sample in samples if sample.name == "lc_kit_tokens_total") == 15 * replies
    assert {sample.labels["kind"] for sample in samples} == set(kinds)
    assert "thread-1" not in metrics
    assert Counter(span.attributes["lc_kit.kind"] for span in spans[:-1]) == kinds
    assert {span.parent.span_id for span in spans[:-1]} == {parent.context.span_id}
    assert len(lines.getvalue().splitlines()) == kinds.total()
    written = "".join(
        [repr(log.events()), str(log), metrics, caplog.text, *(str(s.attributes) for s in spans)]
    )
    assert not any(text in written for text in [*PRIVATE, INVENTED, "秘密の本文", "provider's own", "要約"])


def test_a_subagent_spends_in_the_turn_that_called_it(call):
    log = ExecutionLog()
    helper = create_agent(ScriptedChatModel(["調べました"]), middleware=[ExecutionLogMiddleware(log)])

    @tool
    def delegate() -> str:
        """Asks a subagent."""
        return helper.invoke({"messages": ["調べて"]})["messages"][-1].text

    agent = create_resilient_agent(ScriptedChatModel([tool_call("delegate"), "はい"]), [delegate], log=log)
    call(invoke_agent, agent, "お願い", "1")
    assert [(turn.model_calls, turn.tool_calls) for turn in log.turns("1").values()] == [(3, 1)]


def test_64_threads_at_once_each_have_their_own_summary_and_totals(call):
    log, threads = ExecutionLog(), [f"案件{number:02}" for number in range(64)]
    writer = ScriptedChatModel(lambda sent: next(name for name in threads if name in sent.text))
    model = ScriptedChatModel(lambda sent: next(name for name in threads if name in sent.text))
    agent = Mailbox().agent(model, summary_model=writer, summarize_at=200, log=log)

    def converse(thread):
        return [invoke_agent(agent, text, thread) for text in [thread + "あ" * 300, "続き"]][-1].message

    async def aconverse(thread):
        ask = call.twin(invoke_agent)
        return [await ask(agent, text, thread) for text in [thread + "あ" * 300, "続き"]][-1].message

    async def together():
        return await asyncio.gather(*map(aconverse, threads))

    with ThreadPoolExecutor(64) as pool:
        assert (
            call.runner.run(together()) if call.is_async else list(pool.map(converse, threads))
        ) == threads
    kinds = {tuple(event.kind for event in log.events(thread)) for thread in threads}
    assert kinds == {("model_call", "summary", "model_call")}
    sent = sum(len(message.text) for request in model.calls + writer.calls for message in request.messages)
    assert {log.totals(thread).input_tokens for thread in threads} == {sent // 64}
