"""These helpers are called here as Python. The tests of `lists` and `arff` run them compiled."""

import random
import re

import pytest

from mrtool.readers.kernels.quotes import find_closing_quote, is_blank, skip_blanks

pytestmark = pytest.mark.oracle
QUOTED = re.compile(rb"""(?s)'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*" """.rstrip())


def test_blanks_are_ascii_white_space():
    assert [is_blank(byte) for byte in range(256)] == [bytes([n]).isspace() for n in range(256)]


@pytest.mark.parametrize("seed", range(5))
def test_scanning_matches_regular_expressions(seed):
    text = bytes(random.Random(seed).choices(b"ab \t'\"\\", k=200))
    for start in range(len(text) + 1):
        quoted = QUOTED.match(text, start)
        assert find_closing_quote(text, start) == (quoted.end() - 1 if quoted else start)
        assert skip_blanks(text, start) == len(text) - len(text[start:].lstrip())
