"""Brings each catalogue up to date with the texts in the source. Run it with `make messages`."""

import contextlib
import io
from pathlib import Path

from babel.messages import Catalog, pofile
from babel.messages.extract import extract_from_file

from memory_core.text.language import CATALOGUES

ROOT = CATALOGUES.parent.parent
_METHODS = {".py": "python", ".html": "jinja2.ext:babel_extract"}
_HEADER = """\
# Model-written. `make messages` updates this file: see docs/development.md.
msgid ""
msgstr ""
"Language: {locale}\\n"
"Plural-Forms: {plural_forms}\\n"
"Content-Type: text/plain; charset=utf-8\\n"

"""


def sources() -> list[Path]:
    """List the Python files and templates that may hold texts to translate."""
    files = [ROOT / "app.py", *(ROOT / "pages").iterdir(), *(ROOT / "memory_core").rglob("*")]
    return sorted(file for file in files if file.suffix in _METHODS)


def extracted() -> Catalog:
    """Return a catalogue of every text that the source marks for translation."""
    texts = Catalog()
    # Babel warns of an f-string among a call's values too, where it does no harm.
    with contextlib.redirect_stderr(io.StringIO()):
        for file in sources():
            for message in extract_from_file(_METHODS[file.suffix], file, options={"silent": "false"}):
                texts.add(message[1], locations=[(file.relative_to(ROOT).as_posix(), 0)])
    return texts


def read(path: Path) -> Catalog:
    """Read a .po file as a catalogue."""
    with path.open("rb") as file:
        return pofile.read_po(file)


def write(path: Path, catalogue: Catalog) -> None:
    """Write a catalogue as a .po file, with our own header, because Babel's would name a translator and a date."""
    for message in catalogue:
        message.flags.discard("python-format")  # A guess from "%": every place here is in {braces}.
    body = io.BytesIO()
    pofile.write_po(body, catalogue, width=0, omit_header=True, ignore_obsolete=True, no_location=True)
    header = _HEADER.format(locale=catalogue.locale, plural_forms=catalogue.plural_forms)
    path.write_bytes(header.encode() + body.getvalue().rstrip() + b"\n")


if __name__ == "__main__":
    for path in CATALOGUES.glob("*.po"):
        catalogue = read(path)
        catalogue.update(extracted())
        write(path, catalogue)
        waiting = sum(message.fuzzy or not all(message.string or [""]) for message in catalogue if message.id)
        print(f"{path.name}: {len(catalogue)} texts, {waiting} to translate")
