import pytest
import yaml

from benchmarks.record_summaries import summariser_requests
from memory_core.lab.report.remarks import model_words
from memory_core.lab.stand_in.recorded_summaries import FOLDER
from memory_core.logs.source import NAMES, bundled
from tests.support.builders import compare


def recorded(name):
    return yaml.safe_load((FOLDER / f"{name}.yaml").read_bytes())


@pytest.mark.parametrize("name", NAMES)
def test_each_request_of_a_bundled_script_has_its_recorded_summary_and_none_is_left_over(name):
    asked = [request.digest for request in summariser_requests(name)]
    assert asked == [entry["request"] for entry in recorded(name)], "record them again: see docs/development.md"


def test_summarize_is_judged_on_the_recorded_summaries_and_they_are_credited():
    comparison = compare(bundled("support"), "summarize")
    [candidate] = comparison.candidates
    sent = [text.text for text in candidate.run.transcript.other if text.role == "summary"]
    assert [text.partition("\n\n")[2] for text in sent] == [entry["summary"] for entry in recorded("support")][
        : len(sent)
    ]
    assert sent and not candidate.memory.unmeasured and "model-written" in model_words(comparison)


def test_a_request_that_differs_by_one_character_gets_no_recorded_summary():
    script = bundled("support")
    first = script.turns[0].model_copy(update={"user": script.turns[0].user + "!"})
    edited = script.model_copy(update={"turns": (first, *script.turns[1:])})
    for comparison in (compare(edited, "summarize"), compare(script, "summarize:summary_tokens=401")):
        [candidate] = comparison.candidates
        assert candidate.memory.unmeasured and not candidate.run.has_recorded_summaries
