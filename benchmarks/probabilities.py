"""The learners' log loss, AUC and training time on real tables, beside the peers' figures.

A folder of tables has `table-peers.tsv`, each table in `tables`, and its folds in `folds/tables`.
Every figure is a mean over the folds. Training runs in this process, and its time is CPU time.
"""

import csv
import re
import statistics
import time
from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from benchmarks.workloads import PUBLIC_DATA
from mrtool.api.run import start_run
from mrtool.classifier.data.read import read_examples
from mrtool.classifier.data.rows import InMemoryRows
from mrtool.classifier.predict import Predictor
from mrtool.classifier.train import train_models
from mrtool.jit import compile_missing
from mrtool.options.learners import TrainingOptions
from mrtool.options.read import ReadOptions
from mrtool.options.run import RunOptions

DEFAULT_LEARNERS = "mrmcar,compact:10,compact,boosted"
PEERS = {"base rate": "base", "tree of 11 leaves": "tree", "EBM": "EBM", "LightGBM": "LightGBM"}
LABELS = {"hmeq": "BAD", "fraud": "FraudFound_P", "amazon-access": "ACTION"}
"""The label of any other table is its last column."""
ROW_NUMBERS = {"fraud": "PolicyNumber"}
"""The peers were not given these columns."""
MIN_PROBABILITY = 1e-6
MEMORY_BYTES = 1 << 30


class Figures(NamedTuple):
    log_loss: float
    auc: float
    error: float
    rules: float
    conditions_per_rule: float
    seconds: float


def read_peers(folder):
    """The log loss of each peer on each table."""
    peers = defaultdict(dict)
    with open(folder / "table-peers.tsv") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            peers[row["table"]][row["model"]] = float(row["log_loss"])
    return peers


def read_table(folder, name):
    """A table's schema, its rows and their folds."""
    [path] = [*folder.glob(f"tables/{name}.*")] or folder.glob(f"uci/{name}.csv")
    with start_run(RunOptions(workers=1)) as runner:
        examples = read_examples(path, LABELS.get(name), ReadOptions(), runner)
        schema, block = examples.schema, examples.load()
    is_kept = [feature.name != ROW_NUMBERS.get(name) for feature in schema.numeric]
    features = tuple(one for one in schema.features if one.name != ROW_NUMBERS.get(name))
    block = block._replace(numbers=block.numbers[np.array(is_kept, bool)])
    return (
        replace(schema, features=features),
        block,
        np.loadtxt(folder / f"folds/tables/{name}.txt"),
    )


def area_under_roc(risks, is_positive):
    negatives, positives = np.sort(risks[~is_positive]), risks[is_positive]
    below = sum(np.searchsorted(negatives, positives, side).mean() for side in ("left", "right"))
    return below / (2 * len(negatives))


def fold_figures(schema, train, test, training):
    started = time.process_time()
    [model] = train_models(InMemoryRows(train, MEMORY_BYTES), schema, [training])
    seconds = time.process_time() - started
    pieces = [piece for _, piece in Predictor(model, explains=False).predict(test, MEMORY_BYTES)]
    probabilities = np.vstack([piece.probabilities[piece.outcomes] for piece in pieces])
    labels = np.concatenate([piece.labels[piece.outcomes] for piece in pieces])
    of_truth = np.maximum(probabilities[np.arange(test.size), test.labels], MIN_PROBABILITY)
    is_binary = len(schema.classes) == 2
    return Figures(
        log_loss=-np.log(of_truth).mean(),
        auc=area_under_roc(probabilities[:, 1], test.labels == 1) if is_binary else np.nan,
        error=(labels != test.labels).mean(),
        rules=model.size,
        conditions_per_rule=sum(len(rule.antecedent) for rule in model.rules) / max(model.size, 1),
        seconds=seconds,
    )


def cross_validated(schema, block, folds, training):
    results = []
    for fold in np.unique(folds):
        train, test = (block.take(np.flatnonzero(rows)) for rows in (folds != fold, folds == fold))
        results.append(fold_figures(schema, train, test, training))
    return Figures(*np.mean(results, axis=0))


def ratio_cells(ratios):
    return "".join(f"{ratios[peer]:9.3f}" if peer in ratios else " " * 9 for peer in PEERS)


def report_learner(setting, tables, peers):
    """Print a setting's figures, and tell whether it is nowhere worse than the base rate."""
    learner, _, rules = setting.partition(":")
    training = TrainingOptions.from_options(learner=learner, rules=int(rules) if rules else None)
    print(f"\n{setting:16} log loss    AUC  error  rules length seconds", end="")
    print("".join(f"{'/' + name:>9}" for name in PEERS.values()))
    groups = defaultdict(lambda: defaultdict(list))
    for name, (schema, block, folds) in tables.items():
        figures = cross_validated(schema, block, folds, training)
        ratios = {peer: figures.log_loss / loss for peer, loss in peers[name].items()}
        cells = "{:9.4f}{:7.3f}{:7.2%}{:7.0f}{:7.1f}{:8.2f}".format(*figures).replace("nan", "   ")
        print(f"  {name:14}{cells}{ratio_cells(ratios)}", flush=True)
        for group in ("two classes" if len(schema.classes) == 2 else "many classes", "all tables"):
            for peer, ratio in ratios.items():
                groups[group][peer].append(ratio)
    for group, ratios in sorted(groups.items(), reverse=True):
        size = len(ratios["base rate"])
        complete = {peer: values for peer, values in ratios.items() if len(values) == size}
        means = {peer: statistics.geometric_mean(values) for peer, values in complete.items()}
        print(f"  {'geometric mean, ' + group:59}{ratio_cells(means)}")
    return max(groups["all tables"]["base rate"], default=0) <= 1


def run(options):
    folder = options.tables or PUBLIC_DATA
    if not (folder / "table-peers.tsv").exists():
        print("\nProbabilities are skipped: the public data is not at hand")
        return True
    compile_missing()
    peers = read_peers(folder)
    tables = {name: read_table(folder, name) for name in peers if re.search(options.only, name)}
    outcomes = [report_learner(setting, tables, peers) for setting in options.learners.split(",")]
    return all(outcomes)
