"""An upload whose usage was stored by format 1, which added up the requests of one reply."""

import shutil

from memory_core.lab.compare.task import digest
from memory_core.lab.workspace.jobs import OWN_LIMITS
from memory_core.lab.workspace.uploads import Uploads
from memory_core.logs.script import as_ran
from tests.support.programs import ROOT

DIGEST_THEN = "8b510916e0ffdc029da03b6e91f812b0d3bd347e8d3fc5a63bde127c13fa5cc2"


def test_it_opens_with_its_sums_and_the_digest_that_saved_comparisons_know(home):
    shutil.copytree(ROOT / "tests/released/format-1-usage", home, dirs_exist_ok=True)
    uploads = Uploads(home, OWN_LIMITS)
    [name] = uploads.titles()
    script = uploads[name].source.pick(1)
    [request] = as_ran(script).requests
    assert (request.input_tokens, request.calls, request.further) == (220, 2, ())
    assert digest(script) == DIGEST_THEN
