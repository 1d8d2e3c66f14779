"""A loopback model hub, which serves files as the Hugging Face hub does: large ones through a redirect, with ranges."""

import hashlib
import json
import os
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from memory_core.lab.models.local import files
from memory_core.lab.models.local.download import Download

TINY = "HuggingFaceTB/SmolLM2-135M-Instruct"
WEIGHTS = bytes(range(256)) * 12_000
NOT_A_MODEL = {"config.json": b"{}", "tokenizer.json": b"{}", "model.safetensors": WEIGHTS}


class Hub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.models = dict.fromkeys([files.DEFAULT, TINY, "acme/chat"], NOT_A_MODEL)
        self.revision = "a1" * 20
        self.requests = []  # (method, path, headers)
        self.honours_ranges = True
        self.halfway = ""  # With "hang" or "drop", that happens in the middle of the weights.
        self.damages = False
        self.released = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    @property
    def ranges(self):
        """What each request for the weights asked for."""
        return [h.get("Range") for method, path, h in self.requests if method == "GET" and path.startswith("/cdn/")]

    def stop(self):
        self.released.set()
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def do_GET(self):
        self.server.requests.append((self.command, self.path, dict(self.headers)))
        path = self.path.removeprefix("/cdn").removeprefix("/api/models").strip("/").split("/")
        model = self.server.models.get("/".join(path[:2]))
        with suppress(ConnectionError):
            if model is None:
                self.start(401, 0)  # The hub does not reveal whether a private model exists.
            elif self.path.startswith("/api/"):
                listing = {"sha": self.server.revision, "siblings": [{"rfilename": name} for name in model]}
                self.whole(json.dumps(listing).encode())
            elif self.path.startswith("/cdn/"):
                self.weights(model[path[-1]])
            elif path[-1].endswith(".safetensors"):
                checksum = hashlib.sha256(model[path[-1]]).hexdigest()
                self.start(302, 0, {"Location": f"/cdn{self.path}", "X-Linked-Etag": f'"{checksum}"'})
            else:
                self.whole(model[path[-1]])

    do_HEAD = do_GET

    def start(self, status, length, headers=()):
        self.send_response(status)
        for name, value in {"Content-Length": str(length), **dict(headers)}.items():
            self.send_header(name, value)
        self.end_headers()

    def whole(self, body):
        self.start(200, len(body))
        self.wfile.write(body if self.command == "GET" else b"")

    def weights(self, body):
        hub, asked = self.server, self.headers.get("Range")
        start = int(asked.removeprefix("bytes=").rstrip("-")) if asked and hub.honours_ranges else 0
        self.start(206 if start else 200, len(body) - start, {"ETag": f'"{"f" * 64}"'})  # Not the file's checksum.
        if self.command == "HEAD":
            return
        body = body[::-1] if hub.damages else body
        if not hub.halfway:
            self.wfile.write(body[start:])
            return
        self.wfile.write(body[start : len(body) // 2])
        if hub.halfway == "hang":
            hub.released.wait(120)


@pytest.fixture
def hub(monkeypatch):
    pytest.importorskip("mistralrs")
    server = Hub()
    monkeypatch.setenv("HF_ENDPOINT", server.url)
    yield server
    server.stop()


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory):
    """The folder of the 135M model, downloaded afresh from the real hub. Only slow tests may ask for it."""
    assert os.environ.get("MEMORY_LAB_TEST_ALL")
    pytest.importorskip("mistralrs")
    os.environ["CANDLE_NUM_THREADS"] = "1"  # Beside other tests, threads would mostly wait for each other.
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MEMORY_LAB_HOME", str(tmp_path_factory.mktemp("tiny")))
        Download(f"local:{TINY}").run()
        return files.folder_of(f"local:{TINY}")
