"""Keeping a page's timers from repeating a click or a message.

Streamlit's browser code notes a click at once, and sends it a moment later. A timer that fires in between sends the
click too, so its callback runs twice. The real send always follows, so the timer's copy can be dropped.
"""

from starlette.types import ASGIApp, Message, Receive, Scope, Send
from streamlit.proto.BackMsg_pb2 import BackMsg

_ONE_OFF_VALUES = ("trigger_value", "string_trigger_value", "json_trigger_value", "chat_input_value")


def without_repeated_clicks(frame: bytes) -> bytes:
    """Return a browser's message without its clicks and submitted texts, if it was a timer that sent it."""
    message = BackMsg.FromString(frame)
    if not message.rerun_script.is_auto_rerun:
        return frame
    widgets = message.rerun_script.widget_states.widgets
    for index in reversed(range(len(widgets))):
        if widgets[index].WhichOneof("value") in _ONE_OFF_VALUES:
            del widgets[index]
    return bytes(message.SerializeToString())


class TimersDoNotClick:
    """ASGI middleware that passes each message from a browser through `without_repeated_clicks`."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def receive_filtered() -> Message:
            message = await receive()
            if message["type"] == "websocket.receive" and message.get("bytes"):
                message["bytes"] = without_repeated_clicks(message["bytes"])
            return message

        await self.app(scope, receive_filtered, send)
