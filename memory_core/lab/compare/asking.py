"""Asks a run a new question at one of its turns, through the real agent, on a thread that is then thrown away."""

from dataclasses import dataclass

from langgraph.store.memory import InMemoryStore

from memory_core.errors import InputError
from memory_core.lab.agent.agent import Listener
from memory_core.lab.agent.playback import Playback
from memory_core.lab.agent.thread import Thread
from memory_core.lab.compare.replay import agent_for, play_turns, scratch_thread
from memory_core.lab.compare.run import Run
from memory_core.lab.measure.facts import follow_facts
from memory_core.lab.models.model_choice import ModelChoice
from memory_core.lab.strategies.built_in import BUILT_IN_NAMES
from memory_core.lab.strategies.choice import choose
from memory_core.lab.strategies.registry import is_known
from memory_core.logs.from_chat import script_of
from memory_core.logs.script import Fact, Script
from memory_core.records.record import OFFLINE, RECORDED, Record, is_local
from memory_core.records.transcript import Transcript
from memory_core.text.language import _
from memory_core.text.matching import casefolded, mentions


def records_until(run: Run, turn: int) -> list[Record]:
    """Return a run's records up to the end of a turn."""
    return run.transcript.records[: run.transcript.turns[turn - 1].record.sequence + 1]


def ask(run: Run, turn: int, question: str, model: ModelChoice, listener: Listener, own_times: bool = True) -> Record:
    """Ask a question as the message that follows a turn. The run itself does not change.

    Args:
        run: The conversation under one strategy.
        turn: The last turn that the strategy has been through, from 1.
        question: The user's message.
        model: Answers, and writes any summary that the question sets off.
        listener: Follows the answer as it is written.
        own_times: Whether the run was replayed with the conversation's own pauses.
    """
    run_data, records = run.data, records_until(run, turn)
    if run.is_from_log:
        raise InputError(_("This is the log's own run, so there is no agent to ask."))
    if not is_known(run_data.strategy):
        raise InputError(_("This strategy is not loaded now, so it cannot be asked."))
    choice, script = choose(run_data.strategy, **run_data.all_settings), _with_the_runs_replies(run)
    playback, store = Playback(script, run_data.breaks, own_times), InMemoryStore()
    with scratch_thread("memory") as thread:
        if _keeps_more_than_messages(run) and _can_be_played_again(records):
            offline = agent_for(script, choice, ModelChoice(), thread, playback, store)
            play_turns(offline, thread, script, playback, turn)
        else:
            _restore(thread, run, records)
            playback.cue(turn, with_replies=False)
        playback.cue_question()
        agent = agent_for(script, choice, model, thread, playback, store)
        return agent.take_turn(thread, question, pauses=[0.0], listener=listener)


def _with_the_runs_replies(run: Run) -> Script:
    """Return the run's script, with the replies that a model wrote in it as recorded ones."""
    script = run.script
    if run.setup.replies == "recorded" and all(turn.assistant is not None for turn in script.turns):
        return script
    return script.model_copy(update={"turns": script_of(script, run.transcript).turns})


def _keeps_more_than_messages(run: Run) -> bool:
    """Tell whether the strategy may have state that records do not hold, in its own fields or in the store."""
    is_built_in = set(run.setup.strategy.split("+")) <= BUILT_IN_NAMES
    return not is_built_in or run.setup.private != {} or run.transcript.turns[0].record.shelves


def _can_be_played_again(records: list[Record]) -> bool:
    """Tell whether playing these turns again gives the same state, which a real model's summaries would not."""
    return all(record.summariser in (OFFLINE, RECORDED) for record in records if record.summaries)


def _restore(thread: Thread, run: Run, records: list[Record]) -> None:
    """Rebuild the stored messages from the records. A strategy's own fields were kept only after the last turn."""
    private, is_at_the_end = run.setup.private, len(records) == len(run.transcript.records)
    if private is None or (private and not is_at_the_end):
        raise InputError(_("A real model wrote this strategy's own state, which was not kept for this turn."))
    thread.restore(records, private)


def questions_at(script: Script, turn: int) -> list[Fact]:
    """Return the script's own questions whose answers have been said by the end of a turn."""
    written = (fact for fact in script.facts if fact.origin == "given" and fact.used_at is None)
    return [fact for fact in written if max(script.source_turns(fact)) <= turn]


@dataclass(frozen=True)
class Mark:
    """Holds how an answer to one of the script's own questions compares with the expected one."""

    right: bool
    outdated: bool
    was_sent: bool
    """Whether the strategy kept the fact for the model to read."""
    was_shelved: bool
    """Whether the model could have looked the fact up, and did not find it."""
    only_repeated: bool
    """Whether the request had the value only from a recorded reply written after the strategy lost it."""
    weak_summary: bool
    """Whether the stand-in or a small model wrote the summary, so that a loss is not held against the strategy."""


def mark_answer(run: Run, turn: int, answer: Record) -> Mark | None:
    """Mark an answer. Return None unless its question is the script's own, and has an expected answer by that turn."""
    asked = casefolded(answer.said[0].text)
    fact = next(
        (fact for fact in questions_at(run.script, turn) if fact.expect and casefolded(fact.ask) == asked), None
    )
    if fact is None:
        return None
    so_far = run.script.model_copy(update={"turns": run.script.turns[:turn], "facts": (fact,)})
    [followed] = follow_facts(so_far, Transcript(records_until(run, turn)), [answer])
    reply = answer.said[-1].text
    if answer.model == OFFLINE:  # Only its best match is its answer. Runners-up follow in small print.
        reply = reply.partition("\n\n")[0]
    right = mentions(reply, fact.expect)
    summarisers = {record.summariser for record in (*records_until(run, turn), answer) if record.summaries}
    weak_summary = any(name == OFFLINE or is_local(name) for name in summarisers)
    outdated = not right and mentions(reply, fact.stale)
    return Mark(right, outdated, followed.kept, followed.status == "shelved", followed.only_echo, weak_summary)
