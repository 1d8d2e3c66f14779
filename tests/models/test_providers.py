"""One suite, over a server for each provider that enforces its documented rules."""

import pytest
from langchain_openai import ChatOpenAI

from memory_core.errors import LabError
from memory_core.lab.agent.chats import Chats
from memory_core.lab.compare.replay import replay
from memory_core.lab.compare.task import Task
from memory_core.lab.models.dialects import for_endpoint
from memory_core.lab.models.model_choice import ModelChoice, check_connection
from memory_core.lab.models.providers import PRESETS, provider_of
from memory_core.lab.report.code import export_code
from memory_core.lab.storage.checkpointers import open_storage
from memory_core.lab.strategies.choice import parse_choice
from memory_core.logs.script import Script
from tests.support.endpoint import Reply
from tests.support.provider_rules import MODELS, NO_TOOLS, SIGNED
from tests.support.talk import Talk

CASES = [*MODELS.items(), ("openai", "gpt-6-astra"), ("compatible", "gpt-6-luna")]
TWO_CALLS = [("set_preference", {"name": "tone", "value": "dry"}), ("look_up_user_details", {})]
USAGE = {"prompt_tokens": 900, "completion_tokens": 7, "prompt_tokens_details": {"cached_tokens": 640}}
TOOL = {"name": "find", "parameters": {"type": "object", "properties": {"order": {"type": "integer"}}}}
SCRIPT = Script(
    tools=[TOOL],
    turns=[
        {
            "user": "Where is order 7?",
            "steps": [{"calls": [{"name": "find", "args": {"order": 7}, "result": "In Leeds"}]}],
            "assistant": "It is in Leeds.",
        },
        {"user": "Thanks.", "assistant": "Any time."},
    ],
    facts=[{"ask": "Where is my order?", "expect": "Leeds"}],
)


@pytest.fixture(params=CASES, ids="-".join)
def provider(request, serve):
    profile, name = request.param
    server = serve(profile)
    server.choice = server.model(name)
    yield server
    assert server.refused == []
    assert server.paths[-1] == ("responses" if "astra" in name else "completions")


def talk_to(model, strategy="keep-all"):
    return Talk(Chats(open_storage("memory")), model, strategy)


def whole(model, streaming):
    if not streaming:
        return model.invoke("Hello")
    first, *rest = model.stream("Hello")
    return first + rest


def test_chat_calls_tools_after_a_switch_of_model_and_a_fork(provider):
    check_connection(provider.choice)
    talk = talk_to(ModelChoice())
    talk.say("Look up my details")
    provider.queue += [Reply(calls=TWO_CALLS), Reply(calls=TWO_CALLS[1:]), Reply("All done.", usage=USAGE)]
    assert talk.say("Be dry", model=provider.choice) == "All done."
    assert talk.state.preferences == {"tone": "dry"}
    usage = talk.thread.transcript.turns[-1].sent[-1].request.usage
    assert (usage.input_tokens, usage.cached_tokens) == (900, 640)
    fork = talk.fork(len(talk.thread.checkpoints) - 1)
    fork.say("Look up my details", model=provider.choice)
    assert [message["role"] for message in provider.requests[-1]["messages"]].count("tool") == 5
    talk.say("Look up my details", model=provider.choice, strategy="summarize:max_turns=1")
    talk.assert_state_matches_records()


@pytest.mark.parametrize("replies", ["recorded", "live"])
def test_a_replay_calls_tools(provider, replies):
    call = Reply(calls=[("find", {"order": 7})])
    provider.respond = lambda request: Reply("Leeds") if request["messages"][-1]["role"] == "tool" else call
    run = replay(Task(SCRIPT, parse_choice("keep-all"), provider.choice, replies))
    assert (run.error, run.questions[0].said[-1].text) == ("", "Leeds")
    assert provider.requests[-1]["messages"][-1]["content"] == "In Leeds"


@pytest.mark.parametrize("streaming", [True, False])
def test_replies_take_one_form(provider, streaming):
    model = provider.choice.build(provider.choice.name).bind_tools([TOOL])
    for reply, text, finish in [
        (Reply("Fine, thanks."), "Fine, thanks.", "stop"),
        (Reply("The order number is 48", finish="length"), "The order number is 48", "length"),
        (Reply("", calls=[("pay", '{"amount": 48')], finish="length"), "", "length"),
        (Reply("You could", finish="content_filter"), "You could", "content_filter"),
        (Reply(refusal="I cannot help with that."), "I cannot help with that.", "refusal"),
        (Reply("\n<think>\nLet me see.\n</think>\n\nIt is <b>7</b>."), "It is <b>7</b>.", "stop"),
        (Reply("<think>Let me", finish="length"), "", "length"),
        (Reply("Use <think> and </think>\ntags."), "Use <think> and </think>\ntags.", "stop"),
    ]:
        provider.queue.append(reply)
        got = whole(model, streaming)
        assert (got.content, got.response_metadata["finish_reason"], got.tool_calls) == (text, finish, [])
    provider.queue.append(Reply("Let me see.\n</think>\n\nSeven."))
    assert model.invoke("Hello", stream=streaming).content == "Seven."


def test_the_exported_agent_calls_tools(provider, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", provider.url)
    monkeypatch.setenv("OPENAI_API_KEY", "exported")
    choice = provider.choice
    code = export_code(parse_choice("keep-all"), "memory", "Be brief.", choice.name, provider=choice.provider)
    exec(code, exported := {"__name__": "agent"})

    def find(order: int) -> str:
        """Finds an order."""
        return f"Order {order} is in Leeds"

    agent = exported["build_agent"](exported["InMemorySaver"](), [find])
    foreign = {"role": "assistant", "content": "", "tool_calls": [{"id": "x", "name": "find", "args": {"order": 6}}]}
    history = [("user", "Find 6 and 7"), foreign, {"role": "tool", "tool_call_id": "x", "content": "Lost"}]
    config = {"configurable": {"thread_id": "1"}}
    provider.queue += [Reply(calls=[("find", {"order": 7})]), Reply("Leeds")] * 2
    assert agent.invoke({"messages": history}, config)["messages"][-1].text == "Leeds"
    list(agent.stream({"messages": [("user", "Again")]}, config, stream_mode="messages"))
    assert provider.requests[-1]["messages"][-1]["content"] == "Order 7 is in Leeds"
    assert provider.keys == ["exported"] * 4


@pytest.mark.parametrize("name", ["OpenAI", "DeepSeek", "Gemini", "Ollama"])
def test_a_preset_is_known_by_its_address_whatever_the_model(name):
    assert provider_of(PRESETS[name].base_url, "deepseek-flash") == name.lower()


@pytest.mark.parametrize("streaming", [True, False])
def test_gemini_gets_its_own_signature_back(serve, streaming):
    server = serve("gemini")
    server.queue.append(Reply(calls=TWO_CALLS))
    talk_to(server.model()).say("Hello", **({} if streaming else {"listener": None}))
    first, second = server.requests[-1]["messages"][-3]["tool_calls"]
    assert first["extra_content"] == {"google": {"thought_signature": SIGNED}} and "extra_content" not in second


@pytest.mark.parametrize(
    ("profile", "name", "found"),
    [
        ("deepseek", "house-model", "deepseek"),
        ("gemini", "house-model", "gemini"),
        ("openai", "deepseek-flash", "compatible"),
        ("compatible", "gpt-6-astra", "compatible"),
    ],
)
def test_a_proxy_that_hides_the_provider_is_learned_from_one_refusal(serve, profile, name, found):
    server = serve(profile)
    talk = talk_to(server.model(name))
    talk.say("Look up my details", "Look up my details")
    assert len(server.paths) == 5 and talk.model.provider == found


def test_the_check_fails_where_chat_would(serve):
    with pytest.raises(LabError, match=f"^{NO_TOOLS}: This model takes no tools.* does not support tools"):
        check_connection(serve("ollama").model(NO_TOOLS))


@pytest.mark.parametrize("profile", ["openai", "deepseek", "gemini"])
def test_the_server_refuses_a_client_that_ignores_the_rules(serve, profile):
    server = serve(profile)
    naive = ChatOpenAI(model=MODELS[profile], base_url=server.url, api_key="x", use_responses_api=False)
    call = {"role": "assistant", "content": "", "tool_calls": [{"id": "x", "name": "f", "args": {}}]}
    with pytest.raises(Exception, match="400"):
        naive.bind_tools([{"name": "f", "parameters": {}}]).invoke(
            [("user", "Hi"), call, {"role": "tool", "tool_call_id": "x", "content": "1"}]
        )


def test_openai_itself_gets_langchains_defaults():
    model = ChatOpenAI(model="gpt-6-luna", base_url=PRESETS["OpenAI"].base_url, api_key="never-sent")
    assert for_endpoint(model) is model
