from hypothesis import given
from hypothesis import strategies as st
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage

from memory_core.lab.agent.conversion import to_plain
from memory_core.lab.agent.draft import Draft
from memory_core.records.transcript import Transcript, count_said

CHANGES = {
    "keep": lambda message: [message],
    "drop": lambda message: [],
    "copy": lambda message: [message.model_copy(update={"id": None})],
    "blocks": lambda message: [message.model_copy(update={"content": [{"type": "text", "text": message.content}]})],
    "alter": lambda message: [message.model_copy(update={"content": "[cleared]"})],
    "strip": lambda message: [message.model_copy(update={"tool_calls": []}) if message.type == "ai" else message],
    "note": lambda message: [HumanMessage("Again.", additional_kwargs={"lc_source": "note"}), message],
}


def turn(number):
    call = {"id": f"call{number}", "name": "look_up", "args": {"n": number}}
    return [
        HumanMessage("Again."),
        AIMessage("", tool_calls=[call]),
        ToolMessage("row", tool_call_id=call["id"]),
        AIMessage("Fine."),
    ]


@given(st.dictionaries(st.integers(0, 11), st.sampled_from(list(CHANGES)), max_size=3), st.booleans())
def test_a_record_gives_back_exactly_the_messages_whatever_was_done_to_them(changes, may_edit_in_place):
    transcript, messages = Transcript(), []
    for number in range(3):
        draft = Draft(transcript, may_edit_in_place)
        for message in turn(number):
            draft.say(message)
            messages.append(message)
        changed = [new for n, old in enumerate(messages) for new in CHANGES[changes.get(n, "keep")](old)]
        transcript.add(draft.finish(changed))
        assert transcript.messages(transcript.stored) == list(map(to_plain, changed))
        assert count_said(transcript.stored) == sum(to_plain(message) in transcript.said for message in changed)
