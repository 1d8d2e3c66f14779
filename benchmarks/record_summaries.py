"""Record a model's summaries of the bundled scripts, one request at a time.

`python -m benchmarks.record_summaries FOLDER` writes each script's first unanswered request to FOLDER/NAME.request.
Have a model that has seen nothing else answer it, save the answer as FOLDER/NAME.summary, and run the command again.
"""

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest.mock import patch

import yaml
from langchain_core.messages import BaseMessage

from memory_core.lab.compare.replay import replay
from memory_core.lab.compare.task import Task
from memory_core.lab.stand_in import recorded_summaries
from memory_core.lab.strategies.choice import choose
from memory_core.logs.source import NAMES, bundled

HEADER = "# Model-written, each from the summariser's request alone. The first attempt was kept.\n"


@dataclass(frozen=True)
class SummariserRequest:
    digest: str
    text: str


def summariser_requests(name: str) -> list[SummariserRequest]:
    """Replay a bundled script under Summarize's defaults, and return each distinct request to the summariser."""
    requests: dict[str, SummariserRequest] = {}

    def note_request(messages: list[BaseMessage]) -> str | None:
        digest = recorded_summaries.request_digest(messages)
        requests[digest] = SummariserRequest(digest, "\n\n".join(f"[{one.type}]\n{one.text}" for one in messages))
        return recorded_summaries.recorded_summary(messages)

    with patch("memory_core.lab.stand_in.model.recorded_summary", note_request):
        run_data = replay(Task(bundled(name), choose("summarize")))
    if run_data.error:
        raise RuntimeError(run_data.error)
    return list(requests.values())


def _keep_answer(name: str, folder: Path) -> None:
    """Move the answer to the script's waiting request into the package."""
    answer, digest = folder / f"{name}.summary", folder / f"{name}.digest"
    kept = recorded_summaries.FOLDER / f"{name}.yaml"
    entries: list[Any] = yaml.safe_load(kept.read_bytes()) if kept.exists() else []
    entries.append({"request": digest.read_text(), "summary": answer.read_text(encoding="utf-8").strip()})
    kept.write_text(HEADER + yaml.safe_dump(entries, allow_unicode=True, width=118), encoding="utf-8")
    for used in folder.glob(f"{name}.*"):
        used.unlink()


def main(folder: Path) -> None:
    """Keep the answers that are in the folder, and write the requests that come next."""
    folder.mkdir(exist_ok=True)
    names = [answer.stem for answer in folder.glob("*.summary")]
    for name in names:
        _keep_answer(name, folder)
    known = recorded_summaries.summaries_by_digest()
    for name in names or NAMES:
        waiting = [request for request in summariser_requests(name) if request.digest not in known]
        print(f"{name}: about {len(waiting)} to go")
        if waiting:
            (folder / f"{name}.request").write_text(waiting[0].text, encoding="utf-8")
            (folder / f"{name}.digest").write_text(waiting[0].digest)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
