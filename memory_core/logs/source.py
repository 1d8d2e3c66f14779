"""The conversations to compare, from a bundled name, files, a database or the browser."""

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
from memory_core.logs.refusals import at
from memory_core.logs.script import Fact, Script, as_ran, per_script, tool_schema
from memory_core.logs.script_files import ReadingWarnings, script_to_yaml
from memory_core.text.cleaning import shorten, well_formed
from memory_core.text.language import N_, _, ngettext, os_reason, paragraph

NAMES = ("support", "trip-zh", "on-call", "requirements-zh", "tutor", "renovation", "moving-zh", "coding")

_LIBRARY = Path(__file__).parent / "library"

Lack = Literal["system", "tools"]

_DOUBTED_SHARE = 0.2

_URL = re.compile(r"\s*([a-z][\w+.-]+):/", re.IGNORECASE)


@cache
def bundled(name: str) -> Script:
    path = _LIBRARY / f"{name}.yaml"
    script = read_conversations(path.read_bytes(), path.name).conversations[0].script
    assert script is not None
    return script


@cache
def bundled_title(name: str) -> str:
    """Without reading the turns, which would hold up the first page."""
    head = (_LIBRARY / f"{name}.yaml").read_text(encoding="utf-8").partition("\nturns:")[0]
    return str(load_yaml(head)[0]["title"])


def is_bundled(script: Script) -> bool:
    return any(script is bundled(name) for name in NAMES if script.title == bundled_title(name))


@dataclass(frozen=True)
class Source:
    title: str
    reading: Reading

    @cached_property
    def scripts(self) -> dict[int, Script]:
        """By their place in the file, without the records that could not be read."""
        return {found.number: found.script for found in self.reading.conversations if found.script}

    @cached_property
    def lacks(self) -> tuple[Lack, ...]:
        """What the agent was probably sent, but some logged conversation does not hold."""
        return _lacks(self.reading.conversations)

    def supplied(self, system: str = "", tools: bytes | str = b"") -> "Source":
        """With this system prompt, and these tools as JSON or YAML, in every conversation that has none."""
        prompt, schemas = well_formed(system.strip()), _read_tools(tools)

        def filled(found: Conversation) -> Conversation:
            if not (script := found.script):
                return found
            fields: dict[str, Any] = {"tools": script.tools or schemas}
            if not _has_prompt(found):
                fields["system"] = "\n\n".join(filter(None, (prompt, script.system)))
            return replace(found, script=script.model_copy(update=fields), has_prompt=found.has_prompt or bool(prompt))

        return Source(self.title, replace(self.reading, conversations=tuple(map(filled, self.reading.conversations))))

    def pick(self, number: int) -> Script:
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
        """Write these of its scripts, by their numbers, so that they keep their warnings when read again."""
        by_number = {found.number: found for found in self.reading.conversations}
        warnings = [self._warnings(replace(by_number[number], script=script)) for number, script in scripts.items()]
        return script_to_yaml(*scripts.values(), warnings=warnings)

    def _warnings(self, found: Conversation) -> ReadingWarnings:
        has_later_prompt = bool(found.script and found.script.system)
        lacks: Any = ["opening system" if lack == "system" and has_later_prompt else lack for lack in _lacks([found])]
        return ReadingWarnings(
            lacks=lacks, caveats=found.caveats, notes=found.warnings, sampled_from=self.reading.sampled_from
        )

    def to_compare(self, scripts: dict[int, Script], needs_usage: bool) -> tuple[dict[int, Script], Caveats]:
        """Those of its scripts that can be compared, and the caveats that go with their figures."""
        usable = {number: script for number, script in scripts.items() if not needs_usage or as_ran(script)}
        if not usable:
            raise InputError(_("The log has no usage for its requests, so it does not show how it ran."))
        chosen = [found for found in self.reading.conversations if found.number in usable]
        counts = self._caveats(chosen)
        counts += Counter({"+".join(_lacks(chosen)): 1, "unbilled": len(scripts) - len(usable)})
        return usable, tuple((key, count) for key, count in counts.items() if key)

    def _caveats(self, chosen: list[Conversation]) -> Counter[str]:
        """A doubt holds for a set when it touches a real share of its conversations, or of their turns."""
        counts = Counter(key for found in chosen for key in found.caveats)
        turns = [(len(found.script.turns), found.caveats) for found in chosen if found.script]
        for key in DOUBTS.keys() & counts.keys():
            touched = sum(size for size, caveats in turns if key in caveats) / sum(size for size, _caveats in turns)
            if max(touched, counts[key] / len(turns)) < _DOUBTED_SHARE:
                counts["doubted"] += counts.pop(key)
        return counts + Counter(sampled=self.reading.sampled_from)

    def notes(self, only: int | None = None, remedy: str = "") -> list[str]:
        """What the log lacks, with how to supply it, and everything that reading left out."""
        shown = [found for found in self.reading.conversations if only in (None, found.number)]
        lacks = self.lacks if only is None else _lacks(shown)
        notes = [*([paragraph(_(CAVEATS["+".join(lacks)]), remedy)] if lacks else []), *self.reading.warnings]
        caveats = tuple(self._caveats(shown).items())
        notes = [*caveat_words(caveats, DOUBTS), *notes, *caveat_words(caveats)]
        if self.reading.left_out:
            notes.append(_("Left out: {things}.", things=", ".join(self.reading.left_out)))
        for found in shown:
            number, things = found.number, ", ".join(found.left_out)
            if found.error and only is None:
                notes.append(_("Conversation {number} was skipped: {cause}", number=number, cause=found.error))
            doubts = [_(DOUBTS[key]) for key in found.caveats if key in DOUBTS and key not in dict(caveats)]
            for text in (*doubts, *found.warnings, *(_fact_notes(found.script) if found.script else ())):
                notes.append(_("Conversation {number}: {warning}", number=number, warning=text))
            if things:
                notes.append(_("Conversation {number}, left out: {things}.", number=number, things=things))
        return notes


@per_script
def _without_answer(script: Script) -> list[Fact]:
    return list(filter(script.lacks_answer, script.facts))


def _fact_notes(script: Script) -> Iterator[str]:
    for fact in _without_answer(script):
        note = N_("“{answer}” is not in the turns that its fact names, so those turns are checked whole.")
        if script.belies(fact):
            note = N_("“{answer}” is not in the turn that it was found in, so its fact is left out.")
        yield _(note, answer=shorten(fact.expect[0], 60))


def _has_prompt(found: Conversation) -> bool:
    return found.has_prompt if found.is_logged else bool(found.script and found.script.system)


def _lacks(conversations: Sequence[Conversation]) -> tuple[Lack, ...]:
    """Usage makes up for both, since the counts are fitted to it."""
    conversations = [found for found in conversations if not (found.script and as_ran(found.script))]
    logged = [found.script for found in conversations if found.script and found.is_logged]
    lacks: dict[Lack, bool] = {
        "system": any(found.is_logged and not found.has_prompt for found in conversations),
        "tools": any(not script.tools and any(turn.steps for turn in script.turns) for script in logged),
    }
    return tuple(name for name in lacks if lacks[name])


def source_of(script: Script) -> Source:
    return Source(script.title or _("Untitled"), Reading(_("script"), (Conversation(1, script),)))


def source_with_caveats(title: str, format: str, scripts: Mapping[int, Script], caveats: Caveats) -> Source:
    """Return the scripts of a saved comparison as a source that still has the comparison's caveats."""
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
    """Uploads, as names and contents. `limit` is the most that they may unpack to, in bytes."""
    reading = read_files([uploaded(name, data) for name, data in files], limit, parquet, columns)
    return _titled(reading, [name for name, _data in files])


def open_source(*names: str | Path, databases: bool = True, columns: Columns | None = None) -> Source:
    """A bundled name, a PostgreSQL URL, or any number of files, folders and zip archives.
    A shared server passes `databases=False`, and so connects to nothing."""
    if urls := [url for name in names if (url := _URL.match(str(name)))]:
        if len(names) > 1 or not urls[0][1].lower().startswith("postgres"):
            raise InputError(_("The only address that can be read is one postgresql:// URL, given alone."))
        if not databases:
            raise InputError(_("A shared server does not connect to databases. Upload a file instead."))
        return Source(*read_database(str(names[0])))
    if len(names) == 1 and names[0] in NAMES and not Path(names[0]).is_file():
        return source_of(bundled(str(names[0])))
    paths = list(dict.fromkeys(map(Path, names)))
    reading = read_files(_files(paths), MAX_SAMPLED_BYTES, columns=columns)
    return _titled(reading, [path.name or path.resolve().name for path in paths])


def _files(paths: list[Path]) -> Iterator[File]:
    for path in paths:
        try:
            yield from on_disk(path)
        except OSError as error:
            # A connection string that is not a URL ends here.
            name = re.sub(r"(?is)(?<=password)\s*=.*|(?<=:).*(?=@)", "…", str(path))
            message = N_("{name}: {cause}. The bundled scripts are {bundled}.")
            raise InputError(_(message, name=name, cause=os_reason(error), bundled=", ".join(NAMES))) from None


def _titled(reading: Reading, names: list[str]) -> Source:
    only = reading.conversations[0].script if len(reading.conversations) == 1 else None
    name = well_formed(names[0]) or _("Pasted text")
    if len(names) > 1:
        name = ngettext("{name} and {n} more file", "{name} and {n} more files", len(names) - 1, name=name)
    return Source((only.title if only else "") or name, reading)


def _read_tools(given: bytes | str) -> tuple[dict[str, Any], ...]:
    """From JSON or YAML: one tool, a list of them, or a request that holds them."""
    if not given.strip():
        return ()
    with at(_("The tools")):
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
