import gzip

import pytest

import mrtool
from mrtool.engine.events import JobFinished
from tests.conftest import GROCERIES, ROOT
from tests.support.inputs import as_csv, read, save_file

TEXT = "order_id,item,qty\n7,café,1\n8,jam,2\n7,jam,1\n9,,1\n8,jam,1\n"
ORDERS = [("7", ["café", "jam"]), ("8", ["jam"]), ("9", [])]
HEAD, _, BODY = TEXT.partition("\n")
SAVED_FORMS = {
    "plain": TEXT,
    "semicolons and decimal commas": TEXT.replace(",", ";").replace(";1\n", ";1,5\n"),
    "utf-16 with tabs": TEXT.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "gzip of windows-1252": gzip.compress(TEXT.encode("cp1252")),
    "other names": TEXT.replace(HEAD, " Invoice No. ,PRODUCT NAME,Units"),
    "title": f"Sales in May,,\n,,\n{TEXT}",
    "title with no gap": f"Sales in May\n{TEXT}",
    "details": f"Exported:,2024-05-01\nShop:,4\n\n{TEXT}",
    "declared separator": "sep=;\n" + TEXT.replace(",", ";"),
    "blank rows": TEXT.replace("\n", "\n,,\n\n"),
    "an empty last column": TEXT.replace("\n", ",\n"),
    "a row index": "".join(f"{n or ''},{line}\n" for n, line in enumerate(TEXT.splitlines())),
    "columns reversed": as_csv(line.split(",")[::-1] for line in TEXT.splitlines()),
    "a total": f"{TEXT}Total,,6\n\n",
    "the header again": TEXT.replace("9,", f"{HEAD}\n9,"),
}


@pytest.mark.parametrize("form", SAVED_FORMS)
@pytest.mark.parametrize("split_size", [None, 9])
def test_order_lines_as_people_save_them(tmp_path, form, split_size):
    path = save_file(tmp_path, SAVED_FORMS[form])
    assert read(path, keep_ids=True, split_size=split_size) == ORDERS


def test_the_fixture_is_the_first_baskets_of_groceries():
    assert read(ROOT / "fixtures" / "orders.csv") == read(GROCERIES)[:300]


@pytest.mark.parametrize(
    "rows",
    ["7 Total,,2\n", "Subtotal,,6\nVAT,,1\nTotal,,7\n", "Total,,6\nPrinted 1 May by till 2,,\n"],
)
def test_subtotals_and_footers_are_not_baskets(tmp_path, rows):
    assert read(save_file(tmp_path, TEXT + rows), keep_ids=True) == ORDERS


@pytest.mark.parametrize("split_size", ["1K", "1M"])
def test_ids_that_ascend_strictly_need_no_check_for_repeats(tmp_path, split_size):
    lines = ["tid,items\n", *(f'{n},"tea {n % 5},jam {n % 3}"\n' for n in range(1500))]
    events = []
    path = save_file(tmp_path, "".join(lines))
    mrtool.init(path, tmp_path / "shop", split_size=split_size, listeners=[events.append])
    assert "group" not in [event.name for event in events if isinstance(event, JobFinished)]
    with pytest.raises(mrtool.InputError, match="several rows with the same tid"):
        read(save_file(tmp_path, "".join([*lines, lines[-1]])), split_size=split_size)


def test_neighbouring_ids_may_differ_in_any_byte(tmp_path):
    ids = [
        "a" * at + letter + "a" * (size - at - 1)
        for size in (1, 7, 8, 9, 16, 40)
        for at in range(size)
        for letter in "bc"
    ]
    rows = [["order_id", "item"], *([id, item] for id in ids for item in ("tea", "jam"))]
    assert read(save_file(tmp_path, as_csv(rows)), keep_ids=True) == [
        (id, ["tea", "jam"]) for id in ids
    ]
