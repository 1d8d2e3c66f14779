"""The saving that is predicted from a keep-all log, against the saving that the exported strategy is then billed."""

import time

import pytest

from memory_core import api
from memory_core.lab.measure.prices import list_pricing
from memory_core.lab.report.code import export_code
from memory_core.lab.strategies.choice import parse_choice
from tests.report.test_code import executed
from tests.support.billing import MODEL, PROMPT, START, BillingServer, job_of

STRATEGIES = [
    "trim:max_tokens=15000",
    "trim:max_tokens=20000,cut_to=0.5",
    "delete:max_tokens=15000",
    "summarize:max_tokens=20000",
    "clear-tools:max_tokens=15000",
    "retrieve:max_tokens=15000",
    "condense",
    "langchain-clear:trigger=15000",
    "langchain-summarize:trigger=20000",
]


@pytest.fixture
def server(monkeypatch):
    server = BillingServer()
    for name in ("ANTHROPIC_API_URL", "ANTHROPIC_BASE_URL"):
        monkeypatch.setenv(name, server.url)
    monkeypatch.setenv("ANTHROPIC_API_KEY", "test-key")
    monkeypatch.setattr(time, "time", lambda: START + server.now)
    yield server
    server.stop()


def billed(server, spec, job, **options):
    server.begin(job, **options)
    code = export_code(parse_choice(spec), "memory", PROMPT, MODEL, pricing=list_pricing(MODEL))
    return server.play(executed(code)["build_agent"])


def savings(server, job, specs, **options):
    """Give each strategy's predicted and billed saving, as shares of what keeping everything was billed."""
    whole = billed(server, "keep-all", job, **options)
    log = server.write_log("before.jsonl")
    result = api.compare(log, strategies=["keep-all", *specs], baseline="as-ran", price_as="log", facts="given")
    kept, *others, ran = result.to_dict()["strategies"]
    assert (ran["cost_usd"], kept["cost_usd"]) == pytest.approx((whole, whole))
    return {
        spec: (one["saving_usd"] / whole, 1 - billed(server, spec, job, **options) / whole)
        for spec, one in zip(specs, others, strict=True)
    }


@pytest.mark.parametrize(
    ("job", "options"),
    [
        ({"seed": 1, "turns": 7}, {"signature_per_token": 5}),
        pytest.param({"seed": 2, "thinking": 0, "miss_share": 0.2}, {}, marks=pytest.mark.slow),
        pytest.param({"seed": 3, "thinking": 900, "miss_share": 0.02, "break_share": 0.5}, {}, marks=pytest.mark.slow),
        pytest.param({"seed": 4, "turns": 14}, {"signature_per_token": 3}, marks=pytest.mark.slow),
    ],
)
def test_each_exported_strategy_saves_within_five_points_of_the_prediction(server, job, options):
    found = savings(server, job_of(**job), STRATEGIES, **options)
    print(
        "",
        *(f"{spec:36} predicted {ours:6.1%}, billed {theirs:6.1%}" for spec, (ours, theirs) in found.items()),
        sep="\n",
    )
    assert {spec: pair for spec, pair in found.items() if abs(pair[0] - pair[1]) > 0.05} == {}
    assert max(theirs for _, theirs in found.values()) > 0.1
