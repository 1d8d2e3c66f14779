"""Condense, with a model's description in each stub."""

from collections.abc import Callable
from typing import Any

from langchain_core.language_models import BaseChatModel

from memory_core.middleware.condense import Condense, checksum
from memory_core.middleware.summary import log_failure, write_summary

DESCRIBE = "Say in one line what this text is and what it covers, so that a reader knows when to look it up."
DESCRIPTION_TOKENS, CHARACTERS_READ = 40, 12_000


class CondenseByModel(Condense):
    """Each stub shows a line by `model` in place of its text's opening. The other settings are Condense's."""

    reading_price = 1.0

    def __init__(
        self, model: BaseChatModel, on_failure: Callable[[Exception], None] = log_failure, **settings: Any
    ) -> None:
        super().__init__(**settings)
        self.model = model
        self.on_failure = on_failure

    def describe(self, texts: list[str], known: dict[str, str]) -> dict[str, str]:
        described = {checksum(text): known.get(checksum(text), "") for text in texts}
        try:
            for text in filter(None, dict.fromkeys(texts)):
                if checksum(text) not in known:
                    line = write_summary(self.model, DESCRIBE, DESCRIPTION_TOKENS, text[:CHARACTERS_READ])
                    described[checksum(text)] = " ".join(line.split())[: 10 * DESCRIPTION_TOKENS]
        except Exception as error:  # The other stubs show how their texts begin.
            self.on_failure(error)
        return described
