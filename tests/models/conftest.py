import pytest

from tests.support.endpoint import Endpoint


@pytest.fixture
def serve():
    """Starts endpoints by profile."""
    started = []

    def start(profile="compatible"):
        started.append(Endpoint(profile))
        return started[-1]

    yield start
    for server in started:
        server.stop()
