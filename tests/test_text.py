import pytest

from memory_core.text.cleaning import printable, shorten, well_formed
from memory_core.text.matching import mentions


@pytest.mark.parametrize(
    ("phrase", "text"),
    [
        ("12", "Room 12."),
        ("12", "我住12楼"),
        ("ab-12", "Code ＡＢ－１２!"),
        ("Elm Road", "on ELM\n road"),
        ("c++", "I write C++17"),
        ("48213", '{"id":"order_48213"}'),
        ("1,200", "It costs $1,200, all in"),
        ("200", "房间101，200元一晚"),
        ("O'Brien", "Ms O’Brien"),
        ("AB-12", "AB\u201112"),
        ("3月5日", "定在 3 月 5 日"),
        ("花生", "我对花生过敏"),
        ("三天", "玩三天"),
        ("周五", "周五十点见"),
        ("十点", "周五十点见"),
    ],
)
def test_a_phrase_is_found_in_any_case_width_or_typography(phrase, text):
    assert mentions(text, ("absent", phrase))


@pytest.mark.parametrize(
    ("phrase", "text"),
    [
        ("12", "in 2012"),
        ("12", "2012年"),
        ("12", "Python 3.12"),
        ("12", "12.5 kg"),
        ("200", "$1,200"),
        ("200", "200,000 people"),
        ("Ann", "Anna and Joann"),
        ("caf", "café"),
        ("5日", "15 日"),
        ("三天", "玩十三天"),
        ("十二天", "二十二天"),
        ("两千", "两千五"),
        (" ", "any text"),
    ],
)
def test_a_part_of_a_word_or_a_number_is_not_found(phrase, text):
    assert not mentions(text, (phrase,))


def test_text_is_made_safe_to_store_and_to_print():
    assert well_formed("a\ud800b\0c\ud83d\ude00") == "a\ufffdb\ufffdc😀"
    assert printable("a\x1b[2Jb\r\x9bc\nd") == "a [2Jb  c\nd"


def test_short_forms():
    assert [shorten("one\ntwo", 7), shorten("one two three", 9)] == ["one two", "one two…"]
