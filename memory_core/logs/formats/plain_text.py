"""Typed or pasted text: speakers' labels, or one user message a line."""

import re
from collections import Counter
from itertools import islice

from memory_core.errors import InputError
from memory_core.logs.fields import is_day_first, time_of
from memory_core.logs.reading import Contents, Kind, LogEntry, MessageLog, quoted
from memory_core.logs.refusals import too_many_turns
from memory_core.logs.script import MAX_TURNS
from memory_core.logs.speakers import HEADING, LABEL, SURE_NAMES, plain_name, role_of
from memory_core.text.language import N_, _

_COLOUR = re.compile(r"\x1b\[[\d;]*m")  # In text copied from a terminal.
_LINE = re.compile(r"\S.*")
_SENTENCE = re.compile(r"\s*(\S+ +\S+ +\S.*[.!?]|.{4,}[。！？])\s*")
_STAFF = {"supervisor", "manager", "operator", "specialist", "human_agent", "live_agent", "主管", "经理", "人工客服"}
_HEADWORDS = re.compile(
    r"notes?|nb|ps|edit|update|example|error|warning|subject|summary|context|problem|issue|details?|reason|goal|task"
    r"|tip|hint|description|message|instructions?|reminder|important|备注|注意|注|例如|原因"
)
_MAX_LABELS = 20 * MAX_TURNS

_Label = re.Match[str]

# Each with the share of the lines that must match. Unless that is 0, one line is never enough.
_BY_LINES = (
    (r".*\b(Human|AI|System|Tool)Message\(content=|=+ (Human|Ai) Message =+", 0, N_("printed LangChain messages")),
    (r"""(.*[\[{,])?\s*["']role["']\s*:\s*["'](user|assistant)""", 0, N_("messages printed inside other text")),
    (r"# aider chat started at ", 0, N_("Aider's chat history")),
    (r"```\w*\s*$", 0, N_("a document")),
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


def read_plain_text(text: str) -> Contents:
    text = _COLOUR.sub("", text)
    labels = _labels(LABEL, text)
    speakers = _speakers(labels)
    if not _has_both(speakers) and _has_both(above := _speakers(headings := _labels(HEADING, text))):
        labels, speakers = headings, above
    if not _has_both(speakers) and _is_one_message_a_line(text, labels, speakers):
        entries = [LogEntry("user", line[0].strip()) for line in islice(_LINE.finditer(text), MAX_TURNS + 1)]
        log = MessageLog(entries, is_whole=True)
        return Contents([_("plain text, one user message a line")], [log], is_guess=True)
    if len(labels) == _MAX_LABELS:
        raise InputError(too_many_turns())
    contents = Contents([_("plain text with speakers")], [_log(text, labels, speakers)])
    opening = next(label for label in labels if _name(label) in speakers).start()
    contents.left_out.count("opening line", _lines(text[:opening]))
    return contents


def _labels(pattern: re.Pattern[str], text: str) -> list[_Label]:
    return list(islice(pattern.finditer(text), _MAX_LABELS))


def _name(label: _Label) -> str:
    return plain_name(label["speaker"])


def _lines(text: str) -> int:
    return sum(1 for _line in _LINE.finditer(text))


def _has_both(speakers: dict[str, Kind]) -> bool:
    return {"user", "assistant"} <= {*speakers.values()}


def _speakers(labels: list[_Label]) -> dict[str, Kind]:
    """The role of each label. Replies hold lines such as "Answer:" and "Model:", so a vague label counts only
    when it is the first of a side that has no sure one, or stands alone between two messages of the other side."""
    roles = {name: role for name in map(_name, labels) if (role := role_of(name)) and role != "tool"}
    speakers: dict[str, Kind] = {}
    for role in ("system", "user", "assistant"):
        names = [name for name in roles if roles[name] == role]
        speakers |= {name: roles[name] for name in [name for name in names if name in SURE_NAMES] or names[:1]}
    order = [name for name in map(_name, labels) if name in roles and roles[name] != "system"]
    sides = [speakers.get(name) for name in order]
    for place, name in enumerate(order[:-1]):
        around = {*sides[max(place - 1, 0) : place], sides[place + 1]}
        if name not in speakers and len(name.encode()) > 1 and not around & {None, roles[name]}:
            speakers[name] = roles[name]
    return speakers


def _is_one_message_a_line(text: str, labels: list[_Label], speakers: dict[str, Kind]) -> bool:
    """For text that does not label both sides. Raises InputError when it is something else again."""
    found = Counter(map(_name, labels))
    lines, has_user = _lines(text[:5_000_000]), "user" in speakers.values()
    if not speakers.keys() & SURE_NAMES:
        _refuse_structure(text)
    sides = [name for name in found if found[name] > 1 or found.total() == lines]
    if set(sides) - speakers.keys() and len(sides) >= 2 and 2 * found.total() >= lines:
        raise InputError(
            _(
                "cannot tell which of the speakers {names} is the user and which the assistant. "
                "Label the lines 'User:' and 'Assistant:'.",
                names=quoted(*sides),
            )
        )
    if not has_user and speakers.keys() & SURE_NAMES:
        raise InputError(_("only the assistant's lines have a known label. Label the others 'User:'."))
    # A stray "Question: ..." among unlabelled lines is a message like the others.
    return not has_user or not (speakers.keys() & SURE_NAMES or found.total() == lines)


def _log(text: str, labels: list[_Label], speakers: dict[str, Kind]) -> MessageLog:
    starts: list[tuple[_Label, Kind]] = []
    staff: dict[str, None] = {}
    strangers: dict[str, None] = {}
    for label in labels:
        name = _name(label)
        if name in speakers:
            starts.append((label, speakers[name]))
        elif starts and _may_be_speaking(label, starts[-1][0]):
            if name in _STAFF:
                starts.append((label, "assistant"))
                staff[label["speaker"]] = None
            elif starts[-1][1] == "user":
                strangers[label["speaker"]] = None
    if strangers and len(labels) == _lines(text):
        raise InputError(
            _(
                "cannot tell whether {names} speaks for the user or for the assistant. "
                "Label those lines 'User:' or 'Assistant:'.",
                names=quoted(*strangers),
            )
        )
    log, day_first = MessageLog(is_whole=True), is_day_first(label[0] for label, _role in starts)
    for (label, role), end in zip(starts, [*(label.start() for label, _role in starts[1:]), None], strict=True):
        message = text[label.end() if _name(label) in speakers else label.start("speaker") : end]
        times = (time_of(time.strip("[]()（）"), day_first) for time in label.group("before", "after") if time)
        message = "\n".join(line.rstrip() for line in message.strip().split("\n"))
        log.entries.append(LogEntry(role, message, time=next((time for time in times if time is not None), None)))
    if staff:
        log.warnings += (_("What {names} says is read as the assistant's side.", names=quoted(*staff)),)
    if strangers:
        warning = _(
            "Lines labelled {names} are read as part of the user's message. If someone else speaks there, "
            "label them 'Assistant:'.",
            names=quoted(*strangers),
        )
        log.warnings += (warning,)
    return log


def _may_be_speaking(label: _Label, previous: _Label) -> bool:
    """Messages hold lines such as "Order: 48213" and "Note: it is urgent.", which are nobody's."""
    name = _name(label)
    if role_of(name) or _HEADWORDS.fullmatch(name) or label["speaker"].islower() or label.re is HEADING:
        return False
    rest = label.string[label.end() : label.end() + 2000].split("\n")[0]
    is_timed = bool(label["before"] and previous["before"])
    return is_timed or bool(_SENTENCE.fullmatch(rest)) or (name in _STAFF and not rest.strip().istitle())


def _refuse_structure(text: str) -> None:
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
