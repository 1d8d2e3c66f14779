"""How often a request holds all the evidence for a LoCoMo question: python -m benchmarks.locomo FILE"""

import argparse
import json
import math
import re
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import Stemmer

from memory_core.errors import InputError
from memory_core.lab.compare.replay import replay
from memory_core.lab.compare.run import Run
from memory_core.lab.compare.task import Task
from memory_core.lab.strategies.choice import Choice, parse_choice
from memory_core.logs.script import Fact, Script, ScriptTurn
from memory_core.middleware.tokens import MESSAGE_OVERHEAD, count_text

BUDGET = 2000
DEFAULT_SPECS = (f"trim:max_tokens={BUDGET}", f"retrieve:max_tokens={BUDGET}")
K1, B = 1.2, 0.75  # BM25's usual constants, not fitted here.
ADVERSARIAL = 5
# The ranking was fitted to the first two, and the third chose between its designs.
USED_IN_TUNING = ("conv-26", "conv-30", "conv-41")


def to_script(sample: dict[str, Any]) -> Script:
    """A turn is two consecutive messages of a session. A fact is a question, and its source the evidence."""
    conversation = sample["conversation"]
    turns: list[ScriptTurn] = []
    turn_of: dict[str, int] = {}
    for session in (key for key in conversation if re.fullmatch(r"session_\d+", key)):
        messages = conversation[session]
        texts = [_text(message) for message in messages]
        texts[0] = f"[{conversation[f'{session}_date_time']}] {texts[0]}"
        turn_of |= {message["dia_id"]: len(turns) + 1 + place // 2 for place, message in enumerate(messages)}
        turns += [
            ScriptTurn(user=user, assistant=reply) for user, reply in zip(texts[::2], [*texts[1::2], ""], strict=False)
        ]
    facts = []
    for question in sample["qa"]:
        source = sorted({turn_of[message] for message in _evidence_ids(question) if message in turn_of})
        if source and question["category"] != ADVERSARIAL:
            facts.append(Fact(ask=question["question"], source=tuple(source)))
    return Script(title=sample["sample_id"], turns=tuple(turns), facts=tuple(facts))


def evidence(sample: dict[str, Any]) -> dict[str, list[str]]:
    """For each question, the words of the messages that answer it."""
    sessions = (messages for key, messages in sample["conversation"].items() if re.fullmatch(r"session_\d+", key))
    words = {message["dia_id"]: message["text"].strip() for messages in sessions for message in messages}
    return {each["question"]: [words[id] for id in _evidence_ids(each) if id in words] for each in sample["qa"]}


def _evidence_ids(question: dict[str, Any]) -> list[str]:
    return re.findall(r"D\d+:\d+", " ".join(question["evidence"]))


def _text(message: dict[str, Any]) -> str:
    photo = f" [photo: {message['blip_caption']}]" if message.get("blip_caption") else ""
    return f"{message['speaker']}: {message['text']}{photo}"


def questions_with_evidence(script: Script, choice: Choice) -> int:
    run = replay(Task(script, choice))
    if run.error:
        raise SystemExit(f"{choice.spec} failed on {script.title}: {run.error}")
    return sum(fact.status == "sent" for fact in Run(script, run).facts)


def questions_with_evidence_by_bm25(script: Script) -> int:
    """The textbook baseline: the question, then whole turns in order of their BM25 score, each if it still fits."""
    texts = [(turn.user, turn.assistant or "") for turn in script.turns]
    sizes = [_tokens(*turn) for turn in texts]
    turns = [Counter(_stems(" ".join(turn))) for turn in texts]
    found = 0
    for fact in script.facts:
        scores = _bm25(fact.ask, turns)
        room, sent = BUDGET - _tokens(fact.ask), set()
        for place in sorted(range(len(turns)), key=scores.__getitem__, reverse=True):
            if sizes[place] <= room:
                room -= sizes[place]
                sent.add(place + 1)
        found += sent.issuperset(fact.source)
    return found


def _bm25(question: str, turns: list[Counter[str]]) -> list[float]:
    mean_length = sum(turn.total() for turn in turns) / len(turns)
    scores = [0.0] * len(turns)
    for stem in _stems(question):
        having = {place: turn for place, turn in enumerate(turns) if stem in turn}
        rarity = math.log(1 + (len(turns) - len(having) + 0.5) / (len(having) + 0.5))
        for place, turn in having.items():
            damping = K1 * (1 - B + B * turn.total() / mean_length)
            scores[place] += rarity * turn[stem] * (K1 + 1) / (turn[stem] + damping)
    return scores


def _stems(text: str) -> list[str]:
    return list(Stemmer.Stemmer("english").stemWords(re.findall(r"\w+", text.lower())))


def _tokens(*messages: str) -> int:
    return sum(MESSAGE_OVERHEAD + count_text(message) for message in messages if message)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="LoCoMo's JSON file")
    parser.add_argument("--strategy", action="append", metavar="NAME[:key=value,...]", help="repeatable")
    parser.add_argument("--held-out", action="store_true", help="leave out the conversations that were used in tuning")
    arguments = parser.parse_args()
    try:
        choices = [parse_choice(spec) for spec in arguments.strategy or DEFAULT_SPECS]
        scripts = [to_script(sample) for sample in json.loads(arguments.file.read_bytes())]
    except (InputError, OSError) as error:
        parser.error(str(error))
    except (ValueError, LookupError, TypeError):
        parser.error(f"{arguments.file} is not in LoCoMo's format.")
    if arguments.held_out:
        scripts = [script for script in scripts if script.title not in USED_IN_TUNING]
    if not scripts:
        parser.error(f"{arguments.file} has no such conversations. LoCoMo's locomo10.json has all ten.")
    for choice in choices:
        _print_rows(choice.spec, scripts, partial(questions_with_evidence, choice=choice))
    if not arguments.strategy:
        _print_rows("plain BM25", scripts, questions_with_evidence_by_bm25)


def _print_rows(name: str, scripts: list[Script], measure: Callable[[Script], int]) -> None:
    total = 0
    for script in scripts:
        found = measure(script)
        total += found
        _print_row(name, script.title, found, len(script.facts))
    _print_row(name, "all", total, sum(len(script.facts) for script in scripts))


def _print_row(name: str, title: str, found: int, asked: int) -> None:
    print(f"{name:10} {title:10} {found:4} of {asked:4} {found / max(asked, 1):6.1%}", flush=True)


if __name__ == "__main__":
    main()
