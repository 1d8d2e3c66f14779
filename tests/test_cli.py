import json
import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

from memory_core.cli import run
from memory_core.logs.source import bundled, open_source, read_sources
from tests.support.builders import locker_script
from tests.support.endpoint import refusing_summarised_histories
from tests.support.programs import ROOT, SAMPLES

TURN_FIELDS = {
    "turn",
    "stored_messages",
    "stored_tokens",
    "sent_messages",
    "sent_tokens",
    "model_calls",
    "input_tokens",
    "output_tokens",
    "cached_tokens",
    "reported_cached_tokens",
    "summary_input_tokens",
    "summary_output_tokens",
    "token_source",
    "seconds",
    "cost_usd",
}


class Exit(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture
def cli(monkeypatch, capsys):
    """Runs the command in a folder with one script, and with a set whose second record is bad."""
    Path("one.json").write_text(locker_script(3).model_dump_json())
    good = [locker_script(2, words).model_dump_json() for words in (1, 2, 3)]
    Path("set.jsonl").write_text("\n".join([good[0], '{"turns": []}', *good[1:]]))

    def call(line, *more):
        monkeypatch.setattr(sys, "argv", ["memory-lab", *line.split(), *more])
        return Exit(run(), *capsys.readouterr())

    return call


def test_the_verdict_leads_standard_output_and_progress_goes_to_standard_error(cli):
    code, out, err = cli("compare one.json")
    assert code == 0
    assert out.startswith("Keep all of the conversation")
    assert all(label in out for label in ("Trim", "Delete", "Summarize", "--turns"))
    assert "Replaying 4 runs" in err
    assert "Replaying" not in out


def test_json_has_the_documented_shape_in_the_order_asked_for(cli):
    found = json.loads(cli("compare one.json --strategy trim:max_turns=2 --strategy keep-all --format json").out)
    trimmed, whole = found["runs"]
    assert (found["format"], found["verdict"]["strategy"], found["verdict"]["settings"]) == (1, "keep-all", {})
    assert (trimmed["conversation"], trimmed["strategy"], trimmed["settings"]) == (1, "trim", {"max_turns": 2})
    assert all(turn.keys() >= TURN_FIELDS for turn in trimmed["turns"])
    assert [turn["sent_messages"] for turn in trimmed["turns"]] == [1, 3, 3]
    assert [run["facts"][0]["status"] for run in (trimmed, whole)] == ["lost", "sent"]


def test_pricing_flags_reach_the_result(cli):
    flags = "--price-as gpt-6-sol --no-cache --window 5 --checkpointer sqlite"
    found = json.loads(cli(f"compare one.json --strategy trim --format json {flags}").out)
    agent, turn = found["pricing"]["agent"], found["runs"][0]["turns"][0]
    rates = agent["tiers"][0]
    assert (agent["model"], found["pricing"]["caching"], found["verdict"]["strategy"]) == ("gpt-6-sol", False, None)
    expected = turn["input_tokens"] * rates["input"] + turn["output_tokens"] * rates["output"]
    assert turn["cost_usd"] == pytest.approx(expected / 1e6)


@pytest.mark.parametrize(("format", "start"), [("csv", "\ufeffconversation,strategy"), ("html", "<!doctype html>")])
def test_out_takes_the_result_instead_of_standard_output(cli, format, start):
    assert cli(f"compare one.json --strategy trim --format {format} --out result")[:2] == (0, "")
    assert Path("result").read_text(encoding="utf-8").lstrip().startswith(start)


def test_in_a_set_a_bad_record_is_reported_and_the_rest_run(cli):
    code, out, err = cli("compare set.jsonl --conversation all --strategy trim --strategy keep-all --format json")
    runs = [(run["conversation"], run["strategy"]) for run in json.loads(out)["runs"]]
    assert (code, runs) == (0, [(number, name) for number in (1, 3, 4) for name in ("trim", "keep-all")])
    assert "Conversation 2 was skipped" in err


def test_the_first_conversation_of_several_is_the_default_and_that_is_said(cli):
    _, out, err = cli("compare set.jsonl --strategy trim --format json")
    assert [run["conversation"] for run in json.loads(out)["runs"]] == [1]
    assert "Using conversation 1 of 4" in err


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("compare absent.yaml", "The bundled scripts are support"),
        ("compare one.json --pauses 20", "--pauses is a share"),
        ("compare one.json --cache-lifetime soon", "--cache-lifetime is a length"),
        ("compare one.json --volume 0", "--volume"),
        ("compare one.json --require retrieve", "not among the strategies"),
        ("compare one.json --baseline nope", "no strategy 'nope'"),
        ("compare one.json --system absent.txt", "--system"),
        ("export --strategy nope", "no strategy 'nope'"),
        ("compare one.json --strategy trimm", "no strategy 'trimm'"),
        ("compare one.json --strategy trim:max_turns=0", "max_turns"),
        ("compare one.json --keep 90", "--keep is a share"),
        ("compare one.json --keep nan", "--keep is a share"),
        ("compare one.json --format xml", "--format"),
        ("compare one.json --checkpointer postgres", "MEMORY_LAB_POSTGRES_URL"),
        ("compare one.json --model big --base-url nowhere", "base URL"),
        ("compare one.json --summariser small", "Name the model"),
        ("compare one.json --out absent/result", "--out"),
        ("compare one.json --out one.json/result", "--out"),
        ("compare one.json --plugin absent.py", "no such Python file"),
        ("compare set.jsonl --conversation 0", "no conversation 0: the file holds 4"),
        ("compare set.jsonl --conversation 2", "Conversation 2 cannot be read"),
        ("compare set.jsonl --conversation last", "--conversation takes"),
        ("tune one.json --keep 2", "--keep is a share"),
        ("convert absent.csv", "absent.csv"),
        ("compar one.json", "No such command"),
    ],
)
def test_bad_input_exits_2_with_one_message_before_any_run(cli, line, cause):
    code, out, err = cli(line)
    assert (code, out, err.count("Error:")) == (2, "", 1)
    assert cause in err
    assert "Replaying" not in err


def test_a_failed_run_exits_1_and_still_gives_the_other_results(cli, endpoint):
    endpoint.respond = refusing_summarised_histories
    flags = f"--model big --summariser small --base-url {endpoint.url} --replies live --format json"
    code, out, err = cli(f"compare one.json --strategy summarize:max_turns=2 --strategy keep-all {flags}")
    failed, finished = json.loads(out)["runs"]
    assert code == 1
    assert err.endswith("Error: Summarize failed: The provider refused the request: “no credit”\n")
    assert ("no credit" in failed["error"], finished["error"], finished["facts"][0]["answered"]) == (True, None, True)
    assert {request["model"] for request in endpoint.requests} == {"big", "small"}


def test_tune_prints_the_recommendation_and_how_far_to_trust_it(cli):
    code, out, _ = cli("tune set.jsonl --conversation 1")
    assert code == 0
    assert out.startswith("Only conversation 1 of 4 was compared.\n") and "memory checks" in out.splitlines()[1]
    assert all(words in out for words in ("It rests on 1 fact", "Best trade-offs", "follow a break"))


def test_tune_checks_a_set_s_winner_on_held_out_conversations(cli):
    found = json.loads(cli("tune set.jsonl --format json").out)
    verdict, checked = found["verdict"], found["held_out"][-1]
    assert found["tuned_on"] == [1, 3]
    assert (checked["strategy"], checked["settings"]) == (verdict["strategy"], verdict["settings"])
    assert (checked["checked"], found["points"][0]["checked"]) == (1, 2)


def test_require_fails_a_build_only_when_that_strategy_misses_the_bar(cli):
    line = "compare one.json --strategy keep-all --strategy trim:max_turns=1 --require"
    assert cli(line, "keep-all").code == 0
    code, out, err = cli(line, "trim")
    assert code == 3 and out.startswith("Keep all of the conversation")
    assert err.endswith("Required, but not shown to meet the bar: Trim.\n")


def test_a_baseline_and_a_volume_give_the_monthly_saving(cli):
    flags = "--strategy keep-all --baseline trim:max_turns=1 --volume 50000 --format json"
    found = json.loads(cli(f"compare one.json {flags}").out)
    whole, today = found["strategies"]
    assert [s["monthly_usd"] for s in (whole, today)] == [pytest.approx(s["cost_usd"] * 50000) for s in (whole, today)]
    assert whole["monthly_saving_usd"] == pytest.approx(today["monthly_usd"] - whole["monthly_usd"])
    assert found["verdict"]["text"].startswith("Switch to Keep all")
    assert (
        f"It adds $0.29 a month ({whole['cost_usd'] / today['cost_usd'] - 1:.0%}) against Trim."
        in found["verdict"]["text"]
    )
    assert "With Trim, the agent" in found["verdict"]["text"]


def test_a_log_gets_its_facts_found_unless_that_is_turned_off(cli):
    lines = ["User: My name is Ines and my order is 48213.", "Agent: Noted.", *["User: Any news?", "Agent: No."] * 3]
    Path("log.txt").write_text("\n".join(lines))
    line = "compare log.txt --strategy keep-all --strategy trim:max_turns=1 --format json"
    found, given = json.loads(cli(line).out), json.loads(cli(line, "--facts", "given").out)
    assert {(fact["origin"], fact["status"]) for fact in found["runs"][1]["facts"]} == {("found", "lost")}
    assert "found in the log" in found["verdict"]["text"]
    assert (found["verdict"]["strategy"], given["verdict"]["strategy"]) == ("keep-all", None)


def test_a_supplied_system_prompt_is_billed(cli):
    Path("log.txt").write_text("User: Hello.\nAgent: Hi.")
    Path("prompt.txt").write_text("Be kind. " * 100, encoding="utf-8-sig")
    bare, supplied = (
        cli("compare log.txt --strategy keep-all --format json", *more) for more in ([], ["--system", "prompt.txt"])
    )
    sizes = [json.loads(one.out)["runs"][0]["turns"][0]["input_tokens"] for one in (bare, supplied)]
    assert "See --system" in bare.err
    assert sizes[1] - sizes[0] == 304


def test_an_unknown_price_suggests_near_names(cli):
    assert "Did you mean gpt-6-luna" in cli("compare one.json --strategy trim --price-as gpt6-luna").out


def test_export_prints_the_code_for_the_model_chosen(cli):
    whole = cli("export --strategy trim:max_tokens=777 --model gpt-6-sol").out
    assert all(words in whole for words in ("def build_agent", "777", "gpt-6-sol"))
    alone = cli("export --strategy trim --middleware-only").out
    assert "class Trim" in alone and "def build_agent" not in alone


def test_convert_prints_scripts_that_read_back_the_same(cli):
    assert read_sources([("again.yaml", cli("convert trip-zh").out.encode())]).pick(1) == bundled("trip-zh")
    again = read_sources([("again.yaml", cli("convert set.jsonl").out.encode())])
    assert list(again.scripts.values()) == list(open_source("set.jsonl").scripts.values())


def test_a_file_name_that_is_not_utf_8_still_makes_a_title(cli):
    assert read_sources([("caf\udce9.jsonl", Path("set.jsonl").read_bytes())]).title == "caf\ufffd.jsonl"


def test_with_no_command_flags_go_to_streamlit(cli, monkeypatch):
    passed = []
    monkeypatch.setattr("streamlit.web.cli.main", lambda args, prog_name: passed.extend(args))
    assert cli("--server.port 8600").code == 0
    assert passed == ["run", str(ROOT / "app.py"), "--server.port", "8600"]


def test_help_imports_no_langchain():
    command = [sys.executable, "-X", "importtime", "-m", "memory_core", "--help"]
    done = subprocess.run(
        command, capture_output=True, text=True, check=True, env=os.environ | {"PYTHONPATH": str(ROOT)}
    )
    assert "compare" in done.stdout
    assert "memory_core.cli" in done.stderr
    assert not any(name in done.stderr for name in ("langchain", "langgraph", "streamlit"))


def test_the_api_loads_nothing_of_the_command_line():
    code = "import sys, memory_core.api; sys.exit('typer' in sys.modules or 'memory_core.cli' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True, env=os.environ | {"PYTHONPATH": str(ROOT)})


@pytest.mark.skipif(not SAMPLES.is_dir(), reason="the public samples are absent")
def test_needed_values_in_real_airline_logs_match_the_reference_figures(cli):
    flags = "--conversation all --strategy trim --facts given --format json"
    runs = json.loads(cli(f"compare {flags}", str(SAMPLES / "tau-airline-50.json")).out)["runs"]
    missing = [sum(value["missing"] for value in run["needed_values"]) for run in runs]
    assert sum(len(run["needed_values"]) for run in runs) == 412
    assert (sum(missing), sum(map(bool, missing))) == (52, 13)
