import random
import re
from itertools import pairwise

import numpy as np
import pytest

from mrtool.dataset.items import Names
from mrtool.readers.kernels.lists import ListItems, tokenize_lists

pytestmark = pytest.mark.oracle
TOKEN = re.compile(r"""(?s)(['"])((?:\\.|(?!\1)[^\\])*)\1|([^,\s][^,]*)""")


def tokenize(cells):
    text = Names.from_iterable(cell.encode() for cell in cells)
    capacity = len(text.data) + len(cells) + 1
    out = ListItems(
        np.zeros(len(cells) + 1, np.int32),
        np.zeros(capacity, np.int64),
        np.zeros(capacity, np.uint8),
    )
    count = tokenize_lists(text.offsets, text.data, out)
    tokens = [token.decode() for token in Names(out.offsets[: count + 1], out.data)]
    return [tokens[start:end] for start, end in pairwise(out.first_tokens)]


def plain_tokenize(cell):
    if len(cell) < 2 or cell[0] + cell[-1] not in ("[]", "{}", "()"):
        return ["=" + cell]
    inside = cell[1:-1]
    if re.fullmatch(r"[\d.\s]*", inside):
        return ["," + number for number in inside.split()]
    return [
        quote + quoted if quote else "," + bare for quote, quoted, bare in TOKEN.findall(inside)
    ]


@pytest.mark.parametrize("seed", range(10))
def test_tokens_match_a_regular_expression(seed):
    generator = random.Random(seed)

    def cell():
        alphabet = generator.choice(["aé1 ,,''\"\\", "12. "])
        inside = "".join(generator.choices(alphabet, k=generator.randint(0, 12)))
        return generator.choice(["[%s]", "[%s]", "{%s}", "(%s)", "[%s)", "%s"]) % inside

    cells = [cell() for _ in range(300)]
    assert tokenize(cells) == list(map(plain_tokenize, cells))


def test_the_markers():
    assert tokenize(["['tea', 7]", '{"a, b"}', "[1 2.5]", "[]", "tea"]) == [
        ["'tea", ",7"],
        ['"a, b'],
        [",1", ",2.5"],
        [],
        ["=tea"],
    ]
