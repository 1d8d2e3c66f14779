"""Translates the product's texts into the language of the current reader: one visitor's page, or one command."""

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
    """Return the code of the current reader's language, such as "en"."""
    return _language.get()


@contextmanager
def speaking(code: str) -> Iterator[None]:
    """Use the language with this code inside a `with` block."""
    token = _language.set(code)
    try:
        yield
    finally:
        _language.reset(token)


@cache
def _translations(code: str) -> gettext.NullTranslations:
    """Compile a language's .po file in memory, so that no compiled file has to be shipped."""
    if code == "en":
        return gettext.NullTranslations()
    from babel.messages import mofile, pofile

    compiled = io.BytesIO()
    with (CATALOGUES / f"{code}.po").open("rb") as file:
        mofile.write_mo(compiled, pofile.read_po(file))
    return gettext.GNUTranslations(io.BytesIO(compiled.getvalue()))


def _(message: str, /, **values: object) -> str:
    """Translate a whole sentence or label, and put `values` into its {places}."""
    text = _translations(language()).gettext(message) if message else ""
    return text.format(**values) if values else text


def ngettext(one: str, many: str, n: int, /, **values: object) -> str:
    """Translate a text that depends on a count.

    Args:
        one: The English text for a count of 1.
        many: The English text for any other count.
        n: The count, which goes in the place {n}.
        **values: What goes in the other places.
    """
    return _translations(language()).ngettext(one, many, n).format(n=f"{n:,}", **values)


def N_(message: str) -> str:
    """Mark a constant for translation and return it unchanged. Pass it through `_` where it is shown."""
    return message


def translate_library_message(text: str, templates: Sequence[str]) -> str:
    """Translate a message that a library has already written in English.

    Args:
        text: The library's message. It is returned unchanged if no template matches.
        templates: Marked texts with {places}. The first that matches is used, and its {cause} is translated too.
    """
    for template in templates:
        pattern = re.sub(r"\\{(\w+)\\}", r"(?P<\1>.+?)", re.escape(template))  # Each {place} becomes a named group.
        if match := re.fullmatch(pattern, text):
            values = match.groupdict()
            return _(template, **values | {"cause": translate_library_message(values.get("cause", ""), templates)})
    return text


def paragraph(*sentences: str) -> str:
    """Join sentences with a space, or with nothing in Chinese. Empty ones are skipped."""
    return ("" if language() == "zh" else " ").join(filter(None, sentences))


def listed(names: Iterable[str]) -> str:
    """Join names with the comma of the reader's language."""
    return ("、" if language() == "zh" else ", ").join(names)


def labelled(label: object, text: object) -> str:
    """Return "label: text", with the colon of the reader's language."""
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
    """Return the reason for an OSError. Common reasons are translated, and the rest stay in the system's words."""
    return _(_OS_REASONS.get(error.errno or 0, "")) or error.strerror or str(error)
