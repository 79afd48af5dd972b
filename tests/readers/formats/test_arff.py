import random

import arff
import pytest

import mrtool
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


def save_attribute(tmp_path, declared, rows):
    text = f"@relation r\n@attribute a {declared}\n@attribute size {{s,l}}\n@data\n{rows}\n"
    return save_file(tmp_path, text)


@pytest.mark.parametrize(
    ("declared", "rows", "cells"),
    [
        ("{'?',NULL}", "'?',s\n?,s\nNULL,s", ["?", None, "NULL"]),
        ("{'',tea,jam}", "{1 l}\n{0 tea}", [None, "tea"]),
        ("{t}", "{1 l}\n{0 t}", [None, "t"]),
        ("{tea jam} % it's {}", "jam s\n{1 l}", ["jam", "tea"]),
        ("{tea jam, egg}", "jam,s\negg,l", ["jam", "egg"]),
        ("{it's, New York, 'a}'}", "New York,s\nit's,l\n'a}',s", ["New York", "it's", "a}"]),
        ("numeric", "007,s\n1.250,s\nNaN,s\n1e30,l", [7, 1.25, None, 1e30]),
        ("date", "1970-01-02T00:00:05,s\n?,l", [86_405, None]),
        ("date 'MM/dd/yyyy'", "01/02/1970,s\n?,l", [86_400, None]),
        ("date \"dd.MM.yy'T'HH:mm\"", "02.01.70T00:01,s", [86_460]),
        ("date yyyy", "1970,s\n1971,l", [0, 365 * 86_400]),
    ],
)
def test_values_are_those_of_weka(tmp_path, declared, rows, cells):
    table = read_table(save_attribute(tmp_path, declared, rows))
    assert (list(table), table["a"]) == (["a", "size"], cells)


@pytest.mark.parametrize("good_rows", [0, 1200])
@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("1,1", "'1' is not a declared value of size"),
        ("s,s", "'s' is not a number"),
        ("1", "the row has 1 values for 2"),
        ("{2 1}", "a sparse row"),
        ("1,s,{5}", "the row has a weight"),
        ("1,\0", "a NUL byte"),
    ],
)
def test_a_fault_names_its_line(tmp_path, row, cause, good_rows):
    path = save_attribute(tmp_path, "real", "1,s\r\n" * good_rows + row + "\nx,x")
    with pytest.raises(mrtool.InputError, match=f"line {5 + good_rows}: {cause}"):
        read(path, split_size=2000)
