"""memory_core.middleware, used as a library."""

import inspect
import subprocess
import sys

import pytest
from langchain.agents import create_agent
from langchain_openai import ChatOpenAI

from memory_core import middleware
from memory_core.lab.strategies.built_in import BUILT_IN
from memory_core.lab.strategies.choice import choose
from tests.support.builders import user_lines


def test_importing_it_loads_nothing_of_the_lab():
    code = "import sys, memory_core.middleware; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert {name.split(".")[1] for name in loaded if name.startswith("memory_core.")} == {"middleware"}
    assert not {"streamlit", "pandas", "babel"} & set(loaded)


@pytest.mark.parametrize("name", sorted(set(middleware.__all__) - {"CondenseByModel"}))
def test_a_class_has_the_defaults_that_the_lab_measures(name):
    build = getattr(middleware, name)
    [strategy] = [strategy for strategy in BUILT_IN if strategy.middleware is build]
    parameters = inspect.signature(build).parameters
    for setting, value in choose(strategy.name).recipe[2].items():
        default = parameters[setting].default
        assert (list(default) if isinstance(default, tuple) else default) == value


def test_trim_works_in_any_agent(endpoint):
    model = ChatOpenAI(model="big", base_url=endpoint.url, api_key="test-key")
    history = [("user", "First " * 2500), ("ai", "Fine."), ("user", "Second."), ("ai", "Fine."), ("user", "Third.")]
    create_agent(model, middleware=[middleware.Trim(max_tokens=2000)]).invoke({"messages": history})
    assert user_lines(endpoint.requests[0]) == ["Second.", "Third."]
