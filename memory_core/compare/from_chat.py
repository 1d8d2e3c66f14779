"""A chat thread as a script, to compare strategies on."""

import json

from memory_core.errors import InputError
from memory_core.scripts.script import Call, Script, ScriptTurn, Step
from memory_core.storage.catalogue import Entry
from memory_core.transcript import Transcript


def script_of(entry: Entry, transcript: Transcript) -> Script:
    if not transcript.turns:
        raise InputError("There is nothing to compare yet: say something first.")
    turns = []
    for turn in transcript.turns:
        steps = []
        for index in turn.said:
            message = transcript.said[index]
            results = transcript.said[index + 1 : index + 1 + len(message.calls)]
            calls = tuple(
                Call(name=call.name, args=json.loads(call.args), result=result.text)
                for call, result in zip(message.calls, results, strict=False)
            )
            steps += [Step(say=message.text, calls=calls)] if calls else []
        user, reply = transcript.said[turn.said[0]], transcript.said[turn.said[-1]]
        turns.append(ScriptTurn(user=user.text, steps=tuple(steps), assistant=reply.text))
    schemas = transcript.turns[-1].sent[-1].request.schemas
    return Script(
        title=entry.title,
        system=entry.system,
        greeting=transcript.said[0].text if transcript.turns[0].said.start else "",
        tools=() if schemas is None else json.loads(transcript.other[schemas].text),
        turns=tuple(turns),
    )
