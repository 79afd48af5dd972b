import pytest

import mrtool
from tests.support.inputs import read, save_file

LINES = "7,2024-05-01 08:00,tea\n7,2024-05-01 09:00,jam\n7,2024-05-02 08:00,ham\n"
HEADER = "customer,timestamp,item\n"
BY_INSTANT = [["tea"], ["jam"], ["ham"]]
BY_DAY = [["tea", "jam"], ["ham"]]


@pytest.mark.parametrize(
    ("header", "ids", "expected"),
    [
        (HEADER, ["customer", "timestamp"], BY_INSTANT),
        (HEADER, ["customer", "timestamp:day"], BY_DAY),
        (HEADER, ["Timestamp:day"], BY_DAY),
        ("Sales\n\nwho,at,what\n", ["who", "at:day"], BY_DAY),
        ("", ["1", "2:day"], BY_DAY),
        ("customer,at:day,item\n", ["customer", "at:day"], BY_INSTANT),
        ("customer,at:day,item\n", ["customer", "at:day:day"], BY_DAY),
    ],
)
def test_a_timestamp_counts_by_its_day_only_if_so_given(tmp_path, header, ids, expected):
    assert read(save_file(tmp_path, header + LINES), basket_column=ids, item_column=3) == expected


@pytest.mark.parametrize(
    ("ids", "message"), [(["customer:day"], "not dates"), (["1:day", "2:day"], "only one")]
)
def test_a_day_is_that_of_one_column_of_dates(tmp_path, ids, message):
    with pytest.raises(mrtool.UsageError, match=message):
        read(save_file(tmp_path, HEADER + LINES), basket_column=ids)


@pytest.mark.parametrize(
    ("time", "expected"), [("timestamp:day", BY_DAY), ("timestamp", BY_INSTANT)]
)
def test_a_dataset_remembers_whether_the_day_counts(tmp_path, time, expected):
    shop, ids = tmp_path / "shop", ["customer", time]
    mrtool.init(save_file(tmp_path, HEADER + LINES), shop, basket_column=ids)
    mrtool.init(save_file(tmp_path, HEADER + LINES.replace("7,", "8,")), shop, append=True)
    assert read(shop, basket_column=ids) == expected * 2


@pytest.mark.parametrize("items", [["2024-05-01", "2024-05-02"], ["08:30", "09:15"]])
@pytest.mark.parametrize("header", ["order_id,item", "order_id,slot", "order_id,item,note"])
def test_items_may_be_dates_or_times(tmp_path, header, items):
    rows = [["1", items[0], "a"], ["1", items[1], "b"], ["2", items[0], "b"]]
    lines = "".join(",".join(row[: header.count(",") + 1]) + "\n" for row in rows)
    assert read(save_file(tmp_path, f"{header}\n{lines}")) == [items, items[:1]]


def test_a_question_offers_the_day_of_a_timestamp(tmp_path):
    with pytest.raises(mrtool.InputError, match=r"basket_column=\['customer', 'timestamp:day'\]"):
        read(save_file(tmp_path, HEADER + LINES))


def test_a_question_after_the_sample_offers_the_day_too(tmp_path):
    rows = (f"{n // 2 % 600},2024-05-0{1 + n // 1200} 08:0{n % 2},p{n % 2}\n" for n in range(2400))
    path = save_file(tmp_path, "receipt,time,item\n" + "".join(rows))
    with pytest.raises(mrtool.InputError, match=r"start again; .*\['receipt', 'time:day'\]"):
        read(path)
    assert read(path, basket_column=["receipt", "time:day"]) == [["p0", "p1"]] * 1200
