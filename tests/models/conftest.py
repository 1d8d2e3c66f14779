import pytest

from memory_core.lab.models import calls
from tests.support.endpoint import Endpoint


@pytest.fixture
def serve(monkeypatch):
    """Starts endpoints by profile."""
    monkeypatch.setattr(calls, "RETRY_SECONDS", 0)
    started = []

    def start(profile="compatible"):
        started.append(Endpoint(profile))
        return started[-1]

    yield start
    for server in started:
        server.stop()
