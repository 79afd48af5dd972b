"""Generated inputs of each shape and format. `scale` is 1 for the large one."""

import bz2
import functools
import gzip
import lzma
import sqlite3
from contextlib import closing

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv, feather, parquet

import mrtool
from benchmarks.workloads import WORK

BASKETS, ROWS = 2_000_000, 500_000
OUT = WORK / "breadth" / "out"
_MAKERS = {}
_PLAIN = csv.WriteOptions(quoting_style="none", quoting_header="none")


def path_of(name, scale):
    """Made at the first call, and kept."""
    path = WORK / "breadth" / f"{scale}" / name
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_name(f"new-{name}")
        _MAKERS[name](partial, scale)
        partial.rename(path)
    return path


def makes(name):
    return lambda maker: _MAKERS.setdefault(name, maker)


@makes("baskets.dat")
def _(path, scale):
    mrtool.generate(path, baskets=int(BASKETS * scale), items=5000, patterns=3000, seed=11)


def lists(scale):
    lines = pa.array(path_of("baskets.dat", scale).read_text().splitlines())
    return pc.split_pattern(lines, " ")


def write_baskets(path, sizes, names):
    offsets = np.append(0, np.cumsum(sizes))
    lines = pc.binary_join(pa.LargeListArray.from_arrays(offsets, names.cast(pa.string())), ",")
    path.write_text("\n".join(lines.to_pylist()) + "\n")


@makes("long-names.csv")
def _(path, scale):
    baskets = lists(scale)[: int(BASKETS * scale) // 8]
    names = pc.binary_join_element_wise(
        "Hand-woven article no. ", baskets.flatten(), " of our own " * 5, ""
    )
    write_baskets(path, pc.list_value_length(baskets), names)


@makes("million-items.csv")
def _(path, scale):
    generator, baskets = np.random.default_rng(1), int(BASKETS * scale) // 2
    sizes = generator.integers(1, 20, baskets)
    ranks = (generator.random(sizes.sum()) ** 3 * 1_100_000 * scale).astype(int)
    write_baskets(
        path, sizes, pc.binary_join_element_wise("sku", pa.array(ranks).cast(pa.string()), "")
    )


@makes("long-baskets.csv")
def _(path, scale):
    generator = np.random.default_rng(2)
    sizes = generator.integers(1, 20, int(BASKETS * scale) // 2)
    sizes[:: len(sizes) // 5] = 100_000
    write_baskets(path, sizes, pa.array((generator.random(sizes.sum()) ** 3 * 200_000).astype(int)))


def order_lines(scale):
    baskets = lists(scale)[: int(BASKETS * scale) // 4]
    orders = pc.list_parent_indices(baskets)
    products = pc.binary_join_element_wise("product ", baskets.flatten(), "")
    return pa.table(
        {"order_id": orders, "product": products, "quantity": np.asarray(orders) % 7 + 1}
    )


makes("orders.csv")(lambda path, scale: csv.write_csv(order_lines(scale), path, _PLAIN))
makes("orders.parquet")(lambda path, scale: parquet.write_table(order_lines(scale), path))
makes("orders.arrow")(lambda path, scale: feather.write_feather(order_lines(scale), path))
makes("lists.parquet")(
    lambda path, scale: parquet.write_table(pa.table({"items": lists(scale)}), path)
)


def rewritten(name, change):
    return lambda path, scale: path.write_bytes(change(path_of(name, scale).read_bytes()))


makes("orders.csv.gz")(rewritten("orders.csv", functools.partial(gzip.compress, compresslevel=3)))
makes("orders.csv.xz")(rewritten("orders.csv", functools.partial(lzma.compress, preset=0)))
makes("orders.csv.zst")(rewritten("orders.csv", lambda x: pa.compress(x, "zstd", asbytes=True)))
makes("orders.csv.bz2")(rewritten("orders.csv", functools.partial(bz2.compress, compresslevel=1)))
makes("orders.csv.lz4")(rewritten("orders.csv", lambda x: pa.compress(x, "lz4", asbytes=True)))
makes("orders-1252.csv")(rewritten("orders.csv", lambda x: x.replace(b"uct ", b"u\xeft ")))
makes("commas.csv")(rewritten("table.csv", lambda x: x.translate(x.maketrans(b",.", b";,"))))
makes("orders-utf16.csv")(rewritten("orders.csv", lambda x: x.decode().encode("utf-16")))
makes("spmf.txt")(
    rewritten(
        "baskets.dat", lambda x: b"".join(b"@ITEM=%d=n%d\n" % (n, n) for n in range(5000)) + x
    )
)


@makes("shuffled.csv")
def _(path, scale):
    lines = order_lines(scale)
    csv.write_csv(lines.take(np.random.default_rng(5).permutation(len(lines))), path, _PLAIN)


@makes("shop.csv")
def _(path, scale):
    lines = order_lines(scale)
    orders = np.asarray(lines["order_id"])
    codes = np.asarray(pc.utf8_slice_codeunits(lines["product"], len("product ")).cast(pa.int64()))
    cells = {
        "order_id": orders,
        "sku": 10_000 + codes,
        "description": lines["product"],
        "quantity": np.where(np.arange(len(orders)) % 50, codes % 3 + 1, -1),
        "price": (codes % 900 + 99) / 100,
        "time": pc.cast(1_700_000_000 + 60 * orders, pa.timestamp("s")),
        "customer_id": orders * 7919 % int(20_011 * scale),
        "country": pa.array(["France", "Germany", "Spain"]).take(orders % 3),
    }
    csv.write_csv(pa.table(cells), path, _PLAIN)


@makes("products.csv")
def _(path, scale):
    names = [f"product {n}" for n in range(5000)]
    csv.write_csv(pa.table({"product": names, "name": [name.upper() for name in names]}), path)


@makes("orders.sqlite")
def _(path, scale):
    rows = zip(*order_lines(scale)[: int(4 * ROWS * scale)].to_pydict().values(), strict=True)
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("create table lines (order_id integer, product text, quantity integer)")
        database.executemany("insert into lines values (?, ?, ?)", rows)


@makes("orders.duckdb")
def _(path, scale):
    import duckdb

    with duckdb.connect(path) as database:
        database.from_arrow(order_lines(scale)).create("lines")


@makes("cells.csv")
def _(path, scale):
    cells = pc.binary_join(lists(scale), ",")
    csv.write_csv(pa.table({"tid": np.arange(len(cells)), "items": cells}), path)


@makes("brackets.csv")
def _(path, scale):
    cells = pc.binary_join_element_wise("['", pc.binary_join(lists(scale), "', '"), "']", "")
    csv.write_csv(pa.table({"tid": np.arange(len(cells)), "items": cells}), path)


def in_parts(suffix, write):
    def make(path, scale):
        path.mkdir(exist_ok=True)
        lines = order_lines(scale)
        for number, part in enumerate(lines.to_batches(len(lines) // int(1000 * scale) + 1)):
            write(pa.table(part), path / f"part-{number:04}.{suffix}")

    return make


@makes("basket-parts")
def _(path, scale):
    path.mkdir(exist_ok=True)
    lines = path_of("baskets.dat", scale).read_text().replace(" ", ",").splitlines(keepends=True)
    for start in range(0, len(lines), 2000):
        (path / f"part-{start:07}.csv").write_text("".join(lines[start : start + 2000]))


makes("csv-parts")(in_parts("csv", functools.partial(csv.write_csv, write_options=_PLAIN)))
makes("parquet-parts")(in_parts("parquet", parquet.write_table))


@makes("lists.jsonl")
def _(path, scale):
    baskets = pa.table({"items": lists(scale)[: int(ROWS * scale)]}).to_pandas()
    baskets.rename_axis("id").reset_index().to_json(path, orient="records", lines=True)


@makes("sparse.arff")
def _(path, scale):
    baskets = lists(scale)[: int(ROWS * scale) // 10].to_pylist()
    rows = (sorted({int(item) % 1000 for item in basket}) for basket in baskets)
    declared = "".join(f"@attribute item{n} {{0,1}}\n" for n in range(1000))
    data = "".join("{" + ", ".join(f"{n} 1" for n in row) + "}\n" for row in rows)
    path.write_text(f"@relation generated\n{declared}@data\n{data}")


@makes("orders.jsonl")
def _(path, scale):
    order_lines(scale)[: int(4 * ROWS * scale)].to_pandas().to_json(
        path, orient="records", lines=True
    )


@makes("orders.json")
def _(path, scale):
    order_lines(scale)[: int(ROWS * scale)].to_pandas().to_json(path, orient="records")


@makes("orders.xlsx")
def _(path, scale):
    order_lines(scale)[: int(ROWS * scale) // 2].to_pandas().to_excel(path, index=False)


@makes("taxonomy.csv")
def _(path, scale):
    path.write_text("item,parent\n" + "".join(f"{n},aisle {n % 500}\n" for n in range(5000)))


@makes("onehot.csv")
def _(path, scale):
    flags = np.random.default_rng(3).random((1000, int(ROWS * scale) // 10), np.float32) < 0.01
    csv.write_csv(
        pa.table({f"item{n}": x.view(np.int8) for n, x in enumerate(flags)}), path, _PLAIN
    )


def table(rows, columns, classes):
    """Half of the columns are numbers and half are names. A few bear on the class."""
    generator = np.random.default_rng(4)
    labels, found = generator.integers(0, classes, rows), {}
    for n in range(columns):
        hints = generator.permutation(classes)[labels] / classes * (n < 8)
        values = hints * 4 + generator.normal(0, 1, rows)
        names = np.array([f"v{k}" for k in range(12)])
        found[f"c{n}"] = values.round(2) if n % 2 else names[(values * 2).astype(int) % 12]
    return pa.table(found | {"label": np.char.add("class", labels.astype(str))})


for name, share, *shape in [("table", 1, 16, 3), ("wide", 0.04, 1000, 3), ("classes", 0.4, 16, 50)]:
    makes(f"{name}.csv")(
        lambda path, scale, share=share, shape=shape: csv.write_csv(
            table(int(ROWS * share * scale), *shape), path, _PLAIN
        )
    )


@makes("table.arff")
def _(path, scale):
    header, _, rows = path_of("table.csv", scale).read_text().partition("\n")
    kinds = ["{" + ",".join(f"v{k}" for k in range(12)) + "}", "numeric"] * 8 + [
        "{class0,class1,class2}"
    ]
    declared = "".join(
        f"@attribute {x} {kind}\n" for x, kind in zip(header.split(","), kinds, strict=True)
    )
    path.write_text(f"@relation generated\n{declared}@data\n{rows}")


@makes("costs.csv")
def _(path, scale):
    path.write_text(",class0,class1,class2\nclass0,0,1,1\nclass1,5,0,1\nclass2,1,1,0\n")


makes("folds.txt")(lambda path, scale: np.savetxt(path, np.arange(ROWS * scale) % 3, "%d"))
makes("baskets.mrt")(lambda path, scale: mrtool.init(path_of("baskets.dat", scale), path))
for learner in ("mrmcar", "boosted"):
    makes(f"{learner}.json")(
        lambda path, scale, learner=learner: mrtool.train(
            path_of("table.csv", 0.1), path, learner=learner
        )
    )
for suffix in ("csv", "jsonl", "fimi", "parquet"):
    makes(f"rules.{suffix}")(
        lambda path, scale: mrtool.mine(
            path_of("baskets.dat", 0.1), support="0.03%", top=int(10**6 * scale), output=path
        )
    )
makes("few-rules.parquet")(
    lambda path, scale: mrtool.mine(
        path_of("baskets.dat", 0.1), support="0.1%", max_length=3, output=path
    )
)
