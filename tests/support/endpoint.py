"""A loopback server that answers as a provider does, refuses what it refuses, and keeps every request."""

import json
import re
import threading
import time
import zlib
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from langchain_core.messages import convert_to_messages

from memory_core.lab.models.model_choice import real_model
from memory_core.lab.stand_in.model import reply_to
from memory_core.middleware.tokens import count_text
from tests.support.provider_rules import MODELS, RULES, SIGNED, thinks
from tests.support.responses_api import as_chat_request, as_response, response_events


@dataclass
class Reply:
    """What to answer with. With no text, calls or refusal, the offline model's rules answer."""

    text: str | None = None
    calls: list = field(default_factory=list)  # (name, args) pairs
    status: int = 200  # For an error, `text` is its message.
    usage: dict | None = None
    delay: float = 0
    cut_off: bool = False
    running_usage: bool = False  # Every chunk of the stream repeats the usage.
    hold: threading.Event | None = None  # The stream waits for this after its first word.
    finish: str | None = None  # "length" or "content_filter"
    refusal: str | None = None
    retry_after: float | str | None = None  # Without it, an error asks for a wait of one millisecond.
    hang: bool = False  # Nothing is sent until the server stops.
    raw: bytes | str | list | dict | None = None  # The whole body, streaming or not.
    content_type: str = "application/json"


def is_summary(request):
    return (request["messages"][-1]["content"] or "").startswith("<conversation>")


def text_of(request):
    return "\n".join(message["content"] or "" for message in request["messages"])


def refusing_summarised_histories(request):
    """Fails the runs that summarise, and no others."""
    return Reply("no credit", status=400) if "Here is a summary" in text_of(request) else Reply()


def bag_of_words(text):
    vector = [0.001] * 64
    for word in re.findall(r"\w+", text.lower()):
        vector[zlib.crc32(word.encode()) % 64] += 1
    return vector


def tokens_of(messages):
    return 3 + sum(4 + count_text(message["content"] or "") for message in messages)


class Endpoint(ThreadingHTTPServer):
    """Only the "openai" profile has /responses, whose requests are kept in the chat protocol's form too."""

    request_queue_size = 64

    def __init__(self, profile="compatible"):
        super().__init__(("127.0.0.1", 0), Handler)
        self.profile = profile
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests = []
        self.paths = []
        self.keys = []
        self.headers = []
        self.refused = []
        self.queue = []  # Replies to give first, in order.
        self.respond = lambda request: Reply()
        self.context = None  # With a size, old messages are dropped to fit, and only the usage shows it.
        self.embed = bag_of_words  # Or gives a Reply, to fail.
        self.embedded = []
        self.stopping = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def model(self, name=None, **options):
        return real_model(name or MODELS.get(self.profile, "big"), self.url, **options)

    @property
    def agent_requests(self):
        return [request for request in self.requests if not is_summary(request)]

    def stop(self):
        self.stopping.set()
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def do_POST(self):
        server, route = self.server, self.path.rpartition("/")[2]
        server.paths.append(route)
        with suppress(ConnectionError):  # The client may have timed out or been killed.
            body = self.rfile.read(length := int(self.headers["Content-Length"]))
            if len(body) < length:
                return
            request = json.loads(body)
            server.keys.append(self.headers.get("Authorization", "").removeprefix("Bearer "))
            server.headers.append(dict(self.headers))
            if route == "embeddings":
                self.embed(request)
            elif route != "responses":
                self.chat(request)
            elif server.profile == "openai":
                self.chat(as_chat_request(request))
            else:
                self.fail(Reply(status=404, raw="404 page not found", content_type="text/plain"))

    def embed(self, request):
        texts = [request["input"]] if isinstance(request["input"], str) else request["input"]
        self.server.embedded += texts
        vectors = list(map(self.server.embed, texts))
        if isinstance(vectors[0], Reply):
            self.fail(vectors[0])
        else:
            self.send({"data": [{"index": index, "embedding": vector} for index, vector in enumerate(vectors)]})

    def chat(self, request):
        server = self.server
        server.requests.append(request)
        if problem := RULES[server.profile](request):
            server.refused.append(problem)
            reply = Reply(problem, status=400)
        else:
            reply = server.queue.pop(0) if server.queue else server.respond(request)
        time.sleep(reply.delay)
        if reply.hang:
            server.stopping.wait(120)
        elif reply.status != 200 or reply.raw is not None:
            self.fail(reply)
        else:
            self.answer(request, reply)

    def fail(self, reply):
        body = {"error": {"message": reply.text or "refused"}}
        body = [body] if self.server.profile == "gemini" else body
        self.send(body if reply.raw is None else reply.raw, reply)

    def answer(self, request, reply):
        read = list(request["messages"])
        first = int(read[0]["role"] == "system")
        while self.server.context and tokens_of(read) > self.server.context and len(read) > first + 1:
            del read[first]
        message, usage = self.message(request, read, reply), reply.usage
        if self.server.context and not usage:
            usage = {"prompt_tokens": min(tokens_of(read), self.server.context), "completion_tokens": 5}
        finish = reply.finish or ("tool_calls" if "tool_calls" in message else "stop")
        if "input" in request:
            whole = as_response(request["model"], message, finish, usage)
            events = response_events(whole)
        else:
            choice = {"index": 0, "finish_reason": finish, "message": message}
            whole = {"id": "reply", "model": request["model"], "choices": [choice], "usage": usage}
            events = self.chunks(request, whole, reply.running_usage or self.server.profile == "gemini")
        if not request.get("stream"):
            self.send(whole)
            return
        self.start(Reply(content_type="text/event-stream"))
        for event in events:
            self.wfile.write(f"data: {json.dumps(event)}\n\n".encode())
            if "delta" in event or (event.get("choices") and "finish_reason" not in event["choices"][0]):
                if reply.cut_off:
                    return
                if reply.hold:
                    reply.hold.wait(60)
        self.wfile.write(b"" if "input" in request else b"data: [DONE]\n\n")

    def message(self, request, read, reply):
        text, calls = reply.text, reply.calls
        if reply.refusal:
            return {"role": "assistant", "content": None, "refusal": reply.refusal}
        if text is None and not calls:
            tools = [tool["function"] for tool in request.get("tools", ())]
            ruled = reply_to(convert_to_messages(read), tools)
            text, calls = ruled.text, [(call["name"], call["args"]) for call in ruled.tool_calls]
        made = [
            {
                "index": index,
                "id": f"call_{len(request['messages'])}_{index}",
                "type": "function",
                "function": {"name": name, "arguments": args if isinstance(args, str) else json.dumps(args)},
            }
            for index, (name, args) in enumerate(calls)
        ]
        if made and self.server.profile == "gemini":
            made[0]["extra_content"] = {"google": {"thought_signature": SIGNED}}
            made = [{name: value for name, value in call.items() if name != "index"} for call in made]
        reasoning = {"reasoning_content": "Hmm."} if self.server.profile == "deepseek" and thinks(request) else {}
        return {"role": "assistant", "content": text, **reasoning, **({"tool_calls": made} if made else {})}

    def chunks(self, request, whole, running_usage):
        [choice], usage = whole["choices"], whole["usage"]
        head = {"id": "reply", "model": whole["model"], **({"usage": usage} if running_usage else {})}
        deltas = [
            {name: word}
            for name in ("reasoning_content", "content", "refusal")
            for word in re.findall(r"\S+\s*|\s+", choice["message"].get(name) or "")
        ]
        for delta in deltas + [{"tool_calls": [call]} for call in choice["message"].get("tool_calls", ())]:
            yield {**head, "choices": [{"index": 0, "delta": {"role": "assistant", **delta}}]}
        last = {"index": 0, "finish_reason": choice["finish_reason"], "delta": {"role": "assistant"}}
        yield {**head, "choices": [last]}
        if usage and request.get("stream_options", {}).get("include_usage"):
            yield {**head, "choices": [], "usage": usage}

    def send(self, body, reply=None):
        self.start(reply or Reply())
        text = json.dumps(body) if isinstance(body, dict | list) else body
        self.wfile.write(text.encode() if isinstance(text, str) else text)

    def start(self, reply):
        self.send_response(reply.status)
        self.send_header("Content-Type", reply.content_type)
        if reply.retry_after is None:
            self.send_header("retry-after-ms", "1")
        elif reply.retry_after != "":
            self.send_header("Retry-After", str(reply.retry_after))
        self.end_headers()
