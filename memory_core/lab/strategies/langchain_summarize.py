from typing import Annotated, Any

from langchain.agents.middleware import SummarizationMiddleware
from langchain_core.language_models import BaseChatModel
from pydantic import Field

from memory_core.lab.strategies.strategy import InWords, Settings, Strategy, Tokens
from memory_core.text.language import N_, ngettext


class LangChainSummarizeSettings(Settings):
    trigger: Tokens = Field(
        2000,
        ge=1,
        le=10_000_000,
        title=N_("Starts at, in tokens"),
        description=N_("It acts once the history is this long, by LangChain's own estimate."),
    )
    keep: Annotated[int, InWords(lambda n: ngettext("{n} message kept", "{n} messages kept", n))] = Field(
        20,
        ge=1,
        le=5000,
        title=N_("Messages kept word for word"),
        description=N_("The newest messages. A history with no more than these is never summarised."),
    )


def langchain_summarize(model: BaseChatModel, trigger: int, keep: int) -> SummarizationMiddleware[Any, Any]:
    return SummarizationMiddleware(model, trigger=("tokens", trigger), keep=("messages", keep))


STRATEGY = Strategy(
    name="langchain-summarize",
    label=N_("LangChain summarize"),
    gist=N_("LangChain's own recap"),
    middleware=langchain_summarize,
    settings=LangChainSummarizeSettings,
    removes=True,
    sweep=lambda max_tokens: [],
    budget="trigger",
    colour="#3F7F6B",
    in_chat={"keep": 4},
    rare=True,
)
