"""Uploaded conversations and their edits: in the data folder, or in memory on a shared server.

On disk, an upload is a folder. What was read is written once, and each edited conversation has a small file beside it.
"""

import re
import secrets
import shutil
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from memory_core.errors import InputError
from memory_core.lab.storage.storage import open_folder, remove_leftovers, write_private_text, writing_lock
from memory_core.lab.workspace.editing import Edit
from memory_core.lab.workspace.jobs import Limits
from memory_core.logs.columns import Columns
from memory_core.logs.reading import Conversation
from memory_core.logs.script import Script
from memory_core.logs.source import Source, open_source, read_sources
from memory_core.records.record import Data
from memory_core.text.language import _

PREFIX = "upload-"
"""Starts the name of every upload."""
KEPT_OPEN = 3
"""How many of the uploads on disk are also held in memory."""
_SOURCE = TypeAdapter(Source)
_URL = re.compile(r"""(?:export\s+|psql\s+)?(?:\w+\s*=\s*)?["']?([a-z][\w+.:-]*://\S+?)["']?""", re.IGNORECASE)
_CONNECTION_STRING = re.compile(r"(?=.*\b(?:host|dbname|server)\s*=)(?=.*\bpassword\s*=)\w+\s*=.*", re.IGNORECASE)


def _url_in(text: str) -> str:
    """Return the URL that the text consists of, or "". It may be written as in a settings file or a shell."""
    match = _URL.fullmatch(text.strip())
    return match[1] if match else ""


def is_address(text: str) -> bool:
    """Tell whether pasted text is a database's address, whose password must never become chat text."""
    return bool(
        _url_in(text)
        or _CONNECTION_STRING.fullmatch(text.strip())
        or re.match(r"\s*postgres\S*://", text, re.IGNORECASE)
    )


class Supplied(Data):
    """A system prompt and tools that the user typed in, for the conversations of a log that lack their own."""

    system: str = ""
    tools: str = ""

    def fill(self, source: Source) -> Source:
        """Return the source with the system prompt and tools added wherever they are missing."""
        return source.supplied(self.system, self.tools) if self.system or self.tools else source


@dataclass(frozen=True)
class Upload:
    """The conversations of one upload, and what the user has changed in them."""

    source: Source
    """The conversations with the edits, and with the supplied system prompt and tools."""
    bare: Source
    """The conversations with the edits only."""
    edits: Mapping[int, Edit] = field(default_factory=dict)
    supplied: Supplied = field(default_factory=Supplied)

    def edit(self, number: int) -> Edit:
        """Return one conversation as it now stands, with any unfinished facts."""
        script = self.source.scripts[number]
        edit = self.edits.get(number)
        return edit.model_copy(update={"script": script}) if edit else Edit.model_construct(script=script)


def _with_conversations(source: Source, conversations: Iterable[Conversation]) -> Source:
    return replace(source, reading=replace(source.reading, conversations=tuple(conversations)))


def _with_scripts(source: Source, scripts: Mapping[int, Script]) -> Source:
    """Return the source with some scripts replaced. A source of one conversation takes that script's title."""

    def edited(conversation: Conversation) -> Conversation:
        """Return the conversation with its new script, if it has one."""
        if not (conversation.script and (script := scripts.get(conversation.number))):
            return conversation
        # A system prompt that was typed here is the whole of it, so nothing supplied is added.
        return replace(
            conversation,
            script=script,
            has_prompt=conversation.has_prompt or script.system != conversation.script.system,
        )

    source = _with_conversations(source, map(edited, source.reading.conversations))
    title = next(iter(scripts.values())).title if scripts and len(source.reading.conversations) == 1 else ""
    return replace(source, title=title or source.title)


def _with_script(upload: Upload, number: int, script: Script) -> Upload:
    """Return the upload with one script replaced. The others stay the same objects, so their caches still hold."""
    bare = _with_scripts(upload.bare, {number: script})
    alone = _with_conversations(bare, (other for other in bare.reading.conversations if other.number == number))
    [filled] = upload.supplied.fill(alone).reading.conversations
    conversations = (filled if other.number == number else other for other in upload.source.reading.conversations)
    return replace(upload, source=_with_conversations(bare, conversations), bare=bare)


class Uploads:
    """A workspace's uploads, by name."""

    def __init__(self, home: Path | None, limits: Limits) -> None:
        """Open the uploads in the data folder `home`. With None, they are held in memory only."""
        self._home = home
        self._limits = limits
        self._open: dict[str, Upload] = {}
        self._lock = threading.RLock()
        if home:
            remove_leftovers(home)

    def titles(self) -> dict[str, str]:
        """Return each upload's title by its name, the oldest first."""
        with self._lock:
            if self._home is None:
                return {name: upload.source.title for name, upload in self._open.items()}
            files = sorted(self._home.glob(f"uploads/{PREFIX}*/title"), key=lambda file: file.parent.stat().st_mtime)
            return {file.parent.name: file.read_text(encoding="utf-8", errors="replace") for file in files}

    def __contains__(self, name: str) -> bool:
        return name in self.titles()

    def __getitem__(self, name: str) -> Upload:
        with self._lock:
            if name not in self:
                raise InputError(_("This upload has been removed."))
            return self._keep_open(name, self._open.get(name) or self._load(name))

    def read(self, files: Sequence[tuple[str, bytes]], columns: Columns | None = None) -> str:
        """Add files as one upload, and return its name.

        Args:
            files: Each file's name and content.
            columns: What a table's columns hold, if the user has had to say.
        """
        limit = self._limits.upload_bytes
        for name, data in files:
            # A script that was downloaded can be larger than the file that it came from.
            if len(data) > limit * (4 if name.lower().endswith((".yaml", ".zip")) else 1):
                name = name or _("The text")
                raise InputError(_("{name} is larger than the limit of {limit} MB.", name=name, limit=limit >> 20))
        return self.add(read_sources(files, 4 * limit, parquet=self._home is not None, columns=columns))

    def paste(self, text: str) -> str:
        """Add a pasted conversation, or those in the database at a pasted address, which is not kept."""
        if not is_address(text):
            return self.read([("", text.encode(errors="replace"))])
        if self._home is None:
            raise InputError(_("A shared server does not connect to databases. Upload a file instead."))
        if not _url_in(text):
            raise InputError(_("Paste the database's address alone, as postgresql://user:password@host/database."))
        return self.add(open_source(_url_in(text)))

    def add(self, source: Source) -> str:
        """Store conversations as an upload and return its name. An unedited upload of the same ones is reused."""
        with self._lock:
            titles = self.titles()
            for name in (name for name in titles if titles[name].split() == source.title.split()):
                with suppress(InputError):  # A damaged upload is no copy of it.
                    if not (upload := self[name]).edits and upload.source == source:
                        return name
            if len(titles) >= self._limits.uploads:
                message = _("The limit is {limit} uploads. Remove one on the Your chats page.", limit=len(titles))
                raise InputError(message)
            name = PREFIX + secrets.token_hex(4)
            if self._home:
                self._write_new(self._home, name, source)
            self._keep_open(name, Upload(source, source))
            return name

    def change(self, name: str, number: int, change: Callable[[Edit], Edit]) -> None:
        """Edit one conversation and store the result.

        Args:
            name: The upload.
            number: The conversation in it.
            change: Is given the conversation as it is now, and returns it as it should be.
        """
        with self._lock:
            upload = self[name]
            edit = change(upload.edit(number))
            # The supplied system prompt and tools are stored apart, so they must not become part of the edit.
            bare = upload.bare.scripts[number]
            system = bare.system if edit.script.system == upload.source.scripts[number].system else edit.script.system
            script = edit.script.model_copy(update={"system": system, "tools": bare.tools})
            edits = {**upload.edits, number: edit.model_copy(update={"script": script})}
            texts = {
                place: edits[place].model_dump_json(exclude_defaults=True)
                for place in self._edits_within_limit(edits, number)
            }
            if sum(len(text.encode()) for text in texts.values()) > 4 * self._limits.upload_bytes:
                raise InputError(_("This edit was not kept: the upload has grown past the size limit."))
            self._write(name, f"edits/{number}.json", texts[number])
            changed = _with_script(upload, number, script)
            if changed.source.title != upload.source.title:
                self._write(name, "title", changed.source.title)
            self._keep_open(name, replace(changed, edits=edits))

    def supply(self, name: str, supplied: Supplied) -> None:
        """Give an upload the system prompt and tools that it lacks, in place of any supplied before."""
        text = supplied.model_dump_json()
        if len(text.encode()) > self._limits.upload_bytes // 4:
            raise InputError(_("The system prompt and tools are too long."))
        with self._lock:
            upload = self[name]
            source = supplied.fill(upload.bare)
            self._write(name, "supplied.json", text)
            self._keep_open(name, replace(upload, source=source, supplied=supplied))

    def remove(self, name: str) -> None:
        """Erase an upload and its edits."""
        with self._lock:
            if self._home and name in self:
                with writing_lock(self._home):
                    # The title goes first, so that whatever a kill leaves is erased as a leftover.
                    (self._home / "uploads" / name / "title").unlink()
                    shutil.rmtree(self._home / "uploads" / name)
                remove_leftovers(self._home)
            self._open.pop(name, None)

    def _edits_within_limit(self, edits: Mapping[int, Edit], number: int) -> list[int]:
        """Name the edits that count towards the size limit: only this one if they are on disk, and otherwise all."""
        return [number] if self._home else list(edits)

    def _keep_open(self, name: str, upload: Upload) -> Upload:
        """Keep an upload in memory. Of those that are also on disk, only the last few stay there."""
        if self._home:
            others = [pair for pair in self._open.items() if pair[0] != name]
            self._open = dict(others[1 - KEPT_OPEN :])
        self._open[name] = upload
        return upload

    def _write_new(self, home: Path, name: str, source: Source) -> None:
        """Write a new upload's folder, and leave nothing behind if that fails."""
        with writing_lock(open_folder(home)):
            try:
                self._write(name, "source.json", _SOURCE.dump_json(source, exclude_defaults=True).decode())
                self._write(name, "title", source.title)  # Last, since it is what lists the upload.
            finally:
                remove_leftovers(home)

    def _write(self, name: str, file: str, text: str) -> None:
        """Write one of an upload's files, if uploads are kept on disk."""
        if self._home:
            folder = open_folder(self._home) / "uploads" / name
            with writing_lock(self._home):
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                (folder / "edits").mkdir(exist_ok=True)
                write_private_text(folder / file, text)

    def _load(self, name: str) -> Upload:
        """Read an upload's folder, and apply its edits."""
        assert self._home
        folder = open_folder(self._home) / "uploads" / name
        try:
            source = _SOURCE.validate_json((folder / "source.json").read_bytes())
            edits = {
                int(file.stem): Edit.model_validate_json(file.read_bytes()) for file in folder.glob("edits/*.json")
            }
            given = folder / "supplied.json"
            supplied = Supplied.model_validate_json(given.read_bytes()) if given.exists() else Supplied()
        except (ValidationError, ValueError, OSError):
            message = _("The files of this upload, in {folder}, are damaged or cannot be read.", folder=folder)
            raise InputError(message) from None
        # In edits that were stored in format 1, the facts' quotes may still hold text that was edited out.
        edits = {
            number: edit.without_text_removed_from(source.scripts[number].turns)
            for number, edit in edits.items()
            if number in source.scripts
        }
        bare = _with_scripts(source, {number: edit.script for number, edit in edits.items()})
        return Upload(supplied.fill(bare), bare, edits, supplied)
