"""Defines a task: one conversation to replay under one strategy."""

from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from typing import Literal, NamedTuple

from memory_core.lab.measure.facts import asked_facts
from memory_core.lab.models.model_choice import ModelChoice
from memory_core.lab.strategies.choice import Choice
from memory_core.logs.script import Script, per_script

Replies = Literal["recorded", "live"]
"""Whether the script's own replies are played back, or the model writes new ones."""


class Breaks(NamedTuple):
    """Tells a replay how often the user takes a break, which is a pause that outlasts the prompt cache."""

    share: float
    """The share of turns that follow a break, among those whose pause is unknown."""
    ignore_times: bool
    """Whether to treat every pause as unknown, even where the script gives one."""

    def turns_of(self, script: Script) -> tuple[int, ...]:
        """Return the turns that follow a break. They are spread evenly, and stay the same if the script grows."""

        def breaks_among(turn_count: int) -> int:
            return int(turn_count * self.share + 0.5)

        later_turns = enumerate(script.turns[1:], 2)
        untimed = [number for number, turn in later_turns if self.ignore_times or turn.pauses[0] is None]
        return tuple(number for index, number in enumerate(untimed) if breaks_among(index + 1) > breaks_among(index))


@per_script
def digest(script: Script) -> str:
    """Return a hash of a script's content."""
    return sha256(script.model_dump_json().encode()).hexdigest()


@dataclass(frozen=True)
class Task:
    """Everything that decides a replay: the script, the strategy, the model and the checkpointer."""

    script: Script
    choice: Choice
    model: ModelChoice = ModelChoice()  # noqa: RUF009 - frozen
    replies: Replies = "recorded"
    checkpointer: str = "memory"
    breaks: Breaks | None = None

    @cached_property
    def key(self) -> tuple[str, ...]:
        """Return a value that is equal for tasks that make the same run."""
        model = (self.model.name, self.model.summariser, self.model.base_url)
        return (
            digest(self.script),
            self.choice.key,
            *model,
            self.replies,
            self.checkpointer,
            *map(str, self.breaks or ()),
        )

    @property
    def only_computes(self) -> bool:
        """Tell whether the replay needs only the CPU: the stand-in answers, and its threads are kept in memory."""
        return self.model.offline and self.checkpointer == "memory"

    @property
    def size(self) -> int:
        """Return the number of turns that the replay takes, its questions included."""
        return len(self.script.turns) + len(asked_facts(self.script))
