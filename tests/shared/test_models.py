"""What the layers share for calling models: side calls, time limits and prices."""

import subprocess
import sys
import threading

import genai_prices
import pytest
from genai_prices.data_snapshot import get_snapshot
from langchain_core.exceptions import ModelAPIError
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage

from lc_middleware_kit._concurrency.io import ASYNC, BLOCKING, awaitable, run_sync
from lc_middleware_kit._concurrency.timeouts import TimeLimiter, TimeLimitError
from lc_middleware_kit._models.clients import model_name
from lc_middleware_kit._models.single_call import SingleCaller
from lc_middleware_kit._models.usage import Usage, collect_usage
from lc_middleware_kit.testing import ScriptedChatModel
from tests.provider_server import HANG, Fault, ProviderServer


@pytest.mark.parametrize("provider", ["anthropic", "openai"])
def test_a_side_call_is_one_metered_request_with_a_timeout(call, provider):
    async def ask(timeout, io):
        with collect_usage() as spent:
            await SingleCaller(timeout=timeout).ask(model, ["要約して"], io)
        return spent

    def run(timeout):
        return call.runner.run(ask(timeout, ASYNC)) if call.is_async else run_sync(ask(timeout, BLOCKING))

    with ProviderServer(["使用済み", Fault(500), "要約", HANG]) as server:
        model = getattr(server, provider)()
        call(model.invoke, "warm up")
        with pytest.raises(ModelAPIError):
            run(30)
        assert run(30) == [Usage(server.requests[0].body["model"], 10, 5, provider=provider)]
        with pytest.raises(TimeLimitError):
            run(0.2)


def test_hung_work_never_holds_up_later_work_and_threads_are_reused():
    limiter, release = TimeLimiter(), threading.Event()

    def run(work, seconds):
        return run_sync(limiter.run(awaitable(work), seconds, BLOCKING))

    for _ in range(40):
        with pytest.raises(TimeLimitError):
            run(release.wait, 0.001)
    workers = {run(threading.current_thread, 30) for _ in range(5)}
    release.set()
    [worker] = workers
    worker.join(30)
    assert not worker.is_alive()


def test_costs_agree_with_genai_prices():
    compared = 0
    for model in {model.id for provider in get_snapshot().providers for model in provider.models}:
        for sent in (1_000, 200_000, 200_001, 900_000):
            cost = Usage(model, sent, 500, 300, 200).cost()
            used = genai_prices.Usage(
                input_tokens=sent, output_tokens=500, cache_read_tokens=300, cache_write_tokens=200
            )
            try:
                expected = float(genai_prices.calc_price(used, model).total_price)
            except LookupError:
                assert cost is None
                break
            assert cost == pytest.approx(expected), model
            compared += 1
    assert compared > 400


def test_cache_tokens_are_read_from_a_reply():
    details = {"cache_read": 30, "cache_creation": 0, "ephemeral_5m_input_tokens": 20}
    usage = {"input_tokens": 100, "output_tokens": 1, "total_tokens": 101, "input_token_details": details}
    assert Usage.of(AIMessage("", usage_metadata=usage)) == Usage(None, 100, 1, 30, 20)


def test_importing_loads_no_provider_and_no_prices():
    slow = {"anthropic", "openai", "genai_prices"}
    code = f"import sys, lc_middleware_kit.resilience; print({slow} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_a_name_is_found_in_a_field_a_property_or_a_bound_model():
    class Computed(GenericFakeChatModel):
        @property
        def model_id(self):
            return "computed"

    named, nameless = ScriptedChatModel([], model_name="named"), GenericFakeChatModel(messages=iter([]))
    models = [named, named.bind(stop=["。"]), Computed(messages=iter([])), nameless]
    assert list(map(model_name, models)) == ["named", "named", "computed", "GenericFakeChatModel"]
