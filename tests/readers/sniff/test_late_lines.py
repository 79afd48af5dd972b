import pytest

from tests.support.inputs import read, save_file

FIRST_LINES = {
    "words": "shortbread-fingers\nmarmalade\n" * 2500,
    "phrases": "shortbread fingers\nlime marmalade\n" * 2500,
}


@pytest.mark.parametrize("first", FIRST_LINES)
@pytest.mark.parametrize("name", ["in.csv", "in.txt"])
@pytest.mark.parametrize("line", ["fine tea,jam", "tea;jam;egg", "fine tea\tjam", '"tea,jam"'])
def test_a_late_delimiter_counts_as_an_early_one(tmp_path, first, name, line):
    late = f"{line}\n" * 300
    found = read(save_file(tmp_path, FIRST_LINES[first] + late, name))
    expected = read(save_file(tmp_path, late + FIRST_LINES[first], name))
    assert found == expected[300:] + expected[:300]


def test_one_comma_among_words_is_no_delimiter(tmp_path):
    text = "".join(f"tea{n % 7} jam{n % 11} egg{n % 13}\n" for n in range(5000)) + "tea 1,5l\n"
    assert read(save_file(tmp_path, text, "in.txt"))[-1] == ["tea", "1,5l"]
