"""A script that is written as YAML reads back unchanged."""

from hypothesis import given, settings
from hypothesis import strategies as st

from memory_core.logs.script_files import parse_script, script_to_yaml

AWKWARD = [
    "no",
    "007",
    "1e+5",
    "1.10",
    "null",
    "~",
    "<<",
    "=",
    "---",
    "\n",
    " ",
    " #1",
    ": ",
    "\r",
    "\t",
    "\x85",
]
AWKWARD += ["\u2028", "\ufeff", "😀", "User: hi", "user,assistant", "```", '"role": "', "1,000", "-0"]

texts = st.lists(st.sampled_from(AWKWARD) | st.text(max_size=4), max_size=3).map("".join)
words = texts.filter(str.strip)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | texts,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(texts, inner, max_size=2),
    max_leaves=4,
)
objects = st.dictionaries(texts, values, max_size=2)


def some(*, at_least=0, **fields):
    return st.lists(st.fixed_dictionaries(fields), min_size=at_least, max_size=2)


pauses = st.none() | st.sampled_from([0, 0.001, "90s", "20m", "1.5h", "3d"]) | st.floats(0, 1e8)
counts = st.integers(0, 10**9)
bills = st.fixed_dictionaries({"model": texts, "input_tokens": counts, "cached_tokens": st.none() | counts})
steps = some(pause=pauses, say=texts, calls=some(at_least=1, name=words, args=objects, result=texts))
scripts = some(
    at_least=1,
    title=texts,
    thread=texts,
    billed=st.none() | bills,
    system=texts,
    tools=some(name=words, description=texts, parameters=objects),
    turns=some(at_least=1, user=words, steps=steps, assistant=st.none() | texts, pause=pauses, reply_pause=pauses),
    facts=some(
        ask=words,
        expect=st.lists(words, max_size=2),
        source=st.just([1]),
        origin=st.sampled_from(["given", "found"]),
        quote=texts,
        used_at=st.sampled_from([None, (1, 1)]),
    ),
)


@settings(derandomize=True, max_examples=40, deadline=None, database=None)
@given(scripts)
def test_scripts_read_back_exactly(read, data):
    written = [parse_script(script) for script in data]
    reading = read("---\n".join(map(script_to_yaml, written)))
    assert [conversation.script for conversation in reading.conversations] == written


def test_output_is_readable_and_omits_defaults():
    script = parse_script({"turns": [{"user": "你好 😀", "assistant": "a\nb"}, {"user": "c", "assistant": ""}]})
    assert script_to_yaml(script) == (
        "turns:\n  - user: 你好 😀\n    assistant: |-\n      a\n      b\n  - user: c\n    assistant: ''\n"
    )
