import math
import random
import tracemalloc
from collections import Counter
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pytest

import mrtool
from mrtool.dataset.items import Names
from mrtool.dataset.parts import BasketPart
from mrtool.engine import LocalRunner, Settings
from mrtool.engine.events import JobFinished
from mrtool.engine.parts import PartWriter, write_part
from mrtool.readers.orders.group import join_order_lines
from tests.support.inputs import as_csv, read, save_file

NAMES = [f"item {n}" for n in range(40)]
TYPES = {
    "items": pa.list_(pa.int32()),
    "basket": pa.large_string(),
    "values": pa.list_(pa.float64()),
    "weight": pa.int64(),
    "time": pa.float64(),
    "position": pa.float64(),
    "bucket": pa.large_string(),
    "scope:shop": pa.large_string(),
}
both_ways = pytest.mark.parametrize("ids_ascend", [True, False])


def random_rows(generator, ids):
    """Return a row for each id. Most rows of an id agree, and the last names are never used."""

    def detail(id, missing, choices):
        usual = choices[len(id) % len(choices)]
        return generator.choices([usual, missing, generator.choice(choices)], [20, 20, 1])[0]

    def row(id):
        items = generator.choices(range(-1, 30, 2), k=generator.choice([0, 1, 1, 2, 9]))
        return {
            "items": items,
            "basket": id,
            "values": [generator.choice([math.nan, 1e16, generator.random()]) for _ in items],
            "weight": detail(id, 3, [3, 4, 1]),
            "time": detail(id, math.nan, [5.0, -1.5, 0.0, math.inf]),
            "position": detail(id, math.nan, [2.0, 1.0, 3.0]),
            "bucket": detail(id, "", ["a", "ab", "é" * 20, "é" * 19 + "è"]),
            "scope:shop": detail(id, "", ["north", "south"]),
        }

    return [row(id) for id in ids]


def plain_join(rows, columns):
    """Return the baskets, the counts of varying columns, and the number of scattered baskets."""
    positions = {}
    for position, row in enumerate(rows):
        positions.setdefault(row["basket"], []).append(position)
    baskets, varying = [], Counter()
    for id, own in positions.items():
        sums = {}
        for row in (rows[position] for position in own):
            for item, value in zip(row["items"], row["values"], strict=True):
                total = sums.setdefault(item, math.nan)
                if not math.isnan(value):
                    sums[item] = value if math.isnan(total) else total + value
        sums.pop(-1, None)
        basket = {"items": [NAMES[item] for item in sums], "basket": id, "values": [*sums.values()]}
        for name in set(columns) - set(basket):
            cells = [rows[position][name] for position in own]
            present = [cell for cell in cells if cell == cell and cell != ""] or cells[:1]
            basket[name] = min(present) if name == "time" else present[0]
            varying[name] += len(set(present)) > 1
        baskets.append({name: basket[name] for name in columns if name != "scope:shop"})
    return baskets, +varying, sum(own[-1] - own[0] >= len(own) for own in positions.values())


def cut(batch, count, generator):
    bounds = sorted(generator.choices(range(len(batch) + 1), k=count - 1))
    return [batch[start:end] for start, end in pairwise([0, *bounds, len(batch)])]


def write_parts(runner, batch, count, generator):
    """Cut a batch at random into parts that have an id map. Parts and batches may be empty."""
    ids = pa.record_batch({"id": np.arange(-1, len(NAMES), dtype=np.int32)})
    id_map = write_part(runner.files, runner.new_path("ids"), ids)
    items = batch["items"]
    local_ids = pa.ListArray.from_arrays(items.offsets, items.values.to_numpy() + 1)
    parts = []
    for rows in cut(batch.set_column(0, "items", local_ids), count, generator):
        writer = PartWriter(runner.files, runner.new_path("lines"), rows.schema)
        for piece in cut(rows, 3, generator):
            writer.write(piece)
        parts.append(BasketPart(writer.commit(), id_map))
    return parts


def join(runner, parts, ids_ascend):
    names = Names.from_iterable(map(str.encode, NAMES))
    return join_order_lines(parts, names, runner, ids_ascend=ids_ascend)


def read_baskets(dataset, runner):
    baskets = []
    for part in dataset.parts:
        ids = part.id_map.load(runner.files)[0]["id"].to_pylist()
        batches = part.data.load(runner.files)
        assert set(batches[0].schema.names) - {"weight"} == {"items", "basket"}
        details = part.details.load(runner.files) if part.details else batches
        for batch, more in zip(batches, details, strict=True):
            for row, rest in zip(batch.to_pylist(), more.to_pylist(), strict=True):
                names = [dataset.names[ids[item]] for item in row["items"]]
                baskets.append(row | rest | {"items": names})
    return baskets


def as_text(baskets):
    """Return baskets in a form in which NaN equals NaN."""
    return [repr(sorted(basket.items())) for basket in baskets]


def check_join(rows, columns, part_count, generator, ids_ascend, **options):
    batch = pa.RecordBatch.from_pylist(rows, pa.schema({name: TYPES[name] for name in columns}))
    expected, varying, scattered = plain_join(rows, columns)
    events = []
    with LocalRunner(Settings.from_options(**options), [events.append]) as runner:
        joined = join(runner, write_parts(runner, batch, part_count, generator), ids_ascend)
        assert as_text(read_baskets(joined.dataset, runner)) == as_text(expected)
    assert (dict(joined.varying), joined.rows_joined) == (dict(varying), scattered)
    if "weight" not in columns:
        names = [name.decode() for name in joined.dataset.names]
        counts = Counter(item for basket in expected for item in basket["items"])
        assert dict(zip(names, joined.dataset.counts, strict=True)) == counts
        assert joined.dataset.lengths == Counter(len(basket["items"]) for basket in expected)
    if ids_ascend and rows:
        assert [event.name for event in events if isinstance(event, JobFinished)] == ["join"]


@pytest.mark.oracle
@both_ways
@pytest.mark.parametrize("seed", range(12))
def test_the_join_agrees_with_plain_python(seed, ids_ascend):
    generator = random.Random(seed)
    ids = []
    for number in range([1, 6, 500][seed % 3]):
        length = generator.choice([1, 2, 3, 5] if number > 3 else [1, 700, 1500])
        ids += [generator.choice(["", "é", "x" * 30]) + str(number or "")] * length
    if not ids_ascend:
        ids += generator.sample(ids, len(ids) // 10)
        ids.insert(generator.randrange(len(ids)), "one in between")
        if seed % 4 == 0:
            generator.shuffle(ids)
    optional = list(TYPES)[2:]
    columns = ["items", "basket", *generator.sample(optional, [6, 0, 3, 6][seed % 4])]
    options = {
        "memory": "1G" if seed > 8 else "1M",
        "split_size": generator.choice(["1K", "1M"]),
        "reducers": generator.choice([None, 1, 3]),
        "workers": 3 if seed == 8 else 1,
    }
    part_count = generator.choice([1, 5, 40])
    check_join(random_rows(generator, ids), columns, part_count, generator, ids_ascend, **options)


@both_ways
@pytest.mark.parametrize("ids", ["", "a", "aaaaaaaa", "abcdefgh", "aabbbbbbcdd"])
def test_parts_may_end_anywhere(ids, ids_ascend):
    generator = random.Random(0)
    rows = random_rows(generator, ids)
    check_join(rows, list(TYPES), 30, generator, ids_ascend, workers=1, split_size="1K")


@both_ways
def test_an_id_may_have_more_rows_than_fit_in_memory(ids_ascend):
    count, budget_bytes = 400_000, 4 * 2**20
    offsets = np.arange(count + 1, dtype=np.int32)
    columns = {
        "items": pa.ListArray.from_arrays(offsets, offsets[:-1] % 2),
        "basket": pa.repeat(pa.scalar("a", pa.large_string()), count),
        "values": pa.ListArray.from_arrays(offsets, np.ones(count)),
        "time": np.where(offsets[:-1] == 7, 1.0, 2.0),
    }
    with LocalRunner(Settings(workers=1, memory_bytes=budget_bytes)) as runner:
        parts = write_parts(runner, pa.record_batch(columns), 40, random.Random(0))
        join(runner, parts[:2], ids_ascend)  # so that imports are not measured
        tracemalloc.start()
        try:
            joined = join(runner, parts, ids_ascend)
            _, peak_bytes = tracemalloc.get_traced_memory()
        finally:
            tracemalloc.stop()
        assert read_baskets(joined.dataset, runner) == [
            {"items": NAMES[:2], "basket": "a", "values": [count / 2] * 2, "time": 1.0}
        ]
    assert (joined.varying, joined.rows_joined) == ({"time": 1}, 0)
    assert peak_bytes < budget_bytes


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


def test_orders_with_weights_join_those_without(tmp_path):
    weighted, plain = tmp_path / "weighted", tmp_path / "plain"
    mrtool.init(
        save_file(tmp_path, "order_id,item,n\n1,tea,2\n1,jam,2\n"), weighted, weight_column="n"
    )
    mrtool.init(save_file(tmp_path, "order_id,item\n2,tea\n2,egg\n"), plain)
    assert read([weighted, plain]) == [["tea", "jam"], ["tea", "jam"], ["tea", "egg"]]
    assert read([plain, weighted]) == [["tea", "egg"], ["tea", "jam"], ["tea", "jam"]]
