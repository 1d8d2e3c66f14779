"""The language that the product speaks, for whoever is reading: one visitor's page, or one command."""

import errno
import gettext
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path

LANGUAGES = {"en": "English", "zh": "中文"}
CATALOGUES = Path(__file__).parent

_language = ContextVar("language", default="en")


def language() -> str:
    return _language.get()


@contextmanager
def speaking(code: str) -> Iterator[None]:
    token = _language.set(code)
    try:
        yield
    finally:
        _language.reset(token)


@cache
def _translations(code: str) -> gettext.NullTranslations:
    if code == "en":
        return gettext.NullTranslations()
    from babel.messages import mofile, pofile

    compiled = io.BytesIO()
    with (CATALOGUES / f"{code}.po").open("rb") as file:
        mofile.write_mo(compiled, pofile.read_po(file))
    return gettext.GNUTranslations(io.BytesIO(compiled.getvalue()))


def _(message: str, /, **values: object) -> str:
    """A whole sentence or label in the reader's language, with `values` in its {places}."""
    text = _translations(language()).gettext(message) if message else ""
    return text.format(**values) if values else text


def ngettext(one: str, many: str, n: int, /, **values: object) -> str:
    """The count goes in the place {n}."""
    return _translations(language()).ngettext(one, many, n).format(n=f"{n:,}", **values)


def N_(message: str) -> str:
    """Marks a constant for the catalogue. Pass it through `_` where it is shown."""
    return message


def retold(text: str, templates: Sequence[str]) -> str:
    """A library's finished English, translated by the first template that it fits. A {cause} is retold in turn."""
    for template in templates:
        if match := re.fullmatch(re.sub(r"\\{(\w+)\\}", r"(?P<\1>.+?)", re.escape(template)), text):
            values = match.groupdict()
            return _(template, **values | {"cause": retold(values.get("cause", ""), templates)})
    return text


def paragraph(*sentences: str) -> str:
    """Chinese puts no space between sentences."""
    return ("" if language() == "zh" else " ").join(filter(None, sentences))


def listed(names: Iterable[str]) -> str:
    return ("、" if language() == "zh" else ", ").join(names)


def labelled(label: object, text: object) -> str:
    return f"{label}{'：' if language() == 'zh' else ': '}{text}"


_OS_REASONS = {
    errno.ENOENT: N_("No such file or directory"),
    errno.EACCES: N_("Permission denied"),
    errno.EISDIR: N_("Is a directory"),
    errno.ENOTDIR: N_("Not a directory"),
    errno.ENOSPC: N_("No space left on device"),
    errno.EROFS: N_("Read-only file system"),
}


def os_reason(error: OSError) -> str:
    """The rarer reasons stay in the system's own words."""
    return _(_OS_REASONS.get(error.errno or 0, "")) or error.strerror or str(error)
