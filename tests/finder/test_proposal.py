"""A model's proposed facts are kept only when the log bears them out."""

import json

import pytest

from memory_core.errors import InputError, LabError
from memory_core.finder import estimate_proposal, propose_facts
from memory_core.finder.proposal import TOKENS_PER_FACT
from memory_core.lab.models.model_choice import ModelChoice
from memory_core.logs.script import Script
from memory_core.middleware.tokens import count_text
from tests.support.endpoint import Reply, text_of

SCRIPT = Script(turns=["The party is on 3 May.", "Ines hates lilies.", "The party moved to 9 May.", "Bye."])


def fact(turn, quote, expect, ask="What was that?", **more):
    return {"turn": turn, "quote": quote, "expect": expect, "ask": ask, **more}


def test_only_what_is_really_quoted_from_the_log_is_kept(endpoint):
    proposed = [
        fact(1, "The party is on 3 May.", "3 May"),
        fact(4, "Ines hates lilies.", "lilies", "Which flowers should I avoid?", stale="tulips"),
        fact(3, "The party moved to 9 May.", "9 May", "When is the party?", stale="3 May"),
        fact(2, "Ines loves roses.", "roses"),
        fact(2, "Ines hates lilies.", "daisies"),
        fact(2, "Ines hates lilies.", "Ines", "What does Ines hate?"),
        {"turn": "soon"},
    ]
    endpoint.queue.append(Reply(f"Sure:\n```json\n{json.dumps({'facts': proposed})}\n```"))
    facts = propose_facts(SCRIPT, endpoint.model())
    assert [(each.expect, each.stale, each.source, each.origin) for each in facts] == [
        (("lilies",), (), (2,), "found"),
        (("9 May",), ("3 May",), (3,), "found"),
    ]
    assert "[turn 2] User: Ines hates lilies." in text_of(endpoint.requests[0])


def test_the_estimate_matches_what_is_then_sent(endpoint):
    long = Script(turns=[f"Message {number}. " + "word " * 300 for number in range(60)])
    estimate = estimate_proposal([long], endpoint.model("gpt-6-luna"))
    assert not endpoint.requests and estimate.cost > 0
    endpoint.respond = lambda request: Reply('{"facts": []}')
    assert propose_facts(long, endpoint.model()) == ()
    sent = [text_of(request) for request in endpoint.requests]
    assert estimate.requests == len(sent) > 1 and "".join(sent).count("] User: Message") == 60
    assert estimate.tokens == pytest.approx(sum(map(count_text, sent)) + 15 * TOKENS_PER_FACT, rel=0.02)
    assert estimate_proposal([long], endpoint.model("unlisted")).cost is None


def test_the_stand_in_and_a_reply_without_facts_are_refused(endpoint):
    with pytest.raises(InputError, match="real model"):
        propose_facts(SCRIPT, ModelChoice())
    endpoint.queue.append(Reply("What a lovely party!"))
    with pytest.raises(LabError, match="list of facts"):
        propose_facts(SCRIPT, endpoint.model())
