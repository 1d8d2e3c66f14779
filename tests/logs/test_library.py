"""The bundled scripts are complete, and their facts are fair."""

from copy import copy
from pathlib import Path

import pytest

from memory_core.logs import source as library
from memory_core.logs.source import NAMES, bundled, bundled_title, is_bundled
from memory_core.middleware.words import is_chinese
from memory_core.text.matching import mentions
from tests.support.builders import compare

FOLDER = Path(library.__file__).parent / "library"


def test_the_library_has_eight_scripts_three_in_chinese_a_long_chat_and_a_long_run():
    scripts = [bundled(name) for name in NAMES]
    assert sorted(path.stem for path in FOLDER.iterdir()) == sorted(NAMES)
    assert len({script.title for script in scripts}) == 8
    assert sum(is_chinese(script.system) for script in scripts) == 3
    assert max(len(script.turns) for script in scripts) >= 100
    assert max(len(turn.steps) for script in scripts for turn in script.turns) >= 40


@pytest.mark.parametrize("name", NAMES)
def test_a_script_is_complete_and_says_who_wrote_it(name):
    script = bundled(name)
    assert (FOLDER / f"{name}.yaml").read_text(encoding="utf-8").startswith("# Model-written.")
    assert script.system
    assert all(turn.pause for turn in script.turns[1:])
    assert all(turn.assistant for turn in script.turns)
    called = {call.name for turn in script.turns for step in turn.steps for call in step.calls}
    assert called <= {tool["function"]["name"] for tool in script.tools}


@pytest.mark.parametrize("name", NAMES)
def test_a_bundled_script_is_known_by_its_title_but_a_copy_is_not_taken_for_it(name):
    script = bundled(name)
    assert bundled_title(name) == script.title
    assert is_bundled(script)
    assert not is_bundled(copy(script))


@pytest.mark.parametrize("name", NAMES)
def test_facts_cover_early_details_corrections_and_tool_results(name):
    script = bundled(name)
    results = "\n".join(call.result for turn in script.turns for step in turn.steps for call in step.calls)
    assert any(max(script.source_turns(fact)) <= 3 for fact in script.facts)
    assert any(fact.stale for fact in script.facts)
    assert any(mentions(results, fact.expect) for fact in script.facts) is bool(script.tools)


@pytest.mark.parametrize("name", NAMES)
def test_each_fact_is_said_where_it_claims_and_not_given_away(name):
    script = bundled(name)
    texts = ["\n".join(turn.texts()) for turn in script.turns]
    for fact in script.facts:
        sources = script.source_turns(fact)
        assert not fact.expect or any(mentions(texts[number - 1], fact.expect) for number in sources), fact.ask
        assert not fact.stale or mentions("\n".join(texts[: max(sources)]), fact.stale), fact.ask
        assert not mentions(f"{script.system}\n{script.greeting}\n{fact.ask}", fact.expect), fact.ask


@pytest.mark.parametrize(("name", "chinese"), [("support", False), ("trip-zh", True)])
def test_the_default_strategies_visibly_act_on_the_leading_scripts(name, chinese):
    script = bundled(name)
    assert (is_chinese(script.system), len(script.turns) >= 25, bool(script.tools)) == (chinese, True, True)
    candidates = compare(script, "keep-all", "trim", "delete", "summarize").candidates
    whole, *others = (candidate.costs.turn_rows for candidate in candidates)
    assert 0 == candidates[0].run.checks.losses < candidates[1].run.checks.losses == candidates[2].run.checks.losses
    for rows, action in zip(others, ["cut", "cut", "summarised"], strict=True):
        assert action in [row.action for row in rows]
        assert rows[-1].sent_tokens < 0.75 * whole[-1].sent_tokens
    trimmed, deleted, _ = others
    assert deleted[-1].stored_tokens < trimmed[-1].stored_tokens == whole[-1].stored_tokens
