import pytest

import mrtool
from tests.support.inputs import save_file

YEARS = "years,fate\n" + "".join(f"{n},{'new' if n < 11 else 'old'}\n" for n in range(1, 21))
YEARS += "under one,trial\n" * 8


@pytest.mark.parametrize(
    ("below", "above", "cut"),
    [
        ("2024-03-04", "2024-03-05", "2024-03-04"),
        ("2024-03-04", "2024-03-08", "2024-03-06"),
        ("2024-03-20", "2024-04-03", "2024-04-01"),
        ("1969-11-20", "1970-04-03", "1970-01-01"),
        ("2024-03-04 23:10:07", "2024-03-05 07:00", "2024-03-05"),
        ("2024-03-04 08:10:07", "2024-03-04 08:11:02", "2024-03-04 08:11:00"),
        ("2024-03-04 08:10:07.101", "2024-03-04 08:10:07.102", "2024-03-04 08:10:07.101000"),
        ("08:45", "10:10", "09:00:00"),
    ],
)
def test_times_are_cut_as_roundly_as_their_gap_allows(tmp_path, below, above, cut):
    rows = save_file(tmp_path, "at,fate\n" + f"{below},early\n{above},late\n" * 6)
    model = mrtool.train(rows, path := tmp_path / "model.json")
    assert mrtool.load_model(path).schema.features == model.schema.features
    assert all(cut in mrtool.show(path, format=name) for name in ("csv", "json", "jsonl", "html"))
    assert mrtool.predict(path, rows)["reason"].to_pylist()[:2] == [
        f"IF at <= {cut} THEN fate = early",
        f"IF at > {cut} THEN fate = late",
    ]


@pytest.mark.parametrize("learner", ["mrmcar", "boosted", "compact"])
def test_words_among_numbers_are_shown_under_their_column_s_name(tmp_path, learner):
    rows = save_file(tmp_path, YEARS)
    model = mrtool.train(rows, learner=learner, label="2")
    assert mrtool.evaluate(rows, model=model).accuracy == 1
    rules = [line for line in mrtool.show(model).splitlines() if " IF " in line]
    assert not [rule for rule in rules if "(words)" in rule or "years is missing" in rule]


@pytest.mark.parametrize("is_prepared", [False, True])
@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["3", "15"], ["new", "old"]),
        (["under one"], ["trial"]),
        (["3", "under one"], ["new", "trial"]),
        ([*"12345678", "under one"], ["new"] * 8 + ["trial"]),
    ],
)
def test_later_rows_may_or_may_not_have_the_words(tmp_path, cells, expected, is_prepared):
    model = mrtool.train(save_file(tmp_path, YEARS), support="5%", confidence="90%")
    assert "IF years = under one THEN fate = trial" in mrtool.show(model)
    rows = save_file(tmp_path, "years,note\n" + "".join(f"{cell},a\n" for cell in cells))
    if is_prepared:
        mrtool.init(rows, rows := tmp_path / "new.mrt", layout="table")
    assert mrtool.predict(model, rows)["label"].to_pylist() == expected
