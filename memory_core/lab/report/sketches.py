"""What each strategy does to a conversation's messages, as one sentence and a sketch of six messages."""

from collections.abc import Sequence
from dataclasses import dataclass

from memory_core.lab.compare.candidate import Candidate
from memory_core.lab.report.chat_view import Fate, message_fates
from memory_core.lab.strategies.registry import AS_RAN, gist_of
from memory_core.text.language import N_, _

MESSAGES_SKETCHED = 6
_CLEARS: tuple[str, Sequence[Fate]] = (
    N_("Sends a blank in place of what tools returned long ago. The thread still stores it."),
    ("sent", "stored", "sent", "stored", "sent", "sent"),
)
_SUMMARISES: tuple[str, Sequence[Fate]] = (
    N_("Has a model rewrite the old turns as one short summary, which takes their place."),
    ("summarised", "summarised", "summarised", "summarised", "sent", "sent"),
)
_BUILT_IN: dict[str, tuple[str, Sequence[Fate]]] = {
    "keep-all": (
        N_("Sends every message again, every time. Nothing is lost, and each request is longer."),
        ["sent"] * 6,
    ),
    "trim": (
        N_("Sends only the newest turns. The older ones stay in the thread, unread."),
        ("stored", "stored", "stored", "stored", "sent", "sent"),
    ),
    "delete": (
        N_("Sends only the newest turns, and removes the older ones from the thread."),
        ("deleted", "deleted", "deleted", "deleted", "sent", "sent"),
    ),
    "summarize": _SUMMARISES,
    "langchain-summarize": _SUMMARISES,
    "condense": (
        N_("Puts long old messages on a shelf, and sends a short label for each. The model can ask for them back."),
        ("sent", "shelved", "sent", "shelved", "sent", "sent"),
    ),
    "clear-tools": _CLEARS,
    "langchain-clear": _CLEARS,
    "retrieve": (
        N_("Sends the newest turns, and any older ones that share words with the new message."),
        ("sent", "sent", "stored", "stored", "sent", "sent"),
    ),
}


@dataclass(frozen=True)
class Sketch:
    """A strategy explained: its name, a sentence, and what becomes of six messages, the oldest first."""

    label: str
    strategy: str
    sentence: str
    fates: Sequence[Fate]


def sketch_of(candidate: Candidate) -> Sketch:
    """Explain a strategy. A stack, a plugin or a log's own run is sketched from what it did in its last request."""
    if candidate.strategy in _BUILT_IN:
        sentence, fates = _BUILT_IN[candidate.strategy]
        return Sketch(candidate.label, candidate.strategy, _(sentence), fates)
    # The first conversation in which the strategy left something out shows best what it does.
    number = next(iter(candidate.memory.changed or candidate.finished))
    run = candidate.runs[number].with_words
    if candidate.strategy == AS_RAN:
        sentence = _("What your agent really sent, as its log shows.")
    else:
        sentence = gist_of(candidate.strategy)
    if run.has_unknown_requests:
        return Sketch(candidate.label, candidate.strategy, sentence, ())
    all_fates = [fate for fate, count in message_fates(run.transcript) for _message in range(count)]
    evenly_spread = (step * (len(all_fates) - 1) // (MESSAGES_SKETCHED - 1) for step in range(MESSAGES_SKETCHED))
    return Sketch(candidate.label, candidate.strategy, sentence, [all_fates[place] for place in evenly_spread])
