"""A loopback server that speaks OpenAI's chat protocol, refuses what OpenAI refuses, and keeps every request."""

import json
import re
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from langchain_core.messages import convert_to_messages

from memory_core.models.choice import real_model
from memory_core.models.offline import reply_to


@dataclass
class Reply:
    """What to answer with. With neither text nor calls, the offline model's rules answer."""

    text: str | None = None
    calls: list = field(default_factory=list)  # (name, args) pairs
    status: int = 200  # For an error, `text` is its message.
    usage: dict | None = None
    delay: float = 0
    cut_off: bool = False
    running_usage: bool = False  # Every chunk of the stream repeats the usage.
    hold: threading.Event | None = None  # The stream waits for this after its first word.


def history_problem(messages):
    unanswered = set()
    for message in messages:
        if message["role"] == "tool":
            if message["tool_call_id"] not in unanswered:
                return "messages with role 'tool' must be a response to a preceding message with 'tool_calls'"
            unanswered.remove(message["tool_call_id"])
        elif unanswered:
            break
        else:
            unanswered = {call["id"] for call in message.get("tool_calls") or ()}
    return "an assistant message with 'tool_calls' must be followed by tool messages" if unanswered else None


def is_summary(request):
    return (request["messages"][-1]["content"] or "").startswith("<conversation>")


def text_of(request):
    return "\n".join(message["content"] or "" for message in request["messages"])


class Endpoint(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests = []
        self.keys = []
        self.headers = []
        self.refused = []
        self.queue = []  # Replies to give first, in order.
        self.respond = lambda request: Reply()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def model(self, name="big", **options):
        return real_model(name, self.url, **options)

    @property
    def agent_requests(self):
        return [request for request in self.requests if not is_summary(request)]

    def stop(self):
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def do_POST(self):
        server = self.server
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server.requests.append(request)
        server.keys.append(self.headers.get("Authorization", "").removeprefix("Bearer "))
        server.headers.append(dict(self.headers))
        if problem := history_problem(request["messages"]):
            server.refused.append(problem)
            reply = Reply(problem, status=400)
        else:
            reply = server.queue.pop(0) if server.queue else server.respond(request)
        time.sleep(reply.delay)
        with suppress(ConnectionError):  # The client may have timed out or been killed.
            self.answer(request, reply)

    def answer(self, request, reply):
        if reply.status != 200:
            self.start(reply.status, "application/json")
            self.wfile.write(json.dumps({"error": {"message": reply.text or "refused"}}).encode())
            return
        text, calls = reply.text, reply.calls
        if text is None and not calls:
            tools = [tool["function"] for tool in request.get("tools", ())]
            ruled = reply_to(convert_to_messages(request["messages"]), tools)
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
        head = {"id": "reply", "model": request["model"]}
        finish = {"index": 0, "finish_reason": "tool_calls" if made else "stop"}
        if not request.get("stream"):
            message = {"role": "assistant", "content": text, **({"tool_calls": made} if made else {})}
            self.start(200, "application/json")
            self.wfile.write(
                json.dumps({**head, "choices": [{**finish, "message": message}], "usage": reply.usage}).encode()
            )
            return
        self.start(200, "text/event-stream")
        head |= {"usage": reply.usage} if reply.running_usage else {}
        deltas = [{"content": word} for word in re.findall(r"\S+\s*", text or "")] + [{"tool_calls": [c]} for c in made]
        for delta in deltas:
            self.event({**head, "choices": [{"index": 0, "delta": {"role": "assistant", **delta}}]})
            if reply.cut_off:
                return
            if reply.hold:
                reply.hold.wait(60)
        self.event({**head, "choices": [{**finish, "delta": {"role": "assistant"}}]})
        if reply.usage and request.get("stream_options", {}).get("include_usage"):
            self.event({**head, "choices": [], "usage": reply.usage})
        self.wfile.write(b"data: [DONE]\n\n")

    def start(self, status, content_type):
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("retry-after-ms", "1")
        self.end_headers()

    def event(self, data):
        self.wfile.write(f"data: {json.dumps(data)}\n\n".encode())
