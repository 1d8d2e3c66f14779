"""Finding the steps that the agent is still working with, which a fold leaves whole."""

from collections.abc import Iterator, Sequence

from memory_core.middleware.blocks import THINKING_BLOCKS, blocks_of
from memory_core.middleware.steps import Step
from memory_core.middleware.turns import starts_turn

STEPS_IN_USE = 10
"""A path or an id is in use for this many of the agent's steps after a call names it."""
LARGE_TOKENS = 250
"""A result of this size is taken to be what a path or id holds. A smaller one is taken for a receipt."""


def turn_start(steps: Sequence[Step]) -> int:
    """Return the index of the user's latest message. One that middleware added to the request is not the user's."""
    newest_first = reversed(range(len(steps)))
    return next((index for index in newest_first if steps[index].ref >= 0 and starts_turn(steps[index].messages[0])), 0)


def latest_steps(steps: Sequence[Step]) -> Iterator[Step]:
    """Yield the agent's latest steps, newest first. Look-ups are yielded, but do not count towards the number."""
    left = STEPS_IN_USE
    for step in reversed(steps):
        if step.messages[0].type == "ai":
            yield step
            left -= not step.is_look_up
            if not left:
                return


def work_in_hand(steps: Sequence[Step], limit: int) -> list[Step]:
    """Return the steps that the next reply depends on, most needed first.

    The question and what was looked up to answer it are needed at any size. The newest results are needed unless one
    of them alone is over `limit`, and the reply that the question answers is needed if it takes under half of that.
    """
    start = turn_start(steps)
    latest = list(latest_steps(steps[start:]))
    needed = [steps[start], *(step for step in latest if step.is_look_up)]
    if latest and not latest[0].is_look_up and max(latest[0].sizes) <= limit:
        needed.append(latest[0])
    answered = steps[start - 1]
    if start and not answered.calls and answered.tokens <= limit / 2:
        needed.append(answered)
    return needed


def turn_frame(steps: Sequence[Step]) -> list[Step]:
    """Return the steps without which the current turn makes no sense, or is refused: these never merge.

    They are the question, the newest step, and the turn's first thinking, which older Claude models want back.
    """
    turn = steps[turn_start(steps) :]
    thinking = [step for step in turn if blocks_of(step.messages[0], THINKING_BLOCKS)]
    return [turn[0], turn[-1], *thinking[:1]]


def results_in_use(steps: Sequence[Step], whole_steps: Sequence[Step]) -> Iterator[Step]:
    """Yield, for each path or id that a recent call named, its latest large result and the steps on it since.

    Only `whole_steps` are yielded: what is shelved already stays so.
    """
    wanted = {name for step in latest_steps(steps) for name in step.names}
    for step in reversed(whole_steps):
        if not wanted:
            return
        if not wanted.isdisjoint(step.names):
            yield step
            if step.tokens - step.sizes[0] >= LARGE_TOKENS:
                wanted -= step.names
