import random

import pytest

import mrtool
from mrtool.engine.events import JobFinished
from tests.support.inputs import as_csv, read, save_file


@pytest.mark.oracle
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
    path = save_file(tmp_path, as_csv([["shop", "what", "receipt", "note"], *rows]))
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
    path = save_file(tmp_path, "order_id,item\n" + "".join(lines))
    profile = mrtool.init(path, tmp_path / "shop", memory="2M", listeners=[events.append])
    assert (profile.baskets, profile.min_length, profile.max_length) == (orders, 2, 2)
    jobs = {event.name: event.counters for event in events if isinstance(event, JobFinished)}
    assert jobs["group"]["REDUCE_SHUFFLE_BYTES"] > 2 * 2**21


def test_orders_may_span_files_and_datasets(tmp_path):
    parts = [
        save_file(tmp_path, "order_id,item\nÖ1,tea\n2,jam\n".encode("cp1252"), "a.csv"),
        save_file(tmp_path, "", "b.csv"),
        save_file(tmp_path, "Item;Order ID;Note\negg;O\u03081;x\n", "c.csv"),
        save_file(tmp_path, "2,egg\n3,tea\n", "d.csv"),
    ]
    expected = [("Ö1", ["tea", "egg"]), ("2", ["jam", "egg"]), ("3", ["tea"])]
    assert read(parts, keep_ids=True) == expected
    mrtool.init(parts[:3], tmp_path / "first")
    last = save_file(tmp_path, "order_id,item\n2,egg\n3,tea\n")
    assert read([tmp_path / "first", last], keep_ids=True) == expected
    assert read(tmp_path / "first", keep_ids=True) == [expected[0], ("2", ["jam"])]
