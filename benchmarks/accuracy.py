"""The learners' errors on public data, and the time to cross-validate beside a random forest."""

import csv
import json
import statistics
import sys
from collections import defaultdict

import numpy as np

from benchmarks.timing import MRTOOL, timed
from benchmarks.workloads import PUBLIC_DATA, WORK
from mrtool.api.run import start_run
from mrtool.classifier.data.read import read_examples
from mrtool.options.learners import LEARNERS
from mrtool.options.read import ReadOptions
from mrtool.options.run import RunOptions

GROUPS = ("uci", "thesis")
LABELS = {("uci", "wine"): ["--label", "1"]}
FOREST_SCRIPT = """
import sys
import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import PredefinedSplit, cross_val_predict

errors = []
for arrays in map(np.load, sys.argv[1:]):
    rows, labels, split = arrays["rows"], arrays["labels"], PredefinedSplit(arrays["folds"])
    forest = RandomForestClassifier(200, random_state=0)
    errors.append((cross_val_predict(forest, rows, labels, cv=split, n_jobs=-1) != labels).mean())
print(np.mean(errors))
"""


def sets_of(group):
    """Each set's file, its fold file, and the options that it needs."""
    return [
        (PUBLIC_DATA / group / f"{folds.stem}.arff", folds, LABELS.get((group, folds.stem), []))
        for folds in sorted((PUBLIC_DATA / "folds" / group).glob("*.txt"))
    ]


def cross_validated(group, *settings, given_folds=True):
    """The total seconds, and the means of the error and of the number of rules."""
    seconds, results = 0, []
    for path, folds, options in sets_of(group):
        method = ["--fold-file", folds] if given_folds else ["--seed", 1]
        own, done = timed(
            [MRTOOL, "evaluate", path, *method, *options, *settings, "--format", "json"]
        )
        seconds += own
        results.append(json.loads(done.stdout))
    means = (statistics.mean(one[name] for one in results) for name in ("error_rate", "mean_rules"))
    return seconds, *means


def run_errors(options):
    if not sets_of("uci"):
        print("\nAccuracy is skipped: the public data is not at hand")
        return True
    print(f"\nMean error and rules\n  {'':28}24 raw sets   20 thesis sets")
    rows = {(name, folds): ["--learner", name] for folds in (True, False) for name in LEARNERS}
    for (name, given_folds), settings in rows.items():
        found = [cross_validated(group, *settings, given_folds=given_folds) for group in GROUPS]
        cells = "  ".join(f"{100 * error:6.2f} ({rules:3.0f})" for _, error, rules in found)
        print(f"  {name + ('' if given_folds else ', other folds'):28}{cells}", flush=True)
    _, error, rules = cross_validated("thesis", "--support", "2%", "--confidence", "40%")
    print(f"  {'mrmcar at 2% and 40%':42}{100 * error:6.2f} ({rules:3.0f})")
    peers = defaultdict(lambda: defaultdict(list))
    with open(PUBLIC_DATA / "classifier-peers.tsv") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            peers[row["learner"]][row["group"]].append(float(row["error"]))
    for name, errors in peers.items():
        print(f"  {name:28}" + "".join(f"{statistics.mean(errors[x]):6.2f}{'':8}" for x in GROUPS))
    return True


def as_arrays(path, folds, options):
    """The forest gets its numbers and one-hot columns ready made."""
    with start_run(RunOptions()) as runner:
        block = read_examples(path, options[1] if options else None, ReadOptions(), runner).load()
    flags = [codes == code for codes in block.codes for code in np.unique(codes)]
    rows, saved = np.vstack([block.numbers, *flags]).T, WORK / f"{path.stem}.npz"
    np.savez(saved, rows=rows, labels=block.labels, folds=np.loadtxt(folds))
    return saved


def run_forest(options):
    if not sets_of("uci"):
        print("\nThe forest is skipped: the public data is not at hand")
        return True
    ours, error, _ = cross_validated("uci", "--learner", "boosted")
    paths = [as_arrays(*one) for one in sets_of("uci")]
    theirs, done = timed([sys.executable, "-c", FOREST_SCRIPT, *paths])
    print("\nCross-validating the 24 raw sets")
    print(f"  {'boosted, 24 processes':28}{ours:6.1f} s        error {error:.2%}")
    print(f"  {'200 trees, one script':28}{theirs:6.1f} s {theirs / ours:5.1f}x", end="")
    print(f" error {float(done.stdout):.2%}", flush=True)
    return True
