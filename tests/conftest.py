import gc
import os
import socket
from contextlib import closing
from http.client import HTTPConnection
from uuid import uuid4

import psycopg
import pytest
from hypothesis import HealthCheck, settings

from memory_core.lab.agent.chats import Chats
from memory_core.lab.models import calls
from memory_core.lab.models.local.engine import unload_all
from memory_core.lab.storage.checkpointers import LABELS, close_all, open_storage
from memory_core.lab.strategies.registry import strategies
from tests.support.anthropic_api import Anthropic
from tests.support.endpoint import Endpoint
from tests.support.hub import hub as hub
from tests.support.hub import tiny_model as tiny_model
from tests.support.programs import Postgres, cosmos_serving, find_postgres, require

settings.register_profile(
    "quick", derandomize=True, deadline=None, database=None, max_examples=40, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")


def pytest_configure():
    # The libraries' objects last for the whole run. By default the collector searches them far more often than it pays.
    gc.set_threshold(100_000)


def pytest_sessionfinish():
    gc.collect()
    gc.freeze()  # Or pytest and Python would search all that is left several more times on their way out.


def pytest_runtest_setup(item):
    if item.get_closest_marker("slow") and not os.environ.get("MEMORY_LAB_TEST_ALL"):
        pytest.skip("slow: set MEMORY_LAB_TEST_ALL=1")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No test sees the real data folder, key or secrets file, and no model client has an outside address."""
    for name in list(os.environ):
        if (
            name.startswith(("OPENAI_", "ANTHROPIC_", "LANGSMITH_", "LANGCHAIN_", "COSMOSDB_", "MEMORY_LAB_"))
            and "_TEST_" not in name
        ):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("MEMORY_LAB_HOME", str(tmp_path / "data"))
    monkeypatch.setenv("MEMORY_LAB_PLUGINS", "")
    monkeypatch.setenv("OPENAI_BASE_URL", "http://127.0.0.1:9/v1")
    monkeypatch.setenv("ANTHROPIC_BASE_URL", "http://127.0.0.1:9")
    monkeypatch.setenv("HF_ENDPOINT", "http://127.0.0.1:9")
    monkeypatch.delenv("HF_TOKEN", raising=False)
    monkeypatch.chdir(tmp_path)
    yield tmp_path / "data"
    close_all()
    unload_all()
    strategies.cache_clear()


@pytest.fixture(autouse=True)
def no_certificates(request, tmp_path, monkeypatch):
    """Only slow tests download anything. In the others, each new HTTP client is spared reading all the certificates."""
    if not request.node.get_closest_marker("slow"):
        monkeypatch.delenv("SSL_CERT_FILE", raising=False)
        monkeypatch.setenv("SSL_CERT_DIR", str(tmp_path))


@pytest.fixture
def endpoint(monkeypatch):
    monkeypatch.setattr(calls, "RETRY_SECONDS", 0)
    server = Endpoint()
    yield server
    server.stop()
    assert not server.refused, "the model was sent a history that OpenAI would refuse"


@pytest.fixture
def anthropic(monkeypatch):
    server = Anthropic()
    for name in ("ANTHROPIC_API_URL", "ANTHROPIC_BASE_URL"):
        monkeypatch.setenv(name, server.url)
    monkeypatch.setenv("ANTHROPIC_API_KEY", "test-key")
    yield server
    server.stop()


@pytest.fixture(scope="session")
def postgres_server():
    server = Postgres(require(find_postgres(), "PostgreSQL"))
    yield server
    server.remove()


@pytest.fixture
def postgres(postgres_server, monkeypatch):
    """An empty database, named in the environment."""
    name = f"test_{uuid4().hex}"
    with psycopg.connect(postgres_server.url(), autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    monkeypatch.setenv("MEMORY_LAB_POSTGRES_URL", postgres_server.url(name))
    yield postgres_server
    with psycopg.connect(postgres_server.url(), autocommit=True) as connection:  # Before its files reach the disk.
        connection.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture(scope="session")
def cosmos_server():
    with cosmos_serving() as url:
        yield url


@pytest.fixture
def cosmos(cosmos_server, monkeypatch):
    """An empty account, named in the environment. Any other address, as of Azure's metadata, is blocked and fails."""
    strays, resolve = [], socket.getaddrinfo

    def loopback_only(host, *args, **options):
        if host != "127.0.0.1":
            strays.append(host)
            raise OSError("blocked")
        return resolve(host, *args, **options)

    monkeypatch.setattr(socket, "getaddrinfo", loopback_only)
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setenv("COSMOSDB_ENDPOINT", cosmos_server)
    monkeypatch.setenv("COSMOSDB_KEY", "aHVudGVyMg==")
    yield cosmos_server
    with closing(HTTPConnection(cosmos_server.removeprefix("http://"))) as connection:
        connection.request("DELETE", "/dbs/memory_lab")
        connection.getresponse()
    assert strays == []


@pytest.fixture(params=list(LABELS))
def checkpointer(request):
    if request.param in ("postgres", "cosmos"):
        request.getfixturevalue(request.param)
    return request.param


@pytest.fixture
def chats(checkpointer):
    return Chats(open_storage(checkpointer))
