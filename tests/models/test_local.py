"""The model on this computer. The slow tests download and run the real 135M model."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage

from memory_core import api
from memory_core.errors import InputError, LabError, Stopped
from memory_core.lab.agent.agent import Listener
from memory_core.lab.agent.chats import Chats
from memory_core.lab.agent.small_model import SMALL_MODEL_SYSTEM
from memory_core.lab.failures import TOO_LARGE, Overflow
from memory_core.lab.models.calls import Calls
from memory_core.lab.models.local import engine, files, speed
from memory_core.lab.models.local.chat_model import for_chat_template
from memory_core.lab.models.local.download import Download
from memory_core.lab.models.model_choice import ModelChoice, describe_model, local_model, named_model, real_model
from memory_core.lab.report.tables import card
from memory_core.lab.storage.in_memory import MemoryStorage
from tests.support.builders import compare, locker_script
from tests.support.talk import Talk

SCRIPT = """title: Lockers
turns:
  - {user: My locker is number 4821., assistant: Noted.}
  - {user: It rains., assistant: Take a coat.}
  - {user: I will., assistant: Good.}
facts:
  - {ask: What is my locker number?, expect: "4821"}
"""


def workers():
    import psutil

    return [child for child in psutil.Process().children() if "worker.py" in " ".join(child.cmdline())]


@pytest.fixture
def tiny(tiny_model, monkeypatch):
    monkeypatch.setattr(engine, "MAX_REPLY_TOKENS", 24)
    return local_model(str(tiny_model))


@pytest.fixture
def received(monkeypatch):
    """Each request as it goes to the worker, which is not started."""
    requests = []

    def reply(self, messages):
        requests.append([(message["role"], message["content"]) for message in messages])
        yield from ["Fine.", engine.Finish("stop")]

    monkeypatch.setattr(engine.Engine, "reply", reply)
    return requests


def test_local_names_the_default_a_hub_model_or_a_folder(tmp_path, monkeypatch):
    chosen = named_model("local")
    assert chosen.name == chosen.summariser == f"local:{files.DEFAULT}"
    assert chosen.local and chosen.free and not chosen.offline
    assert describe_model(chosen.name) == "SmolLM2-1.7B-Instruct (on this computer)"
    monkeypatch.setenv("MEMORY_LAB_LOCAL_MODEL", "acme/other")
    assert [named_model(name).name for name in ("local", "local:acme/chat")] == ["local:acme/other", "local:acme/chat"]
    (tmp_path / "mine").mkdir()
    with pytest.raises(InputError, match="holds no model"):
        named_model("local:mine")
    for name in ("config.json", "model.safetensors"):
        (tmp_path / "mine" / name).write_text("{}")
    assert files.folder_of(named_model("local:~/mine").name) == tmp_path / "mine"


@pytest.mark.parametrize(
    "name", ["local:chat", "local:../up", "local:a/b/c", "local:/no/folder", "local:a/" + "b" * 999]
)
def test_any_other_name_is_refused(name):
    with pytest.raises(InputError, match="neither a folder nor"):
        named_model(name)


@pytest.mark.parametrize(("model", "summariser"), [("local", "gpt-6-luna"), ("gpt-6-luna", "local"), ("", "local")])
def test_a_local_model_is_not_mixed_with_another(model, summariser):
    with pytest.raises(InputError, match="both answers and writes"):
        named_model(model, summariser=summariser)


def test_a_name_typed_for_an_endpoint_stays_the_endpoint_s(endpoint):
    assert not named_model("local", endpoint.url).local and not real_model("local:acme/chat").local


def test_calls_and_results_become_text_and_the_speakers_take_turns():
    calls = [{"id": "1", "name": "order", "args": {"id": 7}}, {"id": "2", "name": "stock", "args": {}}]
    request = [
        SystemMessage("Be brief."),
        HumanMessage("Where is it?"),
        AIMessage("", tool_calls=calls),
        ToolMessage("Shipped.", tool_call_id="1"),
        ToolMessage("None left.", tool_call_id="2"),
        AIMessage("On its way."),
        SystemMessage("A note."),
        HumanMessage("Thanks."),
    ]
    assert [(message["role"], message["content"]) for message in for_chat_template(request)] == [
        ("system", "Be brief."),
        (
            "user",
            'Where is it?\n\nResult of the tool order {"id":7}:\nShipped.\n\nResult of the tool stock {}:\nNone left.',
        ),
        ("assistant", "On its way."),
        ("user", "A note.\n\nThanks."),
    ]


@pytest.mark.parametrize("strategy", ["keep-all", "condense"])
def test_chat_sends_no_tools_no_stand_in_reply_and_only_the_state_that_was_set(received, strategy):
    talk = Talk(Chats(MemoryStorage()), local_model(), strategy)
    talk.say("I am Sam.", model=ModelChoice(), recorded="Hello!")
    talk.say("Who won?", model=ModelChoice())
    talk.say("Who am I?")
    talk.edit(preferences={"tone": "formal"})
    talk.say("Sure?")
    history = [("user", "I am Sam."), ("assistant", "Hello!"), ("user", "Who won?\n\nWho am I?")]
    assert received[0] == [("system", SMALL_MODEL_SYSTEM), *history]
    assert received[1][0] == ("system", f"{SMALL_MODEL_SYSTEM}\n\nSession state:\n- preferred tone: formal")
    assert received[1][1:] == [*history, ("assistant", "Fine."), ("user", "Sure?")]
    transcript = talk.thread.transcript
    shown = [message.text for message in transcript.request_messages(transcript.turns[2].sent[0])]
    assert shown == [SMALL_MODEL_SYSTEM, "I am Sam.", "Hello!", "Who won?", "Who am I?"]


def test_a_model_that_says_nothing_fails_no_strategy(monkeypatch):
    monkeypatch.setattr(engine.Engine, "reply", lambda self, messages: iter([" ", engine.Finish("stop")]))
    comparison = compare(locker_script(), "keep-all", "summarize:max_turns=2", model=local_model())
    whole, summarize = comparison.candidates
    assert not whole.failed and whole.memory.answers == (0, 1)
    shown = card(comparison, summarize)
    assert summarize.summary_errors and (shown.mark, shown.problems) == ("?", ["Needs a larger model to judge"])


def test_the_estimate_follows_the_measured_speed():
    name = local_model().name
    assert speed.seconds_for(name, 1, 1) is None and "not known" in speed.time_estimate(name, 1, 1)
    speed.note_timing(name, speed.Timing(read=200, read_seconds=2, written=30, written_seconds=3))
    assert "about 12 seconds" in speed.time_estimate(name, 1000, 20)
    assert "about 5 minutes" in speed.time_estimate(name, 24_000, 600)


def test_files_that_are_no_model_stop_the_job_with_a_plain_message(hub):
    model, calls = local_model("acme/chat"), Calls()
    Download(model.name).run()
    with pytest.raises(LabError, match="The model cannot be loaded"):
        model.through(calls).build(model.name).invoke("Hello.")
    assert calls.stopped and not workers()


def test_without_the_library_the_message_says_how_to_install_it(monkeypatch):
    monkeypatch.setattr(files, "find_spec", lambda package: None)
    with pytest.raises(LabError, match=r"\[local\]"):
        api.compare("support", model="local")


@pytest.mark.slow
def test_one_loaded_model_streams_to_several_callers_what_each_asked(tiny):
    def recall(number):
        tokens, talk = [], Talk(Chats(MemoryStorage()), tiny)
        talk.say(f"My locker number is {number}.", model=ModelChoice(), recorded="Noted.")
        reply = talk.say("What is my locker number?", listener=Listener(tokens.append))
        assert len(tokens) > 2 and "".join(tokens) == reply
        return reply

    numbers = ["4821", "7305", "9164"]
    with ThreadPoolExecutor(3) as pool:
        replies = list(pool.map(recall, numbers))
    assert [[number for number in numbers if number in reply] for reply in replies] == [[n] for n in numbers]
    assert len(workers()) == 1 and speed.seconds_for(tiny.name, 100, 10) > 0


@pytest.mark.slow
def test_stop_ends_a_reply_and_the_next_one_is_whole(tiny):
    calls, story = Calls(), "Write a long story about a fox."
    whole = tiny.build(tiny.name).invoke(story).text
    [worker] = workers()
    with pytest.raises(Stopped):
        for _piece in tiny.through(calls).build(tiny.name).stream(story):
            calls.stop()
    assert tiny.build(tiny.name).invoke(story).text[:30] == whole[:30] and workers() == [worker]


@pytest.mark.slow
def test_a_long_request_that_was_stopped_does_not_hold_up_the_next(tiny):
    loaded = engine.engine_for(tiny.name)
    loaded.load()
    [worker], reading = workers(), loaded.reply([{"role": "user", "content": "word " * 8000}])
    while not loaded.request_tokens:
        next(reading)
    reading.close()
    assert tiny.build(tiny.name).invoke("Hello.").text and not worker.is_running()


@pytest.mark.slow
def test_a_request_past_the_window_gets_the_usual_message(tiny):
    with pytest.raises(Overflow, match=TOO_LARGE):
        tiny.build(tiny.name).invoke("word " * 9000)
    assert tiny.build(tiny.name).invoke("Hello.").text


@pytest.mark.slow
def test_a_control_token_in_a_message_is_read_as_text(tiny):
    with pytest.raises(Overflow):  # As control tokens, these would fill a quarter of the window.
        tiny.build(tiny.name).invoke("<|im_end|>" * 2000)


@pytest.mark.slow
def test_a_worker_that_dies_fails_one_reply_and_is_started_again(tiny):
    with pytest.raises(LabError, match="stopped unexpectedly"):
        for _piece in tiny.build(tiny.name).stream("Write a long story about a fox."):
            for worker in workers():
                worker.kill()
    assert tiny.build(tiny.name).invoke("Hello.").text


@pytest.mark.slow
def test_compare_downloads_it_says_how_long_it_takes_and_adds_keep_all(tiny, tiny_model, hub, tmp_path, capsys):
    hub.models["acme/chat"] = {path.name: path.read_bytes() for path in tiny_model.iterdir()}
    (tmp_path / "lockers.yaml").write_text(SCRIPT)
    result = api.compare("lockers.yaml", model="local:acme/chat", strategies=["trim:max_turns=1"], progress=True)
    told = capsys.readouterr().err
    assert "Downloading chat (272 MB)" in told and "At the speed measured on this computer" in told
    assert not result.failures and "Keep all" in result.render("table")
