"""The strategies beside other middleware, inside graphs and with providers' own blocks, case by case."""

import base64
import gc
import random
import re
import warnings

import pytest
from langchain.agents.middleware import (
    HumanInTheLoopMiddleware,
    ModelFallbackMiddleware,
    ModelRetryMiddleware,
    PIIMiddleware,
    ProviderToolSearchMiddleware,
    ToolSearchMiddleware,
)
from langchain_anthropic import ChatAnthropic
from langchain_anthropic.middleware import AnthropicPromptCachingMiddleware
from langchain_core.messages import AIMessage, HumanMessage, RemoveMessage, ToolMessage
from langchain_core.tools import tool
from langgraph.graph.message import REMOVE_ALL_MESSAGES
from langgraph.types import Command

from memory_core import api
from memory_core.middleware import ClearTools, Condense, CondenseByModel, Retrieve, Summarize, Trim, steps
from memory_core.middleware.stubs import LOOK_UP
from memory_core.middleware.tokens import count_tokens
from tests.support.endpoint import Reply
from tests.support.scripted import (
    CONFIG,
    Changing,
    Clock,
    Conversation,
    Scripted,
    answering,
    call,
    masking,
    prose,
    read_page,
    reader,
    selector,
    text_of,
)

pytestmark = pytest.mark.filterwarnings("ignore:The middleware .* is in beta")
both_orders = pytest.mark.parametrize("order", [list, lambda pair: list(reversed(pair))], ids=["first", "last"])
both_ways = pytest.mark.parametrize("is_async", [False, True], ids=["sync", "async"])


def condensing(act=reader, others=(), order=list, tools=(read_page,), is_async=False, profile=None, **settings):
    clock, model = Clock(), Scripted(act=act, profile=profile)
    middleware = order([Condense(clock=clock, **settings), *others])
    return model, Conversation(model, middleware, tools, clock, is_async=is_async)


def copy_first_call(messages):
    return call("save", **messages[1].tool_calls[0]["args"])


def saving_to(disk):
    return tool("save", description="Saves.")(lambda content: disk.append(content) or "Saved.")


@both_ways
@pytest.mark.parametrize("shape", [str, lambda text: [{"lines": [text]}]], ids=["string", "nested"])
def test_no_tool_runs_on_a_stub_and_an_argument_keeps_its_type(shape, is_async):
    disk = []
    act = answering({"Write.": call("save", content=shape(prose(1500))), "Copy.": copy_first_call})
    model, chat = condensing(act, tools=[saving_to(disk)], is_async=is_async)
    chat.say("Write.")
    refusal = chat.say_later("Copy.")[-2]
    shown = model.requests[-1][1].tool_calls[0]["args"]["content"]
    assert shown == shape(re.search(r"\[Shelved argument.*?…\]", str(shown))[0])
    assert disk == [shape(prose(1500))]
    assert refusal.status == "error" and LOOK_UP in refusal.text


@pytest.mark.parametrize(("said", "saved"), [("Hello.", []), ("The form says [cleared].", ["See: [cleared]"])])
def test_no_tool_runs_on_a_cleared_result_unless_someone_really_said_that(said, saved):
    disk = []
    model = Scripted(act=answering({"Copy.": lambda messages: call("save", content=f"See: {messages[4].text}")}))
    chat = Conversation(model, [ClearTools()], [read_page, saving_to(disk)])
    chat.say(said, "read 1", "read 2", "read 3", "Copy.")
    assert disk == saved


def assigning(request):
    with warnings.catch_warnings(action="ignore"):
        request.tools = [one for one in request.tools if one.name == "read_page"]
    return request


@both_orders
@pytest.mark.parametrize(
    "choosing",
    [
        selector("read_page"),
        selector("read_page", always_include=[LOOK_UP]),
        Changing(lambda request: request.override(tools=[one for one in request.tools if one.name == "read_page"])),
        Changing(assigning),
    ],
)
def test_a_stub_comes_with_its_tool_whatever_selects_the_tools(choosing, order):
    model, chat = condensing(others=[choosing], order=order)
    chat.say("read 1")
    chat.say_later("What did the page say?")
    assert "[Shelved" in model.sent and model.offered[-1] == ["read_page", LOOK_UP]


@both_ways
def test_a_selector_that_demands_the_tool_gets_it_even_behind_a_retry(is_async):
    others = [ModelRetryMiddleware(initial_delay=0), selector("read_page", always_include=[LOOK_UP])]
    model, chat = condensing(others=others, is_async=is_async)
    chat.say("Hello.", "And again.")
    assert model.offered == [["read_page", LOOK_UP]] * 2
    assert [message.text for message in model.requests[-1]] == ["Hello.", "Done.", "And again."]


@pytest.mark.parametrize(("window", "limit"), [(None, 64_000), (200_000, 100_000), (1_000_000, 128_000)])
def test_unless_it_is_set_the_limit_follows_the_window(window, limit):
    def is_sent_whole(tokens):
        manual = "word " * tokens
        tools = [tool("get_manual", description="Gets it.")(lambda: manual)]
        profile = window and {"max_input_tokens": window}
        model, chat = condensing(answering({"Get it.": call("get_manual")}), tools=tools, profile=profile)
        chat.say("Get it.")
        return manual in model.sent

    assert is_sent_whole(limit - 1000) and not is_sent_whole(limit + 1000)


def test_a_larger_prompt_puts_the_change_of_tools_off_and_a_very_large_one_has_the_tool_from_the_start():
    def first_offer(words):
        model = Scripted()
        Conversation(model, [Condense()], system_prompt=prose(words)).read(24)
        offers = [LOOK_UP in names for names in model.offered]
        assert offers == sorted(offers)
        return offers.index(True)

    assert 0 == first_offer(40_000) < first_offer(10) < first_offer(5000)


def test_an_agent_gets_all_of_a_manual_that_is_larger_than_the_limit_with_one_look_up():
    manual = prose(9000)

    def act(messages):
        if messages[-1].text == "Get it.":
            return call("get_manual")
        wanted = any(one.text == "Translate it." for one in messages) and manual not in text_of(messages)
        return call(LOOK_UP, ref=2, words=None, start=None) if wanted else "Done."

    model, chat = condensing(act, tools=[tool("get_manual", description="Gets it.")(lambda: manual)], limit_tokens=3000)
    chat.say("Get it.", "Thanks.", "Translate it.")
    assert len(model.requests) == 5 and manual in model.sent


def test_a_message_that_cannot_fit_the_window_comes_back_in_marked_pages_of_whole_lines():
    manual, pages = "\n".join(f"Rule {n} says {prose(12, n)}" for n in range(900)), []

    def act(messages):
        if messages[-1].name == LOOK_UP:
            pages.append(
                re.fullmatch(r"\[ref 2.*?\]\n(.*?)(?:\n\[Cut here.* start (\d+)\.\])?", messages[-1].text, re.S)
            )
            return call(LOOK_UP, ref=2, start=int(pages[-1][2])) if pages[-1][2] else "Done."
        return call("get_manual") if messages[-1].type == "human" else call(LOOK_UP, ref=2)

    get_manual = tool("get_manual", description="Gets it.")(lambda: manual)
    model, chat = condensing(act, tools=[get_manual], profile={"max_input_tokens": 8000})
    chat.say("Read it.")
    assert "".join(page[1] for page in pages) == manual and len(pages) > 2
    assert all(page[1].lstrip("\n").startswith("Rule") for page in pages)
    assert max(map(count_tokens, model.requests)) < 8000


@pytest.mark.parametrize(("window", "is_whole"), [(None, True), (400_000, True), (32_000, False)])
def test_the_question_after_a_long_paste_is_sent(window, is_whole):
    model, chat = condensing(profile=window and {"max_input_tokens": window})
    chat.say(paste := prose(69_000) + "\n\nWhich clause covers refunds?")
    assert "Which clause covers refunds?" in model.sent and (model.requests[-1][0].text == paste) is is_whole


def test_the_labs_window_lowers_the_limit():
    def largest_prompt(**terms):
        return api.compare("support", strategies=["condense"], **terms).to_dict()["strategies"][0]["p95_largest_prompt"]

    assert 2000 < largest_prompt(window=4000) <= 4000 < largest_prompt()


REFUSAL = {"type": "reject", "message": prose(150) + " This account is frozen."}
EDIT = {"type": "edit", "edited_action": {"name": "refund", "args": {"euros": 45}}}
SHORTENING = [
    lambda clock: Condense(clock=clock),
    lambda clock: Condense(clock=clock, limit_tokens=2000),
    lambda clock: ClearTools(),
]


@pytest.mark.parametrize("strategy", SHORTENING)
@pytest.mark.parametrize(("decision", "shown"), [(REFUSAL, "frozen"), (EDIT, '{"euros": 45}')])
def test_a_reviewers_decision_stays(strategy, decision, shown):
    refund = tool("refund", description="Refunds.")(lambda euros: "Accepted. " + prose(150))
    clock, model = Clock(), Scripted(act=answering({"Go ahead.": call("refund", euros=900)}))
    chat = Conversation(
        model, [strategy(clock), HumanInTheLoopMiddleware({"refund": True})], [refund, read_page], clock
    )
    chat.say("Go ahead.")
    chat.send(Command(resume={"decisions": [decision]}))
    chat.read(4)
    chat.say_later("What came of that?")
    assert shown in model.requests[-1][2].text and prose(1500, 0) not in model.sent


@both_orders
@pytest.mark.parametrize("name", ["tool_search", "find_tools"])
@pytest.mark.parametrize("strategy", SHORTENING)
def test_the_schema_of_a_tool_that_was_found_by_search_stays(strategy, name, order):
    ferry = tool("book_ferry", description="Books a ferry. " + prose(100))(lambda route, cabin_class: "Done.")
    clock, model = Clock(), Scripted(act=answering({"Find.": call(name, query="ferry")}))
    search = ToolSearchMiddleware(searchable_tools=[ferry], loading="dispatch", search_tool_name=name)
    chat = Conversation(model, order([strategy(clock), search]), [read_page, ferry], clock)
    chat.say("Find.")
    chat.read(4)
    chat.say_later("Book it.")
    assert "cabin_class" in model.sent and prose(1500, 0) not in model.sent


def test_the_latest_result_for_a_path_stays_for_ten_steps_after_a_call_names_it():
    read = tool("read", description="Reads.")(lambda path: f"Version {len(model.requests)}. " + prose(800))
    model, chat = condensing(answering({"Open.": call("read", path="src/cart.py")}), tools=[read, read_page])
    chat.say("Open.", "Open.", "read 1")
    chat.say_later("And now?")
    assert [prose(800) in model.requests[-1][n].text for n in (2, 6)] == [False, True]
    chat.read(4)
    chat.say_later("And now?")
    assert prose(800) not in model.sent


@pytest.mark.parametrize("strategy", SHORTENING)
def test_blocks_that_only_the_provider_understands_are_sent_unchanged(strategy):
    compacted = AIMessage(
        [{"type": "compaction", "encrypted_content": "A" * 900}, {"type": "text", "text": prose(300)}]
    )
    custom = AIMessage(
        [{"type": "custom_tool_call", "name": "patch", "input": prose(200), "call_id": "c"}],
        tool_calls=[{"name": "patch", "args": {"__arg1": prose(200)}, "id": "c"}],
    )
    output = ToolMessage([{"type": "custom_tool_call_output", "output": prose(200)}], tool_call_id="c")
    clock, model = Clock(), Scripted()
    chat = Conversation(model, [strategy(clock)], clock=clock)
    chat.send({"messages": [HumanMessage("Patch it."), custom, output, compacted, HumanMessage("Go on.")]})
    chat.read(4)
    chat.say_later("And now?")
    assert prose(1500, 0) not in model.sent
    assert text_of([custom, output, compacted]) in model.sent


def test_sealed_pages_reach_neither_a_look_up_nor_the_summariser():
    sealed = base64.b64encode(random.Random(1).randbytes(3000)).decode()
    page = {"type": "web_search_result", "url": "https://example.org", "encrypted_content": sealed}
    pages = [page | {"title": f"Timetable {n}"} for n in range(5)]
    searched = AIMessage([{"type": "web_search_tool_result", "content": pages}, {"type": "text", "text": "At 07:40."}])
    act, summariser = answering({"Search.": searched, "Look.": call(LOOK_UP, ref=1)}), Scripted()
    found = condensing(act)[1].say("Search.", "Look.")[-2].text
    Conversation(Scripted(act=act), [Summarize(summariser, max_turns=1)]).say("Search.", "Thanks.")
    for text in (found, summariser.sent):
        assert text.count("Timetable") == 5 and sealed[:20] not in text and "encrypted" not in text


WRITERS = [
    lambda writer, clock: Summarize(writer, max_turns=2),
    lambda writer, clock: CondenseByModel(writer, clock=clock, limit_tokens=3000),
]


@both_ways
@both_orders
@pytest.mark.parametrize("mask", [masking(), masking(keeps_ids=False), PIIMiddleware("email")])
@pytest.mark.parametrize("strategy", WRITERS)
def test_a_mask_covers_the_summariser(strategy, mask, order, is_async):
    clock, writer, model = Clock(), Scripted(act=lambda _: "A customer wrote."), Scripted()
    chat = Conversation(model, order([strategy(writer, clock), mask]), clock=clock, is_async=is_async)
    chat.say("I am mara.quill@example.org " + prose(2500), "read 1", "And now?")
    read = "".join(map(text_of, writer.requests))
    assert "EMAIL]" in read and "mara" not in read
    assert "A customer wrote." in model.sent and len(model.requests) == 4


def test_a_summary_calls_no_other_model_and_suits_middleware_for_one_provider(anthropic):
    anthropic.respond = lambda request: Reply("Fine.")
    claude, spare, writer = ChatAnthropic(model="claude-sonnet-4-6"), Scripted(), Scripted(act=lambda _: "In short.")
    later = [
        ModelRetryMiddleware(),
        ModelFallbackMiddleware(spare),
        Changing(lambda request: request.override(model=claude)),
        ProviderToolSearchMiddleware(),
        AnthropicPromptCachingMiddleware(unsupported_model_behavior="raise"),
    ]
    stored = Conversation(spare, [Summarize(writer, max_turns=1), *later]).say("Hello.", "Again.")
    assert (len(anthropic.requests), len(spare.requests), len(writer.requests)) == (2, 0, 1)
    assert stored[0].text.endswith("In short.")


def test_a_summary_does_not_undo_the_redaction_of_the_reply():
    model = Scripted(act=lambda _: "Write to mara.quill@example.org")
    middleware = [PIIMiddleware("email", apply_to_output=True), Summarize(Scripted(), max_turns=1)]
    stored = Conversation(model, middleware).say("Hello.", "Again.")
    assert len(stored) == 3 and "mara" not in text_of(stored)


@both_orders
def test_the_summariser_reads_the_results_that_our_own_clearing_hides(order):
    writer = Scripted()
    Conversation(Scripted(), order([ClearTools(keep_results=0), Summarize(writer, max_turns=2)])).read(3)
    assert prose(1500, 0) in writer.sent


@pytest.mark.parametrize(
    ("strategy", "paid"), [(lambda w, c: CondenseByModel(w, clock=c), 6), (lambda w, c: Summarize(w, max_turns=6), 1)]
)
def test_a_retry_does_not_pay_the_summariser_again(strategy, paid):
    failures = [TimeoutError(), TimeoutError()]

    def failing(messages):
        if failures:
            raise failures.pop()
        return "Done."

    clock, writer = Clock(), Scripted(act=lambda _: "A page of words.")
    retry = ModelRetryMiddleware(max_retries=3, initial_delay=0, jitter=False)
    chat = Conversation(Scripted(act=answering({"And now?": failing})), [retry, strategy(writer, clock)], clock=clock)
    chat.read(6)
    assert chat.say_later("And now?")[-1].text == "Done." and not failures
    assert len(writer.requests) == paid


def test_inside_a_graph_condense_sends_what_it_sends_alone():
    alone, nested = Scripted(), Scripted()
    Conversation(alone, [Condense()]).read(15)
    Conversation(nested, [Condense()], nested=True).read(15)
    assert "[Shelved" in alone.sent and list(map(text_of, alone.requests)) == list(map(text_of, nested.requests))


@pytest.mark.parametrize("deleted", [slice(0, 4), slice(3, 5), slice(7, 8), slice(12, 20), slice(19, 21)])
def test_a_deletion_changes_no_other_message_or_ref(deleted):
    model, chat = condensing(answering({"Look.": call(LOOK_UP, ref=10)}))
    chat.read(5)
    stored = chat.say_later("Thanks.")
    gone = {one.id for one in stored[deleted]}
    expected = [one for one in model.requests[-1] if one.id not in gone]
    chat.agent.update_state(CONFIG, {"messages": [RemoveMessage(id=id) for id in gone]})
    assert "Page 2." in chat.say("Look.")[-2].text
    assert "[Shelved" in text_of(expected) and text_of(model.requests[-1]).startswith(text_of(expected))


@pytest.mark.parametrize("added", [[], [HumanMessage("Today is Monday.")]])
def test_the_limit_and_the_refs_hold_when_earlier_middleware_rebuilds_the_messages(added):
    def rebuilt(request):
        fields = (one.model_dump(include={"type", "content", "tool_calls", "tool_call_id"}) for one in request.messages)
        return request.override(
            messages=added + [type(one)(**kept) for one, kept in zip(request.messages, fields, strict=True)]
        )

    model = Scripted()
    Conversation(model, [Changing(rebuilt), Condense(limit_tokens=3000)]).read(8)
    assert max(map(count_tokens, model.requests)) <= 3000
    assert "ref 10. It begins: Page 2." in model.sent


def test_one_tools_name_may_be_a_string_and_the_caches_lifetime_none():
    model, chat = condensing(answering({"Talk.": AIMessage(prose(3000))}), keep_tools="read_page", cache_seconds=None)
    chat.say("Talk.", "read 1", "Thanks.")
    chat.say_later("And now?")
    assert "[Shelved reply" in model.sent and prose(1500, 1) in model.sent


@pytest.mark.parametrize("before", range(580, 680, 20))
def test_a_search_returns_whole_sentences_and_marks_any_other_cut(before):
    sentence = "The code for the bin store is 7291, and it is changed once a year."
    _, chat = condensing(answering({"Look.": call(LOOK_UP, words="code bin store meadow")}))
    chat.say(f"{prose(200)[:before]}. {sentence} {prose(3000, 1)}.", "Thanks.", "Bye.")
    passages = re.split(r"\s*\[ref .*\]\n", chat.say_later("Look.")[-2].text)[1:]
    assert sum(sentence in passage for passage in passages) == 1
    assert all(passage.endswith((".", " …")) for passage in passages)


def test_a_search_returns_nothing_that_the_request_holds():
    question, rule = "Can I have a cat?", "No cat may live in flat 4."
    lease = tool("lease", description="Gets it.")(lambda: f"{prose(900)}. {rule} {prose(900)}.")
    _, chat = condensing(answering({"Get it.": call("lease"), question: call(LOOK_UP, words="cat")}), tools=[lease])
    chat.say("Get it.", "My cat is grey.")
    found = chat.say_later(question)[-2].text
    assert rule in found and question not in found and "grey" not in found
    assert chat.say(question)[-2].text == "Nothing matches among the shelved text."


def test_a_request_builds_only_the_stubs_of_its_new_steps(monkeypatch):
    built, stub_of = [], steps.stub_of
    monkeypatch.setattr(steps, "stub_of", lambda message, *rest: built.append(message.id) or stub_of(message, *rest))
    model = Scripted(act=lambda messages: call("read_page", n=len(messages)) if len(model.requests) < 40 else "Done.")
    Conversation(model, [Condense()]).say("Read on.")
    assert len(built) == len(set(built)) > 30


@pytest.mark.parametrize(
    "strategy", [Condense(limit_tokens=500), Retrieve(max_tokens=100), Summarize(Scripted(), max_turns=1)], ids=type
)
def test_no_text_outlives_its_conversation(strategy):
    def holders():
        gc.unfreeze()  # A command that ran in this process has hidden the modules' own objects from `get_objects`.
        gc.collect()
        strings = (part for one in gc.get_objects() for part in gc.get_referents(one) if isinstance(part, str))
        return [text for text in strings if re.search(r"\bzq\d{9}x", text)]

    Conversation(Scripted(), [strategy]).say(*(f"zq{n:09}x {prose(300)}" for n in range(4)))
    getattr(strategy, "model", Scripted()).requests.clear()
    assert not holders()


def test_retrieve_reads_each_turn_once_when_threads_alternate():
    counted = []
    retrieve = Retrieve(max_tokens=100, count_tokens=lambda messages: counted.extend(messages) or len(messages) * 20)
    for turns in range(1, 20):
        for thread in "ab":
            counted.clear()
            history = [kind(f"{thread}{n}") for n in range(turns) for kind in (HumanMessage, AIMessage)]
            retrieve.to_send(history[:-1])
    assert [one.text for one in counted if one.text.startswith("b")] == ["b17", "b17", "b18"]


def test_retrieve_never_puts_a_compaction_after_newer_turns():
    def sent(block):
        first = [HumanMessage("My locker is 12."), AIMessage([{"type": block, "content": "So far."}])]
        chatter = [kind(f"Topic{n}.") for n in range(20) for kind in (HumanMessage, AIMessage)]
        return text_of(Retrieve(max_tokens=120).to_send([*first, *chatter, HumanMessage("Which locker?")]))

    assert "is 12" in sent("json") and "is 12" not in sent("compaction")


def test_a_refused_stub_does_not_become_real_text_by_being_looked_up():
    disk = []
    act = answering(
        {"Write.": call("save", content=prose(1500)), "Copy.": copy_first_call, "Look.": call(LOOK_UP, ref=5)}
    )
    _, chat = condensing(act, tools=[saving_to(disk)])
    chat.say("Write.")
    chat.say_later("Copy.")
    assert "[Shelved argument" in chat.say("Look.")[-2].text
    assert chat.say("Copy.")[-2].status == "error" and len(disk) == 1


def test_a_reminder_that_middleware_appends_is_not_taken_for_the_question():
    reminding = Changing(lambda request: request.override(messages=[*request.messages, HumanMessage("Be brief.")]))
    model = Scripted()
    Conversation(model, [reminding, Condense(limit_tokens=2000)]).say(question := prose(3000))
    assert question in model.sent


def test_a_search_finds_what_an_earlier_strategy_left_out():
    model = Scripted(act=answering({"Look.": call(LOOK_UP, words="locker")}))
    chat = Conversation(model, [Trim(max_turns=2), Condense()])
    assert "My locker is 12." in chat.say("My locker is 12.", "Thanks.", "Look.")[-2].text


def test_a_message_that_is_put_before_a_summary_is_sent():
    model = Scripted()
    chat = Conversation(model, [Summarize(Scripted(), max_tokens=300, summary_tokens=20)])
    stored = chat.say(prose(400), "Thanks.")
    chat.send(
        {"messages": [RemoveMessage(id=REMOVE_ALL_MESSAGES), HumanMessage("First."), *stored, HumanMessage("Hi.")]}
    )
    assert [one.text[:17] for one in model.requests[-1][:3:2]] == ["First.", "Here is a summary"]


def test_thinking_between_tools_is_left_alone(anthropic):
    anthropic.respond = lambda request: Reply("Fine.")
    model = ChatAnthropic(model="claude-sonnet-5-5", thinking={"type": "between_tools"})
    Conversation(model, [Trim()]).say("Hello.")
    assert anthropic.requests[0]["thinking"] == {"type": "between_tools"}
