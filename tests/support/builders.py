"""Small scripts, runs and prices for tests of the measuring side."""

from hypothesis import strategies as st
from langchain_core.messages import convert_to_messages

from memory_core.lab.compare.comparison import Comparison
from memory_core.lab.compare.plan import Plan
from memory_core.lab.compare.replay import replay
from memory_core.lab.compare.run import Run
from memory_core.lab.compare.runner import Runner
from memory_core.lab.compare.task import Task
from memory_core.lab.measure.costing import turn_rows
from memory_core.lab.measure.prices import Price, Pricing, Rates
from memory_core.lab.models.model_choice import ModelChoice
from memory_core.lab.strategies.choice import parse_baseline, parse_choice
from memory_core.logs.script import Script
from memory_core.middleware.tokens import count_tokens
from tests.support.endpoint import Reply, is_summary

OFFLINE = ModelChoice()
LOOK_UP = {"name": "look_up", "description": "Finds a record."}
LOCKER = {"ask": "What is my locker code?", "expect": "7315"}
_replayed = {}


def script_of(*turns, **fields):
    return Script.model_validate({"turns": turns, **fields})


def said(user, assistant="Fine.", calls=()):
    """A recorded turn. Each call is its arguments and its result, and all are made in parallel."""
    made = [{"name": "look_up", "args": args, "result": result} for args, result in calls]
    return {"user": user, "assistant": assistant, "steps": [{"calls": made}] if made else []}


def chatter(count, words=10):
    """Turns that differ from each other and hold nothing worth remembering."""
    return [said(f"topic {chr(97 + n)}" + " more" * words) for n in range(count)]


def locker_script(turns=5, words=10, **fields):
    """One fact in the first turn, then chatter."""
    return script_of(said("My locker code is 7315."), *chatter(turns - 1, words), **{"facts": [LOCKER], **fields})


def price(input=1.0, output=1.0, cache_read=1.0, cache_write=1.0, **fields):
    rates = Rates(input=input, output=output, cache_read=cache_read, cache_write=cache_write)
    return Price(model="test-model", tiers=(rates,), **fields)


def pricing(agent=None, summariser=None, caching=True):
    return Pricing(agent=agent or price(), summariser=summariser or agent or price(), caching=caching)


def attempt(script, spec="keep-all", model=OFFLINE, replies="recorded", **options):
    return Run(script, replay(Task(script, parse_choice(spec), model, replies, **options)))


def run(*args, **options):
    result = attempt(*args, **options)
    assert not result.error
    return result


def run_live(endpoint, script, spec="keep-all"):
    """The result, and the requests that the agent's model received for it."""
    endpoint.requests.clear()
    return run(script, spec, endpoint.model(), "live"), endpoint.agent_requests


def rows_of(result, prices=None):
    return turn_rows(result.requests, prices or pricing())


def compare(scripts, *specs, prices=None, keep=0.9, model=OFFLINE, replies="recorded", title="Test", **terms):
    """Offline runs are deterministic, so tests share them."""
    numbered = dict(enumerate(scripts if isinstance(scripts, list) else [scripts], 1))
    plan = Plan(numbered, [parse_baseline(spec) for spec in specs], model, replies)
    runner = Runner(plan.tasks, _replayed if model.offline else None)
    runner.run()
    return Comparison(title, plan.results(runner.result), prices or pricing(), keep, **terms)


def carried_out(subject, terms):
    """The runner that has run all that a plan or a sweep calls for."""
    runner = Runner((), _replayed)
    runner.run(more=lambda find: subject.pending(find, terms))
    return runner


def history(request):
    return [message for message in request["messages"] if message["role"] != "system"]


def user_lines(request):
    return [message["content"] for message in request["messages"] if message["role"] == "user"]


def tokens_of(messages):
    return count_tokens(convert_to_messages([message | {"content": message["content"] or ""} for message in messages]))


def speak_the_script(endpoint, script):
    """Has the live model make the script's own calls and replies."""
    turns = {turn.user: turn for turn in script.turns}

    def respond(request):
        turn = turns.get(user_lines(request)[-1])
        if is_summary(request) or turn is None:
            return Reply()
        roles = [message["role"] for message in reversed(request["messages"])]
        step = roles[: roles.index("user")].count("assistant")
        if step < len(turn.steps):
            return Reply(calls=[(call.name, call.args) for call in turn.steps[step].calls])
        return Reply(turn.assistant)

    endpoint.respond = respond


@st.composite
def scripts_with_calls(draw, most_turns=5):
    """Turns of any size, with up to two rounds of up to three parallel calls."""
    size = st.sampled_from([0, 5, 40])
    turns = []
    for number in range(draw(st.integers(3, most_turns))):
        rounds = draw(st.lists(st.lists(size, min_size=1, max_size=3), max_size=2))
        steps = [
            {
                "calls": [
                    {"name": "look_up", "args": {"key": f"k{number}{step}{n}"}, "result": "found" + " row" * words}
                    for n, words in enumerate(sizes)
                ]
            }
            for step, sizes in enumerate(rounds)
        ]
        user, assistant = f"question {number}" + " more" * draw(size), f"answer {number}" + " well" * draw(size)
        turns.append({"user": user, "steps": steps, "assistant": assistant})
    return script_of(*turns, tools=[LOOK_UP], system="Be brief.", greeting=draw(st.sampled_from(["", "Hello."])))
