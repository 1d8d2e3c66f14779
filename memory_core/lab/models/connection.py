"""How a run reaches its models: their names, address and key, and the answers that an earlier try has paid for."""

from collections import Counter
from collections.abc import Generator
from contextlib import contextmanager
from dataclasses import dataclass, field

from pydantic import SecretStr

from memory_core.errors import Stopped
from memory_core.lab.models.calls import Calls
from memory_core.records.record import OFFLINE
from memory_core.text.language import N_, _, os_reason


class Attempt:
    """One try at a run, which reuses the answers that earlier tries paid for.

    A run may send the same request several times, so answers are matched in order: the second time that this try
    sends a request, it gets the answer that an earlier try got the second time.

    Args:
        calls: What the job's requests share.
        scope: The name under which the run's answers are kept.
    """

    def __init__(self, calls: Calls, scope: str = "") -> None:
        self.calls = calls
        self._scope = scope
        self._times_asked: Counter[str] = Counter()

    def kept_answer(self, digest: str) -> bytes | None:
        """Return the answer that was kept for the request with this digest, or None.

        With None the caller goes on to pay for one, so this stops the job if the disk has no room to keep it.
        """
        self.calls.check()
        if not (answers := self.calls.answers):
            return None
        if (kept := answers.find(self._scope, self._key(digest))) is None:
            with self._stopping_on_a_full_disk():
                answers.check_room(self._scope)
        return kept

    def note_answered(self, digest: str, answer_to_keep: bytes | None = None) -> None:
        """Count the request with this digest as answered, and store its answer if one is given."""
        if answer_to_keep and self.calls.answers:
            with self._stopping_on_a_full_disk():
                self.calls.answers.keep(self._scope, self._key(digest), answer_to_keep)
        self._times_asked[digest] += 1

    @contextmanager
    def _stopping_on_a_full_disk(self) -> Generator[None, None, None]:
        """End the whole job when answers cannot be kept, since they would all have to be paid for again."""
        try:
            yield
        except OSError as error:
            self.calls.fatal_error = self.calls.fatal_error or _(
                "Stopped before paying for more, because the model's answers cannot be kept in the data folder: "
                "{cause}. Make room there and start again. The answers that were kept are not paid for twice.",
                cause=os_reason(error),
            )
            self.calls.stop()
            raise Stopped from None

    def _key(self, digest: str) -> str:
        """Return the name of a request's next answer, which tells repeats of the request apart."""
        return f"{digest}-{self._times_asked[digest]}"


@dataclass(frozen=True)
class Connection:
    """All that a client needs: the models to ask, where they are, and the key."""

    name: str = OFFLINE
    """The agent's model."""
    summariser: str = OFFLINE
    """The model that writes summaries."""
    base_url: str = ""
    """Empty for the stand-in, and for a model on this computer."""
    key: SecretStr | None = None
    timeout: float = 60.0
    """The seconds of silence after which a request fails."""
    uses_environment: bool = False
    """Whether the OPENAI_* variables were set for this endpoint, and so may be sent to it."""
    embedding_model: str = ""
    key_advice: str = N_("Set OPENAI_API_KEY to a valid key. It is sent only to OPENAI_BASE_URL.")
    """What to tell the user if the key is rejected."""
    attempt: Attempt | None = field(default=None, compare=False, repr=False)
    """The try at a run that the requests belong to. Without one, each request stands alone."""
