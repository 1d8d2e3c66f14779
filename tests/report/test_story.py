import html
import re

import pytest

from memory_core import api
from memory_core.lab.report import markup
from memory_core.lab.report.cost_chart import cost_lines, crossing_of
from memory_core.lab.report.story import STEPS, Story
from memory_core.lab.report.verdict_text import describe_verdict
from memory_core.lab.ui.controls.sources import LONG_SAMPLES
from memory_core.lab.ui.controls.strategy_controls import OPENING_NAMES
from memory_core.logs.source import NAMES
from memory_core.text.cleaning import plain_words
from tests.support.builders import chatter, compare, locker_script, said, script_of
from tests.support.programs import SAMPLES

LOGS = sorted(path.name for path in SAMPLES.glob("*.json*"))


def compared(source, **options):
    return api.compare(source, strategies=OPENING_NAMES, **{"conversation": "sample", **options})._comparison


def words_of(drawn):
    """What a reader sees before opening anything."""
    folded_away = re.sub(r"</summary>.*?</details>|<(style|script)\b.*?</\1>", " ", drawn, flags=re.S)
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", folded_away)).split())


def check_headings(comparison):
    """Reads each heading as a claim, and checks it against the step's own picture and the verdict."""
    story, verdict, keep = Story(comparison), comparison.verdict, comparison.keep
    first, resent, ways, seen, costs, ship = (make(story) for make in STEPS.values())

    again, new = resent.figure.data
    assert list(again.y[1:]) == [a + b for a, b in zip(again.y, new.y, strict=True)][:-1]
    assert not re.search(r'\*\*|^#|`|\{"', "\n".join(message.text for message in first.arguments[0]), re.M)

    charted = {trace.name.removesuffix(" (forgets)"): trace.y[-1] for trace in costs.figure.data}
    explained = {sketch.label for sketch in ways.arguments[0] if sketch.sentence}
    assert {*charted, *([verdict.winner.label] if verdict.winner else [])} <= explained
    assert ("too short" in ways.heading) == (not any(one.memory.cuts for one in verdict.finished))

    failed = {one.label for one in verdict.finished if one.memory.forgets(keep)}
    assert {one.label for one in comparison.candidates if one.label in seen.heading} == failed
    if "nothing that we checked" in seen.heading:
        assert not any(
            c.losses for one in verdict.finished if not one.memory.unmeasured for c in one.memory.checks.values()
        )
    marked_wrong = {column.label for column in seen.arguments[0] if any(kind == "wrong" for _, kind in column.remarks)}
    assert bool(marked_wrong) == bool(failed and story.telling_answers)

    lowest, highest = min(charted.values()), max(charted.values())
    if claim := re.fullmatch(r"(.+) costs (?:\d+% to )?(\d+)% less than (.+)", costs.heading):
        assert claim[1] == verdict.winner.label
        assert 1 - charted[claim[1]] / charted[claim[3]] == pytest.approx(int(claim[2]) / 100, abs=0.03)
    elif claim := re.fullmatch(r"(.+?) (?:costs|may cost) least(.*)", costs.heading):
        assert charted[claim[1]] == pytest.approx(lowest)
        assert (claim[1] in failed) == ("forgets too much" in claim[2])
        assert bool(claim[2]) == (not verdict.winner or claim[1] != verdict.winner.label)
    elif claim := re.fullmatch(r"Nothing costs much less than (.+)", costs.heading):
        assert lowest >= 0.98 * charted[claim[1]]
    else:
        assert re.fullmatch("They all cost about the same|What .+ costs", costs.heading) and lowest >= 0.98 * highest

    assert ship.heading == describe_verdict(comparison).advice


@pytest.mark.parametrize("name", [pytest.param(n, marks=[pytest.mark.slow] * (n != "support")) for n in NAMES])
def test_each_heading_agrees_with_its_figures_on_a_bundled_script(name):
    check_headings(compared(name))


@pytest.mark.slow
@pytest.mark.parametrize("name", LOGS)
def test_each_heading_agrees_with_its_figures_on_a_public_sample(name):
    comparison = compared(SAMPLES / name)
    check_headings(comparison)
    for number in list(comparison.results)[:6] if comparison.is_set else ():
        check_headings(comparison.only([number]))


@pytest.mark.slow
@pytest.mark.parametrize("name", LONG_SAMPLES.values())
def test_the_lines_cross_in_the_samples_that_the_walkthrough_opens_on(name):
    comparison = compared(name)
    assert crossing_of(cost_lines(comparison), comparison.verdict.winner)


def test_a_crossing_is_marked_only_from_where_the_gap_can_be_seen():
    comparison = compare(script_of(*chatter(25, words=40)), "keep-all", "trim:max_turns=2")
    whole, trimmed = lines = cost_lines(comparison)
    gaps = [(a - b) / whole.costs[-1] for a, b in zip(whole.costs, trimmed.costs, strict=True)]
    place = crossing_of(lines, trimmed.candidate).place
    assert 0 < gaps[place - 2] <= 0.02 < gaps[place - 1]
    assert crossing_of(lines, whole.candidate) is None


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("## Plan\n\n- **Buy** the `red` one\n- See *this*", "Plan Buy the red one See this"),
        ("Run it:\n```sh\nrm -r x\n```\n<task>now</task>", "Run it: <task>now</task>"),
        ('{"order": 7}', ""),
        ("2 * 3 < 7,\nin __init__.py", "2 * 3 < 7, in __init__.py"),
    ],
)
def test_pictured_messages_lose_their_marks_and_keep_their_words(text, words):
    assert plain_words(text, 100) == words


def test_the_report_opens_with_the_same_steps_and_can_leave_the_words_out():
    comparison = compare(locker_script(6), "keep-all", "trim:max_turns=2")
    headings = [make(Story(comparison)).heading for make in STEPS.values()]
    for shown, has_words in ((comparison, True), (comparison.without_words, False)):
        report = markup.comparison_html(shown)
        slides = [
            words_of(slide)
            for slide in re.findall(
                r'<section class="slide">(.*?)</section>\s*(?=<section class="(?:slide|details))', report, re.S
            )
        ]
        assert all(heading in slide for heading, slide in zip(headings, slides, strict=True))
        assert "deleted" not in slides[3] and "stored, not sent" in slides[3]
        assert ("My locker code is" in report, "topic a" in report) == (has_words, has_words)


def test_a_question_is_pictured_only_if_its_answers_show_what_the_verdict_found():
    script = locker_script(6)
    assert Story(compare(script, "keep-all", "trim:max_turns=2")).telling_answers
    repeated = script_of(*script.turns, said("Thanks.", "Your locker code is 7315."), facts=script.facts)
    assert not Story(compare(repeated, "keep-all", "trim:max_turns=2")).telling_answers
