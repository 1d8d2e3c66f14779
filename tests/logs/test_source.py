"""Files, folders and archives are read as one set."""

import io
import json
from zipfile import ZIP_BZIP2, ZIP_DEFLATED, ZipFile

import pytest

from memory_core.errors import InputError
from memory_core.logs.containers import files
from memory_core.logs.source import open_source, read_sources


def export(title):
    message = {"author": {"role": "user"}, "content": {"parts": [f"About {title}"]}}
    return json.dumps([{"title": title, "mapping": {"a": {"message": message}}, "current_node": "a"}]).encode()


def zipped(contents, method=ZIP_DEFLATED):
    with ZipFile(file := io.BytesIO(), "w", method) as archive:
        for name, data in contents.items():
            archive.writestr(name, data)
    return file.getvalue()


EXPORT = {
    "conversations-001.json": export("Ferns"),
    "conversations-000.json": export("Moss"),
    "conversations-002.json": export("Cut off")[:-9],
    "user.json": b'{"email": "a@example.com"}',
    "README.txt": b"This is your data.",
    "photo.png": b"\x89PNG",
    ".DS_Store": b"\0",
}


def test_a_folder_and_a_zip_read_alike(tmp_path):
    (folder := tmp_path / "export").mkdir()
    for name, data in EXPORT.items():
        (folder / name).write_bytes(data)
    (tmp_path / "export.zip").write_bytes(zipped(EXPORT))
    for source in (open_source(folder), open_source("export.zip"), read_sources([("export.zip", zipped(EXPORT))])):
        assert {number: script.title for number, script in source.scripts.items()} == {1: "Moss", 2: "Ferns"}
        skipped, others = source.notes()
        assert skipped.startswith("A file was skipped. conversations-002.json: line 1")
        assert others == "Left out: 3 other files: 'photo.png', 'user.json', 'README.txt'."


def test_several_uploads_are_one_set():
    source = read_sources([("a.txt", b"User: a\nAI: b"), ("b.json", export("Moss")), ("c.txt", b"Hi")])
    assert (source.title, [s.title for s in source.scripts.values()]) == ("a.txt and 2 more files", ["a", "Moss", "c"])
    with pytest.raises(InputError, match=r"None of the 2 files can be read\. a\.json"):
        read_sources([("a.json", b"{"), ("b.json", b"{")])


@pytest.mark.parametrize(
    "contents",
    [
        {"a.json": bytes(2**20 + 1)},
        {f"{n}.json": bytes(2**18) for n in range(5)},
        {f"{n}.xlsx": zipped({"xl/workbook.xml": bytes(2**18)}) for n in range(5)},
    ],
    ids=["one", "many", "workbooks"],
)
def test_an_archive_cannot_unpack_past_the_limit(contents):
    with pytest.raises(InputError, match="limit of 1 MB"):
        read_sources([("a.zip", zipped(contents))], limit=2**20)


def test_other_ways_to_grow_an_archive(monkeypatch):
    lying = zipped({"a.txt": b"a" * 70_000}).replace((70_000).to_bytes(4, "little"), (7).to_bytes(4, "little"))
    monkeypatch.setattr(files, "MAX_FILES", 3)
    for data, message in [
        (lying, "damaged"),
        (zipped({"a.txt": b"Hi"}, ZIP_BZIP2), "unusual compression"),
        (zipped({"inner.zip": zipped(EXPORT)}), "'inner.zip'"),
        (zipped(EXPORT), "more files than the limit of 3"),
    ]:
        with pytest.raises(InputError, match=message):
            read_sources([("a.zip", data)])


def test_a_prompt_and_tools_are_supplied_once_to_those_that_lack_them():
    call = {"role": "assistant", "content": "", "tool_calls": [{"name": "f", "result": "ok"}]}
    chat = [{"role": "user", "content": "Hi"}, call]
    records = [
        {"messages": chat, "system": "Own", "tools": [{"name": "own"}]},
        {"messages": chat},
        {"messages": [chat[0], {"role": "system", "content": "No files."}, call]},
    ]
    source = read_sources([("set.json", json.dumps(records).encode())])
    assert source.lacks == ("system", "tools")
    assert "no system prompt and does not define its tools" in source.notes()[0]
    assert source.notes(1) == []
    assert source.supplied(system="Given").lacks == ("tools",)
    whole = source.supplied("Given", "- name: f\n  parameters: {type: object, maxProperties: 2}").supplied("Again")
    assert [(script.system, script.tools[0]["function"]["name"]) for script in whole.scripts.values()] == [
        ("Own", "own"),
        ("Given", "f"),
        ("Given\n\nNo files.", "f"),
    ]
    assert (whole.lacks, whole.pick(2).tools[0]["function"]["parameters"]["maxProperties"]) == ((), 2)
    with pytest.raises(InputError, match="tool 2: needs a 'name'"):
        source.supplied(tools=b'{"tools": [{"name": "f"}, {"description": "x"}]}')


def test_a_script_lacks_nothing():
    assert read_sources([("a.yaml", b"turns:\n  - {user: a, assistant: b}")]).lacks == ()
