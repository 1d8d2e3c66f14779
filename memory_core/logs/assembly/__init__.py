"""The third stage: joins the logs that continue each other, folds each into turns, and numbers them."""

from collections import Counter
from dataclasses import replace
from itertools import pairwise
from pathlib import PurePath

from memory_core.logs.assembly.folding import conversation_of
from memory_core.logs.assembly.joining import joined
from memory_core.logs.doubts import doubts_of, is_mostly_aside
from memory_core.logs.reading import Contents, Conversation, LeftOut, LogEntry, MessageLog, Reading
from memory_core.logs.refusals import at, attempt, nothing_recorded, require_one
from memory_core.text.language import labelled, ngettext


def folded(contents: Contents) -> Contents:
    """With each log that needs no joining as a conversation."""
    for index, item in enumerate(contents.items):
        if isinstance(item, MessageLog) and item.is_whole:
            contents.items[index] = attempt(_checked, item, place=item.place)
    return contents


def _checked(log: MessageLog) -> Conversation:
    _let_the_system_reply(log.entries)
    found = conversation_of(log)
    return replace(found, caveats=(*found.caveats, *doubts_of(log, found.script))) if found.script else found


def _let_the_system_reply(entries: list[LogEntry]) -> None:
    """Read "system" as the assistant where it answers the user and nobody else does, as in dialogue data sets."""
    kinds = [entry.kind for entry in entries if entry.kind != "omitted"]
    replies = sum(pair == ("user", "system") for pair in pairwise(kinds))
    # A prompt, a question and one reminder are a request that has no reply yet.
    if set(kinds) == {"user", "system"} and replies > (kinds[0] == "system") and 2 * replies >= kinds.count("user"):
        for entry in entries:
            entry.kind = "assistant" if entry.kind == "system" else entry.kind


def reading_of(files: list[tuple[str, Contents]], warnings: list[str]) -> Reading:
    """Joins, numbers and titles the conversations in the contents of these named files."""
    formats = dict.fromkeys(name for _name, contents in files for name in contents.formats)
    names = [name for name, contents in files for _item in contents.items]
    items = dict(enumerate(item for _name, contents in files for item in contents.items))
    records = {place: item for place, item in items.items() if isinstance(item, MessageLog)}
    unread = [log.unread for log in records.values() if log.is_aside and not log.entries]
    empty = {log.trace for log in records.values() if log.is_root}
    empty -= {"", *(log.trace for log in records.values() if log.entries or log.is_aside)}
    logs, used, aside = joined(records)
    found = {place: item for place, item in items.items() if isinstance(item, Conversation)}
    found |= {place: attempt(_checked, log) for place, log in logs.items()}
    with at(files[0][0]):
        if not found and formats:
            raise nothing_recorded(", ".join(formats))
        require_one([found[place] for place in sorted(found)])
    if used > len(logs):
        warnings.append(
            ngettext(
                "{records} records repeat or continue each other, and were read as {n} conversation.",
                "{records} records repeat or continue each other, and were read as {n} conversations.",
                len(logs),
                records=f"{used:,}",
            )
        )
    left_out = LeftOut()
    left_out.count("side request", aside)
    for kind in unread:
        left_out.count(kind)
    left_out.count("empty trace", len(empty))
    misread = {name for name, contents in files if contents.is_mostly_unread}
    if is_mostly_aside(records.values(), logs.values()):
        misread |= {names[place] for place, log in logs.items() if log.trace}
    for name, contents in files:
        left_out.include(contents.left_out)
        warnings += [labelled(name, text) if len(files) > 1 else text for text in contents.warnings]
    sizes, counts = Counter(names[place] for place in found), Counter[str]()
    conversations = []
    for number, place in enumerate(sorted(found), 1):
        name, script = names[place], found[place].script
        counts[name] += 1
        if script and not script.title and (stem := PurePath(name).stem):
            script = script.model_copy(update={"title": f"{stem} {counts[name]}" if sizes[name] > 1 else stem})
        caveats = tuple(dict.fromkeys(found[place].caveats + ("unread",) * bool(script and name in misread)))
        conversations.append(replace(found[place], number=number, script=script, caveats=caveats))
    return Reading(", ".join(formats), tuple(conversations), left_out.texts(), tuple(warnings))
