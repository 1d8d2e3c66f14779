"""Reads typed or pasted text: a transcript with speakers' labels, or one user message a line."""

import re
from collections import Counter
from itertools import islice, pairwise

from memory_core.errors import InputError
from memory_core.logs.columns import Columns, Preview, ask_for_speakers
from memory_core.logs.containers.sheets import SAMPLE_ROWS, undeclared_table
from memory_core.logs.formats.rows import read_rows
from memory_core.logs.reading import Contents, Kind, LogEntry, MessageLog, quoted
from memory_core.logs.refusals import too_many_turns
from memory_core.logs.script import MAX_TURNS
from memory_core.logs.speakers import HEADING, LABEL, NAME_LABEL, SURE_NAMES, plain_name, role_of, starts_with_speaker
from memory_core.logs.times import parse_time
from memory_core.text.language import N_, _

_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*m")  # In text copied from a terminal.
_LINE = re.compile(r"\S.*")
_SENTENCE = re.compile(r"\s*(\S+ +\S+ +\S.*[.!?]|.{4,}[。！？])\s*")
_STAFF = {"supervisor", "manager", "operator", "specialist", "human_agent", "live_agent", "主管", "经理", "人工客服"}
# Words that stand before a colon, as in "Note: it is urgent", but name no speaker.
_LABELS_OF_NOTES = re.compile(
    r"notes?|nb|ps|edit|update|example|error|warning|subject|summary|context|problem|issue|details?|reason|goal|task"
    r"|tip|hint|description|message|instructions?|reminder|important|备注|注意|注|例如|原因"
)
_MAX_LABELS = 20 * MAX_TURNS

_Label = re.Match[str]

# A pattern for a line, the share of the lines that must match it, and what the text then is.
# Unless the share is 0, one line is never enough.
_OTHER_KINDS_OF_TEXT = (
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


def read_plain_text(text: str, columns: Columns | None = None) -> Contents:
    """Read a transcript, a table that only its shape gives away, or one user message a line."""
    text = _COLOUR_CODE.sub("", text)
    labels = _find_labels(LABEL, text)
    speakers = _speaker_roles(labels)
    if not _has_both_sides(speakers):
        headings = _find_labels(HEADING, text)
        if _has_both_sides(heading_speakers := _speaker_roles(headings)):
            labels, speakers = headings, heading_speakers
    if columns and (chosen := _chosen_speakers(text, columns)):
        labels, speakers = chosen
    elif not _has_both_sides(speakers):
        is_markdown_table = all(line.startswith("|") for line in text[:200_000].strip().split("\n"))
        if not (speakers.keys() & SURE_NAMES or columns or is_markdown_table):
            _refuse_other_kinds_of_text(text)
        people = _labels_of_people(text)
        if people:
            raise _ask_who_is_the_user(text, people)
        if not starts_with_speaker(text) and (sheet := undeclared_table(text, columns)):
            return read_rows(sheet)
        if columns:
            raise InputError(_("it is no table, and it does not have the speakers that were named."))
    if not _has_both_sides(speakers) and _is_one_message_a_line(text, labels, speakers):
        entries = [LogEntry("user", line[0].strip()) for line in islice(_LINE.finditer(text), MAX_TURNS + 1)]
        log = MessageLog(entries, is_whole=True)
        return Contents([_("plain text, one user message a line")], [log], is_guess=True)
    if len(labels) == _MAX_LABELS:
        raise InputError(too_many_turns())
    contents = Contents([_("plain text with speakers")], [_read_transcript(text, labels, speakers)])
    opening = next(label for label in labels if _speaker_name(label) in speakers).start()
    contents.left_out.count("opening line", _count_lines(text[:opening]))
    return contents


def _find_labels(pattern: re.Pattern[str], text: str) -> list[_Label]:
    """Return the pattern's matches in the text, up to the limit of labels."""
    return list(islice(pattern.finditer(text), _MAX_LABELS))


def _speaker_name(label: _Label) -> str:
    """Return the normalised name in a label."""
    return plain_name(label["speaker"])


def _count_lines(text: str) -> int:
    """Count the lines that are not blank."""
    return sum(1 for _line in _LINE.finditer(text))


def _has_both_sides(speakers: dict[str, Kind]) -> bool:
    """Return whether the speakers include both a user and an assistant."""
    return {"user", "assistant"} <= {*speakers.values()}


def _speaker_roles(labels: list[_Label]) -> dict[str, Kind]:
    """Return the role of each label that is really a speaker's.

    Replies hold lines such as "Answer:" and "Model:". So a vague label counts only when it is the first of a side that
    has no sure one, or when it stands alone between two messages of the other side.
    """
    roles = {name: role for name in map(_speaker_name, labels) if (role := role_of(name)) and role != "tool"}
    speakers: dict[str, Kind] = {}
    for role in ("system", "user", "assistant"):
        names = [name for name in roles if roles[name] == role]
        sure_names = [name for name in names if name in SURE_NAMES]
        speakers |= {name: roles[name] for name in sure_names or names[:1]}
    order = [name for name in map(_speaker_name, labels) if name in roles and roles[name] != "system"]
    sides = [speakers.get(name) for name in order]
    for place, name in enumerate(order[:-1]):
        around = {*sides[max(place - 1, 0) : place], sides[place + 1]}
        is_between_other_side = not around & {None, roles[name]}
        is_one_letter = len(name.encode()) <= 1
        if name not in speakers and is_between_other_side and not is_one_letter:
            speakers[name] = roles[name]
    return speakers


def _labels_of_people(text: str) -> list[_Label]:
    """Return the labels of a conversation between named people, or none when the text is something else."""
    text = text[:500_000]
    lines = _count_lines(text)
    for pattern in (NAME_LABEL, LABEL, HEADING):
        labels = [
            label for label in _find_labels(pattern, text) if not _LABELS_OF_NOTES.fullmatch(_speaker_name(label))
        ]
        counts = Counter(map(_speaker_name, labels))
        # A name that speaks only once counts if every line has a label. NAME_LABEL is loose, so it needs a repeat too.
        has_a_repeat = len(counts) < lines
        is_all_labelled = len(labels) == lines and (pattern is LABEL or (pattern is NAME_LABEL and has_a_repeat))
        labels = [label for label in labels if counts[_speaker_name(label)] > 1 or is_all_labelled]
        names = list(map(_speaker_name, labels))
        changes = sum(current != following for current, following in pairwise(names))
        if not changes or all(map(role_of, names)):
            continue
        takes_turns = changes > 2 and _count_lines(text[: labels[0].start()]) < 4 and len(set(names)) <= 4
        if pattern is HEADING:  # Any short line looks like one, so each must have a message below it.
            if takes_turns and all(
                text[current.end() : following.start()].strip() for current, following in pairwise(labels)
            ):
                return labels
        elif takes_turns or counts.total() >= lines / 2:
            return labels
    return []


def _chosen_speakers(text: str, columns: Columns) -> tuple[list[_Label], dict[str, Kind]] | None:
    """Return the labels, and each speaker's side, when the text has a speaker whom the user named."""
    named = columns.named_speakers
    candidates = (_find_labels(pattern, text) for pattern in (NAME_LABEL, LABEL, HEADING))
    labels = max(candidates, key=lambda labels: sum(_speaker_name(label) in named for label in labels))
    if not any(_speaker_name(label) in named for label in labels):
        return None
    people = named | SURE_NAMES | {"system"} | set(map(_speaker_name, _labels_of_people(text)))
    people |= {_speaker_name(label) for previous, label in pairwise(labels) if _may_be_speaking(label, previous)}
    roles = {
        _speaker_name(label): columns.role_of(label["speaker"]) for label in labels if _speaker_name(label) in people
    }
    speakers = {name: role for name, role in roles.items() if role}
    return (labels, speakers) if _has_both_sides(speakers) else None


def _ask_who_is_the_user(text: str, labels: list[_Label]) -> InputError:
    """Return the refusal that shows the labelled messages, so that the user can say who is who."""
    ends = [*(label.start() for label in labels[1:]), None]
    rows = [[label["speaker"], text[label.end() : end][:200].strip()] for label, end in zip(labels, ends, strict=True)]
    speakers = Counter(label["speaker"] for label in labels)
    return ask_for_speakers(
        [name for name, _count in speakers.most_common()], Preview(rows[:SAMPLE_ROWS], is_table=False)
    )


def _is_one_message_a_line(text: str, labels: list[_Label], speakers: dict[str, Kind]) -> bool:
    """Return whether text that does not label both sides is a list of user messages, and not a transcript.

    Raise InputError if it labels only the assistant.
    """
    label_counts = Counter(map(_speaker_name, labels))
    lines, has_user = _count_lines(text[:5_000_000]), "user" in speakers.values()
    if not has_user and speakers.keys() & SURE_NAMES:
        raise InputError(_("only the assistant's lines have a known label. Label the others 'User:'."))
    # A stray "Question: ..." among unlabelled lines is a message like the others.
    return not has_user or not (speakers.keys() & SURE_NAMES or label_counts.total() == lines)


def _read_transcript(text: str, labels: list[_Label], speakers: dict[str, Kind]) -> MessageLog:
    """Cut the text into messages at its speakers' labels. Staff, such as a supervisor, count as the assistant."""
    starts: list[tuple[_Label, Kind]] = []
    staff: dict[str, None] = {}
    strangers: dict[str, None] = {}
    for label in labels:
        name = _speaker_name(label)
        if name in speakers:
            starts.append((label, speakers[name]))
        elif starts and _may_be_speaking(label, starts[-1][0]):
            if name in _STAFF:
                starts.append((label, "assistant"))
                staff[label["speaker"]] = None
            elif starts[-1][1] == "user":
                strangers[label["speaker"]] = None
    if strangers and len(labels) == _count_lines(text):
        raise _ask_who_is_the_user(
            text, [label for label in labels if _speaker_name(label) in speakers or label["speaker"] in strangers]
        )
    log = MessageLog(is_whole=True)
    for (label, role), end in zip(starts, [*(label.start() for label, _role in starts[1:]), None], strict=True):
        message = text[label.end() if _speaker_name(label) in speakers else label.start("speaker") : end]
        times = (parse_time(time.strip("[]()（）")) for time in label.group("before", "after") if time)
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
    """Return whether an unknown label could be a person's. "Order: 48213" and "Note: it is urgent." are not."""
    name = _speaker_name(label)
    if role_of(name) or _LABELS_OF_NOTES.fullmatch(name) or label["speaker"].islower() or label.re is HEADING:
        return False
    rest = label.string[label.end() : label.end() + 2000].split("\n")[0]
    is_timed = bool(label["before"] and previous["before"])
    return is_timed or bool(_SENTENCE.fullmatch(rest)) or (name in _STAFF and not rest.strip().istitle())


def _refuse_other_kinds_of_text(text: str) -> None:
    """Raise InputError if text with no speakers looks like code, a document or a program's output.

    Each of its lines would otherwise be taken for a user's message.
    """
    lines = [line[:500] for line in text[:200_000].split("\n") if line.strip()]
    for pattern, share, kind in _OTHER_KINDS_OF_TEXT:
        threshold = max(share * len(lines), 1) if share else 0
        if _count_matches(pattern, lines) > threshold:
            raise InputError(
                _(
                    "this looks like {kind}, not like what a user typed. "
                    "Export the messages as JSON, or label the lines 'User:' and 'Assistant:'.",
                    kind=_(kind),
                )
            )


def _count_matches(pattern: str, lines: list[str]) -> int:
    """Count the lines that start with a match of the pattern."""
    return sum(bool(re.match(pattern, line)) for line in lines)
