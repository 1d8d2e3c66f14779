"""Telling a database's address from a conversation, so that its password never becomes chat text."""

import re

_URL = re.compile(r"""(?:export\s+|psql\s+)?(?:\w+\s*=\s*)?["']?([a-z][\w+.:-]*://\S+?)["']?""", re.IGNORECASE)
_SETTINGS = re.compile(r"(?=.*\b(?:host|dbname|server)\s*=)(?=.*\bpassword\s*=)\w+\s*=.*", re.IGNORECASE)


def url_in(text: str) -> str:
    """Also as it is copied from a settings file or a shell."""
    match = _URL.fullmatch(text.strip())
    return match[1] if match else ""


def is_address(text: str) -> bool:
    return bool(
        url_in(text) or _SETTINGS.fullmatch(text.strip()) or re.match(r"\s*postgres\S*://", text, re.IGNORECASE)
    )
