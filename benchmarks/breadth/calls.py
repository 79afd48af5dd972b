"""Cases that have no plain command: data in memory, a pipe, and the simulator's options.

Each is a pair of functions, ours and its baseline. Given a scale, one loads its input and gives
the call to time.
"""

from functools import partial

import pandas as pd
import polars as pl
import pyarrow as pa
from pyarrow import csv

import mrtool
from benchmarks.breadth.inputs import OUT, ROWS, lists, order_lines, path_of
from benchmarks.timing import MRTOOL, timed
from mrtool.tui.load import load


def init(make):
    return lambda scale: partial(mrtool.init, make(scale), OUT / "out.mrt")


def from_memory(make, name):
    return init(make), init(partial(path_of, name))


def frame(name, scale):
    return pd.read_csv(path_of(name, scale))


def orders(kind):
    return from_memory(lambda x: order_lines(x).to_pandas().astype({"product": kind}), "orders.csv")


def flags(kind):
    return from_memory(lambda scale: frame("onehot.csv", scale).astype(kind), "onehot.csv")


def piped(is_piped, scale):
    path = path_of("orders.csv", scale)
    command = [MRTOOL, "init", "-" if is_piped else path, "-o", OUT / "out.mrt"]
    return partial(timed, command, input=path.read_bytes() if is_piped else None)


def fitting(scale):
    table = frame("table.csv", scale)
    return partial(mrtool.RuleClassifier().fit, table, table.pop("label"))


def predicting(scale):
    return partial(fitting(scale)().predict, frame("table.csv", scale).drop(columns="label"))


def result(use):
    return lambda scale: partial(use, mrtool.mine(path_of("baskets.mrt", scale), support="0.03%"))


def simulated(*words):
    def command(scale):
        plain = ["simulate", "--example", "wordcount", "--nodes", 50, "--scale", 1000 * scale]
        return partial(timed, [MRTOOL, *plain, *words])

    return command


PLAIN = simulated()
CALLS = {
    "Data in memory, against `init` on its file": {
        "pandas, order lines": orders("str"),
        "The same, as objects": orders(object),
        "The same, as categories": orders("category"),
        "Arrow, order lines": from_memory(order_lines, "orders.csv"),
        "Polars, order lines": from_memory(lambda x: pl.from_arrow(order_lines(x)), "orders.csv"),
        "A list of dicts": from_memory(
            lambda scale: order_lines(scale)[: int(4 * ROWS * scale)].to_pylist(), "orders.jsonl"
        ),
        "A list of baskets": from_memory(lambda scale: lists(scale).to_pylist(), "baskets.dat"),
        "pandas, a column of lists": from_memory(
            lambda scale: pd.DataFrame({"items": lists(scale).to_pylist()}), "lists.parquet"
        ),
        "pandas, one-hot": flags(bool),
        "The same, sparse": flags(pd.SparseDtype(bool)),
        "pandas, a table": from_memory(partial(frame, "table.csv"), "table.csv"),
        "Standard input": (partial(piped, True), partial(piped, False)),
    },
    "Other calls": {
        "`RuleClassifier.fit`, against `train`": (
            fitting,
            lambda scale: partial(mrtool.train, path_of("table.csv", scale)),
        ),
        "Its `predict`, against `predict`": (
            predicting,
            lambda x: partial(mrtool.predict, path_of("mrmcar.json", x), path_of("table.csv", x)),
        ),
        "Looping over a result, against Arrow's `to_pylist`": (
            result(list),
            result(lambda found: pa.table(found).to_pylist()),
        ),
        "Opening a million rules for `view`, against `read_csv`": (
            lambda scale: partial(load, str(path_of("rules.csv", scale))),
            lambda scale: partial(csv.read_csv, path_of("rules.csv", scale)),
        ),
    },
    "Options of `simulate`, against the run without": {
        "A sweep of four": (simulated("--set", "ioSortMb=50,100,150,200"), PLAIN),
        "`--timeline`": (simulated("--timeline", OUT / "out.csv"), PLAIN),
        "`--events`": (simulated("--events", OUT / "out.jsonl"), PLAIN),
        "A report": (simulated("-o", OUT / "out.html"), PLAIN),
    },
}
