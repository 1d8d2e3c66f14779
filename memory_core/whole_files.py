"""Writes a file so that a reader, a crash or a full disk leaves the old one or the new one, never a part."""

import os
from pathlib import Path
from uuid import uuid4

DRAFTS = ".*.part"
"""Matches what a process leaves behind when it is killed while it writes."""


def replace_file(path: Path, data: bytes, mode: int = 0o600) -> None:
    """Replace a file's contents in one step.

    Args:
        path: The file. Its folder must exist.
        data: The new contents.
        mode: The permissions, before the umask. By default only the owner may read the file.
    """
    draft = path.with_name(f".{uuid4().hex}.part")
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as stream:
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())  # Some disks say that they are full only now.
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
