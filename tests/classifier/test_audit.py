import numpy as np
import pyarrow as pa
import pytest

import mrtool

ROWS = 1000
RANDOM = np.random.default_rng(0)
IS_ILL = RANDOM.random(ROWS) < 0.3
AGE = RANDOM.integers(20, 80, ROWS)


def flipped(share):
    return IS_ILL ^ (RANDOM.random(ROWS) < share)


LEAKS = {
    "a copy": np.where(IS_ILL, "closed", "open"),
    "a copy with slips": np.where(flipped(0.003), "closed", "open"),
    "several codes": np.where(IS_ILL, AGE % 5, 5 + AGE % 9).astype(str),
    "an amount": np.where(IS_ILL, 100 + RANDOM.random(ROWS), 0),
    "a date for most of one class": pa.array(
        np.datetime64("2024-01-01") + AGE, mask=~(IS_ILL & (AGE > 35))
    ),
}
HONEST = {
    "noise": RANDOM.random(ROWS),
    "noise with many values": RANDOM.integers(0, 900, ROWS).astype(str),
    "right for 95%": np.where(flipped(0.05), "high", "low"),
    "a strong measurement": RANDOM.normal(3.5 * IS_ILL),
    "seldom filled": pa.array(AGE, mask=RANDOM.random(ROWS) < 0.97),
}


def table(cells, is_ill=IS_ILL):
    return pa.table({"age": AGE, "x": cells, "state": np.where(is_ill, "ill", "well")})


def warnings(model, words):
    return [note for note in model.notes if note.startswith("Warning") and words in note]


@pytest.mark.parametrize("case", LEAKS)
def test_a_leak_is_named(case):
    (warning,) = warnings(mrtool.train(table(LEAKS[case]), max_length=1), "give state away")
    assert warning.endswith("--exclude-column x")


@pytest.mark.parametrize("case", HONEST)
def test_noise_and_strong_predictors_are_no_leaks(case):
    assert not warnings(mrtool.train(table(HONEST[case]), max_length=1), "away")


def test_a_constant_model_is_judged_by_its_final_labels():
    is_high = np.arange(ROWS) % 2 == 0
    rows = table(is_high, is_high & (np.arange(ROWS) % 10 == 0)).drop("age")
    (warning,) = warnings(mrtool.train(rows, learner="boosted"), "state = well for every")
    assert "--threshold, --target-recall or --class-weight" in warning
    assert not warnings(mrtool.train(rows, learner="boosted", threshold=0.1), "every")
    assert warnings(mrtool.train(rows, learner="boosted", threshold=1e-7), "state = ill for")


def test_an_update_warns_of_all_the_rows(tmp_path):
    path = tmp_path / "model.json"
    mrtool.train(table(LEAKS["a copy"]), path, updatable=True, max_length=1)
    assert warnings(mrtool.load_model(path), "1,000 of 1,000 rows")
    assert not warnings(mrtool.update(path, table(LEAKS["a copy"][::-1].copy())), "away")
