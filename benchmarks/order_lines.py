"""Reading order lines: beside PyArrow's CSV reader, and beside a pandas and mlxtend script."""

import json
import shutil
import statistics
import subprocess
import sys
import time
from contextlib import suppress

import numpy as np
import psutil
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from benchmarks.timing import MRTOOL, median_seconds, timed
from benchmarks.workloads import PUBLIC_DATA, WORK

TEXT_BYTES = 10**9
PRODUCTS, LINES_PER_ORDER, BLOCK_ROWS = 50_000, 10, 10**6
# The name of each file, its columns, about the bytes in a row, and whether it is shuffled.
FILES = [
    ("a till's export", ["order_id", "time", "item", "quantity", "price"], 48, False),
    ("the same, shuffled", ["order_id", "time", "item", "quantity", "price"], 48, True),
    ("two columns, shuffled", ["order_id", "item"], 21, True),
]
READ_CSV = "import sys; from pyarrow import csv; csv.read_csv(sys.argv[1])"
PANDAS_SCRIPT = """
import sys
import pandas as pd
from mlxtend.frequent_patterns import association_rules, fpgrowth
from mlxtend.preprocessing import TransactionEncoder

lines = pd.read_csv(sys.argv[1], usecols=["InvoiceNo", "StockCode"], dtype=str)
baskets = lines.groupby("InvoiceNo")["StockCode"].agg(list).tolist()
encoder = TransactionEncoder().fit(baskets)
onehot = pd.DataFrame(encoder.transform(baskets), columns=encoder.columns_)
itemsets = fpgrowth(onehot, min_support=0.005, use_colnames=True)
# A hair under a half, so that rounding loses no rule that is exactly on it.
rules = association_rules(itemsets, metric="confidence", min_threshold=0.5 - 1e-9)
for left, right, support in zip(rules.antecedents, rules.consequents, rules.support):
    print(sorted(left), sorted(right), round(support * len(baskets)))
"""


def write_order_lines(path, columns, rows, is_shuffled):
    """Write the file, and give its number of orders and its commonest item's."""
    generator = np.random.default_rng(0)
    names = pa.array([f"product {n}" for n in range(PRODUCTS)])
    seen, has_first = np.zeros((2, rows // LINES_PER_ORDER), bool)
    with open(path, "wb") as file:
        file.write(",".join(columns).encode() + b"\n")
        for start in range(0, rows, BLOCK_ROWS):
            size = min(BLOCK_ROWS, rows - start)
            if is_shuffled:
                orders = generator.integers(0, len(seen), size)
            else:
                block = start // LINES_PER_ORDER, (start + size) // LINES_PER_ORDER
                orders = np.sort(generator.integers(*block, size))
            products = (PRODUCTS ** generator.random(size)).astype(int) - 1
            seen[orders] = has_first[orders[products == 0]] = True
            cells = {
                "order_id": 10**7 + orders,
                "time": pc.cast(1_700_000_000 + 10 * orders, pa.timestamp("s")),
                "item": names.take(products),
                "quantity": generator.integers(1, 5, size),
                "price": (products % 900 + 99) / 100,
            }
            options = csv.WriteOptions(include_header=False, quoting_style="none")
            csv.write_csv(pa.table(cells).select(columns), file, options)
    return int(seen.sum()), int(has_first.sum())


def run_order_lines(options):
    path, dataset, agree = WORK / "order_lines.csv", WORK / "order_lines.mrt", True
    print(f"\n1 GB of order lines to a dataset\n  {'':24}  mrtool  read_csv  times as long")
    for name, columns, row_bytes, is_shuffled in FILES:
        expected = write_order_lines(path, columns, TEXT_BYTES // row_bytes, is_shuffled)
        command = [MRTOOL, "init", path, "-o", dataset, "--format", "json", "--quiet"]
        runs = [timed(command) for _ in range(options.repeats)]
        ours = statistics.median(seconds for seconds, _ in runs)
        theirs = median_seconds([sys.executable, "-c", READ_CSV, path], options.repeats)
        profile = json.loads(runs[0][1].stdout)
        is_right = (profile["baskets"], profile["commonest"][0]["count"]) == expected
        print(f"  {name:24}{ours:6.2f} s{theirs:8.2f} s{ours / theirs:8.1f}x  ", end="")
        print("agrees" if is_right else "DISAGREES", flush=True)
        agree &= is_right
    path.unlink()
    shutil.rmtree(dataset)
    return agree


def peak_mib(command):
    """Of all processes together. A page that they share is counted once."""
    process, peak = psutil.Popen(list(map(str, command)), stdout=subprocess.DEVNULL), 0
    while process.poll() is None:
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(one.memory_full_info().pss for one in family))
        time.sleep(0.01)
    return peak / 2**20


def run_online_retail(options):
    path = PUBLIC_DATA / "baskets" / "OnlineRetail-full.csv.gz"
    if not path.exists():
        print(f"\nOnline Retail is skipped: {path} is not at hand")
        return True
    columns = ["--basket-column", "InvoiceNo", "--item-column", "StockCode", "--returns", "keep"]
    mine = [MRTOOL, "mine", path, *columns, "--support", "0.5%", "--format", "jsonl", "--quiet"]
    script = [sys.executable, "-c", PANDAS_SCRIPT, path]
    ours, (theirs, expected) = median_seconds(mine, options.repeats), timed(script)
    found = [
        f"{sorted(rule['antecedent'])} {sorted(rule['consequent'])} {rule['count']}"
        for rule in map(json.loads, timed(mine)[1].stdout.splitlines())
    ]
    agree = sorted(found) == sorted(expected.stdout.decode().splitlines())
    our_mib, their_mib = peak_mib(mine), peak_mib(script)
    print(f"\nOnline Retail, from the file to {len(found):,} rules at 0.5%")
    print(f"  {'mrtool':18}{ours:7.2f} s {'':7}{our_mib:6.0f} MiB")
    print(f"  {'pandas + mlxtend':18}{theirs:7.2f} s {theirs / ours:6.1f}x", end="")
    print(f"{their_mib:6.0f} MiB {their_mib / our_mib:5.1f}x  ", end="")
    print("agrees" if agree else "DISAGREES", flush=True)
    return agree
