"""The data folder, which records the format of what it holds."""

from pathlib import Path
from uuid import uuid4

from memory_core.errors import LabError
from memory_core.lab.storage.storage import DATA_FORMAT, check_format
from memory_core.text.language import _, os_reason


def open_folder(home: Path) -> Path:
    marker = home / "format"
    try:
        if not marker.exists():
            home.mkdir(parents=True, exist_ok=True)
            write_whole(marker, f"{DATA_FORMAT}\n")
        found = int(marker.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise LabError(
            _("The data folder {home} cannot be used: {cause}.", home=home, cause=os_reason(error))
        ) from error
    except ValueError:
        raise LabError(_("{file} should hold the data folder's format number, such as 1.", file=marker)) from None
    check_format(found, _("The data folder {home}", home=home))
    return home


def write_whole(path: Path, text: str) -> None:
    """A reader, or a crash, sees the old file or the new one and never half of either."""
    draft = path.with_name(f".{uuid4().hex}.part")
    try:
        draft.write_text(text, encoding="utf-8")
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
