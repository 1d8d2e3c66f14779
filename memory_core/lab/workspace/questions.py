"""One question put to every strategy of a comparison at once, and answered in the background."""

import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import dataclass

from memory_core.errors import InputError, Stopped
from memory_core.lab.agent.agent import Listener
from memory_core.lab.compare.asking import ask
from memory_core.lab.compare.run import Run
from memory_core.lab.failures import explain
from memory_core.lab.models.model_choice import ModelChoice
from memory_core.lab.workspace.jobs import Job, Limits
from memory_core.lab.workspace.replies import Reply
from memory_core.records.record import Record
from memory_core.text.cleaning import well_formed
from memory_core.text.language import _


@dataclass
class Answer:
    """One strategy's answer: being written, finished or failed."""

    reply: Reply
    record: Record | None = None
    error: str = ""


@dataclass(frozen=True)
class Question:
    """A question that follows one turn, with an answer for each run that reached that turn."""

    turn: int
    answers: dict[Run, Answer]

    def stop(self) -> None:
        """Stop the answers that are still being written."""
        for answer in self.answers.values():
            answer.reply.calls.stop()


def ask_all(
    runs: Sequence[Run],
    turn: int,
    text: str,
    model: ModelChoice,
    own_times: bool,
    limits: Limits,
    slots: list[threading.Semaphore],
) -> Job[Question]:
    """Start asking every run that reached the turn, and return at once.

    Args:
        runs: One conversation under each strategy.
        turn: The turn that the question follows, from 1.
        text: The question.
        model: The model that answers.
        own_times: Whether the runs were replayed with the conversation's own pauses.
        limits: The workspace's limits.
        slots: The semaphores that limit how many jobs run at once.
    """
    text = well_formed(text).strip()
    if not text:
        raise InputError(_("Type a question first."))
    if len(text) > limits.message_characters:
        raise InputError(_("A message may have at most {limit} characters.", limit=f"{limits.message_characters:,}"))
    reached = [run for run in runs if turn <= len(run.transcript.turns)]
    question = Question(turn, {run: Answer(Reply("", text, model)) for run in reached})

    def answer_one(run: Run) -> None:
        """Ask one run, and keep its answer or the reason why there is none."""
        answer = question.answers[run]
        reply = answer.reply
        try:
            listener = Listener(reply.on_token, reply.on_said)
            answer.record = ask(run, turn, text, model.through(reply.calls), listener, own_times)
        except Stopped:
            answer.error = reply.calls.fatal_error or _("You stopped this reply.")
        except Exception as failure:  # The other columns go on.
            answer.error = explain(failure, model)

    def answer_all() -> None:
        with ThreadPoolExecutor(max(len(reached), 1)) as pool:
            for run in reached:
                pool.submit(copy_context().run, answer_one, run)

    return Job(question, answer_all, model, slots)
