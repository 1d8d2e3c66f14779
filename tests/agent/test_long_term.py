import pytest

from memory_core.errors import InputError
from memory_core.lab.measure.costing import token_split
from memory_core.lab.stand_in.phrases import SEES_NOTHING
from memory_core.lab.storage.long_term import MAX_RECALLED
from memory_core.middleware.tokens import count_text
from tests.support.endpoint import text_of
from tests.support.talk import Talk, on_every_checkpointer, system_of


def texts(chats, user="user-1"):
    return [memory.text for memory in chats.memories(user).all()]


@pytest.mark.parametrize(
    ("said", "question", "allergen"),
    [
        ("I am allergic to peanuts.", "Do I have any allergies?", "peanuts"),
        ("我对花生过敏。", "我对什么过敏？", "花生"),
    ],
)
@on_every_checkpointer
def test_an_allergy_is_known_in_a_new_thread_only_when_on_and_to_its_user(talk, endpoint, said, question, allergen):
    talk.say(said, long_term=True)
    for user, on, known in [("user-1", False, False), ("user-1", True, True), ("user-10", True, False)]:
        reply = Talk(talk.chats, talk.model, user=user).say(question, long_term=on)
        assert (allergen in text_of(endpoint.requests[-1])) == known
        assert said in reply if known else reply in SEES_NOTHING
        assert ("save_memory" in str(endpoint.requests[-1]["tools"])) == on


@on_every_checkpointer
def test_a_changed_fact_replaces_the_saved_one(talk, chats):
    talk.say("I live in Lyon", long_term=True)
    Talk(chats).say("I moved to Paris", long_term=True)
    assert texts(chats) == ["I moved to Paris"]
    assert "Paris" in Talk(chats).say("Where do I live?", long_term=True)


def test_saving_a_fact_does_not_swallow_the_question_beside_it(chats):
    assert "48213" in Talk(chats).say("My order is 48213.", "I like tea. What is my order?", long_term=True)
    assert texts(chats) == ["I like tea.", "My order is 48213."]


@on_every_checkpointer
def test_search_brings_the_relevant_memory_and_then_the_newest(talk, chats, endpoint):
    chats.memories("user-1").save("bicycle", "Rides a red bicycle.")
    for number in reversed(range(MAX_RECALLED + 2)):
        chats.memories("user-1").save(f"note {number}", f"Filler {number}.")
    talk.say("What colour is my bicycle?", long_term=True)
    recalled = system_of(endpoint.requests[-1]).partition("Long-term memory of this user:\n")[2].splitlines()
    assert [line.partition("] ")[2] for line in recalled] == [
        "Rides a red bicycle.",
        *(f"Filler {number}." for number in range(MAX_RECALLED - 1)),
    ]


@on_every_checkpointer
def test_memories_are_counted_until_they_are_deleted(talk, chats, endpoint):
    memories = chats.memories("user-1")
    memories.save("Pet.name", "Has a cat called Miso.")
    talk.say("hello", long_term=True)
    memories.delete(memories.all()[0].key)
    talk.say("hello", long_term=True)
    with_memory, without = map(system_of, endpoint.requests)
    transcript = talk.thread.transcript
    counted = [token_split(transcript, turn.sent[0])["Long-term memory"] for turn in transcript.turns]
    assert counted == [count_text(with_memory[with_memory.index("Long-term") :]), 0]
    assert "Miso" in with_memory and "Miso" not in without


@on_every_checkpointer
def test_remember_saves_one_summary_of_what_is_stored_and_it_outlives_the_thread(talk, chats):
    with pytest.raises(InputError, match="nothing to remember"):
        chats.remember(talk.id, talk.model)
    talk.say("My locker code is 7391", "My order number is 48213", "I live in Lyon")
    chats.remember(talk.id, talk.model)
    assert "7391" in texts(chats)[0]
    chats.delete_turn(talk.id, 1)
    chats.remember(talk.id, talk.model)
    chats.delete(talk.id)
    [summary] = texts(chats)
    assert "7391" not in summary
    answer = Talk(chats).say("What's my order number?", long_term=True)
    assert answer == "From long-term memory: “My order number is 48213”"
