"""The docs' example, in which the model that proposes facts is given by its name."""

import json

from memory_core.finder import estimate_proposal, propose_facts
from tests.support.builders import locker_script
from tests.support.endpoint import Reply


def test_a_models_name_is_enough_to_estimate_and_to_propose(endpoint, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", endpoint.url)
    monkeypatch.setenv("OPENAI_API_KEY", "test-key")
    proposed = {"turn": 1, "quote": "My locker code is 7315.", "expect": "7315", "ask": "Which code did I give?"}
    endpoint.queue.append(Reply(json.dumps({"facts": [proposed]})))
    script = locker_script(3)
    expected = estimate_proposal([script], "gpt-6-luna")
    assert expected.cost > 0 and not endpoint.requests
    assert [fact.ask for fact in propose_facts(script, "gpt-6-luna")] == [proposed["ask"]]
    assert [request["model"] for request in endpoint.requests] == ["gpt-6-luna"] * expected.requests
