"""One server and one model of each client for the whole suite, since clients are slow to build."""

from functools import cache

import pytest

from tests.provider_server import CLIENTS, ProviderServer


@pytest.fixture(scope="session")
def _server():
    with ProviderServer() as server:
        server.model = cache(lambda client, /, **options: getattr(server, client)(**options))
        yield server


@pytest.fixture
def server(_server):
    """`server.model(client)` is a model that calls it. No test may send what a provider would reject."""
    _server.script, _server.requests, _server.rejections = "OK", [], []
    yield _server
    assert _server.rejections == []


@pytest.fixture(params=CLIENTS)
def client(request):
    return request.param


@pytest.fixture(params=["whole", "streamed"])
def turn(request, call):
    """Runs one turn through the controller: sync and async, streamed and not."""
    from lc_middleware_kit import invoke_agent, stream_agent

    def whole(*args):
        return call(invoke_agent, *args)

    def streamed(*args):
        return call.collect(stream_agent, *args)[-1].response

    run = whole if request.param == "whole" else streamed
    run.is_streamed = run is streamed
    return run
