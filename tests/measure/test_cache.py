"""Each provider's cache, worked by hand. The system prompt is 5,000 tokens, and a request adds 3."""

from itertools import product, takewhile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memory_core.lab.measure import prices
from memory_core.lab.measure.cache import cache_words, count_turns_after_breaks
from memory_core.lab.measure.costing import turn_costs, turn_rows
from memory_core.lab.measure.prices import Pricing
from memory_core.lab.measure.table_building import build_table
from memory_core.records.record import Message, Record, Request, Usage
from memory_core.records.transcript import Transcript
from tests.support.builders import price, pricing

LUNA, OLDER, CLAUDE, GEMINI, DEEPSEEK = (
    "gpt-6-luna",
    "gpt-4.1",
    "claude-haiku-4-5",
    "gemini-3.5-flash",
    "deepseek-flash",
)
SYSTEM, PLACEHOLDER = 0, 1
MINUTE, HOUR = 60, 3600


def list_pricing(*args, **options):
    """The sizes here are in the provider's own tokens."""
    listed = prices.list_pricing(*args, **options)
    return listed.model_copy(update={"agent": listed.agent.model_copy(update={"token_ratio": 1})})


def table(*histories, pauses=(), system=5000, sizes=(1000, 100) * 30):
    """A turn for each history. The user's messages are 1,000 tokens, replies 100, and the placeholder 10."""
    said = [Message(role="assistant" if n % 2 else "user", text=str(n), tokens=size) for n, size in enumerate(sizes)]
    other = [Message(role="system", text="", tokens=system), Message(role="note", text="", tokens=10)]
    transcript = Transcript([Record(format=1, sequence=0, said=said, other=other)])
    for turn, (history, pause) in enumerate(zip(histories, [None, *pauses, *[None] * 99], strict=False), 1):
        usage = Usage(input_tokens=3 + system + transcript.tokens(history), output_tokens=0)
        reply = max((part[1] for part in history if not isinstance(part, int)), default=0)
        request = Request(system=SYSTEM, parts=history, reply=reply, usage=usage, pause=pause)
        transcript.add(Record(format=1, sequence=turn, turn=turn, said=said[:1], requests=[request], model="offline"))
    return build_table(transcript)


def reads(run, model, **options):
    return [row.cached_tokens for row in turn_rows(run, list_pricing(model, **options))]


GROWING = [[(0, 1)], [(0, 3)], [(0, 5)], [(0, 7)]]
WARM = {
    LUNA: [5000, 6000, 7100, 8200],
    CLAUDE: [5000, 6000, 7100, 8200],
    GEMINI: [5000, 6000, 7100, 8200],
    OLDER: [39 * 128, 46 * 128, 55 * 128, 64 * 128],
    DEEPSEEK: [5000, 6100, 7200, 8300],
}
LIFETIMES = {LUNA: 30 * MINUTE, OLDER: 30 * MINUTE, CLAUDE: 5 * MINUTE, GEMINI: 5 * MINUTE, DEEPSEEK: 12 * HOUR}


@pytest.mark.parametrize(("model", "lifetime"), LIFETIMES.items())
def test_each_use_renews_the_cache_and_a_longer_pause_leaves_only_the_system_prompt(model, lifetime):
    system, second, _, fourth = warm = WARM[model]
    assert reads(table(*GROWING), model) == warm
    assert reads(table(*GROWING, pauses=[lifetime - 1] * 3), model) == warm
    assert reads(table(*GROWING, pauses=[1, lifetime + 1, 1]), model) == [system, second, system, fourth]


@pytest.mark.parametrize(("model", "lifetime"), LIFETIMES.items())
def test_an_opening_lives_on_only_while_requests_read_it(model, lifetime):
    system, first = WARM[model][:2]
    pauses = [0.6 * lifetime] * 2
    assert reads(table([(0, 1)], [(0, 2), (4, 5)], [(0, 2), (6, 7)], pauses=pauses), model)[2] >= first
    assert reads(table([(0, 1)], [(4, 5)], [(0, 2), (6, 7)], pauses=pauses), model)[2] == system


@pytest.mark.parametrize(
    ("model", "read"), [(LUNA, 5000), (CLAUDE, 5000), (DEEPSEEK, 5000), (GEMINI, 7200), (OLDER, 56 * 128)]
)
def test_an_edit_in_the_middle_loses_the_history_unless_any_prefix_can_be_read(model, read):
    assert reads(table([(0, 7)], [(0, 4), PLACEHOLDER, (5, 9)]), model)[1] == read


@pytest.mark.parametrize(("model", "read"), [(LUNA, 7100), (CLAUDE, 7100), (DEEPSEEK, 7200)])
def test_an_edit_falls_back_to_where_an_earlier_request_ended(model, read):
    assert reads(table(*GROWING, [(0, 4), PLACEHOLDER, (5, 9)]), model)[-1] == read


def test_a_breakpoint_too_far_back_is_not_found():
    near, far = table([(0, 1)], [(0, 20)]), table([(0, 1)], [(0, 21)])
    assert [reads(near, CLAUDE)[1], reads(far, CLAUDE)[1], reads(far, LUNA)[1]] == [6000, 5000, 6000]


def test_an_expired_breakpoint_is_not_revived_by_a_longer_request():
    run = table([(0, 1)], [(0, 3)], [(0, 2), (4, 5)], pauses=[HOUR, 1])
    assert [reads(run, model)[2] for model in (LUNA, GEMINI)] == [5000, 6100]


@pytest.mark.parametrize(
    ("model", "expected"),
    [(LUNA, [0, 1500, 2600, 3700]), (GEMINI, [0] * 4), ("gemini-2.5-flash", [0, 0, 2600, 3700]), (CLAUDE, [0] * 4)],
)
def test_nothing_under_the_minimum_is_read(model, expected):
    assert reads(table(*GROWING, system=500), model) == expected


def test_a_longer_lifetime_is_read_after_a_pause_and_pays_its_own_write_price():
    run = table(*GROWING[:2], pauses=[20 * MINUTE])
    usual, longer = (turn_costs(run, list_pricing(CLAUDE, cache_lifetime=length)) for length in (None, HOUR))
    assert usual == pytest.approx([(500 + 1003 * 1.25) / 1e6, (500 + 2103 * 1.25) / 1e6])
    assert longer == pytest.approx([(500 + 1003 * 2) / 1e6, (600 + 1103 * 2) / 1e6])


@pytest.mark.parametrize("model", LIFETIMES)
@pytest.mark.parametrize("histories", [GROWING, [[(0, 1)], [(2, 3)], [(0, 3)], [(0, 2), (4, 5)]]])
def test_a_share_of_breaks_costs_the_mean_over_every_way_of_placing_them(model, histories):
    mean = 0
    for breaks in product([0, 1], repeat=3):
        chance = 0.3 ** sum(breaks) * 0.7 ** (3 - sum(breaks))
        mean += chance * sum(turn_costs(table(*histories, pauses=[n * 1e6 for n in breaks]), list_pricing(model)))
    assert sum(turn_costs(table(*histories), list_pricing(model, pauses=0.3))) == pytest.approx(mean)


def test_the_share_applies_only_to_turns_without_a_time_unless_times_are_ignored():
    run, terms = table(*GROWING, pauses=[1, None, HOUR]), list_pricing(pauses=0.5)
    ignoring = terms.model_copy(update={"ignore_times": True})
    assert [row.cached_tokens for row in turn_rows(run, terms)] == [5000, 6000, 6050, 5000]
    assert [row.cached_tokens for row in turn_rows(run, ignoring)] == [5000, 5500, 6050, 6600]
    assert (count_turns_after_breaks(run, terms), count_turns_after_breaks(run, ignoring)) == ((1.5, 3), (1.5, 3))
    assert count_turns_after_breaks(run, list_pricing()) == (1, 3)
    assert (run.timed, table(*GROWING).timed) == (True, False)


def test_prices_saved_without_a_rule_keep_the_ideal_cache():
    saved = list_pricing().model_dump(exclude={"agent": {"cache"}, "summariser": {"cache"}})
    run, terms = table([(0, 7)], [(0, 4), PLACEHOLDER, (5, 9)], pauses=[1e6]), Pricing.model_validate(saved)
    assert turn_rows(run, terms)[1].cached_tokens == 7200
    assert "Nothing expires" in cache_words(terms)


def test_the_words_say_what_is_assumed():
    assert "30 minutes" in cache_words(list_pricing())
    assert "assumed to last 5 minutes" in cache_words(list_pricing(GEMINI))
    assert "not this provider's own" in cache_words(list_pricing("mistral-large"))
    assert "none longer" in cache_words(list_pricing(CLAUDE, cache_lifetime=2 * HOUR))
    assert "25% find the cache empty" in cache_words(list_pricing(pauses=0.25))


def as_parts(prompt):
    """Neighbouring said messages become one range, as in a record."""
    parts = []
    for index in prompt:
        if index is not None and parts and isinstance(parts[-1], tuple) and parts[-1][1] == index:
            parts[-1] = (parts[-1][0], index + 1)
        else:
            parts.append(PLACEHOLDER if index is None else (index, index + 1))
    return parts


PIECES = st.builds(lambda start, count: list(range(start, start + count)), st.integers(0, 1), st.integers(1, 3))
PROMPTS = st.lists(PIECES | st.just([None]), min_size=1, max_size=3).map(lambda pieces: sum(pieces, []))  # noqa: RUF017
SIZES = {None: 10} | {n: 10 ** (n + 2) for n in range(5)}


@settings(max_examples=200)
@given(st.lists(st.tuples(PROMPTS, st.sampled_from([0, 0, 4, 11])), min_size=2, max_size=10))
def test_the_cache_agrees_with_comparing_the_prompts_message_by_message(drawn):
    prompts, pauses = zip(*drawn, strict=True)
    run = table(*map(as_parts, prompts), pauses=pauses[1:], system=0, sizes=[SIZES[n] for n in range(5)])

    def simulated(**rule):
        return [row.cached_tokens for row in turn_rows(run, pricing(price(cache_minimum=0, cache=rule)))]

    def shared(one, other):
        return sum(SIZES[a] for a, _ in takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False)))

    any_prefix, whole = simulated(lifetime=10), simulated(reads="breakpoint")
    for now, prompt in enumerate(prompts):
        is_alive = now > 0 and pauses[now] <= 10
        # An earlier request is read for as long as every request since has begun with it.
        begun = [
            old
            for then, old in enumerate(prompts[:now])
            if all(new[: len(old)] == old for new in prompts[then : now + 1])
        ]
        assert any_prefix[now] == (shared(prompt, prompts[now - 1]) if is_alive else 0)
        assert whole[now] == max((shared(prompt, earlier) for earlier in begun), default=0)
