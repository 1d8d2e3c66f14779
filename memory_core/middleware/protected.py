"""Recognising the messages that no strategy may replace with a placeholder."""

import re

from langchain_core.messages import AnyMessage, ToolMessage

from memory_core.middleware.blocks import provider_blocks

REVIEWERS_EDIT = re.compile(r" Executed instead: \S+ with arguments \{")
"""LangChain's HumanInTheLoopMiddleware marks an edited call only by this notice in its result."""


def must_stay_whole(message: AnyMessage) -> bool:
    """Tell whether a placeholder for the message would mislead the model, or be refused by the provider."""
    if provider_blocks(message):
        return True
    return message.type == "tool" and (holds_reviewers_decision(message) or holds_found_tools(message))


def holds_reviewers_decision(result: ToolMessage) -> bool:
    """Tell whether a person refused, answered or edited the call. The call itself shows no sign of that."""
    answered = result.additional_kwargs.get("lc_source") == "hitl_interrupt_decision"
    return answered or REVIEWERS_EDIT.search(result.text) is not None


def holds_found_tools(result: ToolMessage) -> bool:
    """Tell whether the result is a tool search's, which may be the model's only source for the tools' schemas."""
    # Under another name, LangChain's search is known by its artifact: the names of the tools that it found.
    lists_names = isinstance(result.artifact, list) and all(isinstance(name, str) for name in result.artifact)
    return result.name == "tool_search" or (lists_names and '"parameters"' in result.text)
