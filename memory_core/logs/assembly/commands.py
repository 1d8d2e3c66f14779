"""Agents that write their commands in their replies, and get the results back in the user's name."""

import re
from dataclasses import replace
from itertools import pairwise

from memory_core.logs.reading import SAID, LogEntry, omitted

_HEADING = r"\[\w+(?: [^\n]*)?\] Result:"
# What only a program puts around a result.
_RESULT = re.compile(
    rf"\s*({_HEADING}|<returncode>-?\d+</returncode>\s*(?:\n|<|$)|<exception>.*</exception>\s*<returncode>"
    r"|<(observation|tool_response|tool_result|function_results?)>(?s:.*)</\2>\s*$"
    r'|\{\s*"returncode":|OBSERVATION:\n|EXECUTION RESULT of \[|exitcode: -?\d+ \(execution )'
    r"|(?s:.*)\n\(Current directory: .*\)\nbash-\$\s*$"
)
# People write this too, but not to a model that labels its thoughts.
_OBSERVED = re.compile(r"\s*(Call id: .*\s+)?Observation:")
_THINKS = re.compile(r"^(Thought:|THOUGHT:|Action:|DISCUSSION$)", re.MULTILINE)
_COMPLAINT = re.compile(
    r"\s*(The last command <command>|Please always provide EXACTLY ONE|Format error:|\[ERROR\] You did not use a tool"
    r"|Your output was not formatted correctly)"
)
_COMMAND = re.compile(
    r"(?P<fence>`{3,})(?P<language>\w*)[ \t]*\n(?P<code>.*?)\n(?P=fence)[ \t]*$"
    r"|<(?!think|thought)(?P<tag>\w+)(=(?P<function>[\w.-]+))?>(?P<body>.*?)</(?P=tag)>"
    r"|^Action: *(?P<action>\w+)(?P<input>.*)",
    re.DOTALL | re.MULTILINE,
)
_TYPED = re.compile(r"^<(task|feedback|answer|user_message)>\n(.*?)\n</\1>", re.DOTALL | re.MULTILINE)


def with_commands(entries: list[LogEntry]) -> list[LogEntry]:
    """Unchanged, unless most of what follows the replies is a program's result."""
    said = [entry for entry in entries if entry.kind in SAID]
    pairs = [pair for pair in pairwise(said) if pair[0].kind in ("assistant", "call") and pair[1].kind == "user"]
    if 2 * sum(_is_result(*pair) for pair in pairs) < len(pairs) or not pairs:
        return entries
    task = _TYPED.fullmatch(said[0].text.strip())
    changed = {id(said[0]): [replace(said[0], text=task[2])]} if task else {}
    for reply, following in pairwise(said):
        if reply.kind not in ("assistant", "call") or following.kind not in ("user", "tool"):
            continue
        command = _command(reply)
        is_complaint = bool(_COMPLAINT.match(following.text))
        is_submitted = following is said[-1] and bool(re.search(r"FINAL_OUTPUT|^submit$", reply.text, re.MULTILINE))
        if command and (following.kind == "tool" or is_complaint or is_submitted or _is_result(reply, following)):
            changed[id(following)] = _results(following, reply.kind == "call")
            changed |= {id(reply): command} if reply.kind == "assistant" else {}
        elif is_complaint:
            changed[id(following)] = omitted("inserted")
    # Requests hold their own copies of the messages.
    by_words = {(one.kind, one.text): changed[id(one)] for one in said if id(one) in changed}
    for entry in entries:
        entry.sent = entry.sent and [new for old in entry.sent for new in by_words.get((old.kind, old.text), [old])]
    return [new for entry in entries for new in changed.get(id(entry), [entry])]


def _is_result(reply: LogEntry, following: LogEntry) -> bool:
    is_wrapped = _RESULT.match(following.text) or (_OBSERVED.match(following.text) and _THINKS.search(reply.text))
    return bool(is_wrapped and _command(reply))


def _command(reply: LogEntry) -> list[LogEntry]:
    """The reply as its words and a call, which is the last command in it."""
    if reply.kind == "call":
        return [reply]
    for found in list(_COMMAND.finditer(reply.text))[-1:]:
        name = found["function"] or found["tag"] or found["action"] or found["language"] or "run"
        command = (found["code"] or found["body"] or found["input"] or "").strip()
        words = (reply.text[: found.start()] + reply.text[found.end() :]).strip()
        call = LogEntry("call", name, data={"command": command}, time=reply.time)
        return [replace(reply, text=words), call] if words else [call]
    return []


def _results(message: LogEntry, are_several: bool) -> list[LogEntry]:
    if message.kind == "tool":
        return [message]
    starts = [found.start() for found in re.finditer(f"(?m)^{_HEADING}", message.text) if are_several and found.start()]
    # What the user typed in answer to a tool stands inside its result.
    asks = re.match(r"\[(attempt_completion|ask_followup|plan_mode)", message.text)
    typed = [replace(message, text=found[2]) for found in _TYPED.finditer(message.text) if asks]
    texts = [message.text[start:end] for start, end in pairwise([0, *starts, None])]
    return [replace(message, kind="tool", text=_TYPED.sub("", text) if typed else text) for text in texts] + typed
