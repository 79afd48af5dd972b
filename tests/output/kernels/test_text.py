"""The kernels that assemble text, against `str.join` on random input."""

import random

import numpy as np
import pytest

from mrtool.jit import BLOCK
from mrtool.output.kernels.text import (
    ByteStrings,
    LineTemplate,
    ListColumn,
    join_fields,
    render_baskets,
    render_results,
)

pytestmark = pytest.mark.oracle
EDGES_OF_DIGITS = [0, 9, 10, 99, 100, 999_999_999, 1_000_000_000, 2**31 - 1]


def random_texts(generator, count):
    """Return texts that are empty, or about as long as one block, or several blocks long."""
    sizes = [0, 1, 3, BLOCK - 1, BLOCK, BLOCK + 1, 3 * BLOCK + 5]
    return ["".join(generator.choices('abc ,"é', k=generator.choice(sizes))) for _ in range(count)]


def random_lists(generator, rows, values):
    return [generator.choices(values, k=generator.randint(1, 4)) for _ in range(rows)]


def padded_bytes(text):
    return np.frombuffer(text.encode() + bytes(BLOCK), np.uint8)


def byte_strings(texts):
    offsets = np.cumsum([0, *(len(text.encode()) for text in texts)], dtype=np.int64)
    return ByteStrings(offsets, padded_bytes("".join(texts)))


def list_column(lists):
    """As in a slice of an Arrow column, the offsets do not start at 0."""
    offsets = np.cumsum([2, *map(len, lists)], dtype=np.int32)
    items = [-1, -1, *(item for items in lists for item in items)]
    return ListColumn(offsets, np.array(items, np.int32))


def buffer_for(text):
    return np.zeros(len(text.encode()) + BLOCK, np.uint8)


def plain_line(literals, fields):
    pairs = zip(literals, [*fields, ""], strict=True)
    return "".join(literal + field for literal, field in pairs)


@pytest.mark.parametrize("seed", range(30))
def test_render_results(seed):
    generator = random.Random(seed)
    rows = generator.choice([0, 1, 40])
    separator = generator.choice([",", " ", " and "])
    names = random_texts(generator, 8)
    sides = [random_lists(generator, rows, range(8)) for _ in range(generator.choice([1, 2]))]
    counts = generator.choices(EDGES_OF_DIGITS, k=rows)
    is_whole = generator.choices([False, True], k=generator.choice([0, 1, 5]))
    literals = random_texts(generator, len(sides) + len(is_whole) + 2)

    expected = ""
    measures = ""
    for row in range(rows):
        fields = [separator.join(names[item] for item in side[row]) for side in sides]
        fields.append(str(counts[row]))
        for whole in is_whole:
            if whole:
                fields.append(str(generator.choice(EDGES_OF_DIGITS)))
                measures += f"{fields[-1]}.0,"
            else:
                fields.append(generator.choice(["", "inf", "1.0", repr(generator.random())]))
                measures += f"{fields[-1]},"
        expected += plain_line(literals, fields)

    template = LineTemplate(
        literals=byte_strings(literals),
        names=byte_strings([name + separator for name in names]),
        separator_bytes=len(separator),
        sides=len(sides),
        measures=len(is_whole),
        whole_measures=sum(1 << position for position, whole in enumerate(is_whole) if whole),
    )
    out = buffer_for(expected + separator)
    size = render_results(
        template,
        list_column(sides[0]),
        list_column(sides[-1]),
        np.array(counts, np.int64),
        padded_bytes(measures),
        out,
    )
    assert out[:size].tobytes().decode() == expected


@pytest.mark.parametrize("seed", range(20))
def test_join_fields(seed):
    generator = random.Random(seed)
    rows = generator.choice([0, 1, 40])
    columns = [random_texts(generator, rows) for _ in range(generator.randint(1, 4))]
    literals = random_texts(generator, len(columns) + 1)
    expected = [plain_line(literals, fields) for fields in zip(*columns, strict=True)]

    fields = byte_strings([text for column in columns for text in column])
    out = ByteStrings(np.full(rows + 1, -1, np.int64), buffer_for("".join(expected)))
    size = join_fields(byte_strings(literals), fields, out)
    assert out.data[:size].tobytes().decode() == "".join(expected)
    assert out.offsets.tolist() == byte_strings(expected).offsets.tolist()


@pytest.mark.parametrize("seed", range(10))
def test_render_baskets(seed):
    generator = random.Random(seed)
    values = [*EDGES_OF_DIGITS, *generator.sample(range(2**31), 8)]
    baskets = random_lists(generator, generator.choice([0, 1, 40]), values)
    separator = generator.choice(" ,\t")
    expected = "".join(separator.join(map(str, basket)) + "\n" for basket in baskets)

    out = np.zeros(len(expected), np.uint8)
    size = render_baskets(list_column(baskets), ord(separator), out)
    assert out[:size].tobytes().decode() == expected
