"""Builds the table of a run's requests from its transcript and, if there is one, from what its log was billed."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from memory_core.lab.measure.histories import common_opening, extends, holds_all, with_message
from memory_core.lab.measure.request_table import ACTIONS, Action, BilledRequest, LoggedRun, RequestLine, RequestTable
from memory_core.middleware.tokens import REQUEST_OVERHEAD
from memory_core.records.record import LOOK_UP, OFFLINE, Message, Part, Parts
from memory_core.records.transcript import Sent, Transcript, Turn, count_messages


def build_table(
    transcript: Transcript, log: LoggedRun | None = None, is_from_log: bool = False, fetches: int = 1
) -> RequestTable:
    """Reduce a run to a line for each request.

    Args:
        transcript: The run.
        log: The usage of the log that the run replays, which gives the real sizes, models and cache misses.
        is_from_log: Whether the run is the log's own.
        fetches: How many times as much the agent is taken to look up as it did in the run.
    """
    writer = _LineWriter(transcript, log, is_from_log, fetches)
    lines = tuple(line for turn in transcript.turns for line in writer.lines_of(turn))
    reported = is_from_log or any(usage.reported for turn in transcript.turns for usage in turn.record.summaries)
    return RequestTable(lines, log, reported, uncached=bool(is_from_log and log and log.caching_was_off))


class _Sizes:
    """Holds the size to price each message at: the log's real one, or else our count times the log's ratio."""

    def __init__(self, transcript: Transcript, log: LoggedRun | None, is_from_log: bool, fetches: int) -> None:
        self.ratio = log.sizes.ratio if log else 1.0
        self.said = [round(self.ratio * message.tokens) for message in transcript.said]
        self._other = [round(self.ratio * text.tokens) for text in transcript.other]
        thinking = [0] * len(self.said)
        if log:
            for place, logged_place in _places_in_log(transcript, log):
                self.said[place], thinking[place] = log.sizes.said[logged_place], log.sizes.thinking[logged_place]
            for text, original in _altered_replies(transcript).items():
                self._other[text] += thinking[original]
            for place, message in enumerate(transcript.other):
                self._other[place] += log.sizes.result_framing if message.role == "tool" else 0
            self._other = list(log.sizes.other) if is_from_log else self._other
        for place, message in enumerate(transcript.said):
            if _is_look_up(message) and not is_from_log:
                added_thinking = log.sizes.typical_thinking if log and message.role == "assistant" else 0
                self.said[place] = fetches * (self.said[place] + added_thinking)
        self._before = [0, *accumulate(self.said)]

    def of(self, parts: Sequence[Part]) -> int:
        """Return the total size of some parts of a history."""
        before = self._before
        return sum(self._other[part] if isinstance(part, int) else before[part[1]] - before[part[0]] for part in parts)


def _is_look_up(message: Message) -> bool:
    """Return whether a message is a call to the look-up tool, or its result."""
    return message.looks_up or (message.role == "tool" and message.name == LOOK_UP)


def _places_in_log(transcript: Transcript, log: LoggedRun) -> Iterator[tuple[int, int]]:
    """Pair each message that is as the log has it with its place in the log."""
    start = transcript.turns[0].said.start if transcript.turns else 0
    yield from zip(range(start), range(start), strict=True)
    for turn, logged in zip(transcript.turns, log.counted, strict=False):
        places, is_look_up = [], False
        for place in turn.said:
            message = transcript.said[place]
            is_look_up = is_look_up if message.role == "tool" else message.looks_up
            if not is_look_up:
                places.append(place)
        for offset, (place, counted) in enumerate(zip(places, logged, strict=False)):
            if (transcript.said[place].role, transcript.said[place].tokens) == counted:
                yield place, start + offset
        start += len(logged)


def _altered_replies(transcript: Transcript) -> dict[int, int]:
    """Find the reply that each shortened reply stands for, by its calls or else by its position."""
    by_call = {call.id: place for place, message in enumerate(transcript.said) for call in message.calls}
    originals: dict[int, int] = {}
    for sent in transcript.requests:
        for position in range(sent.request.reused, len(sent.history)):
            part, before = sent.history[position], sent.history[position - 1] if position else None
            if isinstance(part, int) and part not in originals and transcript.other[part].role == "assistant":
                if (calls := transcript.other[part].calls) and calls[0].id in by_call:
                    originals[part] = by_call[calls[0].id]
                elif isinstance(before, tuple) and transcript.said[before[1]].role == "assistant":
                    originals[part] = before[1]
    return originals


class _HistorySums(NamedTuple):
    """Holds sums over the opening of a history: its priced size, our own count, its messages and its blocks."""

    size: int = 0
    counted: int = 0
    messages: int = 0
    blocks: int = 0


class _LineWriter:
    """Makes the table's lines turn by turn, comparing each request with the one before it."""

    def __init__(self, transcript: Transcript, log: LoggedRun | None, is_from_log: bool, fetches: int) -> None:
        self._transcript, self._log, self._is_from_log, self._fetches = transcript, log, is_from_log, fetches
        self._sizes = _Sizes(transcript, log, is_from_log, fetches)
        self._blocks_before = [0, *accumulate(map(_count_blocks, transcript.said, [None, *transcript.said]))]
        self._heads: dict[tuple[Part, ...], int] = {}
        """The number given to each distinct system prompt and set of tools."""
        self._last_sent: Sent | None = None
        self._sums = [_HistorySums()]
        """For each opening of the latest request's history, so that only the parts that change are added up."""
        self._last_billed: dict[int, Sent] = {}
        """The latest billed request with each system prompt and set of tools."""
        self._last_logged = log.first if log else None

    def lines_of(self, turn: Turn) -> Iterator[RequestLine]:
        """Yield a line for each request of a turn, and for each repeat of one."""
        actions = _actions(self._transcript, turn, self._last_sent)
        # The turn's summaries are billed with the request before which the strategy did most.
        place_of_summaries = actions.index(max(actions, key=ACTIONS.index))
        summaries = tuple((usage.input_tokens, usage.output_tokens) for usage in turn.record.summaries)
        logged_steps = iter(self._log.steps[turn.number - 1] if self._log else ())
        logged: Sequence[BilledRequest] | None = None
        opens_step = True
        for place, (sent, action, stored) in enumerate(
            zip(turn.sent, actions, _stored_after_each_request(turn), strict=True)
        ):
            line = self._line(turn, sent, action, stored)
            line = line._replace(summary_calls=summaries) if summaries and place == place_of_summaries else line
            logged = next(logged_steps, None) if opens_step else logged
            first, *repeats = self._with_log(line, sent, logged, opens_step) if self._log else [line]
            if first.look_up:
                repeats = [_repeated(first)] * (self._fetches - 1)
            yield from (first, *repeats)
            self._last_sent = sent
            if first.billed:
                self._last_billed[first.head_number] = sent
            opens_step = not (line.look_up or sent.request.discarded)

    def _sum_history(self, sent: Sent) -> _HistorySums:
        """Return the sums over a request's history, reusing those of the opening that it shares with the last."""
        del self._sums[sent.request.reused + 1 :]
        for part in sent.request.parts:
            before = self._sums[-1]
            blocks = 1 if isinstance(part, int) else self._blocks_before[part[1]] - self._blocks_before[part[0]]
            self._sums.append(
                _HistorySums(
                    size=before.size + self._sizes.of([part]),
                    counted=before.counted + self._transcript.tokens([part]),
                    messages=before.messages + count_messages((part,)),
                    blocks=before.blocks + blocks,
                )
            )
        return self._sums[-1]

    def _shared_tokens(self, earlier: Sent, sent: Sent) -> int:
        """Measure the opening that a request has in common with an earlier one and its reply."""
        known = max(sent.request.reused - 1, 0) if earlier is self._last_sent else 0
        common = common_opening(with_message(earlier.history, earlier.request.reply)[known:], sent.history[known:])
        return self._sums[known].size + self._sizes.of(common)

    def _line(self, turn: Turn, sent: Sent, action: Action, stored: Parts) -> RequestLine:
        """Describe a request from the transcript alone."""
        transcript, request, usage = self._transcript, sent.request, sent.request.usage
        head_number = self._heads.setdefault(tuple(sent.preamble), len(self._heads))
        last, sums = self._last_billed.get(head_number), self._sum_history(sent)
        is_live = turn.record.model != OFFLINE and not transcript.said[turn.said[-1]].recorded
        is_reported = bool(usage and usage.reported)
        return RequestLine(
            turn=turn.number,
            pause=None if request.pause is None else max(0.0, request.pause),
            billed=usage is not None,
            head_tokens=transcript.tokens(sent.preamble),
            history_tokens=sums.size,
            output_tokens=round(usage.output_tokens * (1 if is_reported else self._sizes.ratio)) if usage else 0,
            reported_input=usage.input_tokens if usage and is_reported else None,
            reported_cached_tokens=usage.cached_tokens if usage else None,
            head_number=head_number,
            shared_tokens=self._shared_tokens(last, sent) if last else 0,
            extends=extends(last.history, sent.history) if last else not self._last_billed,
            reply_tokens=self._sizes.said[request.reply],
            blocks=sums.blocks,
            sent_messages=sums.messages,
            sent_tokens=sums.counted,
            stored_messages=count_messages(stored),
            stored_tokens=transcript.tokens(stored),
            action=action,
            over_budget=_is_over_budget(transcript, turn, sent),
            look_up=transcript.said[request.reply].looks_up,
            seconds=round(turn.record.seconds, 3) if is_live and sent is turn.sent[-1] else None,
        )

    def _with_log(
        self, line: RequestLine, sent: Sent, logged: Sequence[BilledRequest] | None, opens_step: bool
    ) -> list[RequestLine]:
        """Give a line what the log knows of its step. A step that the log billed twice gets two lines.

        Args:
            line: The request by our own count.
            sent: The same request in the transcript.
            logged: What the log was billed for the step. None when a live model took more steps than the log did.
            opens_step: Whether it is the step's first request.
        """
        assert self._log and self._last_logged
        is_recorded = self._transcript.said[sent.request.reply].recorded
        added_by_strategy = round(self._sizes.ratio * (line.head_tokens - self._log.preamble_tokens))
        lines = []
        # A live model answers once, however often the log was billed. A step with no usage borrows the latest.
        billed_requests = logged if is_recorded or not logged else logged[:1]
        for number, billed in enumerate(billed_requests or [self._last_logged]):
            self._last_logged = billed
            # A strategy that sends little must not be credited with more than its own messages.
            head = max(billed.head_tokens + added_by_strategy, -line.history_tokens // 2)
            with_log = (_repeated(line) if number else line)._replace(
                head_tokens=head,
                reported_input=None,  # A live model was not sent what the log omits, so its count would flatter it.
                logged=billed,
                shares_logged_miss=bool(logged) and (opens_step or number > 0),
            )
            if is_recorded:
                with_log = with_log._replace(billed=bool(logged), output_tokens=billed.output_tokens if logged else 0)
            elif line.look_up and line.reported_input is None:
                with_log = with_log._replace(output_tokens=line.output_tokens + self._log.sizes.typical_thinking)
            lines.append(_as_billed(with_log, billed) if self._is_from_log and logged else with_log)
        return lines


def _repeated(line: RequestLine) -> RequestLine:
    """Make the line of a request that follows at once with the same history."""
    return line._replace(
        pause=0.0,
        shared_tokens=line.history_tokens,
        extends=True,
        action="",
        summary_calls=(),
        shares_logged_miss=False,
        repeats=True,
    )


def _as_billed(line: RequestLine, billed: BilledRequest) -> RequestLine:
    """Put the log's own counts into a line of the log's own run."""
    has_unseen_cut = line.extends and not billed.extends
    return line._replace(
        reported_input=billed.input_tokens,
        reported_cached_tokens=billed.read,
        history_tokens=billed.input_tokens - REQUEST_OVERHEAD - line.head_tokens,
        shared_tokens=0 if has_unseen_cut else line.shared_tokens,
        extends=billed.extends,
        action="cut" if has_unseen_cut else line.action,
        summary_calls=(billed.summary_call,) if billed.summary_call else (),
    )


def _count_blocks(message: Message, before: Message | None) -> int:
    """Count the places that a cache's look-back passes. A run of parallel calls is one, and so are their results."""
    if message.role == "tool":
        return int(before is None or before.role != "tool")
    return bool(message.text) + bool(message.calls)


def _actions(transcript: Transcript, turn: Turn, before: Sent | None) -> list[Action]:
    """Say what the strategy did before each of a turn's requests."""
    pairs = zip([before, *turn.sent], turn.sent, strict=False)
    actions: list[Action] = ["cut" if earlier and _was_cut(earlier, sent) else "" for earlier, sent in pairs]
    if turn.record.summarised:
        summaries = [transcript.summaries(sent.history) if sent else [] for sent in (before, *turn.sent)]
        # A summary may repeat the last one word for word, or be put somewhere else than the history.
        changed = [index for index, (old, new) in enumerate(pairwise(summaries)) if old != new]
        for place in changed or [actions.index(max(actions, key=ACTIONS.index))]:
            actions[place] = "summarised"
    return actions


def _was_cut(before: Sent, sent: Sent) -> bool:
    """Return whether something that the model saw in the previous request, or that came of it, is no longer sent."""
    reply = before.request.reply
    since = (reply, sent.request.reply if before.turn == sent.turn else reply + 1)
    wanted = (*before.history[sent.request.reused :], since)  # The parts before that are the same in both.
    return not holds_all(sent.request.parts, wanted)


def _stored_after_each_request(turn: Turn) -> Iterator[Parts]:
    """Yield what was stored after each request and its tools. Only the last is on record, so others are derived."""
    final = turn.record.stored
    for sent, following in pairwise(turn.sent):
        end = following.request.reply
        if final == ((0, turn.said.stop),) or holds_all(final, sent.history):
            yield tuple(part if isinstance(part, int) else (min(part[0], end), min(part[1], end)) for part in final)
        else:
            yield (*sent.history, (sent.request.reply, end))
    yield final


def _is_over_budget(transcript: Transcript, turn: Turn, sent: Sent) -> bool:
    """Return whether the current turn alone was larger than the strategy's token budget."""
    budget = None if turn.record.settings.get("max_turns") else turn.record.settings.get("max_tokens")
    return isinstance(budget, int) and transcript.tokens([(turn.said[0], sent.request.reply)]) > budget
