"""CSV files and workbooks are read as a spreadsheet shows them."""

import io
from datetime import datetime

import pytest
from openpyxl import Workbook

PAIRS = [("Hi, order 00417", "Which item?"), ("no", "")]
CSV = 'role,content\nuser,"Hi, order 00417"\nassistant,Which item?\nuser,no\n'


def saved(book):
    book.save(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize("name", ["", "chat.csv"])
@pytest.mark.parametrize(
    "text",
    [
        CSV,
        "\ufeff" + CSV.replace("\n", "\r\n"),
        'Title: "March\n\n' + CSV.replace("\n", "\n,\n"),
        "sep=;\n Speaker ;Message;\nCustomer;Hi, order 00417;\nAGENT;Which item?\nCustomer;no\n",
        "User\tAssistant\nHi, order 00417\tWhich item?\nUser\tAssistant\nno\n",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(pairs_of, text, name):
    assert pairs_of(text, name) == PAIRS


def test_ids_group_rows_and_the_rest_is_named(read):
    reading = read("Export\nConversation ID,user,assistant,Rating\n007,a,b,5\n,c,d\n8,,e\n007,f,g\n")
    first, second = reading.conversations
    assert (first.script.title, [turn.user for turn in first.script.turns]) == ("007", ["a", "c", "f"])
    assert (second.number, second.error) == (2, "there is no user message")
    assert reading.left_out == ("1 row above the header", "1 other column: 'Rating'")


def test_one_column_holds_user_messages(pairs_of):
    assert pairs_of('Message\nHi, you\n"a\nb"\n', "chat.csv") == [("Hi, you", None), ("a\nb", None)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("who,what\nuser,hi", "Its columns are 1 'who', 2 'what'"),
        ("role,content\nuser,Hi, you", "row 2: 'you' is under no heading"),
        ('role,content\nuser,"Hi\nassistant,Hello', 'row 2: a quote (") is not closed'),
        ("role,content\nuser,a\nSam,b", "which of the speakers 'user', 'Sam'"),
        ("role,content\nuser,a\n,b", "row 3: the role is empty"),
        ("user,assistant,Bot\na,b,c", "'assistant', 'Bot' could each be 'assistant'"),
    ],
)
def test_an_ambiguous_table_is_refused(refusal, text, message):
    assert message in refusal(text, "chat.csv")


def test_a_workbook_reads_as_excel_shows_it(read, pairs_of):
    book = Workbook()
    book.active.append(["Notes on the export"])
    sheet = book.create_sheet("Chats")
    for row in [
        ["March"],
        [],
        [None, "User", "Assistant"],
        [None, 417, 1.1],
        [None, datetime(2024, 5, 1), 12],
    ]:
        sheet.append(row)
    sheet["B4"].number_format, sheet["C4"].number_format = "00000", "0.00"
    assert pairs_of(saved(book)) == [("00417", "1.10"), ("2024-05-01", "12")]
    assert read(saved(book)).left_out == ("1 row above the header", "1 other sheet: 'Sheet'")


def test_an_unusable_workbook_is_refused(refusal):
    assert "there is no text" in refusal(saved(Workbook()))
    assert "not a readable workbook" in refusal(saved(Workbook())[:500])


@pytest.mark.parametrize(
    ("number", "code", "shown"),
    [
        (0.15, "0%", "15%"),
        (0.12345, "0.00%", "12.35%"),
        (21341234, "00000-0000", "02134-1234"),
        (6175550100, "[<=9999999]###-####;(###) ###-####", "(617) 555-0100"),
        (5550100, "[<=9999999]###-####;(###) ###-####", "555-0100"),
        (1234.5, '"$"#,##0.00', "$1,234.50"),
        (-1234.5, "#,##0.00_);[Red](#,##0.00)", "(1,234.50)"),
        (-7, "0.0 [$€-407]", "-7.0 €"),
        (2500000, '0.0,,"M"', "2.5M"),
        (417, '"KX-"0000', "KX-0417"),
        (0.1 + 0.2, "General", "0.3"),
        (0.5, "# ?/?", "0.5"),
    ],
)
def test_a_number_reads_as_its_format_shows_it(read, number, code, shown):
    book = Workbook()
    book.active.append(["user", "assistant"])
    book.active.append(["How much?", number])
    book.active["B2"].number_format = code
    reading = read(saved(book))
    assert reading.conversations[0].script.turns[0].assistant == shown
    assert reading.left_out == (("1 number format: '# ?/?'",) if "/" in code else ())


@pytest.mark.parametrize(
    ("heading", "times", "pause"),
    [
        ("Timestamp", ("2026-05-01T10:00:00Z", "2026-05-01T12:20:00+02:00"), 1200),
        ("timestamp", ("46095.4180555556", "46095.4319444444"), 1200),
        ("time", ("11:50 PM", "0:10"), 1200),
        ("date,time", ("2026/5/1,10:00", "2026/5/2,10:00"), 86400),
        ("date", ("31/01/2026 10:00", "01/02/2026 10:00"), 86400),
        ("date", ("1/31/2026 10:00 AM", "2/1/2026 10:00 PM"), 129600),
        ("date", ("31 Jan 2026 10:00", '"February 1, 2026 at 10:00"'), 86400),
        ("created_at", ("01/02/2026 10:00", "02/02/2026 10:00"), None),
    ],
)
def test_a_column_of_times_gives_pauses(read, heading, times, pause):
    reading = read(f"user,assistant,{heading}\na,b,{times[0]}\nc,d,{times[1]}\n")
    [found] = reading.conversations
    assert [turn.pause for turn in found.script.turns] == [None, pause]
    assert reading.left_out == (() if pause else ("1 time not written like 2026-05-31 14:05",))
