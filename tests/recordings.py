"""Records what a checkout prints and sends, through its public surface alone, to guard a change that should alter none.

    python tests/recordings.py CHECKOUT FOLDER [convert] [compare] [tune] [sent] [--inputs FOLDER]...

Record two checkouts, then `diff -r` the folders.
"""

import argparse
import contextlib
import io
import json
import os
import sys
import tempfile
from pathlib import Path

BUNDLED = ["support", "trip-zh", "on-call", "requirements-zh", "tutor", "renovation", "coding"]
STRATEGIES = [
    *["keep-all", "trim", "trim:max_turns=4,cut_to=0.5,keep_first=true", "delete", "summarize", "retrieve"],
    *["condense:fold_tokens=600", "clear-tools", "clear-tools+summarize", "langchain-summarize", "langchain-clear"],
]
SPY = """
import hashlib, os
from langchain.agents.middleware import AgentMiddleware
from memory_core.plugin import Strategy

class Spy(AgentMiddleware):
    def wrap_model_call(self, request, handler):
        calls = lambda m: [(c["name"], c["args"]) for c in getattr(m, "tool_calls", [])]
        sent = [(m.type, m.text, calls(m)) for m in request.messages]
        with open(os.environ["SENT_TO"], "a") as file:
            print(len(sent), hashlib.sha1(repr(sent).encode()).hexdigest(), file=file)
        return handler(request)

STRATEGY = Strategy(name="spy", label="Spy", gist="", middleware=Spy)
"""


def record(file, *arguments):
    from memory_core.__main__ import main

    out, err = io.TextIOWrapper(io.BytesIO(), "utf-8"), io.StringIO()
    sys.argv = ["memory-lab", *map(str, arguments)]
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        try:
            main()
        except SystemExit as stop:
            code = stop.code
        except Exception as crash:
            code = repr(crash)
    out.seek(0)
    printed = out.read()
    printed = json.dumps(json.loads(printed), indent=1) if printed.startswith("{") else printed
    notes = [line for line in err.getvalue().splitlines() if not line.startswith("Replaying")]
    file.write_text("\n".join([f"exit {code}", *notes, printed]), "utf-8")


def record_all(folder, kinds, inputs):
    files = [path for place in inputs for path in sorted(place.iterdir()) if path.name != "README.md"]
    sources = {name: name for name in BUNDLED} | {path.name: path for path in files}
    for name, source in sources.items():
        if "convert" in kinds:
            record(folder / f"convert-{name}", "convert", source)
        if "compare" in kinds and (name in BUNDLED or (source.is_file() and source.stat().st_size < 100_000)):
            record(folder / f"compare-{name}", "compare", source, "--format", "json", "--volume", 5000)
    if "compare" in kinds:
        terms = ["--baseline", "trim", "--price-as", "claude-sonnet-4-6", "--pauses", 0.1, "--strategy", "condense"]
        for flags in (["--turns"], ["--format", "csv"], ["--lang", "zh"], terms):
            record(folder / f"compare-support{flags[0]}", "compare", "support", *flags)
    if "tune" in kinds:
        for name, format in (("support", "json"), ("tutor", "table"), ("requirements-zh", "table")):
            record(folder / f"tune-{name}", "tune", name, "--format", format)
    if "sent" in kinds:
        spy = Path(os.environ["MEMORY_LAB_HOME"], "spy.py")
        spy.write_text(SPY)
        for name in ("support", "trip-zh", "on-call", "coding"):
            for number, strategy in enumerate(STRATEGIES):
                os.environ["SENT_TO"] = str(sent := folder / f"sent-{name}-{number}")
                sent.write_text("")
                flags = ["--plugin", spy, "--strategy", f"{strategy}+spy", "--format", "csv"]
                record(folder / f"turns-{name}-{number}", "compare", name, *flags)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("kinds", nargs="*", default=["convert", "compare", "tune", "sent"])
    parser.add_argument("--inputs", type=Path, action="append", default=[])
    given = parser.parse_args()
    sys.path[0] = os.environ["PYTHONPATH"] = str(given.checkout.resolve())
    given.folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as os.environ["MEMORY_LAB_HOME"]:
        record_all(given.folder, given.kinds, given.inputs)
