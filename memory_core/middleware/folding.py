"""Folding: choosing what to shelve now, and merging old steps when stubs alone do not meet the limit."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, replace

from memory_core.middleware.in_use import results_in_use, turn_frame, work_in_hand
from memory_core.middleware.layout import WHOLE, forms, request_tokens
from memory_core.middleware.shelf import Shelf
from memory_core.middleware.steps import Priority, Step

WHOLE_SHARE = 0.75
"""The share of the limit that a fold may leave whole by choice."""


@dataclass(frozen=True)
class Folding:
    """Works out the folds that are possible for one request."""

    steps: list[Step]
    recent_tokens: float
    """The newest steps stay whole up to this size."""
    limit: int
    room: int | None
    """The tokens that fit the model's window. Unlike `limit`, this binds the work in hand too."""

    def most_tokens(self) -> float:
        """Return the size that the history must not pass: the limit, or more if the work in hand needs it."""
        in_hand = work_in_hand(self.steps, self.limit)
        pinned = sum(step.stub_tokens for step in self.steps if step.priority == Priority.PINNED)
        most = max(self.limit, sum(step.tokens for step in in_hand) + pinned + self.limit / 5)
        return min(most, self.room or most)

    def stub_old_steps(self, shelf: Shelf, whole_steps: Sequence[Step]) -> Shelf:
        """Return the shelf with stubs for each of `whole_steps` that is not in hand, recent or in use."""
        kept = {step.ref: step for step in work_in_hand(self.steps, self.limit)}
        left = self.limit * WHOLE_SHARE - sum(step.tokens for step in kept.values())
        for step in [*self._recent(whole_steps), *results_in_use(self.steps, whole_steps)]:
            if step.ref not in kept and step.tokens <= left:
                kept[step.ref] = step
                left -= step.tokens
        return replace(
            shelf,
            stubs_before=shelf.reply_ref,
            kept_whole=list(kept),
            kept_apart=[step.ref for step in turn_frame(self.steps)],
        )

    def _recent(self, steps: Sequence[Step]) -> list[Step]:
        """Return the newest steps that fit `recent_tokens`, newest first."""
        recent, left = [], self.recent_tokens
        for step in reversed(steps):
            left -= step.tokens
            if left < 0:
                break
            recent.append(step)
        return recent

    def enforce_limit(self, shelf: Shelf) -> Shelf:
        """Merge the oldest steps until the history is well under the limit, so that the next merge is far off."""
        most = self.most_tokens()
        whole = sum(step.tokens for step, form in forms(self.steps, shelf) if form == WHOLE)
        for priority in (Priority.WORK, Priority.REPLY, Priority.USER):
            if request_tokens(self.steps, shelf) > whole + (most - whole) * 3 / 4:
                shelf = self._merge(shelf, priority, target=whole + (most - whole) / 2)
        while shelf.kept_whole and request_tokens(self.steps, shelf) > most:
            shelf = replace(shelf, kept_whole=shelf.kept_whole[:-1])  # The least needed is last.
        return shelf

    def _merge(self, shelf: Shelf, priority: Priority, target: float) -> Shelf:
        """Merge as few of this priority's oldest steps as bring the history down to `target`, or else all of them."""

        def merged_up_to(ref: int) -> Shelf:
            marks = list(shelf.merged_before)
            marks[priority] = ref
            return replace(shelf, merged_before=marks)

        def fits(ref: int) -> bool:
            return request_tokens(self.steps, merged_up_to(ref)) <= target

        return merged_up_to(bisect_left(range(shelf.stubs_before), True, shelf.merged_before[priority], key=fits))
