from itertools import product

import pytest

from memory_core.text import search

WORDS = ["".join(letters) for length in range(1, 8) for letters in product("ab", repeat=length)]
TEXTS = ["", "a\nb", *WORDS[::9], "abbabaabbbaaab", "b", "a"]


@pytest.mark.parametrize("searches_without_index", [0, 10**6])
@pytest.mark.parametrize(("piece_length", "step"), [(4, 1), (2, 2), (3, 3), (2, 4)])
def test_a_search_finds_just_the_texts_that_contain_a_string(monkeypatch, searches_without_index, piece_length, step):
    monkeypatch.setattr(search, "SEARCHES_WITHOUT_INDEX", searches_without_index)
    texts = search.TextSearch(TEXTS, piece_length, step)
    for string in WORDS:
        expected = [index for index, text in enumerate(TEXTS) if string in text]
        assert list(texts.containing(string)) == expected
        for before in (0, 1, 9, len(TEXTS) - 3, len(TEXTS)):
            assert texts.last_containing(string, before) == max((i for i in expected if i < before), default=None)
