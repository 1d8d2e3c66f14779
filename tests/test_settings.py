import sys
import urllib.request

import pytest

from memory_core.errors import InputError
from memory_core.lab.settings import environment
from memory_core.lab.ui.startup import COOKIE
from tests.support.programs import ROOT
from tests.support.server import serving


def write_secrets(folder, text):
    (folder / ".streamlit").mkdir()
    (folder / ".streamlit" / "secrets.toml").write_text(text)


def test_the_environment_beats_the_secrets_file_unless_it_is_empty(tmp_path, monkeypatch):
    write_secrets(tmp_path, 'OPENAI_API_KEY = "from-file"\nanother_apps = 1')
    for value, expected in [("", "from-file"), ("from-shell", "from-shell")]:
        monkeypatch.setenv("OPENAI_API_KEY", value)
        assert environment().api_key.get_secret_value() == expected


def test_secrets_are_hidden_and_the_home_folder_is_expanded(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "hunter2")
    monkeypatch.setenv("MEMORY_LAB_POSTGRES_URL", "postgresql://lab:hunter2@127.0.0.1/db")
    monkeypatch.setenv("MEMORY_LAB_HOME", "~/lab")
    assert "hunter2" not in repr(environment()) + environment().model_dump_json()
    assert environment().home == tmp_path / "lab"


@pytest.mark.parametrize(
    ("text", "place"), [("OPENAI_API_KEY = hunter2", "secrets.toml"), ('MEMORY_LAB_SHARED = "hunter2"', "SHARED")]
)
def test_a_bad_setting_is_named_without_its_value(tmp_path, text, place):
    write_secrets(tmp_path, text)
    with pytest.raises(InputError, match=place) as caught:
        environment()
    assert "hunter2" not in str(caught.value)


def test_the_environment_beats_the_secrets_file_under_streamlit(tmp_path):
    write_secrets(tmp_path, 'MEMORY_LAB_SHARED = "0"')
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    command = (sys.executable, "-m", "streamlit", "run", str(ROOT / "app.py"))
    with serving(tmp_path, command, MEMORY_LAB_SHARED="1") as server, direct.open(server.url) as page:
        assert COOKIE in page.headers.get("set-cookie", "")  # Only a shared server tells visitors apart.
