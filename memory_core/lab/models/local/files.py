"""What a local model is called, where its files are kept, and whether this computer can run it."""

import os
import re
from importlib.util import find_spec
from pathlib import Path

from memory_core.errors import InputError, LabError
from memory_core.lab.settings import environment
from memory_core.records.record import LOCAL
from memory_core.text.language import _

DEFAULT = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
ENGLISH_MODELS = {DEFAULT: 3_425_700_000, "HuggingFaceTB/SmolLM2-135M-Instruct": 272_000_000}
"""The models that Memory Lab is tested with, and the bytes to download, which are shown before the hub is asked."""
MEMORY_PER_BYTE_OF_WEIGHTS = 1.5
_HUB_NAME = re.compile(r"\w[\w.-]{0,95}/\w[\w.-]{0,95}", re.ASCII)


def full_name(source: str = "") -> str:
    """Return the name under which a local model is chosen and recorded.

    Args:
        source: A model on the Hugging Face hub, such as `owner/model`, or a folder. Empty means the default model.
    """
    source = source.strip() or DEFAULT
    folder = Path(os.path.expanduser(source))  # noqa: PTH111 - Path's own methods raise for some names.
    if os.path.isdir(folder):  # noqa: PTH112
        if not _holds_a_model(folder):
            raise InputError(_("{folder} holds no model: it needs config.json and .safetensors files.", folder=folder))
        return f"{LOCAL}:{folder.resolve()}"
    if not _HUB_NAME.fullmatch(source):
        raise InputError(_("“{name}” is neither a folder nor a hub model's name, such as owner/model.", name=source))
    return f"{LOCAL}:{source}"


def offered_name() -> str | None:
    """Return the local model that the pages offer, or None on a shared server whose host has named none."""
    env = environment()
    return None if env.shared and not env.local_model else full_name(env.local_model)


def source_of(name: str) -> str:
    """Return the hub name or the folder in a local model's full name."""
    return name.removeprefix(f"{LOCAL}:")


def short_name(name: str) -> str:
    """Return a local model's name without its owner or its parent folders."""
    return Path(source_of(name)).name


def models_folder() -> Path:
    """Return the folder that downloaded models are kept in."""
    return environment().home / "models"


def folder_of(name: str) -> Path:
    """Return the folder that holds a local model's files. A download creates it only once it is complete."""
    source = Path(source_of(name))
    return source if source.is_absolute() else models_folder() / source


def is_downloaded(name: str) -> bool:
    """Return whether all of a local model's files are on this computer."""
    return _holds_a_model(folder_of(name))


def _holds_a_model(folder: Path) -> bool:
    return (folder / "config.json").is_file() and weights_size(folder) > 0


def weights_size(folder: Path) -> int:
    """Add up the bytes of the weights in a model's folder."""
    return sum(file.stat().st_size for file in folder.glob("*.safetensors"))


def size_words(size: float) -> str:
    """Write a number of bytes in GB or MB."""
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.0f} MB"


def is_installed() -> bool:
    """Return whether the `local` extra is installed."""
    return all(find_spec(package) for package in ("mistralrs", "psutil"))


def check_installed() -> None:
    """Raise an error that says how to install the `local` extra, if it is missing."""
    if not is_installed():
        raise LabError(
            _(
                "A model on this computer needs the mistralrs library, which is not installed. "
                'Where it has a wheel for this system, pip install -e ".[local]" adds it.'
            )
        )


def spare_memory(weights: int) -> float:
    """Return the bytes of memory that would be left with a model loaded, or raise an error if it does not fit.

    Args:
        weights: The size of the model's files in bytes.
    """
    import psutil  # It comes with the `local` extra.

    needed, available = weights * MEMORY_PER_BYTE_OF_WEIGHTS, psutil.virtual_memory().available
    if available < needed:
        raise LabError(
            _(
                "The model needs about {needed} of memory, and this computer has {available} free.",
                needed=size_words(needed),
                available=size_words(available),
            )
        )
    return available - needed
