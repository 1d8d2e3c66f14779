"""Finding turns in a history. Cuts fall between turns, so a tool call never parts from its result."""

from collections.abc import Callable, Iterator, Sequence

from langchain_core.messages import AnyMessage, HumanMessage

CountTokens = Callable[[Sequence[AnyMessage]], int]
Shorten = Callable[[Sequence[AnyMessage]], list[AnyMessage]]
"""Returns what other middleware would send of a history, such as ClearTools.shorten. Budgets count that."""


def loaded(count: CountTokens) -> CountTokens:
    """Use the counter once, and return it. Loading a tokenizer stops every thread, so no request should do that."""
    count([HumanMessage("")])
    return count


def split_prompt(messages: list[AnyMessage]) -> tuple[list[AnyMessage], list[AnyMessage]]:
    """Split off the system messages at the head. They are the prompt, which stays first and is outside any budget."""
    start = next((index for index, message in enumerate(messages) if message.type != "system"), len(messages))
    return messages[:start], messages[start:]


def starts_turn(message: AnyMessage) -> bool:
    """Tell whether the user wrote the message. A summary or a note has the user's role too, but is marked."""
    return message.type == "human" and "lc_source" not in message.additional_kwargs


def turns_newest_first(messages: Sequence[AnyMessage]) -> Iterator[list[AnyMessage]]:
    """Yield the turns, newest first. A greeting or summary before the first user message goes with the first turn."""
    first = next((index for index, message in enumerate(messages) if starts_turn(message)), 0)
    stop = len(messages)
    for index in range(stop - 1, first, -1):
        if starts_turn(messages[index]):
            yield list(messages[index:stop])
            stop = index
    yield list(messages[:stop])


def split_turns(messages: Sequence[AnyMessage]) -> list[list[AnyMessage]]:
    """Return the turns, oldest first."""
    return list(turns_newest_first(messages))[::-1]
