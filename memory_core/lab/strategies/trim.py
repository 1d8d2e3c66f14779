from collections.abc import Awaitable, Callable

from langchain.agents.middleware import ModelRequest, ModelResponse

from memory_core.lab.strategies.strategy import Strategy
from memory_core.lab.strategies.window import Window, WindowSettings, sweep_window
from memory_core.text.language import N_


class Trim(Window):
    """Sends only the newest turns. The thread still stores all of them."""

    def wrap_model_call(self, request: ModelRequest, handler: Callable[[ModelRequest], ModelResponse]) -> ModelResponse:
        return handler(request.override(messages=self.fit(request.messages)))

    async def awrap_model_call(
        self, request: ModelRequest, handler: Callable[[ModelRequest], Awaitable[ModelResponse]]
    ) -> ModelResponse:
        return await handler(request.override(messages=self.fit(request.messages)))


STRATEGY = Strategy(
    name="trim",
    label=N_("Trim"),
    gist=N_("Skips old turns"),
    middleware=Trim,
    settings=WindowSettings,
    sweep=sweep_window,
    colour="#E69F00",
)
