"""Anthropic's Messages API on loopback: its rules for thinking, and a prompt cache that it keeps and bills."""

import json
import re
import threading
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from memory_core.middleware.tokens import count_text
from tests.support.endpoint import Reply

BETA = "thinking-binding-controls-2026-08-01"
BINDING = ("claude-sonnet-5-5", "claude-opus-5-5", "claude-fable-5-1")
CACHE_MINIMUM, LOOK_BACK, PICTURE = 1024, 20, 1500
LIFETIMES = {"5m": 300, "1h": 3600}
DOLLARS = {"input": 3, "output": 15, "read": 0.3, "5m": 3.75, "1h": 6}
"""For a million tokens of claude-sonnet-4-6."""


def blocks_in(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content or []


def flattened(request):
    """Each block with its role, in the order that the cache and a signature see them."""
    return [
        *(("tool", tool) for tool in request.get("tools", ())),
        *(("system", block) for block in blocks_in(request.get("system"))),
        *((message["role"], block) for message in request["messages"] for block in blocks_in(message["content"])),
    ]


def digests(blocks):
    """Of every prefix, the empty one first."""
    found = [""]
    for role, block in blocks:
        plain = {key: value for key, value in block.items() if key != "cache_control"}
        found.append(sha256(json.dumps([found[-1], role, plain], sort_keys=True).encode()).hexdigest())
    return found


def text_in(block):
    if block.get("type") == "tool_result":
        return "\n".join(map(text_in, blocks_in(block.get("content"))))
    if block.get("type") == "tool_use":
        return f"{block['name']} {json.dumps(block['input'], ensure_ascii=False)}"
    return block.get("text") or block.get("thinking") or block.get("description") or ""


class Anthropic(ThreadingHTTPServer):
    def __init__(self, ratio=1.0):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests, self.refused, self.usages = [], [], []
        self.respond = lambda request: Reply("Fine.")
        self.now, self.ratio, self.cached = 0, ratio, {}
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def stop(self):
        self.shutdown()
        self.server_close()

    @property
    def bill(self):
        def cost(usage):
            written = usage["cache_creation"]
            counts = {
                "input": usage["input_tokens"],
                "output": usage["output_tokens"],
                "read": usage["cache_read_input_tokens"],
            }
            counts |= {ttl: written[f"ephemeral_{ttl}_input_tokens"] for ttl in LIFETIMES}
            return sum(DOLLARS[kind] * count for kind, count in counts.items()) / 1e6

        return sum(map(cost, self.usages))

    def tokens(self, block):
        return round(self.ratio * (4 + count_text(text_in(block)))) + PICTURE * (block.get("type") == "image")

    def problem(self, request, betas):
        messages, thinking = request["messages"], request.get("thinking") or {}
        if not re.fullmatch(r"claude-[a-z0-9-]+", request["model"]):
            return f"model: {request['model']}"
        if messages[0]["role"] != "user" or messages[-1]["role"] != "user":
            return "The conversation must begin and end with a user message."
        if "block_binding" in thinking and BETA not in betas:
            return "thinking.block_binding: Extra inputs are not permitted"
        if thinking.get("type") == "adaptive" and request["model"].endswith("-4-5"):
            return "adaptive thinking is not supported on this model"
        if any(block.get("type") == "text" and not block["text"].strip() for _, block in flattened(request)):
            return "text content blocks must be non-empty"
        for before, message in zip([{"content": []}, *messages], [*messages, {"content": []}], strict=True):
            calls = [block["id"] for block in blocks_in(before["content"]) if block["type"] == "tool_use"]
            results = [
                block["tool_use_id"] for block in blocks_in(message["content"]) if block["type"] == "tool_result"
            ]
            if calls != results:
                return "Each tool_use block must have a corresponding tool_result block in the next message."
        if thinking.get("type") == "enabled":
            turn = messages[self.turn_start(messages) + 1 :]
            if turn and blocks_in(turn[0]["content"])[0]["type"] != "thinking":
                return "When thinking is enabled, a final assistant message must start with a thinking block."
        if request["model"] in BINDING:
            blocks = flattened(request)
            stale = [
                b
                for (_, b), prefix in zip(blocks, digests(blocks), strict=False)
                if b.get("signature", prefix) != prefix
            ]
            if stale and thinking.get("block_binding", {}).get("prefix_mismatch_behavior") != "drop_block":
                return "Invalid `signature` in `thinking` block. The block is bound to a different conversation."
        return None

    @staticmethod
    def turn_start(messages):
        """The latest user message that holds no tool result."""
        kinds = [{block["type"] for block in blocks_in(message["content"])} for message in messages]
        return max(
            n for n, message in enumerate(messages) if message["role"] == "user" and "tool_result" not in kinds[n]
        )

    def use_cache(self, request):
        blocks = flattened(request)
        prefixes, sizes = digests(blocks), [0]
        for _, block in blocks:
            sizes.append(sizes[-1] + self.tokens(block))
        marks = {n: block["cache_control"] for n, (_, block) in enumerate(blocks, 1) if "cache_control" in block}
        marks |= {len(blocks): request["cache_control"]} if "cache_control" in request else {}
        marks = {n: mark.get("ttl", "5m") for n, mark in marks.items() if sizes[n] >= CACHE_MINIMUM}
        reach = {n for mark in marks for n in range(max(mark - LOOK_BACK + 1, 0), mark + 1)}
        hit = max((n for n in reach if self.cached.get(prefixes[n], -1) >= self.now), default=0)
        last = max(marks, default=0)
        ttl = marks.get(last, "5m")
        self.cached |= {prefixes[n]: self.now + LIFETIMES[ttl] for n in (hit, *marks) if n}
        written = sizes[last] - sizes[hit]
        return {
            "input_tokens": sizes[-1] - sizes[last],
            "cache_read_input_tokens": sizes[hit],
            "cache_creation_input_tokens": written,
            "cache_creation": {f"ephemeral_{one}_input_tokens": written * (one == ttl) for one in LIFETIMES},
        }

    def answer(self, request):
        reply, messages = self.respond(request), request["messages"]
        content = [{"type": "text", "text": reply.text}] if reply.text else []
        for number, (name, args) in enumerate(reply.calls):
            content.append(
                {"type": "tool_use", "id": f"toolu_{len(self.requests)}_{number}", "name": name, "input": args}
            )
        opens_turn = self.turn_start(messages) == len(messages) - 1
        if request["model"] in BINDING or (request.get("thinking", {}).get("type") == "enabled" and opens_turn):
            content.insert(0, {"type": "thinking", "thinking": "Hmm.", "signature": digests(flattened(request))[-1]})
        usage = self.use_cache(request) | {"output_tokens": sum(self.tokens(block) - 4 for block in content)}
        self.usages.append(usage)
        ending = reply.finish or ("tool_use" if reply.calls else "end_turn")
        head = {"id": f"msg_{len(self.requests)}", "type": "message", "role": "assistant", "model": request["model"]}
        return head | {"content": content, "stop_reason": ending, "usage": usage}


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        if problem := self.server.problem(request, self.headers.get("anthropic-beta", "")):
            self.server.refused.append(problem)
        error = {"type": "error", "error": {"type": "invalid_request_error", "message": problem}}
        body = json.dumps(error if problem else self.server.answer(request)).encode()
        self.send_response(400 if problem else 200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(body)
