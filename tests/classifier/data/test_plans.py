import json

import pyarrow as pa
import pyarrow.parquet
import pytest

import mrtool
from tests.support.inputs import save_file

COMMAS = "dose;fate\n" + "1,25;low\n900,5;high\n" * 6
POINTS = "dose,fate\n" + "1.25,low\n900.5,high\n" * 6
WHOLE = "dose;fate\n" + "2;low\n900;high\n" * 6
DAYS = "day,fate\n" + "13/01/2024,low\n13/06/2024,high\n" * 6
TOWNS = "town:size:fate\n" + "Тула:2:low\n" * 6 + "Омск:2:high\n" * 6
BARE = "2,red,low\n900,red,high\n" * 6
BARE_NAMES = "a,red,low\nb,red,high\n" * 6
CYRILLIC = {"encoding": "cp1251", "delimiter": ":"}


def write(folder, name, text, encoding="utf-8"):
    (folder / name).write_bytes(text.encode(encoding))
    return folder / name


def trained(folder, text, **options):
    rows = write(folder, "first.csv", text, options.get("encoding", "utf-8"))
    mrtool.train(rows, folder / "model.json", **options)
    return folder / "model.json"


def labels(model, rows, **options):
    return " ".join(mrtool.predict(model, rows, **options)["label"].to_pylist())


@pytest.mark.parametrize(
    ("first", "options", "later", "expected"),
    [
        (COMMAS, {}, 'dose,note\n"1,250",a\n', "low"),
        (COMMAS, {}, "dose,note\n1.25,a\n", "low"),
        (POINTS, {}, "dose;note\n1,250;a\n", "high"),
        (WHOLE, {}, "dose,note\n1.250,a\n", "low"),
        (WHOLE, {"decimal": "comma"}, "dose,note\n1.250,a\n", "high"),
        (DAYS, {}, "day\n07/01/2024\n01/07/2024\n", "low high"),
        (DAYS, {}, "day\n07/01/2024\n01/17/2024\n", "high low"),
        (POINTS, {"missing_values": "-99"}, "dose,note\n-99,a\n2,a\n", "high low"),
        (TOWNS, CYRILLIC, "size,town\n2,Тула\n2,Омск\n", "low high"),
        (TOWNS, CYRILLIC, '{"town": "Тула", "size": 2}\n', "low"),
        (BARE, {"header": False}, "3,red\n800,red\n", "low high"),
        (BARE, {"header": False}, "NA,red\n3,red\n", "high low"),
        (BARE, {"header": False}, "dose,colour\n3,red\n800,red\n", "low high"),
        (BARE, {"header": False}, "column2,column1\nred,3\n", "low"),
        (BARE_NAMES, {"header": False}, "a,blue\nb,red\n", "low high"),
        (BARE_NAMES, {"header": False}, "kind,colour\n" + "a,red\n" * 4, "low low low low"),
    ],
)
def test_a_later_file_is_read_as_the_first_unless_it_shows_otherwise(
    tmp_path, first, options, later, expected
):
    assert labels(trained(tmp_path, first, **options), save_file(tmp_path, later)) == expected


def test_another_column_may_show_that_the_decimal_mark_has_changed(tmp_path):
    model = trained(tmp_path, "fee;dose;fate\n" + "0,5;1,25;low\n0,5;900,5;high\n" * 6)
    assert labels(model, save_file(tmp_path, "fee,dose\n0.5,1.250\n")) == "low"


@pytest.mark.parametrize("encoding", ["cp1251", "utf-8", "utf-8-sig", "utf-16"])
def test_an_encoding_is_inherited_unless_the_file_has_another(tmp_path, encoding):
    text = "town:size:note\n" + f"Ely:2:{'x' * 1000}\n" * 70 + "Тула:2:\n"
    found = labels(trained(tmp_path, TOWNS, **CYRILLIC), write(tmp_path, "new.csv", text, encoding))
    assert found.endswith("high low")


def test_options_for_text_do_not_trouble_typed_rows(tmp_path):
    model = trained(tmp_path, TOWNS, **CYRILLIC, header=True)
    table = pa.table({"town": ["Тула", "Омск"], "size": ["2", "2"], "fate": ["low", "high"]})
    pa.parquet.write_table(table, parquet := tmp_path / "new.parquet")
    assert {labels(model, rows) for rows in (parquet, table, table.to_pylist())} == {"low high"}
    assert mrtool.evaluate(tmp_path / "first.csv", test=parquet, **CYRILLIC).accuracy == 1


def test_lists_with_no_header_keep_their_first_column():
    model = mrtool.train([[2, "low"], [900, "high"]] * 6, header=False)
    assert labels(model, [[3], [800]]) == "low high"


def test_an_option_that_is_given_now_wins(tmp_path):
    later = save_file(tmp_path, "dose;note\n1,250;a\n")
    assert labels(trained(tmp_path, COMMAS), later, decimal="point") == "high"


def test_every_command_inherits(tmp_path):
    model, first = trained(tmp_path, COMMAS, updatable=True), tmp_path / "first.csv"
    later = save_file(tmp_path, "dose,fate\n" + '"1,250",low\n"900,500",high\n' * 3)
    assert mrtool.evaluate(later, model=model).accuracy == 1
    assert mrtool.evaluate(first, test=later).accuracy == 1
    assert labels(mrtool.train(later, like=model), later).startswith("low high")
    assert {rule.counts for rule in mrtool.update(model, later).rules[:2]} == {(9, 0), (0, 9)}
    mrtool.init(first, tmp_path / "first.mrt", layout="table")
    assert labels(mrtool.train(tmp_path / "first.mrt"), later).startswith("low high")


def test_a_model_keeps_nothing_of_the_run_but_how_to_read(tmp_path):
    text = "dose,secret,n,fate\n" + "2,a,2,low\n900,a,1,high\n5,b,1,high\n" * 6
    options = {"rows": "secret = 'a'", "exclude_column": "secret", "weight_column": "n"}
    model = trained(tmp_path, text, **options)
    assert json.loads(model.read_text())["reading"] == {
        "layout": "table",
        "weight_column": "n",
        "types": {"dose": {"kind": "number"}},
    }
    assert labels(model, tmp_path / "first.csv") == " ".join(["low high low"] * 6)
    assert mrtool.evaluate(tmp_path / "first.csv", model=model).predictions == 24


def test_ids_are_those_of_training_if_the_file_has_them(tmp_path):
    model = trained(tmp_path, "who,dose,fate\n" + "a,2,low\nb,900,high\n" * 6, basket_column="who")
    assert mrtool.predict(model, save_file(tmp_path, "dose,who\n2,Ann\n"))["id"][0].as_py() == "Ann"
    assert labels(model, save_file(tmp_path, "dose\n2\n")) == "low"


def test_missing_words_are_no_labels_unless_the_user_says_so(tmp_path):
    rows = save_file(tmp_path, "dose,fate\n" + "2,NULL\n5,NA\n900,2024-01-05\n" * 3)
    assert mrtool.train(rows).schema.classes == ("2024-01-05",)
    model = mrtool.train(rows, missing_values="?")
    assert mrtool.evaluate(rows, model=model).predictions == 9


@pytest.mark.parametrize("option", [{"returns": "keep"}, {"drop_item": "a"}, {"bins": 3}])
def test_options_for_baskets_are_refused(tmp_path, option):
    model, rows = trained(tmp_path, POINTS, updatable=True), tmp_path / "first.csv"
    calls = [(mrtool.train,), (mrtool.evaluate,), (mrtool.predict, model), (mrtool.update, model)]
    for function, *arguments in calls:
        with pytest.raises(mrtool.UsageError, match="a classifier reads a table"):
            function(*arguments, rows, **option)
