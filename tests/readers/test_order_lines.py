import gzip
import random

import pytest

import mrtool
from mrtool.engine.events import JobFinished
from tests.conftest import GROCERIES, ROOT
from tests.support.inputs import as_csv, read, saved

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
    path = saved(tmp_path, SAVED_FORMS[form])
    assert read(path, keep_ids=True, split_size=split_size) == ORDERS


@pytest.mark.parametrize("seed", range(12))
def test_scattered_lines_give_baskets_in_order_of_first_appearance(tmp_path, seed):
    generator = random.Random(seed)

    def word(longest):
        return "x" + "".join(generator.choices('ab|\\é,"\n', k=generator.randint(0, longest))) + "y"

    shops, items = [word(2) for _ in range(4)], ["", *(word(20) for _ in range(40))]
    receipts = [word(1) + str(n) for n in range(generator.choice([1, 30, 3000]))]
    rows = [[*map(generator.choice, (shops, items, receipts)), word(3)] for _ in range(6000)]
    if seed % 3 == 0:
        rows.sort()
    expected = {}
    for shop, item, receipt, _ in rows:
        expected.setdefault((receipt, shop), {})[item] = None
    path = saved(tmp_path, as_csv([["shop", "what", "receipt", "note"], *rows]))
    options = {
        "memory": generator.choice(["1M", "4M", "1G"]),
        "split_size": generator.choice(["20K", "1M"]),
        "reducers": generator.choice([None, 1, 3]),
        "workers": 1 + (seed == 1),
    }
    found = read(path, keep_ids=True, basket_column=["RECEIPT", 1], item_column="what", **options)
    assert [items for _, items in found] == [list(filter(None, one)) for one in expected.values()]
    assert len({id for id, _ in found}) == len(expected)


def test_order_ids_need_not_fit_in_memory(tmp_path):
    orders, events = 120_000, []
    lines = (f"order-{n % orders:09},item {n % 7}\n" for n in range(2 * orders))
    path = saved(tmp_path, "order_id,item\n" + "".join(lines))
    profile = mrtool.init(path, tmp_path / "shop", memory="2M", listeners=[events.append])
    assert (profile.baskets, profile.min_length, profile.max_length) == (orders, 2, 2)
    jobs = {event.name: event.counters for event in events if isinstance(event, JobFinished)}
    assert jobs["group"]["REDUCE_SHUFFLE_BYTES"] > 2 * 2**21


def test_orders_may_span_files_and_datasets(tmp_path):
    parts = [
        saved(tmp_path, "order_id,item\nÖ1,tea\n2,jam\n".encode("cp1252"), "a.csv"),
        saved(tmp_path, "", "b.csv"),
        saved(tmp_path, "Item;Order ID;Note\negg;O\u03081;x\n", "c.csv"),
        saved(tmp_path, "2,egg\n3,tea\n", "d.csv"),
    ]
    expected = [("Ö1", ["tea", "egg"]), ("2", ["jam", "egg"]), ("3", ["tea"])]
    assert read(parts, keep_ids=True) == expected
    mrtool.init(parts[:3], tmp_path / "first")
    last = saved(tmp_path, "order_id,item\n2,egg\n3,tea\n")
    assert read([tmp_path / "first", last], keep_ids=True) == expected
    assert read(tmp_path / "first", keep_ids=True) == [expected[0], ("2", ["jam"])]


def test_the_fixture_is_the_first_baskets_of_groceries():
    assert read(ROOT / "fixtures" / "orders.csv") == read(GROCERIES)[:300]


@pytest.mark.parametrize(
    "options",
    [
        {"basket_column": 1, "item_column": 2},
        {"basket_column": "column1", "item_column": "2", "header": False},
        {"layout": "long", "exclude_column": 3},
    ],
)
def test_order_lines_with_no_header(tmp_path, options):
    assert read(saved(tmp_path, BODY), keep_ids=True, **options) == ORDERS


@pytest.mark.parametrize("split_size", [None, 5])
def test_rows_with_no_id(tmp_path, split_size):
    path = saved(tmp_path, "order,item\n1,tea\n,jam\nNULL,egg\n2,tea\n")
    with pytest.raises(mrtool.InputError, match=r"line 3: the row has no basket id.*--missing-id"):
        read(path, split_size=split_size)
    for choice, baskets in {
        "skip": [["tea"], ["tea"]],
        "above": [["tea", "jam", "egg"], ["tea"]],
        "keep": [["tea"], ["jam"], ["egg"], ["tea"]],
    }.items():
        assert read(path, missing_id=choice, split_size=split_size) == baskets


def test_what_is_left_out_is_said(cli):
    text = f"{TEXT}{HEAD}\n,egg,1\n,tea,1\nTotal,,8\n".encode()
    done = cli("init", "-", "-o", "shop", "--missing-id", "skip", stdin=text)
    assert done.stderr == (
        "Read standard input (long, comma-separated, utf-8, id order_id, items in item, without 1 "
        "repeated header, without 2 rows with no id, without 1 row of totals): 3 baskets, 2 items\n"
    )


def test_letter_case_is_merged_within_an_order(tmp_path):
    path = saved(tmp_path, "order,item\n1,Tea\n2,tea\n1,tea\n")
    assert read(path, keep_ids=True, ignore_case=True) == [("1", ["tea"]), ("2", ["tea"])]


@pytest.mark.parametrize(
    "rows",
    ["7 Total,,2\n", "Subtotal,,6\nVAT,,1\nTotal,,7\n", "Total,,6\nPrinted 1 May by till 2,,\n"],
)
def test_subtotals_and_footers_are_not_baskets(tmp_path, rows):
    assert read(saved(tmp_path, TEXT + rows), keep_ids=True) == ORDERS


def test_files_of_different_days_may_each_number_their_own_orders(tmp_path):
    days = [tmp_path / f"till-2024-05-0{day}.csv" for day in (1, 2)]
    for day, item in zip(days, ("tea", "jam"), strict=True):
        day.write_text(f"receipt,item\n1,{item}\n1,bun\n2,{item}\n")
    with pytest.raises(mrtool.InputError, match="--ids-per-file"):
        read(days)
    assert read(days, ids_per_file=True) == [["tea", "bun"], ["tea"], ["jam", "bun"], ["jam"]]
    assert read(days, ids_per_file=False) == [["tea", "bun", "jam"], ["tea", "jam"]]
    parts = [day.rename(tmp_path / f"part-{n}.csv") for n, day in enumerate(days)]
    assert len(read(parts)) == 2


def test_returns_are_mentioned(tmp_path, cli):
    path = saved(tmp_path, TEXT + "8,tea,-1\n")
    assert "negative quantity" in cli("mine", path).stderr


def test_a_late_file_of_many_may_differ_from_the_rest(tmp_path):
    usual = "order_id,item\n" + "".join(f"@{n},tea\n@{n},jam\n" for n in range(40))
    odd = "Sales\n\n" + "".join(
        ";".join(line.split(",")[::-1]) + "\n" for line in usual.splitlines()
    )
    for number in range(20):
        saved(tmp_path, (odd if number == 18 else usual).replace("@", f"{number}-"), f"{number:02}")
    assert read(tmp_path) == [["tea", "jam"]] * 800


def test_a_late_file_is_judged_whole_if_its_start_shows_no_delimiter(tmp_path):
    for number in range(20):
        start, mark = ("green tea\n" * 60, ";") if number == 18 else ("", ",")
        saved(tmp_path, start + f"green tea{mark}jam{mark}eggs\njam\n" * 40, f"{number:02}")
    assert {item for basket in read(tmp_path) for item in basket} == {"green tea", "jam", "eggs"}
