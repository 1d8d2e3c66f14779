"""Sending stubs in place of bulky old text, with a tool that gives the text back."""

import time
import zlib
from bisect import bisect_left
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from itertools import accumulate, zip_longest
from typing import Annotated, Any, NotRequired

from langchain.agents.middleware import AgentState, ModelRequest
from langchain.agents.middleware.types import PrivateStateAttr
from langchain.tools import ToolRuntime
from langchain_core.messages import AIMessage, AnyMessage, HumanMessage
from langchain_core.tools import StructuredTool

from memory_core.middleware.blocks import MEDIA_BLOCKS, THINKING_BLOCKS, blocks_of, readable
from memory_core.middleware.shelf import LOOK_UP, as_text, read, search
from memory_core.middleware.shortening import FILLER, Shortening
from memory_core.middleware.tokens import count_tokens
from memory_core.middleware.turns import CountTokens, loaded, starts_turn

CACHE_READ, CACHE_WRITE = 0.1, 1.25
"""What a token costs, as a multiple of the input price."""
SHORT = 100
"""Tokens up to which a reply or a result stays whole. A stub takes about 35."""
SHORT_MESSAGE, LONG_PASTE = 300, 2000
"""Tokens up to which a user's message is the last to go, and above which it may get a stub."""
LONG_ARGUMENT, OPENING = 200, 60
"""Characters above which an argument gets a stub, and how many of them any stub shows."""
STUBS, WORK, REPLIES, USERS, NEVER = range(5)
"""A shelf has a mark for each of the first four. Steps before the first become stubs. Steps of the other three ranks
merge into ranges once they are before their own mark, which moves only past the hard limit, and in this order."""


class CondenseState(AgentState[Any]):
    shelf: NotRequired[Annotated[dict[str, Any], PrivateStateAttr]]
    """Changes only at a fold: its `marks`, the messages then `pinned`, and any `descriptions`."""
    shelf_meter: NotRequired[Annotated[list[float], PrivateStateAttr]]
    """When the last request was sent, and what not folding has cost so far."""


@dataclass
class Step:
    """A message and the results of its calls, which are never parted."""

    refs: range
    """Their places among the stored messages."""
    rank: int
    whole: list[AnyMessage]
    short: list[AnyMessage]
    whole_tokens: int
    short_tokens: int


class Condense(Shortening):
    """Shelves bulky old text when that pays, and lets the agent look it up. The thread still stores every message.

    A fold needs `fold_tokens` of old messages, or a quarter of that once `cache_seconds` have emptied the prompt
    cache. A history above `limit_tokens` is folded at any cost. The results of `keep_tools` get no stubs, and with
    `keep_replies` nor do replies.
    """

    state_schema = CondenseState
    reading_price = 0.0
    """What a fold pays for each token that it shelves."""

    def __init__(
        self,
        *,
        fold_tokens: int = 4000,
        limit_tokens: int = 64_000,
        cache_seconds: float = 1800,
        keep_tools: Collection[str] = (),
        keep_replies: bool = False,
        count_tokens: CountTokens = count_tokens,
        clock: Callable[[], float] = time.time,
    ) -> None:
        self.fold_tokens = fold_tokens
        self.limit_tokens = limit_tokens
        self.cache_seconds = cache_seconds
        self.keep_tools = keep_tools
        self.keep_replies = keep_replies
        self.count_tokens = loaded(count_tokens)
        self.clock = clock
        self.tools = [StructuredTool.from_function(self.look_up, name=LOOK_UP)]

    def look_up(self, runtime: ToolRuntime[Any, Any], words: str = "", ref: int | None = None, start: int = 0) -> Any:
        """Returns shelved text of this conversation, word for word. Give `ref` to read one message from character
        `start`, or `words` to search. Look before you quote, edit or rely on shelved text."""
        stored, shelf = runtime.state["messages"], runtime.state.get("shelf", {})
        if ref is not None and not 0 <= ref < len(stored):
            return f"There is no ref {ref}."
        if ref is not None and not words:
            # Pictures come back only from a tool, since some providers take none in a tool's result.
            pictures = blocks_of(stored[ref], MEDIA_BLOCKS) if stored[ref].type == "tool" and not start else []
            text = read(stored, ref, start)
            return [{"type": "text", "text": text}, *pictures] if pictures else text
        sent = set(map(id, self._sent(self._steps(stored, stored, shelf), self._marks(stored, shelf))))
        in_sight = {ref for ref, message in enumerate(stored) if id(message) in sent}
        return search(stored, words, range(len(stored)) if ref is None else [ref], in_sight)

    def prepare(self, request: ModelRequest[Any]) -> tuple[ModelRequest[Any], dict[str, Any]]:
        state: Any = request.state
        stored, shelf, now = state["messages"], state.get("shelf", {}), self.clock()
        steps, marks = self._steps(request.messages, stored, shelf), self._marks(stored, shelf)
        sent_at, spent = state.get("shelf_meter", (now - self.cache_seconds, 0.0))
        cold, cut = now - sent_at >= self.cache_seconds, self._recent_start(steps)
        block = [step for step in steps if marks[STUBS] <= step.refs.start < cut]
        size, old = self._size(steps, marks), sum(step.whole_tokens for step in block)
        saving = old - sum(step.short_tokens for step in block)
        # Nobody knows how long a conversation will last, so fold once not folding has cost as much as a fold.
        spent += saving * (CACHE_WRITE if cold else CACHE_READ)
        price = (0 if cold else (size - saving) * (CACHE_WRITE - CACHE_READ)) + saving * self.reading_price
        pays = old >= self.fold_tokens / (4 if cold else 1) and saving > old / 10 and spent >= price
        update: dict[str, Any] = {}
        if pays or size > self.limit_tokens:
            update["shelf"] = shelf = self._fold(request.messages, stored, shelf, cut)
            steps, marks, spent = self._steps(request.messages, stored, shelf), self._marks(stored, shelf), 0.0
        sent = self._sent(steps, marks)
        # The tool's definition is billed too, so it is offered only once there is something to look up.
        tools = [tool for tool in request.tools if sent != request.messages or getattr(tool, "name", "") != LOOK_UP]
        return request.override(messages=sent, tools=tools), update | {"shelf_meter": [now, spent]}

    def _recent_start(self, steps: list[Step]) -> int:
        """The latest reply or step is recent, and so is what comes before it up to a quarter of a fold."""
        latest = max((n for n, step in enumerate(steps) if step.whole[0].type == "ai"), default=0)
        left = list(accumulate(step.whole_tokens for step in reversed(steps)))[::-1]
        recent = min(self.fold_tokens, self.limit_tokens // 2) / 4
        return steps[next((n for n in range(latest) if left[n] <= recent), latest)].refs.start

    def _fold(self, messages: list[AnyMessage], stored: list[AnyMessage], shelf: Any, cut: int) -> dict[str, Any]:
        shelf = shelf | {"pinned": self._in_use(messages)}
        steps, marks = self._steps(messages, stored, shelf), self._marks(stored, shelf)
        was_over = self._size(steps, marks) > self.limit_tokens
        marks[STUBS] = max(marks[STUBS], cut)
        recent = self._size([step for step in steps if step.refs.start >= cut], marks)
        if recent > self.limit_tokens * 3 / 4 and self._size(steps, marks) > self.limit_tokens:
            marks[STUBS] = len(stored)
        shelved = [step for step in steps if step.refs.start < marks[STUBS]]
        texts = [
            readable(one) for step in shelved for one, stub in zip(step.whole, step.short, strict=True) if one != stub
        ]
        shelf["descriptions"] = self.describe(texts, shelf.get("descriptions", {}))
        steps = self._steps(messages, stored, shelf)
        old = [step for step in steps if step.refs.start < cut]
        # Well below the limit, so that it is long before the next merge loses the cache again.
        room = min(self.limit_tokens // 2, self.limit_tokens - self._size(steps[len(old) :], marks))

        def fits(rank: int, mark: int) -> bool:
            return self._size(old, [*marks[:rank], mark, *marks[rank + 1 :]]) <= room

        for rank in (WORK, REPLIES, USERS) if was_over and self._size(steps, marks) > self.limit_tokens * 3 / 4 else ():
            marks[rank] = bisect_left(range(cut), True, marks[rank], key=lambda mark: fits(rank, mark))
        return {**shelf, "marks": [stored[mark - 1].id if mark else "" for mark in marks]}

    def describe(self, texts: list[str], known: dict[str, str]) -> dict[str, str]:
        """Descriptions for stubs to show, by their texts' `checksum`. Without one, a stub shows how its text begins."""
        return {}

    def _marks(self, stored: list[AnyMessage], shelf: Any) -> list[int]:
        """Each is kept as the id of the message before it, since deleting a message moves those after it."""
        after = {message.id: ref for ref, message in enumerate(stored, 1)}
        return [after.get(id, 0) for id in shelf.get("marks", [""] * NEVER)]

    def _in_use(self, messages: list[AnyMessage]) -> list[str | None]:
        """The user's latest message, the reply that it answers, the turn's first thinking, and a fresh look-up."""
        asked = max((n for n, message in enumerate(messages) if starts_turn(message)), default=0)
        latest = max((n for n, message in enumerate(messages) if message.type == "ai"), default=0)
        wanted = [message for message in messages[max(asked - 1, 0) : asked + 1] if message.type != "tool"]
        fitting = [message for message in wanted if self.count_tokens([message]) <= self.limit_tokens / 2]
        thinking = [message for message in messages[asked:] if blocks_of(message, THINKING_BLOCKS)][:1]
        return [one.id for one in (*fitting, *thinking, *(one for one in messages[latest:] if one.name == LOOK_UP))]

    def _steps(self, messages: list[AnyMessage], stored: list[AnyMessage], shelf: Any) -> list[Step]:
        refs = {message.id: ref for ref, message in enumerate(stored)}
        pinned, steps = {*shelf.get("pinned", ()), *self._in_use(messages)}, list[Step]()
        starts = [n for n, message in enumerate(messages) if message.type != "tool" or n == 0]
        for start, stop in zip(starts, [*starts[1:], len(messages)], strict=True):
            whole, ref = messages[start:stop], refs.get(messages[start].id, steps[-1].refs.stop if steps else 0)
            sizes = [self.count_tokens([message]) for message in whole]
            ranks = [
                NEVER if one.id in pinned or one.id not in refs else self._rank(one, tokens, tool)
                for one, tokens, tool in zip(whole, sizes, ["", *tool_names(whole)], strict=True)
            ]
            short = [
                stub_of(one, refs[one.id], tokens, shelf.get("descriptions", {})) if rank == STUBS else one
                for one, tokens, rank in zip(whole, sizes, ranks, strict=True)
            ]
            after = sum(sizes) if STUBS not in ranks else self.count_tokens(short)
            steps.append(Step(range(ref, ref + len(whole)), max(WORK, *ranks), whole, short, sum(sizes), after))
        return steps

    def _rank(self, message: AnyMessage, tokens: int, tool: str) -> int:
        """How late it goes. What ranks as STUBS gets one, and then merges with the WORK."""
        if message.type == "system":
            return NEVER
        if tokens > max(self.limit_tokens / 2, SHORT):
            return STUBS
        if message.type != "tool" and not isinstance(message.content, str):  # Pictures and thinking get no stubs.
            tokens = self.count_tokens([message.model_copy(update={"content": readable(message)})])
        if message.type == "human":
            is_short = tokens <= SHORT_MESSAGE or not starts_turn(message)
            return USERS if is_short else WORK if tokens <= LONG_PASTE else STUBS
        # LangChain marks what a person answered in a tool's place, such as their reason for rejecting the call.
        if tool in self.keep_tools or message.additional_kwargs.get("lc_source") == "hitl_interrupt_decision":
            return USERS
        if message.type == "ai" and not message.tool_calls and (tokens <= SHORT or self.keep_replies):
            return REPLIES
        return WORK if tokens <= SHORT else STUBS

    def _size(self, steps: list[Step], marks: list[int]) -> int:
        total = 0
        for part in arranged(steps, marks):
            if isinstance(part, range):
                total += self.count_tokens([FILLER, range_note(part)])
            else:
                total += part.short_tokens if part.refs.start < marks[STUBS] else part.whole_tokens
        return total

    def _sent(self, steps: list[Step], marks: list[int]) -> list[AnyMessage]:
        sent: list[AnyMessage] = []
        parts = arranged(steps, marks)
        for part, following in zip_longest(parts, parts[1:]):
            if isinstance(part, range):
                between = (
                    sent
                    and sent[-1].type != "ai"
                    and isinstance(following, Step)
                    and following.whole[0].type == "human"
                )
                sent.append(range_note(part, AIMessage if between else HumanMessage))
            else:
                sent += part.short if part.refs.start < marks[STUBS] else part.whole
        return sent


def arranged(steps: list[Step], marks: list[int]) -> list[Step | range]:
    """The steps, with each run of merged ones as a range of refs."""
    parts: list[Step | range] = []
    for step in steps:
        if step.rank == NEVER or step.refs.start >= marks[step.rank]:
            parts.append(step)
        elif parts and isinstance(last := parts[-1], range):
            parts[-1] = range(last.start, step.refs.stop)
        else:
            parts.append(step.refs)
    return parts


def range_note(refs: range, role: type[AIMessage | HumanMessage] = HumanMessage) -> AnyMessage:
    which = f"refs {refs[0]} to {refs[-1]}" if len(refs) > 1 else f"ref {refs[0]}"
    return role(f"[Shelved here, to be looked up: {which}.]", additional_kwargs={"lc_source": "note"})


def tool_names(step: Sequence[Any]) -> list[str]:
    """Of each result's call. Some servers give parallel calls one id, or none, and those are paired in order."""
    waiting, names = list(getattr(step[0], "tool_calls", ())), []
    for result in step[1:]:
        at = next((n for n, call in enumerate(waiting) if call["id"] == result.tool_call_id), 0)
        names.append(waiting.pop(at)["name"] if waiting else "")
    return names


def checksum(text: str) -> str:
    return str(zlib.crc32(text.encode(errors="replace")))


def stub_of(message: AnyMessage, ref: int, tokens: int, descriptions: dict[str, str]) -> AnyMessage:
    def stub(kind: str, text: str, shown: int = OPENING) -> str:
        described = descriptions.get(checksum(text)) if descriptions else None
        return f"[Shelved {kind}, ref {ref}. " + (f"{described}]" if described else f"It begins: {text[:shown]}…]")

    text = readable(message)
    if message.type == "human":
        return message.model_copy(update={"content": stub(f"message of {tokens} tokens", text, 5 * OPENING)})
    if message.type != "ai":
        content = (
            stub(f"result of {tokens} tokens", text) if message.name != LOOK_UP else "[Shelved. Look it up again.]"
        )
        return message.model_copy(update={"content": content})
    calls = [
        call
        | {
            "args": {
                name: stub("argument", as_text(value)) if len(as_text(value)) > LONG_ARGUMENT else value
                for name, value in call["args"].items()
            }
        }
        for call in message.tool_calls
    ]
    is_long = not calls or len(text) > 2 * LONG_ARGUMENT
    text = stub("reply", text) if is_long else text
    signed = [block for block in blocks_of(message, THINKING_BLOCKS) if "id" not in block]  # OpenAI's are held by id.
    blocks = [*signed, *([{"type": "text", "text": text}] if text else [])]
    return message.model_copy(update={"content": blocks if signed else text, "tool_calls": calls})
