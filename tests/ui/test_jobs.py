import threading

import pytest

from memory_core.errors import LabError
from memory_core.lab.workspace.jobs import Job


def test_a_job_past_either_limit_is_refused_and_takes_no_slot():
    own, other, server = threading.Semaphore(1), threading.Semaphore(1), threading.Semaphore(1)
    release = threading.Event()
    first = Job(None, release.wait, None, [own, server])
    with pytest.raises(LabError, match="Too much is running"):
        Job(None, lambda: None, None, [other, server])
    release.set()
    first.finished.wait()
    assert Job(None, lambda: None, None, [other, server]).finished.wait(30)
