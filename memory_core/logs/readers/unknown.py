"""Refusals that say what a file looks like, so that no structure is ever taken for what somebody said."""

import re
from typing import Any

from memory_core.errors import InputError
from memory_core.logs.readers.left_out import quoted
from memory_core.text.language import N_, _

_BY_KEYS = {
    ("cells", "nbformat"): N_("a Jupyter notebook"),
    ("instruction", "output"): N_("a set of single instructions, without conversations"),
    ("prompt", "completion"): N_("a set of single prompts, without conversations"),
    ("kind", "parts"): N_("Pydantic AI's own message history"),
    ("ts", "user", "text"): N_("a Slack export"),
    ("participants", "messages"): N_("a chat between people"),
    ("author", "invocation_id"): N_("the events of a Google ADK session"),
    ("schemaType", "modelId"): N_("a Bedrock invocation whose messages are missing, or are stored apart in S3"),
    ("choices",): N_("a model's response, without its request"),
    ("custom_id", "response"): N_("a batch's responses, without their requests"),
    ("display", "project"): N_("a coding agent's list of prompts, not one of its transcripts"),
    ("sessionId", "messageId", "message"): N_("a coding agent's list of prompts, not one of its transcripts"),
    ("session_id", "ts", "text"): N_("a coding agent's list of prompts, not one of its transcripts"),
    ("leafUuid",): N_("a coding agent's transcript with no messages in it"),
    ("header", "products"): N_("Google's activity export"),
}
_BY_START = {
    b"\x1f\x8b": N_("this looks like a gzip archive. Unpack it and use the file inside."),
    b"PAR1": N_("this looks like a Parquet file. Export it as JSON Lines."),
    b"\x80\x04\x95": N_("this looks like a Python pickle, which is never opened because it could run code."),
    b"\x80\x05\x95": N_("this looks like a Python pickle, which is never opened because it could run code."),
    b"\xd0\xcf\x11\xe0": N_("this looks like an old or locked Office file. Save it as .xlsx, with no password."),
    b"PGDMP": N_("this looks like a PostgreSQL dump. Restore it, and give the database's URL."),
    b"\x37\x7f\x06": N_("this is the write-ahead log of a SQLite file. Give it together with that file."),
    b"%PDF-": N_("this is a formatted document. Copy the conversation out of it as plain text."),
}
# Each with the share of the lines that must match. Unless that is 0, one line is never enough.
_BY_LINES = (
    (r".*\b(Human|AI|System|Tool)Message\(content=|=+ (Human|Ai) Message =+", 0, N_("printed LangChain messages")),
    (r"""(.*[\[{,])?\s*["']role["']\s*:\s*["'](user|assistant)""", 0, N_("messages printed inside other text")),
    (r"#{1,4} \S|```|\|.*\|$", 0.15, N_("a document")),
    (r"(data|event): ?[{\[a-z]", 0.5, N_("a model's streamed response")),
    (r"(INSERT INTO|CREATE TABLE|COPY \S+ \()|-- PostgreSQL database dump", 0.3, N_("a database dump")),
    (
        r"\W?\d[\d/:.,TZ+ -]{7,}.{0,40}\b(DEBUG|INFO|WARN|ERROR)|\W?(DEBUG|INFO|WARNING|ERROR)\b\W",
        0.5,
        N_("a program's log"),
    ),
    (r"""\s*</?[\w:|-]+[ >]|.*\{\s*["']\w+["']\s*:""", 0.6, N_("markup or data")),
    (
        r"\s*(import \w|from \S+ import |def \w+\(|class \w+[:(]|const \w+ =|return\b|[\w.]+ = \S|\[[\w.]+\]$)",
        0.5,
        N_("code or settings"),
    ),
    (r"\s*(- )?[a-z_]+:( |$)", 0.9, N_("YAML with no 'turns' or 'messages'")),
)


def unknown_record(record: Any) -> InputError:
    expected = _(
        "Expected a script's 'turns', or a list of messages between a user and an assistant, "
        "each with a 'role' and 'content'."
    )
    if not isinstance(record, dict) or not record:
        return InputError(_("found no conversation. {expected}", expected=expected))
    if kind := next((kind for keys, kind in _BY_KEYS.items() if record.keys() >= {*keys}), None):
        return InputError(_("this looks like {kind}. {expected}", kind=_(kind), expected=expected))
    return InputError(
        _("found no conversation among the keys {keys}. {expected}", keys=quoted(*record), expected=expected)
    )


def nothing_recorded(format: str) -> InputError:
    return InputError(
        _(
            "this looks like {format}, but no messages were recorded in it. Export inputs and outputs too.",
            format=format,
        )
    )


def only_a_sub_agent() -> InputError:
    return InputError(_("it holds only a sub-agent's messages. Use the transcript of the session that started it."))


def refuse_known_binary(data: bytes) -> None:
    for start, message in _BY_START.items():
        if data.startswith(start):
            raise InputError(_(message))


def refuse_structure(text: str) -> None:
    """For text with no speakers, before each of its lines is taken for a user's message."""
    lines = [line[:500] for line in text[:200_000].split("\n") if line.strip()]
    kinds = (
        kind for pattern, share, kind in _BY_LINES if _count(pattern, lines) > max(share * len(lines), bool(share))
    )
    if kind := next(kinds, None) or (N_("a table with no known header") if _is_table(lines) else None):
        raise InputError(
            _(
                "this looks like {kind}, not like what a user typed. "
                "Export the messages as JSON, or label the lines 'User:' and 'Assistant:'.",
                kind=_(kind),
            )
        )


def _count(pattern: str, lines: list[str]) -> int:
    return sum(bool(re.match(pattern, line)) for line in lines)


def _is_table(lines: list[str]) -> bool:
    """People put a space after a comma, and tables do not."""
    marks = [mark for mark in (r",(?! )", r";(?! )", r"\t", r"\|") if re.search(mark, lines[0])]
    is_header = len(lines) > 1 and re.fullmatch(r'[\w\s"|,;.-]+', lines[0])
    return bool(is_header) and any(_count(f".*{mark}", lines) > 0.8 * len(lines) for mark in marks)
