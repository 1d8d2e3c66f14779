"""A table that does not explain itself, uploaded in a real browser."""

from pathlib import Path

import pytest

pytestmark = pytest.mark.slow
TABLE = Path(__file__).parents[1] / "logs/inputs/headless-table.txt"


def test_a_table_is_read_once_its_columns_are_picked(visit):
    me = visit("your_chats")
    me.page.locator("input[type=file]").set_input_files(TABLE)
    me.sees("Which columns hold the conversation?").settled()
    me.choose("Speaker", "Column 3").choose("Message", "Column 5").choose("Conversation id", "Column 1")
    me.choose("The user is", "0").page.keyboard.press("Escape")
    me.double_click("Read the file").sees("Compare all 2").never_sees("Which columns")
