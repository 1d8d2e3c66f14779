"""Joins the logs that continue each other, turns each into a script, and numbers them. This is the last stage."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from pathlib import PurePath

from memory_core.logs.assembly.joining import join_logs
from memory_core.logs.assembly.turns import build_conversation
from memory_core.logs.doubts import doubts_of, is_mostly_aside
from memory_core.logs.reading import Contents, Conversation, LeftOut, LogEntry, MessageLog, Reading
from memory_core.logs.refusals import attempt, locating_errors, nothing_recorded, require_one
from memory_core.text.language import labelled, ngettext


def convert_whole_logs(contents: Contents) -> Contents:
    """Replace each log that needs no joining with its conversation, and return the contents."""
    for index, item in enumerate(contents.items):
        if isinstance(item, MessageLog) and item.is_whole:
            contents.items[index] = attempt(_checked_conversation, item, place=item.place)
    return contents


def _checked_conversation(log: MessageLog) -> Conversation:
    """Turn a log into a conversation, with a caveat for each sign that it was misread."""
    _read_system_replies_as_assistant(log.entries)
    conversation = build_conversation(log)
    if not conversation.script:
        return conversation
    return replace(conversation, caveats=(*conversation.caveats, *doubts_of(log, conversation.script)))


def _read_system_replies_as_assistant(entries: list[LogEntry]) -> None:
    """Read "system" as the assistant where it answers the user and nobody else does, as in dialogue data sets."""
    kinds = [entry.kind for entry in entries if entry.kind != "omitted"]
    replies = sum(pair == ("user", "system") for pair in pairwise(kinds))
    # A prompt, a question and one reminder are a request that has no reply yet.
    has_only_a_reminder = replies <= (1 if kinds[:1] == ["system"] else 0)
    if set(kinds) == {"user", "system"} and not has_only_a_reminder and 2 * replies >= kinds.count("user"):
        for entry in entries:
            entry.kind = "assistant" if entry.kind == "system" else entry.kind


def assemble_reading(files: list[tuple[str, Contents]], warnings: list[str]) -> Reading:
    """Join, number and title the conversations of several files. Raise InputError if none can be read.

    Args:
        files: Each file's name and contents.
        warnings: What has gone wrong so far. The files' own warnings are added to it.
    """
    formats = ", ".join(dict.fromkeys(name for _file, contents in files for name in contents.formats))
    # An item is known by its place among the items of all the files.
    file_names = [name for name, contents in files for _item in contents.items]
    items = dict(enumerate(item for _name, contents in files for item in contents.items))
    records = {place: item for place, item in items.items() if isinstance(item, MessageLog)}
    without_messages = _count_records_without_messages(list(records.values()))
    logs, records_used, side_requests = join_logs(records)
    conversations = {place: item for place, item in items.items() if isinstance(item, Conversation)}
    conversations |= {place: attempt(_checked_conversation, log) for place, log in logs.items()}
    in_order = [(file_names[place], conversations[place]) for place in sorted(conversations)]
    with locating_errors(files[0][0]):
        if not conversations and formats:
            raise nothing_recorded(formats)
        require_one([conversation for _name, conversation in in_order])
    if records_used > len(logs):
        warnings.append(
            ngettext(
                "{records} records repeat or continue each other, and were read as {n} conversation.",
                "{records} records repeat or continue each other, and were read as {n} conversations.",
                len(logs),
                records=f"{records_used:,}",
            )
        )
    left_out = LeftOut()
    left_out.count("side request", side_requests)
    left_out.include(without_messages)
    for name, contents in files:
        left_out.include(contents.left_out)
        warnings += [labelled(name, text) if len(files) > 1 else text for text in contents.warnings]
    misread_files = {name for name, contents in files if contents.is_mostly_unread}
    if is_mostly_aside(records.values(), logs.values()):
        misread_files |= {file_names[place] for place, log in logs.items() if log.trace}
    return Reading(formats, tuple(_numbered_and_titled(in_order, misread_files)), left_out.texts(), tuple(warnings))


def _count_records_without_messages(records: list[MessageLog]) -> LeftOut:
    """Count the requests and the whole traces that show no messages. Call it before joining, which changes records."""
    left_out = LeftOut()
    for log in records:
        if log.is_aside and not log.entries:
            left_out.count(log.left_out_as)
    traces = {log.trace for log in records if log.is_root and log.trace}
    traces_with_requests = {log.trace for log in records if log.entries or log.is_aside}
    left_out.count("empty trace", len(traces - traces_with_requests))
    return left_out


def _numbered_and_titled(
    conversations: list[tuple[str, Conversation]], misread_files: set[str]
) -> Iterator[Conversation]:
    """Number the conversations, title the untitled after their files, and mark those from misread files."""
    in_file = Counter(name for name, _conversation in conversations)
    seen_in_file: Counter[str] = Counter()
    for number, (name, conversation) in enumerate(conversations, 1):
        script, caveats = conversation.script, conversation.caveats
        seen_in_file[name] += 1
        if script and not script.title and (stem := PurePath(name).stem):
            script = script.model_copy(update={"title": f"{stem} {seen_in_file[name]}" if in_file[name] > 1 else stem})
        if script and name in misread_files:
            caveats += ("unread",)
        yield replace(conversation, number=number, script=script, caveats=tuple(dict.fromkeys(caveats)))
