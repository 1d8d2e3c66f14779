"""Opens the conversations to compare, from a bundled name, files, a database or an upload, with their notes."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Literal

from memory_core.errors import InputError
from memory_core.logs.caveats import CAVEATS, DOUBTS, Caveats, caveat_words
from memory_core.logs.columns import Columns
from memory_core.logs.containers import text_of
from memory_core.logs.containers.documents import load_json, load_yaml
from memory_core.logs.containers.files import MAX_SAMPLED_BYTES, MAX_TOTAL_BYTES, File, on_disk, uploaded
from memory_core.logs.formats.request_logs import listed_tools
from memory_core.logs.reader import read_conversations, read_database, read_files
from memory_core.logs.reading import Conversation, Reading
from memory_core.logs.refusals import locating_errors
from memory_core.logs.script import Fact, Script, as_ran, per_script, tool_schema
from memory_core.logs.script_files import ReadingWarnings, script_to_yaml
from memory_core.text.cleaning import shorten, well_formed
from memory_core.text.language import N_, _, ngettext, os_reason, paragraph

NAMES = ("support", "trip-zh", "on-call", "requirements-zh", "tutor", "renovation", "moving-zh", "coding")
"""The names of the bundled scripts."""

_LIBRARY = Path(__file__).parent / "library"

Lack = Literal["system", "tools"]

_DOUBTED_SHARE = 0.2
"""The share of a set's conversations, or of its turns, from which a doubt holds for the whole set."""

_URL = re.compile(r"\s*([a-z][\w+.-]+):/", re.IGNORECASE)


@cache
def bundled(name: str) -> Script:
    """Return the bundled script with this name. It is read once, so each call gives the same object."""
    path = _LIBRARY / f"{name}.yaml"
    script = read_conversations(path.read_bytes(), path.name).conversations[0].script
    assert script is not None
    return script


@cache
def bundled_title(name: str) -> str:
    """Return a bundled script's title without reading its turns, which would hold up the first page."""
    head = (_LIBRARY / f"{name}.yaml").read_text(encoding="utf-8").partition("\nturns:")[0]
    return str(load_yaml(head)[0]["title"])


def is_bundled(script: Script) -> bool:
    """Return whether this is one of the bundled scripts itself, and not a copy that may have been edited."""
    return any(script is bundled(name) for name in NAMES if script.title == bundled_title(name))


@dataclass(frozen=True)
class Source:
    """Holds a set of conversations as they were read, and says what a user should know about them."""

    title: str
    reading: Reading

    @cached_property
    def scripts(self) -> dict[int, Script]:
        """Return the scripts by their numbers in the file, without the records that could not be read."""
        return {
            conversation.number: conversation.script
            for conversation in self.reading.conversations
            if conversation.script
        }

    @cached_property
    def lacks(self) -> tuple[Lack, ...]:
        """Return what the agent was probably sent, but some logged conversation does not hold."""
        return _missing_parts(self.reading.conversations)

    def supplied(self, system: str = "", tools: bytes | str = b"") -> "Source":
        """Return a copy in which every conversation that had no system prompt or no tools has these.

        Args:
            system: The system prompt. It goes before any system messages that the log added later.
            tools: The tools' schemas, as JSON or YAML.
        """
        prompt, schemas = well_formed(system.strip()), _read_tools(tools)

        def filled(conversation: Conversation) -> Conversation:
            """Return the conversation with the prompt and the tools that it lacked."""
            if not (script := conversation.script):
                return conversation
            fields: dict[str, Any] = {"tools": script.tools or schemas}
            if not _has_prompt(conversation):
                fields["system"] = "\n\n".join(filter(None, (prompt, script.system)))
            return replace(
                conversation,
                script=script.model_copy(update=fields),
                has_prompt=conversation.has_prompt or bool(prompt),
            )

        return Source(self.title, replace(self.reading, conversations=tuple(map(filled, self.reading.conversations))))

    def pick(self, number: int) -> Script:
        """Return the script with this number, from 1. Raise InputError if there is none, or it could not be read."""
        conversations = self.reading.conversations
        if not 1 <= number <= len(conversations):
            raise InputError(
                _("There is no conversation {number}: the file holds {count}.", number=number, count=len(conversations))
            )
        if number not in self.scripts:
            cause = conversations[number - 1].error
            raise InputError(_("Conversation {number} cannot be read: {cause}", number=number, cause=cause))
        return self.scripts[number]

    def to_yaml(self, scripts: Mapping[int, Script]) -> str:
        """Write these scripts, keyed by their numbers, so that they keep their warnings when read again."""
        by_number = {conversation.number: conversation for conversation in self.reading.conversations}
        warnings = [
            self._warnings_to_write(replace(by_number[number], script=script)) for number, script in scripts.items()
        ]
        return script_to_yaml(*scripts.values(), warnings=warnings)

    def _warnings_to_write(self, conversation: Conversation) -> ReadingWarnings:
        """Return the warnings to write beside one conversation's script."""
        has_later_prompt = bool(conversation.script and conversation.script.system)
        lacks: Any = [
            "opening system" if lack == "system" and has_later_prompt else lack
            for lack in _missing_parts([conversation])
        ]
        return ReadingWarnings(
            lacks=lacks,
            caveats=conversation.caveats,
            notes=conversation.warnings,
            sampled_from=self.reading.sampled_from,
        )

    def to_compare(self, scripts: dict[int, Script], needs_usage: bool) -> tuple[dict[int, Script], Caveats]:
        """Return the scripts that can be compared, and the caveats that go with their figures.

        Args:
            scripts: The chosen scripts, by their numbers.
            needs_usage: Whether to leave out those whose log does not say what each request was billed.
        """
        usable = {number: script for number, script in scripts.items() if not needs_usage or as_ran(script)}
        if not usable:
            raise InputError(_("The log has no usage for its requests, so it does not show how it ran."))
        chosen = [conversation for conversation in self.reading.conversations if conversation.number in usable]
        counts = self._count_caveats(chosen)
        counts += Counter({"+".join(_missing_parts(chosen)): 1, "unbilled": len(scripts) - len(usable)})
        return usable, tuple((key, count) for key, count in counts.items() if key)  # "" means that nothing is lacking.

    def _count_caveats(self, chosen: list[Conversation]) -> Counter[str]:
        """Count the conversations that each caveat applies to. A doubt about only a few is counted as "doubted"."""
        counts = Counter(key for conversation in chosen for key in conversation.caveats)
        readable = [(conversation.script, conversation.caveats) for conversation in chosen if conversation.script]
        for key in DOUBTS.keys() & counts.keys():
            doubted_turns = sum(len(script.turns) for script, caveats in readable if key in caveats)
            all_turns = sum(len(script.turns) for script, _caveats in readable)
            if max(doubted_turns / all_turns, counts[key] / len(readable)) < _DOUBTED_SHARE:
                counts["doubted"] += counts.pop(key)
        return counts + Counter(sampled=self.reading.sampled_from)

    def notes(self, only: int | None = None, remedy: str = "") -> list[str]:
        """Return the notes to show: doubts, what the log lacks, warnings, and everything that was left out.

        Args:
            only: A conversation's number, to leave out the notes about the others.
            remedy: A sentence that says how to supply a missing system prompt or tools.
        """
        shown = [conversation for conversation in self.reading.conversations if only in (None, conversation.number)]
        lacks = self.lacks if only is None else _missing_parts(shown)
        caveats = tuple(self._count_caveats(shown).items())
        notes = caveat_words(caveats, DOUBTS)
        if lacks:
            notes.append(paragraph(_(CAVEATS["+".join(lacks)]), remedy))
        notes += [*self.reading.warnings, *caveat_words(caveats)]
        if self.reading.left_out:
            notes.append(_("Left out: {things}.", things=", ".join(self.reading.left_out)))
        for conversation in shown:
            number, things = conversation.number, ", ".join(conversation.left_out)
            if conversation.error and only is None:
                notes.append(_("Conversation {number} was skipped: {cause}", number=number, cause=conversation.error))
            # A doubt that holds for the whole set has been given above.
            doubts = [_(DOUBTS[key]) for key in conversation.caveats if key in DOUBTS and key not in dict(caveats)]
            fact_notes = _fact_notes(conversation.script) if conversation.script else ()
            for text in (*doubts, *conversation.warnings, *fact_notes):
                notes.append(_("Conversation {number}: {warning}", number=number, warning=text))
            if things:
                notes.append(_("Conversation {number}, left out: {things}.", number=number, things=things))
        return notes


@per_script
def _facts_without_answer(script: Script) -> list[Fact]:
    """List the facts whose answers are not in the turns that they name."""
    return list(filter(script.lacks_answer, script.facts))


def _fact_notes(script: Script) -> Iterator[str]:
    """Yield a note for each fact whose answer is not in the turns that it names."""
    for fact in _facts_without_answer(script):
        note = N_("“{answer}” is not in the turns that its fact names, so those turns are checked whole.")
        if script.contradicts(fact):
            note = N_("“{answer}” is not in the turn that it was found in, so its fact is left out.")
        yield _(note, answer=shorten(fact.expect[0], 60))


def _has_prompt(conversation: Conversation) -> bool:
    """Return whether a log opened with a system prompt or, for a written script, whether it has one."""
    return (
        conversation.has_prompt if conversation.is_logged else bool(conversation.script and conversation.script.system)
    )


def _missing_parts(conversations: Sequence[Conversation]) -> tuple[Lack, ...]:
    """Return which of a system prompt and tools some logged conversation lacks.

    One with usage lacks neither, since the token counts are fitted to its usage.
    """
    conversations = [
        conversation for conversation in conversations if not (conversation.script and as_ran(conversation.script))
    ]
    logged = [conversation.script for conversation in conversations if conversation.script and conversation.is_logged]
    lacks: dict[Lack, bool] = {
        "system": any(conversation.is_logged and not conversation.has_prompt for conversation in conversations),
        "tools": any(not script.tools and any(turn.steps for turn in script.turns) for script in logged),
    }
    return tuple(name for name in lacks if lacks[name])


def source_of(script: Script) -> Source:
    """Wrap a single script as a source."""
    return Source(script.title or _("Untitled"), Reading(_("script"), (Conversation(1, script),)))


def source_with_caveats(title: str, format: str, scripts: Mapping[int, Script], caveats: Caveats) -> Source:
    """Return the scripts of a saved comparison as a source that still has the comparison's caveats.

    Args:
        title: The source's title.
        format: The name of the format that the scripts were first read from.
        scripts: The scripts, by their numbers in the log.
        caveats: The caveats that were saved with the comparison.
    """
    counts = dict(caveats)
    lacks: Any = [lack for key in counts for lack in key.split("+") if lack in ("system", "tools")]
    of_the_log = tuple(key for key in counts if key in DOUBTS or key == "truncated")
    warnings = ReadingWarnings(lacks=lacks, caveats=of_the_log)
    conversations = tuple(warnings.attached_to(script, number) for number, script in scripts.items())
    return Source(title, Reading(format, conversations, sampled_from=counts.get("sampled", 0)))


def read_sources(
    files: Sequence[tuple[str, bytes]],
    limit: int = MAX_TOTAL_BYTES,
    parquet: bool = True,
    columns: Columns | None = None,
) -> Source:
    """Read uploaded files as one source. Raise InputError if no conversation in them can be read.

    Args:
        files: Each file's name and contents.
        limit: The most bytes that they may unpack to.
        parquet: Whether Parquet is read, or refused.
        columns: What the user said about their columns or speakers.
    """
    reading = read_files([uploaded(name, data) for name, data in files], limit, parquet, columns)
    return _titled_source(reading, [name for name, _data in files])


def open_source(*names: str | Path, databases: bool = True, columns: Columns | None = None) -> Source:
    """Open a source by name. Raise InputError if no conversation in it can be read.

    Args:
        *names: A bundled script's name, a PostgreSQL URL, or any number of files, folders and zip archives.
        databases: Whether a URL may be connected to. A shared server passes False.
        columns: What the user said about the files' columns or speakers.
    """
    if urls := [url for name in names if (url := _URL.match(str(name)))]:
        if len(names) > 1 or not urls[0][1].lower().startswith("postgres"):
            raise InputError(_("The only address that can be read is one postgresql:// URL, given alone."))
        if not databases:
            raise InputError(_("A shared server does not connect to databases. Upload a file instead."))
        return Source(*read_database(str(names[0])))
    if len(names) == 1 and names[0] in NAMES and not Path(names[0]).is_file():
        return source_of(bundled(str(names[0])))
    paths = list(dict.fromkeys(map(Path, names)))
    reading = read_files(_files_at(paths), MAX_SAMPLED_BYTES, columns=columns)
    return _titled_source(reading, [path.name or path.resolve().name for path in paths])


def _files_at(paths: list[Path]) -> Iterator[File]:
    """Yield the files at these paths. Raise InputError, without any password in the name, if one cannot be opened."""
    for path in paths:
        try:
            yield from on_disk(path)
        except OSError as error:
            # A connection string that is not a URL ends here.
            name = re.sub(r"(?is)(?<=password)\s*=.*|(?<=:).*(?=@)", "…", str(path))
            message = N_("{name}: {cause}. The bundled scripts are {bundled}.")
            raise InputError(_(message, name=name, cause=os_reason(error), bundled=", ".join(NAMES))) from None


def _titled_source(reading: Reading, names: list[str]) -> Source:
    """Title a reading after its only conversation, or else after its files."""
    only = reading.conversations[0].script if len(reading.conversations) == 1 else None
    name = well_formed(names[0]) or _("Pasted text")
    if len(names) > 1:
        name = ngettext("{name} and {n} more file", "{name} and {n} more files", len(names) - 1, name=name)
    return Source((only.title if only else "") or name, reading)


def _read_tools(given: bytes | str) -> tuple[dict[str, Any], ...]:
    """Parse tool schemas from JSON or YAML: one tool, a list of them, or a request that holds them."""
    if not given.strip():
        return ()
    with locating_errors(_("The tools")):
        text = text_of(given) if isinstance(given, bytes) else given
        documents = load_json(text) if text.lstrip().startswith(("{", "[")) else load_yaml(text, "tools")
        tools = []
        for number, tool in enumerate(listed_tools(documents), 1):
            if isinstance(tool, InputError):
                raise tool
            try:
                tools.append(tool_schema(tool if isinstance(tool, dict) else {}))
            except ValueError as error:
                raise InputError(_("tool {number}: {cause}", number=number, cause=error)) from None
        if not tools:
            raise InputError(_("the list is empty"))
    return tuple(tools)
