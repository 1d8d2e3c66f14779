import pytest

from tests.support.talk import Talk


@pytest.fixture
def talk(chats, endpoint):
    return Talk(chats, endpoint.model())
