import pytest

from lc_middleware_kit.testing import FakeClock
from tests.provider_server import ProviderServer


@pytest.fixture
def clock():
    return FakeClock()


@pytest.fixture
def server():
    with ProviderServer() as server:
        yield server


@pytest.fixture(params=["anthropic", "openai"])
def provider(request):
    return request.param
