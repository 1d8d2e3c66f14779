"""Long-term memories are searched by meaning, and their vectors are kept up to date."""

import itertools
import os

import pytest

from memory_core.errors import LabError
from memory_core.lab.storage.long_term import SearchByMeaning
from tests.support.endpoint import Reply, bag_of_words
from tests.support.programs import require
from tests.support.talk import Talk, system_of

THINGS = [
    "bicycle",
    "piano",
    "kayak",
    "camera",
    "tent",
    "guitar",
    "laptop",
    "sofa",
    "telescope",
    "printer",
    "drone",
    "lamp",
]
PLACES = ["garage", "attic", "office", "cellar", "shed", "hall", "studio", "loft"]
SENTENCES = ["Keeps a {} in the {}.", "Wants a new {} for the {}.", "Sold the {} from the {}."]
OTHERS = [
    (f"{thing} {place} {number}", sentence.format(thing, place))
    for number, sentence in enumerate(SENTENCES)
    for thing, place in itertools.product(THINGS, PLACES)
]


@pytest.fixture(scope="session")
def minilm():
    """all-MiniLM-L6-v2. It is downloaded only where no test may be skipped."""
    import numpy as np
    import onnxruntime
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from tokenizers import Tokenizer

    find = hf_hub_download if os.environ.get("MEMORY_LAB_TEST_ALL") else try_to_load_from_cache
    weights, words = (
        require(find("Xenova/all-MiniLM-L6-v2", file), "all-MiniLM-L6-v2")
        for file in ("onnx/model.onnx", "tokenizer.json")
    )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    model, tokenizer = onnxruntime.InferenceSession(weights, options), Tokenizer.from_file(words).compile()
    known = {}

    def embed(text):
        if text not in known:
            ids = np.array([tokenizer.encode(text, padding=None).ids], dtype=np.int64)
            inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
            known[text] = model.run(None, inputs)[0][0].mean(axis=0).tolist()
        return known[text]

    return embed


def meaning(endpoint, name="small"):
    return SearchByMeaning(endpoint.model(embedding_model=name).embeddings(), name)


def vectors(chats):
    return [item.key for item in chats.storage.store.search(("vectors",), limit=1000)]


@pytest.fixture
def memories(chats):
    memories = chats.memories("user-1")
    memories.save("pet", "Has a walrus.")
    memories.save("home", "Lives in Lyon.")
    return memories


def test_a_real_model_finds_an_old_memory_among_hundreds_that_words_do_not(chats, endpoint, minilm):
    endpoint.embed, memories = minilm, chats.memories("user-1")
    for topic, text in [("health", "Allergic to sesame."), *OTHERS]:
        memories.save(topic, text)
    for model, found in [("", False), ("all-MiniLM-L6-v2", True)]:
        Talk(chats, endpoint.model(embedding_model=model)).say("What can't I eat?", long_term=True)
        assert ("Allergic to sesame." in system_of(endpoint.requests[-1])) == found
    assert memories.search("What can't I eat?", meaning(endpoint))[0].text == "Allergic to sesame."


def test_each_memory_is_embedded_once_until_it_or_the_model_changes(memories, endpoint):
    def embedded(*model):
        endpoint.embedded.clear()
        assert memories.search("walrus", meaning(endpoint, *model))[0].key == "pet"
        return len(endpoint.embedded) - 1

    assert (embedded(), embedded()) == (2, 0)
    memories.save("home", "Lives in Oslo.")
    assert (embedded(), embedded("large"), embedded("large")) == (1, 2, 0)
    endpoint.embed = lambda text: [*bag_of_words(text), 0.0]
    assert embedded("large") == 2


def test_forgetting_erases_the_vector_and_no_user_finds_anothers(chats, memories, endpoint):
    chats.memories("user-2").save("boat", "Has a walrus boat.")
    assert [memory.key for memory in memories.search("walrus", meaning(endpoint))] == ["pet", "home"]
    memories.delete("pet")
    assert vectors(chats) == ["home"]


def test_a_memory_forgotten_while_it_is_embedded_leaves_nothing(chats, memories, endpoint):
    endpoint.embed = lambda text: memories.delete("pet") or bag_of_words(text)
    assert [memory.key for memory in memories.search("walrus", meaning(endpoint))] == vectors(chats) == ["home"]


def test_a_model_that_fails_is_reported_rather_than_replaced_by_word_matching(memories, endpoint):
    endpoint.embed = lambda text: Reply(status=404)
    with pytest.raises(LabError):
        memories.search("walrus", meaning(endpoint))
    assert len(memories.all()) == 2
