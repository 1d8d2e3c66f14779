"""The request that a strategy passes on to later middleware, and dry runs that show what those make of it."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, fields
from typing import Any, NoReturn

from langchain.agents.middleware import ModelRequest
from langchain_core.messages import AnyMessage
from langchain_core.tools import BaseTool

from memory_core.middleware.turns import split_prompt

Handler = Callable[[ModelRequest[Any]], Any]
AsyncHandler = Callable[[ModelRequest[Any]], Awaitable[Any]]


@dataclass(init=False)
class PassedRequest(ModelRequest[Any]):
    """A request whose guarantees hold whatever later middleware overrides, since `override` keeps its class."""

    required_tool: BaseTool | None = None
    """A tool that is put back if a tool selector takes it out."""
    is_dry_run: bool = False
    """Whether the request stops just short of the model, whichever model is chosen."""
    shortened_from: tuple[list[AnyMessage], list[AnyMessage]] | None = None
    """The messages as our strategies received them, and as they passed them on."""

    def __init__(self, *, required_tool: Any = None, is_dry_run: bool = False, shortened_from: Any = None, **rest: Any):
        super().__init__(**rest)
        vars(self).update(required_tool=required_tool, is_dry_run=is_dry_run, shortened_from=shortened_from)
        self._enforce()

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)  # LangChain deprecates assignment, but much middleware still uses it.
        self._enforce()

    def _enforce(self) -> None:
        """Put the required tool back, and keep a dry run from reaching a real model."""
        if self.required_tool and self.required_tool.name not in map(tool_name, self.tools):
            vars(self)["tools"] = [*self.tools, self.required_tool]
        if self.is_dry_run and not isinstance(self.model, UncalledModel):
            vars(self)["model"] = UncalledModel(self.model)


def passed_on(request: ModelRequest[Any], **changes: Any) -> PassedRequest:
    """Copy a request as a `PassedRequest`, with `changes` to its fields."""
    values: dict[str, Any] = {field.name: getattr(request, field.name, None) for field in fields(PassedRequest)}
    return PassedRequest(**values | changes)


def tool_name(tool: BaseTool | dict[str, Any]) -> str:
    """Return the name of a tool, or of a tool's schema in any provider's form."""
    return str(tool.get("function", tool).get("name", "")) if isinstance(tool, dict) else tool.name


def is_dry_run(request: ModelRequest[Any]) -> bool:
    """Tell whether the request will never reach a model."""
    return bool(getattr(request, "is_dry_run", False))


def unshortened(request: ModelRequest[Any]) -> list[AnyMessage]:
    """Return the messages as they were before our strategies shortened them, unless others have changed them since."""
    received, passed = getattr(request, "shortened_from", None) or (None, None)
    return received if received and passed is request.messages else request.messages


class ReachedModel(BaseException):
    """Ends a dry run. It is no `Exception`, so that retries and fallbacks let it through."""

    def __init__(self, messages: list[AnyMessage]) -> None:
        self.messages = messages


class EndOfDryRun:
    """Takes the place of a model with its tools bound."""

    def invoke(self, messages: list[AnyMessage], *args: Any, **kwargs: Any) -> NoReturn:
        raise ReachedModel(messages)

    async def ainvoke(self, messages: list[AnyMessage], *args: Any, **kwargs: Any) -> NoReturn:
        raise ReachedModel(messages)


class UncalledModel:
    """Behaves as the model does for middleware that inspects it, and ends the dry run when the agent calls it."""

    def __init__(self, model: Any) -> None:
        self._model = model

    def __getattr__(self, name: str) -> Any:
        return getattr(self._model, name)

    @property  # type: ignore[misc]
    def __class__(self) -> Any:
        return type(self._model)  # Middleware for one provider checks the model with isinstance.

    def bind(self, *args: Any, **kwargs: Any) -> EndOfDryRun:
        return EndOfDryRun()

    bind_tools = bind


WITHHELD = "later middleware answered in the model's place, so no other model may read the conversation"


def as_model_would_see(messages: list[AnyMessage], request: ModelRequest[Any], handler: Handler) -> list[AnyMessage]:
    """Return `messages` as they would reach the agent's model through later middleware, such as a mask."""
    try:
        handler(passed_on(request, messages=messages, is_dry_run=True))
    except ReachedModel as reached:
        return split_prompt(reached.messages)[1]
    raise RuntimeError(WITHHELD)


async def aas_model_would_see(
    messages: list[AnyMessage], request: ModelRequest[Any], handler: AsyncHandler
) -> list[AnyMessage]:
    """Do the same as `as_model_would_see`, under `ainvoke`."""
    try:
        await handler(passed_on(request, messages=messages, is_dry_run=True))
    except ReachedModel as reached:
        return split_prompt(reached.messages)[1]
    raise RuntimeError(WITHHELD)
