"""How often a request holds all the evidence for a LoCoMo question: python -m benchmarks.locomo FILE"""

import argparse
import json
import re
from pathlib import Path
from typing import Any

from memory_core.errors import InputError
from memory_core.lab.compare.replay import Task, replay
from memory_core.lab.compare.run import Run
from memory_core.lab.strategies.choice import Choice, parse_choice
from memory_core.logs.script import Fact, Script, ScriptTurn

DEFAULT_SPECS = ("trim:max_tokens=2000", "retrieve:max_tokens=2000")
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
        total = 0
        for script in scripts:
            found = questions_with_evidence(script, choice)
            total += found
            _print_row(choice, script.title, found, len(script.facts))
        _print_row(choice, "all", total, sum(len(script.facts) for script in scripts))


def _print_row(choice: Choice, title: str, found: int, asked: int) -> None:
    print(f"{choice.spec:10} {title:10} {found:4} of {asked:4} {found / max(asked, 1):6.1%}", flush=True)


if __name__ == "__main__":
    main()
