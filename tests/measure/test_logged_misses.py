"""A strategy that cuts nothing is spared a log's cache miss only when the log's own cut caused it."""

import pytest

from memory_core.lab.measure.costing import price_requests
from tests.support.billed_logs import HEAD, as_logged, billed_script
from tests.support.builders import compare

SHRINKS_AND_READS_NOTHING = {"grows": -3000, "cached_tokens": 0}


def keep_all_reads_in_turn_6(change, pause=30):
    script = billed_script(pauses={6: pause}, changes={6: change})
    _ran, keep_all = compare([script], "as-ran", "keep-all", today=0, prices=as_logged(script)).candidates
    request = price_requests(keep_all.run.requests, keep_all.pricing)[5]
    return request.line.logged.cause, request.read


def test_a_miss_after_the_logs_own_cut_spares_keep_all():
    cause, read = keep_all_reads_in_turn_6(SHRINKS_AND_READS_NOTHING)
    assert cause == "history cut" and read > HEAD + 5000


def test_a_break_is_a_miss_for_keep_all_although_the_log_cut_there_too():
    assert keep_all_reads_in_turn_6(SHRINKS_AND_READS_NOTHING, pause=5000) == ("break", 0)


@pytest.mark.parametrize("pause", [30, 5000])
def test_a_change_of_model_is_a_miss_for_keep_all_although_the_log_cut_there_too(pause):
    script = billed_script(pauses={6: pause}, changes={6: {"cached_tokens": 0, "model": "claude-haiku-4-5"}})
    requests = list(script.as_ran.requests)
    requests[5] = requests[5].model_copy(update={"sent": ((8, 11),), "input_tokens": HEAD + 2030})
    script = script.model_copy(update={"as_ran": script.as_ran.model_copy(update={"requests": tuple(requests)})})
    _ran, keep_all = compare([script], "as-ran", "keep-all", today=0, prices=as_logged(script)).candidates
    request = price_requests(keep_all.run.requests, keep_all.pricing)[5]
    assert (request.line.logged.cause, request.line.logged.extends, request.read) == ("model changed", False, 0)
