import pytest

from memory_core.lab.compare.replay import replay
from memory_core.lab.compare.task import Task
from memory_core.lab.measure.dropped import dropped_history
from memory_core.lab.strategies.choice import parse_choice
from memory_core.logs.script import Script
from memory_core.records.transcript import Transcript
from tests.support.endpoint import Reply, tokens_of

ENGLISH = "We talked about the garden, the weather and the long road home, and then about the price of tea. " * 3
CHINESE = "我们聊了花园、天气和回家的那条长路，后来又聊到了茶叶的价格。" * 3


def asked(endpoint, turns=12, line=ENGLISH, replies="recorded", strategy="keep-all"):
    """The transcript, followed by its question."""
    turns = [{"user": text, "assistant": "Noted."} for text in ["My name is Ada.", *[line] * turns]]
    script = Script(turns=turns, facts=[{"ask": "What is my name?", "expect": "Ada"}])
    run = replay(Task(script, parse_choice(strategy), endpoint.model(), replies))
    assert not run.error
    return Transcript(run.records).followed_by(run.questions[0])


@pytest.mark.parametrize(
    ("context", "options"),
    [
        (512, {}),
        (300, {}),
        (512, {"turns": 9}),
        (512, {"line": CHINESE, "turns": 14}),
        (700, {"replies": "live"}),
    ],
)
def test_a_server_that_drops_history_is_noticed(endpoint, context, options):
    endpoint.context = context
    transcript = asked(endpoint, **options)
    dropped = dropped_history(transcript)
    assert "Ada" not in transcript.said[-1].text
    assert dropped.read <= context < dropped.sent == tokens_of(endpoint.requests[-1]["messages"])
    assert dropped.turn == len(transcript.turns) and "OLLAMA_CONTEXT_LENGTH" in dropped.message
    assert dropped_history(transcript, since=dropped.turn + 1) is None


@pytest.mark.parametrize(("turns", "reported", "lost"), [(4, 357, False), (6, 509, False), (8, 509, True)])
def test_what_a_real_ollama_reported_with_a_context_of_512(endpoint, turns, reported, lost):
    endpoint.respond = lambda request: Reply("Yes.", usage={"prompt_tokens": reported, "completion_tokens": 1})
    assert bool(dropped_history(asked(endpoint, turns))) == lost


def test_a_window_that_fits_is_not_blamed(endpoint):
    endpoint.context = 512
    assert dropped_history(asked(endpoint, replies="live", strategy="trim:max_turns=4")) is None


@pytest.mark.parametrize(
    ("line", "share"), [(ENGLISH, 0.7), (ENGLISH, 1.4), (CHINESE, 0.55)], ids=["few", "many", "zh"]
)
def test_another_tokenizer_raises_no_alarm(endpoint, line, share):
    def respond(request):
        return Reply(
            "Yes.", usage={"prompt_tokens": int(share * tokens_of(request["messages"])), "completion_tokens": 1}
        )

    endpoint.respond = respond
    records = asked(endpoint, line=line, replies="live").records
    assert not any(dropped_history(Transcript(records[:stop])) for stop in range(len(records) + 1))


@pytest.mark.parametrize("in_total", [True, False])
@pytest.mark.parametrize("share", [0.45, 0.9])
def test_cached_tokens_raise_no_alarm(endpoint, in_total, share):
    def respond(request):
        cached = int(share * (whole := tokens_of(request["messages"])))
        counts = {"prompt_tokens": whole if in_total else whole - cached, "completion_tokens": 1}
        return Reply("Yes.", usage={**counts, "prompt_tokens_details": {"cached_tokens": cached}})

    endpoint.respond = respond
    assert dropped_history(asked(endpoint, replies="live")) is None
