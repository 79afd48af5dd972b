"""Training, predicting and updating: beside pyarc, PyArrow, and training afresh."""

import json
import shutil
import sys

import numpy as np
import pyarrow as pa
from pyarrow import csv

from benchmarks.memory import watched
from benchmarks.timing import MRTOOL, median_seconds, timed
from benchmarks.workloads import PUBLIC_DATA, ROOT, WORK
from mrtool.options.learners import LEARNERS

THRESHOLDS = ["--support", "1%", "--confidence", "50%"]
PYARC_LENGTH = 3  # with more, pyarc takes minutes
BLOCK_ROWS = 500_000
COPY_CSV = (
    "import sys; from pyarrow import csv; csv.write_csv(csv.read_csv(sys.argv[1]), sys.argv[2])"
)
PYARC_SCRIPT = """
import json, sys, time
import numpy as np, pandas as pd
from pyarc import CBA, TransactionDB

table = pd.read_csv(sys.argv[1])
for column in json.load(open(sys.argv[2]))["columns"]:
    if column.get("cuts"):
        table[column["name"]] = np.searchsorted(column["cuts"], table[column["name"]])
    elif "cuts" in column:
        del table[column["name"]]
rows = TransactionDB.from_DataFrame(table.astype(str))
started = time.perf_counter()
CBA(support=0.01, confidence=0.5, maxlen=int(sys.argv[3]) + 1, algorithm="m1").fit(rows)
print(time.perf_counter() - started)
"""


def write_table(path, rows, seed=0):
    """Six numeric and eight nominal columns, which depend on one of 40 kinds of row."""
    shapes, random = np.random.default_rng(0), np.random.default_rng([1, seed])
    means, usual = shapes.normal(size=(40, 6)), shapes.integers(0, 6, (40, 8))
    names, labels = pa.array([f"value {n}" for n in range(12)]), pa.array(["no", "maybe", "yes"])
    with open(path, "wb") as file:
        for start in range(0, rows, BLOCK_ROWS):
            kinds = random.integers(0, 40, min(BLOCK_ROWS, rows - start))
            numbers = (50 + 15 * (means[kinds] + random.normal(size=(len(kinds), 6)))).round(1)
            is_odd, odd = (
                random.random((len(kinds), 8)) < 0.4,
                random.integers(0, 12, (len(kinds), 8)),
            )
            columns = {f"x{n}": column for n, column in enumerate(numbers.T)}
            codes = np.where(is_odd, odd, usual[kinds])
            columns |= {f"c{n}": names.take(column) for n, column in enumerate(codes.T)}
            columns["label"] = labels.take((kinds + (numbers[:, 0] > 70)) % 3)
            options = csv.WriteOptions(include_header=not start, quoting_style="none")
            csv.write_csv(pa.table(columns), file, options)


def run_pyarc(options):
    path, model = PUBLIC_DATA / "uci" / "adult.csv", WORK / "model.json"
    if not path.exists():
        print(f"\npyarc is skipped: {path} is not at hand")
        return True
    command = [MRTOOL, "classify", "train", path, *THRESHOLDS, "--max-length", PYARC_LENGTH]
    ours = median_seconds([*command, "-o", model], options.repeats)
    theirs = float(timed([sys.executable, "-c", PYARC_SCRIPT, path, model, PYARC_LENGTH])[1].stdout)
    print(f"\nTraining on adult at 1% and 50%, with up to {PYARC_LENGTH} conditions")
    print(f"  mrmcar {ours:.2f} s, pyarc {theirs:.1f} s, {theirs / ours:.0f}x", flush=True)
    return True


def run_predict(options):
    path, model, output = WORK / "table.csv", WORK / "model.json", WORK / "predictions.csv"
    write_table(path, 10**6)
    theirs = median_seconds([sys.executable, "-c", COPY_CSV, path, output], options.repeats)
    print(f"\nPredicting a million rows, CSV to CSV. PyArrow copies them in {theirs:.2f} s.")
    write_table(few := WORK / "few.csv", 50_000, seed=1)
    for learner in LEARNERS:
        timed([MRTOOL, "classify", "train", few, "--learner", learner, "-o", model])
        command = [MRTOOL, "classify", "predict", model, path, "-o", output]
        ours = median_seconds(command, options.repeats)
        print(f"  {learner:10}{ours:6.2f} s {ours / theirs:5.1f} times as long", flush=True)
    for file in (path, few, output):
        file.unlink()
    return True


def run_training(options):
    path, model = WORK / "table.csv", WORK / "model.json"
    write_table(path, 3_400_000)
    small = watched("classify", "train", ROOT / "fixtures/customers.csv", "-o", model)[1]
    print(f"\n3.4 million rows under --memory 256M, above the {small:.0f} MiB of a small run")
    settings = {"mrmcar at 1% and 50%": THRESHOLDS} | {x: ["--learner", x] for x in LEARNERS}
    for name, own in settings.items():
        seconds, peak = watched("classify", "train", path, *own, "--memory", "256M", "-o", model)
        print(f"  {name:22}{seconds:6.1f} s {peak - small:5.0f} MiB", flush=True)
    path.unlink()
    return True


def run_update(options):
    path, more, agree = WORK / "table.csv", WORK / "more.csv", True
    model, whole, dataset = WORK / "model.json", WORK / "whole.json", WORK / "table.mrt"
    print(f"\nAdding 1% of rows\n  {'':38}afresh   update   share")
    for name, rows, settings in [
        ("20M rows, left to itself", 20_000_000, []),
        ("20M rows at 1% and 50%", 20_000_000, THRESHOLDS),
        ("3.4M rows at 0.02% and 50%", 3_400_000, ["--support", "0.02%", "--confidence", "50%"]),
    ]:
        write_table(path, rows)
        write_table(more, rows // 100, seed=1)
        afresh = timed([MRTOOL, "classify", "train", path, *settings, "--updatable", "-o", model])[
            0
        ]
        update = timed([MRTOOL, "classify", "update", model, more])[0]
        timed([MRTOOL, "classify", "train", path, more, "--like", model, "-o", whole])
        is_same = json.loads(model.read_text())["rules"] == json.loads(whole.read_text())["rules"]
        print(f"  {name:36}{afresh:6.1f} s{update:7.1f} s{update / afresh:7.2f}  ", end="")
        print("agrees" if is_same else "DISAGREES", flush=True)
        agree &= is_same
    afresh, update = (
        timed([MRTOOL, "init", x, "-o", dataset, "--append"])[0] for x in (path, more)
    )
    print(f"  {'init --append, 3.4M rows':36}{afresh:6.1f} s{update:7.1f} s{update / afresh:7.2f}")
    shutil.rmtree(dataset)
    for file in (path, more, WORK / "model.json.store"):
        file.unlink()
    return agree
