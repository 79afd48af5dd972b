import random

import arff
import pytest

from tests.support.inputs import read, save_file
from tests.support.tables import ARFF_HEADER, read_table


@pytest.mark.oracle
@pytest.mark.parametrize("seed", range(20))
def test_arff_is_read_as_liac_arff_reads_it(tmp_path, seed):
    generator = random.Random(seed)

    def word():
        return "x" + "".join(generator.choices("ab é,%'\"\\", k=generator.randint(0, 5))) + "y"

    values = list(dict.fromkeys(word() for _ in range(5)))
    makers = {
        ("a number", "REAL"): lambda: generator.choice([0, 1.5, -2e-7, 300]),
        ("count", "INTEGER"): lambda: generator.randint(0, 3),
        ("kind", tuple(values)): lambda: generator.choice(values),
        ("digits", ("3", "1", "2")): lambda: generator.choice("123"),
        ("note", "STRING"): word,
    }
    rows = [
        [make() if generator.random() < 0.9 else None for make in makers.values()]
        for _ in range(20)
    ]
    if seed % 2:
        rows = [
            {n: x for n, x in enumerate(row) if n == 4 or generator.random() < 0.6} for row in rows
        ]
    attributes = [(name, kind if isinstance(kind, str) else list(kind)) for name, kind in makers]
    text = arff.dumps(
        {"description": "a\nb", "relation": "r", "attributes": attributes, "data": rows}
    )
    expected = zip(*arff.loads(text)["data"], strict=True)
    found = read_table(save_file(tmp_path, text, "in.arff"))
    assert found == {name: list(cells) for (name, _), cells in zip(makers, expected, strict=True)}


@pytest.mark.parametrize("rows", ["1,1\n0, 0\n?,1 % note\n", "{0 1, 1 1}\n{}\n{1 1}\n"])
def test_arff_of_zeros_and_ones_is_one_hot(tmp_path, rows):
    assert read(save_file(tmp_path, ARFF_HEADER + rows)) == [["tea", "red jam"], [], ["red jam"]]
