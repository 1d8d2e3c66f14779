import pytest
from streamlit.proto.BackMsg_pb2 import BackMsg

from memory_core.lab.ui.timers import without_repeated_clicks


@pytest.mark.parametrize(("by_timer", "left"), [(True, ["box"]), (False, ["button", "box", "message", "menu"])])
def test_a_timer_carries_values_but_no_clicks(by_timer, left):
    message = BackMsg()
    message.rerun_script.is_auto_rerun = by_timer
    widgets = message.rerun_script.widget_states.widgets
    widgets.add(id="button").trigger_value = True
    widgets.add(id="box").string_value = "typed"
    widgets.add(id="message").chat_input_value.data = "Hello."
    widgets.add(id="menu").string_trigger_value.data = "Delete"
    passed = BackMsg.FromString(without_repeated_clicks(message.SerializeToString()))
    assert [widget.id for widget in passed.rerun_script.widget_states.widgets] == left
