import random

import pytest

import mrtool
from tests.support.inputs import as_csv, read, save_file


def test_lists_of_objects_in_cells_are_refused(tmp_path):
    text = as_csv([["order_id", "items"], [1, '[{"sku": "tea", "qty": 1}]'], [2, "[]"]])
    with pytest.raises(mrtool.InputError, match="objects, not names, in the column items"):
        read(save_file(tmp_path, text))


@pytest.mark.parametrize("stem", ["Q", "v"])
def test_a_short_survey_keeps_its_questions(tmp_path, stem):
    generator, answers = random.Random(0), ["never", "rarely", "sometimes", "often", "always"]
    rows = [[n, *generator.choices(answers, k=3)] for n in range(1, 200)]
    path = save_file(tmp_path, as_csv([["respondent", *(f"{stem}{n}" for n in "123")], *rows]))
    assert read(path)[0] == [f"{stem}{n}={answer}" for n, answer in enumerate(rows[0][1:], 1)]
