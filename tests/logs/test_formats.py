"""Each row of FORMATS has an example in formats/, and beside it the script or the refusal that it gives."""

import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

from memory_core.errors import InputError
from memory_core.logs import formats
from memory_core.logs.formats import FORMATS, Evidence
from memory_core.logs.script_files import script_to_yaml

FOLDER = Path(__file__).parent / "formats"
EXAMPLES = {path.stem: path for path in FOLDER.iterdir() if path.suffix != ".expected"}

each_format = pytest.mark.parametrize("tested", FORMATS, ids=lambda format: format.name)


def example(format):
    path = EXAMPLES[format.name]
    if path.suffix != ".sql":
        return path.read_bytes(), path.name
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.executescript(path.read_text())
        return connection.serialize(), path.name


class Claimed(Exception):
    pass


@pytest.fixture
def claimant(read, monkeypatch):
    """Which of these formats gets to read an example."""

    def telling(format):
        def tell(*_parts):
            raise Claimed(format)

        return replace(format, reads=tell)

    def claimant(table, data, name):
        monkeypatch.setattr(formats, "FORMATS", list(map(telling, table)))
        try:
            read(data, name)
        except Claimed as claim:
            return claim.args[0]
        except InputError:
            return None

    return claimant


def test_every_format_has_one_example():
    assert sorted(format.name for format in FORMATS) == sorted(EXAMPLES)


@each_format
def test_an_example_gives_its_script(script_of, tested):
    try:
        given = script_to_yaml(script_of(*example(tested)))
    except InputError as refusal:
        given = f"{refusal}\n"
    assert given == (FOLDER / f"{tested.name}.expected").read_text()


@each_format
def test_no_other_format_claims_an_example(claimant, tested):
    others = [format for format in FORMATS if format is not tested]
    assert claimant([*others, tested], *example(tested)) is tested
    assert claimant([tested, *others], *example(tested)) is tested
    if tested.unit in ("series", "record", "loose"):
        # Any log may have the shape of messages, but none bears another vendor's mark.
        assert claimant([format for format in others if format.evidence is Evidence.MARK], *example(tested)) is None
