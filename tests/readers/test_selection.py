"""Filters, returns, weights and missing words, from a file to its baskets."""

import random
import sqlite3
from contextlib import closing

import pytest

import mrtool
from mrtool.readers.prepare import InputRead
from tests.support.inputs import as_csv, read, save_file
from tests.support.tables import read_table

HEADER = ["order_id", "item", "quantity", "price", "country", "day"]
CONDITIONS = [
    "price > 1.5",
    "country in ('FR', 'NA') and day >= '2024-01-15'",
    "country is null or item like 't%'",
    "quantity * price between 2 and 6",
]


def random_lines(seed):
    chance = random.Random(seed)
    countries = [chance.choice(["FR", "NA", "DE", None]) for _ in range(200)]
    lines = [
        [
            order,
            chance.choice(["tea", "jam", "toast", "egg", "bun"]),
            chance.choice([1, 1, 2, 3, 0, -1]),
            chance.choice([0.5, 1.5, 2.25, None]),
            countries[order],
            f"2024-01-{order % 28 + 1:02}",
        ]
        for order in sorted(chance.choices(range(200), k=900))
    ]
    if seed % 2:
        chance.shuffle(lines)
    return lines


def plain_baskets(lines, condition):
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(f"create table lines ({', '.join(HEADER)})")
        database.executemany("insert into lines values (?, ?, ?, ?, ?, ?)", lines)
        kept = database.execute(f"select order_id, item from lines where {condition}").fetchall()
    baskets = {}
    for order, item in kept:
        baskets.setdefault(order, {})[item] = None
    return [list(basket) for basket in baskets.values()]


@pytest.mark.oracle
@pytest.mark.parametrize(("seed", "condition"), list(enumerate(CONDITIONS)))
def test_rows_and_returns_are_left_out_as_sql_would(tmp_path, seed, condition):
    lines = random_lines(seed)
    path = save_file(tmp_path, as_csv([HEADER, *lines]))
    options = {"rows": condition, "split_size": "4K"}
    assert read(path, **options) == plain_baskets(lines, f"({condition}) and quantity > 0")
    assert read(path, returns="keep", **options) == plain_baskets(lines, condition)


def test_a_filter_reads_numbers_and_dates_as_the_file_spells_them(tmp_path):
    text = (
        "order;item;price;day\n1;tea;1,5;02.01.2024\n1;jam;1.250;02.01.2024\n2;egg;3;13.01.2024\n"
    )
    path = save_file(tmp_path, text)
    assert read(path, rows="price > 2") == [["jam"], ["egg"]]
    assert read(path, rows="day < '2024-01-10'") == [["tea", "jam"]]


def test_the_order_of_day_and_month_comes_from_all_rows(tmp_path):
    lines = "order,item,day\n" + "".join(
        f"{n},tea,03/04/2024\n{n},jam,03/04/2024\n" for n in range(3000)
    )
    march = "day < '2024-04-01'"
    assert len(read(save_file(tmp_path, lines + "3000,egg,03/25/2024\n"), rows=march)) == 3001
    assert read(save_file(tmp_path, lines + "3000,egg,25/03/2024\n"), rows=march) == [["egg"]]
    unclear = save_file(tmp_path, lines)
    with pytest.raises(mrtool.InputError, match="date_order='dmy'"):
        read(unclear, rows=march)
    assert len(read(unclear, rows=march, date_order="mdy")) == 3000
    assert mrtool.init(unclear, tmp_path / "shop").baskets == 3000  # the dates change no basket


def test_a_filter_that_leaves_nothing_says_so(tmp_path):
    path = save_file(tmp_path, "order,item\n1,tea\n1,jam\n")
    with pytest.raises(mrtool.InputError, match="nothing left without its 2 rows that --rows"):
        read(path, rows="item = 'egg'")


def test_a_filter_may_name_an_attribute_or_a_column_that_is_left_out(tmp_path):
    path = save_file(tmp_path, "age,town,year\n30,Ely,1\n41,Rye,2\nold,Ely,1\n52,Ely,2\n")
    options = {"rows": "year = 2 and town = 'Ely'", "exclude_column": "year"}
    assert read_table(path, **options) == {"age": [52], "town": ["Ely"]}


def test_what_is_left_out_is_counted_by_its_reason(tmp_path):
    text = "order,item,qty\n1,tea,1\n1,NULL,1\n1,post,1\n2,post,1\n3,jam,-1\n4,egg,2\n"
    events = []
    options = {"rows": "item is null or item <> 'egg'", "drop_item": "p*"}
    assert read(save_file(tmp_path, text), listeners=[events.append], **options) == [["tea"]]
    (event,) = (event for event in events if isinstance(event, InputRead))
    assert event.left_out == {"filtered": 1, "returns": 1, "no_item": 1, "emptied": 1}
    assert event.dropped_items == ["post"]


WEIGHTED = {
    "baskets": ("items,n", ['"tea,jam",{}', '"tea,egg",{}', '"jam,egg,tea",{}', "egg,{}"]),
    "table": ("age,town,n", ["30,Ely,{}", "41,Rye,{}", "52,Ely,{}", "63,,{}"]),
    "onehot": ("tea,jam,egg,n", ["1,1,0,{}", "1,0,1,{}", "1,1,1,{}", "0,0,1,{}"]),
}


@pytest.mark.oracle
@pytest.mark.parametrize("algorithm", ["hybrid", "apriori", "mrapriori"])
@pytest.mark.parametrize("layout", WEIGHTED)
def test_a_weight_counts_as_that_many_rows(tmp_path, layout, algorithm):
    header, rows = WEIGHTED[layout]
    weights = [7, 0, 40_000, 3]
    pairs = list(zip(rows, weights, strict=True))
    weighted = save_file(tmp_path, "\n".join([header, *(row.format(n) for row, n in pairs)]))
    copies = [row.format(1) for row, n in pairs for _ in range(n)]
    repeated = save_file(tmp_path, "\n".join([header, *copies]), "all.csv")
    options = {"min_count": 5, "confidence": 0, "algorithm": algorithm, "workers": 1}
    options |= {"bins": 2, "layout": "table"} if layout == "table" else {}
    expected = list(mrtool.mine(repeated, exclude_column="n", **options))
    assert expected
    assert list(mrtool.mine(weighted, weight_column="n", **options)) == expected


def test_an_order_has_one_weight(tmp_path):
    lines = "order,item,n\n1,tea,2\n2,egg,1\n1,jam,{}\n"
    baskets = read(save_file(tmp_path, lines.format(2)), weight_column="n")
    assert baskets == [["tea", "jam"], ["tea", "jam"], ["egg"]]
    with pytest.raises(mrtool.InputError, match="differ in n"):
        read(save_file(tmp_path, lines.format(3)), weight_column="n")


@pytest.mark.parametrize("weight", ["1.5", "-1", "", "many"])
def test_a_weight_is_a_count(tmp_path, weight):
    path = save_file(tmp_path, f'items,n\n"tea,jam",2\n"tea,egg",{weight}\n')
    with pytest.raises(mrtool.InputError, match=f"line 3: the weight '{weight}' in the column n"):
        read(path, weight_column="n")


@pytest.mark.parametrize(
    "word", ["NA", "N/A", "n/a", "#N/A", "NULL", "null", "NaN", "?", "\\N", "#NV"]
)
def test_a_word_for_nothing_is_no_item_under_a_header(tmp_path, word):
    path = save_file(tmp_path, f"order,item\n1,tea\n1,{word}\n2,None\n2,Nan\n3,{word}\n")
    assert read(path) == [["tea"], ["None", "Nan"], []]
    assert read(path, missing_values="None") == [["tea", word], ["Nan"], [word]]
    assert read(save_file(tmp_path, f"tea {word}\njam\n", "bare.txt")) == [["tea", word], ["jam"]]


def test_na_is_a_value_among_codes_that_come_late(tmp_path):
    rows = "region,size\n" + "NA,NA\n" * 1500 + "EU,LOW\nAPAC,HIGH\n" * 10
    cells = read_table(save_file(tmp_path, rows))
    assert (cells["region"][0], cells["size"][0]) == ("NA", None)
    assert read_table(tmp_path / "in.csv", missing_values="NA")["region"][0] is None
    assert read(save_file(tmp_path, "order,item\n1,NA\n1,EU\n2,US\n"))[0] == ["NA", "EU"]


def test_a_number_may_stand_for_a_missing_one(tmp_path):
    path = save_file(tmp_path, "age,town\n30,Ely\n-999,unknown\nNA,NA\n")
    cells = read_table(path, missing_values="-999,unknown")
    assert cells == {"age": [30, None, None], "town": ["Ely", None, "NA"]}


def test_a_filter_takes_na_for_a_code_where_the_table_does(tmp_path):
    path = save_file(tmp_path, "region,size\n" + "NA,big\n" * 1200 + "EU,small\nAPAC,\n" * 2)
    assert read_table(path, rows="region = 'NA'")["region"] == ["NA"] * 1200
    assert read_table(path, rows="region is not null and size is null")["region"] == ["APAC"] * 2
    assert len(read_table(path, rows="region <> 'EU'")["region"]) == 1202


def test_a_date_is_never_compared_as_text(tmp_path):
    late = "order,item,day\n" + "1,tea,\n" * 1200 + "2,jam,03/04/2024\n3,egg,03/25/2024\n"
    assert read(save_file(tmp_path, late), rows="day < '2024-03-10'") == [["jam"]]
    with pytest.raises(mrtool.UsageError, match="compares a date with day, which holds numbers"):
        read(save_file(tmp_path, "order,item,day\n1,tea,45352\n"), rows="day < '2024-03-10'")


def test_dropping_an_item_that_is_absent_is_only_noted(tmp_path, cli):
    path = save_file(tmp_path, "order,item\n1,tea\n1,jam\n")
    assert (
        "--drop-item postage matches no item" in cli("mine", path, "--drop-item", "postage").stderr
    )
