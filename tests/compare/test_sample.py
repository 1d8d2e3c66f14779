import random
import re
from itertools import pairwise
from statistics import fmean

import pytest

from memory_core.lab.compare import plan as plans
from memory_core.lab.compare import sampling as samples
from memory_core.lab.compare.comparison import Terms
from memory_core.lab.compare.plan import Plan
from memory_core.lab.compare.sampling import Sample, growing_samples
from memory_core.lab.compare.saved import dump_comparison, load_comparison
from memory_core.lab.report.tables import card
from memory_core.lab.report.verdict_text import describe_verdict
from memory_core.lab.strategies.choice import parse_choice
from tests.support.builders import LOCKER, carried_out, chatter, locker_script, pricing, script_of

DRAWS = 200


@pytest.fixture(scope="module")
def month():
    """Lengths with a long tail, costs that follow them loosely, and losses that favour the long."""
    draw = random.Random(1)
    sizes = {number: draw.lognormvariate(0, 1.3) for number in range(3000)}
    costs = {number: size * draw.lognormvariate(0, 0.4) for number, size in sizes.items()}
    passed = {n: draw.random() > min(0.9, size / 20) for n, size in sizes.items() if draw.random() < 0.8}
    return sizes, costs, passed


def test_a_sample_s_intervals_cover_the_whole_set_about_as_often_as_they_claim(month):
    sizes, costs, passed = month
    drawn = [growing_samples(sizes, seed)[1] for seed in range(DRAWS)]
    means = [sample.mean({n: costs[n] for n in sample.numbers}) for sample in drawn]
    shares = [sample.share({n: passed[n] for n in sample.numbers if n in passed}) for sample in drawn]
    for intervals, truth in ((means, fmean(costs.values())), (shares, fmean(passed.values()))):
        assert 0.91 <= fmean(interval.holds(truth) for interval in intervals) <= 0.99


def test_drawing_long_conversations_more_often_halves_the_error_in_cost(month):
    sizes, costs, _ = month
    plain, stratified = Sample.whole(random.Random(0).sample(list(costs), 200)), growing_samples(sizes)[1]
    plain_margin, margin = (s.mean({n: costs[n] for n in s.numbers}).margin for s in (plain, stratified))
    assert margin < plain_margin / 2


def test_samples_are_seeded_hold_the_longest_and_each_holds_the_one_before(month):
    sizes = month[0]
    grown = growing_samples(sizes)
    assert grown == growing_samples(sizes)
    assert [(len(sample.numbers), sample.population) for sample in grown] == [(n, 3000) for n in samples.SIZES]
    assert max(sizes, key=sizes.get) in grown[0].numbers
    assert all(set(small.numbers) < set(large.numbers) for small, large in pairwise(grown))


def test_an_interval_for_a_few_conversations_is_student_s():
    found = Sample.whole(range(5)).mean(dict(enumerate([1, 2, 3, 4, 5])))
    assert (found.value, found.margin) == (3, pytest.approx(1.963, rel=0.01))


@pytest.mark.parametrize(("keep", "replayed"), [(0.99, 24), (0.5, 48)], ids=["clear", "at the bar"])
def test_a_sample_grows_only_until_the_verdict_is_settled(monkeypatch, keep, replayed):
    monkeypatch.setattr(plans, "SAMPLED_ABOVE", 50)
    monkeypatch.setattr(samples, "SIZES", (12, 24, 48))
    monkeypatch.setattr(samples, "STRATA", 1)
    # Trim keeps the fact in one of these, and loses it in the other.
    late = script_of(*chatter(2), *locker_script(2).turns, facts=[LOCKER], system="Be brief.")
    kinds = [late, locker_script(4, 2, system="Be brief.")]
    scripts = {number: kinds[number % 2] for number in range(1, 1001)}
    plan = Plan(scripts, [parse_choice("keep-all"), parse_choice("trim:max_turns=3")], sampled=True)
    terms = Terms("Month", pricing(), keep)
    runner = carried_out(plan, terms)
    comparison = plan.outcome(runner.result, terms)
    assert f"from {replayed} of 1,000 conversations" in describe_verdict(comparison).how_sure[0]
    whole, trim = (card(comparison, candidate).figures[0][0] for candidate in comparison.candidates)
    assert re.fullmatch(r"100% \(\d\d–100\)", whole) and re.fullmatch(r"\d\d% ± \d+", trim)
    assert (
        describe_verdict(load_comparison(dump_comparison(comparison).encode())).text
        == describe_verdict(comparison).text
    )
