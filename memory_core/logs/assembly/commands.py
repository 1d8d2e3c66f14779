"""Recovers the tool calls of agents that write commands in their replies, and get results in the user's name."""

import re
from dataclasses import replace
from itertools import pairwise

from memory_core.logs.reading import MESSAGE_KINDS, LogEntry, omitted

_RESULT_HEADING = r"\[\w+(?: [^\n]*)?\] Result:"
# What only a program puts around a result.
_WRAPPED_RESULT = re.compile(
    rf"\s*({_RESULT_HEADING}|<returncode>-?\d+</returncode>\s*(?:\n|<|$)|<exception>.*</exception>\s*<returncode>"
    r"|<(observation|tool_response|tool_result|function_results?)>(?s:.*)</\2>\s*$"
    r'|\{\s*"returncode":|OBSERVATION:\n|EXECUTION RESULT of \[|exitcode: -?\d+ \(execution )'
    r"|(?s:.*)\n\(Current directory: .*\)\nbash-\$\s*$"
)
# People also write "Observation:", but not to a model that labels its thoughts.
_OBSERVATION = re.compile(r"\s*(Call id: .*\s+)?Observation:")
_LABELLED_THOUGHT = re.compile(r"^(Thought:|THOUGHT:|Action:|DISCUSSION$)", re.MULTILINE)
# What an agent's software answers when a reply holds no valid command.
_FORMAT_COMPLAINT = re.compile(
    r"\s*(The last command <command>|Please always provide EXACTLY ONE|Format error:|\[ERROR\] You did not use a tool"
    r"|Your output was not formatted correctly)"
)
# A command in a code block, in a tag, or after ReAct's "Action:".
_COMMAND = re.compile(
    r"(?P<fence>`{3,})(?P<language>\w*)[ \t]*\n(?P<code>.*?)\n(?P=fence)[ \t]*$"
    r"|<(?!think|thought)(?P<tag>\w+)(=(?P<function>[\w.-]+))?>(?P<body>.*?)</(?P=tag)>"
    r"|^Action: *(?P<action>\w+)(?P<input>.*)",
    re.DOTALL | re.MULTILINE,
)
_TYPED_BY_USER = re.compile(r"^<(task|feedback|answer|user_message)>\n(.*?)\n</\1>", re.DOTALL | re.MULTILINE)


def with_commands_as_calls(entries: list[LogEntry]) -> list[LogEntry]:
    """Rewrite commands as calls, and their output as results, if at least half of the replies get such output."""
    messages = [entry for entry in entries if entry.kind in MESSAGE_KINDS]
    pairs = [pair for pair in pairwise(messages) if pair[0].kind in ("assistant", "call") and pair[1].kind == "user"]
    if not pairs or sum(_is_result(*pair) for pair in pairs) < len(pairs) / 2:
        return entries
    replacements = _replacements(messages)
    # Requests hold their own copies of the messages, which are known by their text.
    by_text = {(entry.kind, entry.text): replacements[id(entry)] for entry in messages if id(entry) in replacements}
    for entry in entries:
        if entry.sent:
            entry.sent = [new for old in entry.sent for new in by_text.get((old.kind, old.text), [old])]
    return [new for entry in entries for new in replacements.get(id(entry), [entry])]


def _replacements(messages: list[LogEntry]) -> dict[int, list[LogEntry]]:
    """Return what replaces each command, result and complaint about the format, by the `id` of its entry."""
    task = _TYPED_BY_USER.fullmatch(messages[0].text.strip())
    replacements = {id(messages[0]): [replace(messages[0], text=task[2])]} if task else {}
    for reply, following in pairwise(messages):
        if reply.kind not in ("assistant", "call") or following.kind not in ("user", "tool"):
            continue
        command = _split_command(reply)
        is_complaint = bool(_FORMAT_COMPLAINT.match(following.text))
        is_submitted = following is messages[-1] and bool(re.search(r"FINAL_OUTPUT|^submit$", reply.text, re.MULTILINE))
        if command and (following.kind == "tool" or is_complaint or is_submitted or _is_result(reply, following)):
            replacements[id(following)] = _split_results(following, may_be_several=reply.kind == "call")
            if reply.kind == "assistant":
                replacements[id(reply)] = command
        elif is_complaint:
            replacements[id(following)] = omitted("inserted")
    return replacements


def _is_result(reply: LogEntry, following: LogEntry) -> bool:
    """Return whether the reply holds a command, and the following message is wrapped as a program's output."""
    is_wrapped_as_output = _WRAPPED_RESULT.match(following.text) or (
        _OBSERVATION.match(following.text) and _LABELLED_THOUGHT.search(reply.text)
    )
    return bool(is_wrapped_as_output and _split_command(reply))


def _split_command(reply: LogEntry) -> list[LogEntry]:
    """Split a reply into its words and a call, which is its last command. Return nothing if it has no command."""
    if reply.kind == "call":
        return [reply]
    if not (matches := list(_COMMAND.finditer(reply.text))):
        return []
    match = matches[-1]
    name = match["function"] or match["tag"] or match["action"] or match["language"] or "run"
    command = (match["code"] or match["body"] or match["input"] or "").strip()
    words = (reply.text[: match.start()] + reply.text[match.end() :]).strip()
    call = LogEntry("call", name, data={"command": command}, time=reply.time)
    return [replace(reply, text=words), call] if words else [call]


def _split_results(message: LogEntry, may_be_several: bool) -> list[LogEntry]:
    """Split a message into tool results, followed by anything that the user typed in answer to a tool."""
    if message.kind == "tool":
        return [message]
    headings = re.finditer(f"(?m)^{_RESULT_HEADING}", message.text) if may_be_several else ()
    starts = [heading.start() for heading in headings if heading.start()]
    texts = [message.text[start:end] for start, end in pairwise([0, *starts, None])]
    typed = []
    if re.match(r"\[(attempt_completion|ask_followup|plan_mode)", message.text):  # Cline's tools that ask the user.
        typed = [replace(message, text=match[2]) for match in _TYPED_BY_USER.finditer(message.text)]
    if typed:
        texts = [_TYPED_BY_USER.sub("", text) for text in texts]
    return [replace(message, kind="tool", text=text) for text in texts] + typed
