import pytest

from tests.support.talk import Talk


@pytest.fixture
def checkpointer(request):
    """The app's usual one. A test of what is stored and read back asks for them all, with `on_every_checkpointer`."""
    name = getattr(request, "param", "sqlite")
    if name in ("postgres", "cosmos"):
        request.getfixturevalue(name)
    return name


@pytest.fixture
def talk(chats, endpoint):
    return Talk(chats, endpoint.model())
