"""Compares the middleware that a team runs today with keeping everything."""

from langchain.agents.middleware import ClearToolUsesEdit, ContextEditingMiddleware, SummarizationMiddleware

from memory_core.api import compare


def ours(model):
    clear = ContextEditingMiddleware(edits=[ClearToolUsesEdit(trigger=2000, keep=2)])
    return [SummarizationMiddleware(model, trigger=("tokens", 4000), keep=("messages", 10)), clear]


print(compare("support", strategies=["keep-all"], middleware={"ours": ours}, baseline="ours", volume=10_000))
