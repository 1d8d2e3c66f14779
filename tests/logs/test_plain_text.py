"""Typed and pasted transcripts are read by their speakers' labels."""

import pytest


@pytest.mark.parametrize(
    "text",
    [
        "User: Hi\nAssistant: Hello\nAnswer: 42\nUser: 007",
        "\ufeffCUSTOMER : Hi \r\n\r\nagent:Hello \r\nAnswer: 42\r\n\r\nCustomer: 007\r\n",
        "用户：Hi\n客服：Hello\nAnswer: 42\n用户：007",
        "[10:02] Customer: Hi\n[10:03] Agent (Sam): Hello\nAnswer: 42\n2024-05-01 10:04 Customer: 007",
        "- **User:** Hi\n- **AI**: Hello\nAnswer: 42\n- **User:** 007",
        "\x1b[1mUser:\x1b[0m Hi\n\x1b[32mAI: Hello\nAnswer: 42\x1b[0m\nUser: 007",
        "## User\nHi\n\n## Assistant\nHello\nAnswer: 42\n\n**User**\n007",
        "You said:\nHi\nChatGPT said:\nHello\nAnswer: 42\nYou said:\n007",
    ],
)
def test_labels_as_people_type_them(pairs_of, text):
    assert pairs_of(text) == [("Hi", "Hello\nAnswer: 42"), ("007", "")]


def test_system_greeting_and_title(read):
    reading = read("title: March\nSystem: Be brief.\nAgent: Hello\nUser: Hi")
    script = reading.conversations[0].script
    assert (script.system, script.greeting) == ("Be brief.", "Hello")
    assert reading.left_out == ("1 line before the first speaker",)


def test_a_transcript_may_quote_a_script(pairs_of):
    assert pairs_of("User: Why?\nturns:\n  - a\nAssistant: So.") == [("Why?\nturns:\n  - a", "So.")]


def test_one_user_message_a_line(pairs_of):
    lines = ["I am Ana, a nurse.", "Note: no nuts", "007", "Question: who am I?"]
    assert pairs_of("\n\n".join(lines)) == [(line, None) for line in lines]


@pytest.mark.parametrize(
    "text",
    ["Ana: Hi\nBo: Hello", "Customer: a\nSam: b\nCustomer: c\nSam: d", "Ana: Hi\nAssistant: a\nb\nc\nd"],
)
def test_unknown_speakers_are_not_guessed(refusal, text):
    assert "--columns user=SPEAKER" in refusal(text) or "Label the others 'User:'" in refusal(text)


def test_a_third_speaker_is_never_silently_the_user(read, refusal, pairs_of):
    text = "Customer: Help\nSam: I have approved the refund.\nCustomer: Thanks\nAgent: Bye"
    assert "'Customer', 'Sam', 'Agent' is the user" in refusal(text)
    assert "'Sam'" in read(text + "\nfor now").conversations[0].warnings[0]
    fields = "Help\nOrder: 48213\nManager: Ana Ruiz\nNote: it is very urgent."
    assert pairs_of(f"Customer: {fields}\nAgent: Bye") == [(fields, "Bye")]


def test_times_give_pauses_and_a_blank_reply_ends_a_turn(script_of):
    turns = script_of("[10:02] User: a\n[10:03] AI:\n[10:22] User: b\n[10:23] AI: c").turns
    assert [(turn.user, turn.pause) for turn in turns] == [("a", None), ("b", 1200)]
