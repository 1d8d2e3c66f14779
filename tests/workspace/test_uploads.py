import gzip
import io
import json
import zipfile

import pytest

from memory_core.errors import InputError
from memory_core.lab.settings import environment
from memory_core.lab.workspace.jobs import OWN_LIMITS, SHARED_LIMITS
from memory_core.lab.workspace.uploads import Supplied, Uploads
from memory_core.lab.workspace.workspace import Visitors
from memory_core.logs.script_files import script_to_yaml
from memory_core.logs.source import NAMES, bundled, source_of
from tests.support.programs import ROOT, free_port
from tests.support.sample_scripts import LOGS, PARCEL
from tests.support.talk import files_holding

FILES = [("logs.jsonl", LOGS.encode())]
TOOLS = '[{"name": "refund", "description": "Pays back."}]'


def retitle(uploads, name, number, title):
    uploads.change(name, number, lambda edit: edit.with_texts(title=title))


def test_uploads_and_their_edits_outlive_the_server(home):
    uploads = Uploads(home, OWN_LIMITS)
    name = uploads.read(FILES)
    uploads.supply(name, Supplied(system="Be brief.", tools=TOOLS))
    retitle(uploads, name, 4, "Vase")
    uploads.change(name, 1, lambda edit: edit.with_facts(edit.script.turns, [], []))
    later = Uploads(home, OWN_LIMITS)
    assert later.titles() == {name: "logs.jsonl"}
    assert later[name] == uploads[name]
    assert (later[name].edit(4).script.title, later[name].edit(1).script.reviewed) == ("Vase", True)


@pytest.mark.parametrize("script", NAMES)
def test_every_field_of_a_script_is_kept(home, script):
    name = Uploads(home, OWN_LIMITS).add(source_of(bundled(script)))
    assert Uploads(home, OWN_LIMITS)[name].source.pick(1) == bundled(script)


def test_an_edit_neither_reads_nor_writes_the_set_and_leaves_its_other_scripts_alone(home):
    uploads = Uploads(home, OWN_LIMITS)
    name = uploads.read(FILES)
    before = uploads[name].source.scripts
    whole = home / "uploads" / name / "source.json"
    whole.write_text("unread")
    retitle(uploads, name, 4, "Vase")
    assert whole.read_text() == "unread"
    assert uploads[name].source.scripts[1] is before[1]
    with pytest.raises(InputError, match="damaged"):
        Uploads(home, OWN_LIMITS)[name]


def test_removing_erases_the_files_and_may_be_done_twice(home):
    uploads = Uploads(home, OWN_LIMITS)
    name, other = uploads.read(FILES), uploads.read([("parcel.yaml", PARCEL.encode())])
    retitle(uploads, name, 1, "Vase")
    for gone in (name, name, "..", ""):
        uploads.remove(gone)
    assert files_holding(home, "A1001") == []
    assert list(uploads.titles()) == [other]
    with pytest.raises(InputError, match="has been removed"):
        retitle(uploads, name, 1, "Late")


def test_the_same_file_twice_is_one_upload_until_it_is_edited(home):
    uploads = Uploads(home, OWN_LIMITS)
    name = uploads.read(FILES)
    assert uploads.read(FILES) == Uploads(home, OWN_LIMITS).read(FILES) == name
    retitle(uploads, name, 1, "Vase")
    assert uploads.read(FILES) != name


def test_what_was_supplied_can_be_corrected_also_in_an_edited_conversation():
    uploads = Uploads(None, SHARED_LIMITS)
    name = uploads.read(FILES)
    uploads.supply(name, Supplied(system="Be breif."))
    retitle(uploads, name, 1, "Vase")
    uploads.change(name, 2, lambda edit: edit.with_texts(system="Mine."))
    with pytest.raises(InputError, match="tools"):
        uploads.supply(name, Supplied(tools="[1"))
    assert uploads[name].source.lacks == ("tools",)
    uploads.supply(name, Supplied(system="Be brief.", tools=TOOLS))
    assert [script.system for script in uploads[name].source.scripts.values()][:3] == [
        "Be brief.",
        "Mine.",
        "Be brief.",
    ]
    assert uploads[name].source.lacks == ()


def test_a_shared_server_limits_the_count_the_archives_and_the_edits():
    uploads = Uploads(None, SHARED_LIMITS)
    names = [uploads.paste(f"Hello {number}.") for number in range(SHARED_LIMITS.uploads)]
    with pytest.raises(InputError, match="The limit is 5 uploads"):
        uploads.paste("One more.")
    with pytest.raises(InputError, match="past the size limit"):
        retitle(uploads, names[0], 1, "x" * 5 * SHARED_LIMITS.upload_bytes)
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("big.txt", "x" * 5 * SHARED_LIMITS.upload_bytes)
    with pytest.raises(InputError, match="limit of 8 MB"):
        uploads.read([("big.zip", packed.getvalue())])


def test_only_a_shared_server_refuses_parquet_also_when_it_is_packed(home):
    data = (ROOT / "tests" / "logs" / "inputs" / "langfuse-observations.parquet").read_bytes()
    for file in [("a.parquet", data), ("a.json", gzip.compress(data))]:
        with pytest.raises(InputError, match="does not read Parquet"):
            Uploads(None, SHARED_LIMITS).read([file])
    assert Uploads(home, OWN_LIMITS).read([("a.parquet", data)])


def test_a_downloaded_script_loads_again_though_larger_than_its_file():
    uploads = Uploads(None, SHARED_LIMITS)
    log = json.dumps({"turns": ["word " * 100 + "\n" * 100] * 2900}).encode()
    script = uploads[uploads.read([("a.json", log)])].source.pick(1)
    download = script_to_yaml(script.model_copy(update={"system": "Be brief. " * 50_000})).encode()
    assert len(log) < SHARED_LIMITS.upload_bytes < len(download)
    assert uploads[uploads.read([("a.yaml", download)])].source.pick(1).turns == script.turns


@pytest.mark.parametrize(
    "text",
    [
        "postgresql://lab:hunter2@127.0.0.1:{}/db\n",
        'export DATABASE_URL="postgres://lab:hunter2@127.0.0.1:{}/db"',
        "postgresql://lab:hunter2 x@127.0.0.1:{}/db",
        "host=127.0.0.1 port={} password=hunter2",
    ],
)
def test_a_databases_address_never_becomes_a_conversation(home, text):
    text = text.format(free_port())
    with pytest.raises(InputError) as caught:
        Uploads(home, OWN_LIMITS).paste(text)
    assert "hunter2" not in str(caught.value) and not home.exists()
    with pytest.raises(InputError, match="shared server does not connect"):
        Uploads(None, SHARED_LIMITS).paste(text)


def test_saving_the_same_twice_keeps_one_copy_and_overwrites_nothing():
    space = Visitors().workspace("", environment())
    names = [space.save("Demo", lambda name, run=run: json.dumps({"name": name, "run": run})) for run in "aabb"]
    assert names == ["Demo", "Demo", "Demo (2)", "Demo (2)"]
    space.delete_saved("Demo")
    space.delete_saved("Demo")
    assert list(space.saved) == ["Demo (2)"]
