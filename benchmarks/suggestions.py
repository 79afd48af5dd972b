"""Suggestions: how often they find a hidden item, and how long learning takes, beside EASE.

A random fifth of each shop's baskets is held out, and one item is hidden in each that has two. EASE
gets the penalty that does best on those very baskets. Its matrix is dense, so it is given only the
commonest items of a large shop.
"""

import statistics
import sys

import numpy as np
import pyarrow as pa
from scipy import sparse

import mrtool
from benchmarks.findings import SHOPS, baskets_of, complete_journey
from benchmarks.memory import watched
from benchmarks.timing import MRTOOL, median_seconds
from benchmarks.workloads import PUBLIC_DATA, WORK

MORE_SHOPS = ("fimi/BMS-WebView-1.dat.gz", "fimi/T10I4D100K.dat.gz")
PENALTIES = (3, 30, 100, 300, 1000, 10_000)
MAX_EASE_ITEMS = 5000
MAX_TESTS = 15_000
TOP = 10
SEED = 1
EASE_SCRIPT = """
import sys
import numpy as np, pandas as pd
from scipy import sparse

lines = pd.read_csv(sys.argv[1], usecols=["InvoiceNo", "StockCode", "Quantity"], encoding="latin1")
lines = lines[lines.Quantity > 0]
places = pd.factorize(lines.InvoiceNo)[0], pd.factorize(lines.StockCode)[0]
cells = sparse.csr_matrix((np.ones(len(lines)), places)).sign()
inverse = np.linalg.inv((cells.T @ cells).toarray() + 100 * np.eye(cells.shape[1]))
weights = -inverse / inverse.diagonal()
"""


def divided(path):
    """A shop's history, its test baskets, and the item that was hidden in each of those."""
    offsets, items = baskets_of(path)
    cells = sparse.csr_matrix((np.ones(len(items), np.float32), items, offsets))
    generator = np.random.default_rng(SEED)
    is_test = generator.random(cells.shape[0]) < 0.2
    tests = cells[is_test & (np.diff(offsets) > 1)][:MAX_TESTS]
    places = tests.indptr[:-1] + generator.integers(np.diff(tests.indptr))
    hidden = tests.indices[places]
    tests.data[places] = 0
    tests.eliminate_zeros()
    return cells[~is_test], tests, hidden


def peer_hit_rates(history, tests, hidden):
    """The hit rates of the best-sellers and of EASE."""
    counts = np.asarray(history.sum(axis=0)).ravel()
    items = np.argsort(-counts, kind="stable")[:MAX_EASE_ITEMS]
    history, tests = history[:, items], tests[:, items]

    def hit_rate(scores):
        scores[tests.nonzero()] = -np.inf
        best = items[np.argpartition(-scores, TOP, axis=1)[:, :TOP]]
        return (best == hidden[:, None]).any(axis=1).mean()

    gram = (history.T @ history).toarray()
    inverses = (np.linalg.inv(gram + one * np.eye(len(items), dtype="f")) for one in PENALTIES)
    ease = max(hit_rate(tests @ (-inverse / inverse.diagonal())) for inverse in inverses)
    return hit_rate(np.tile(counts[items], (len(hidden), 1))), ease


def own_hit_rate(history, tests, hidden):
    def table(cells):
        names = pa.array(cells.indices).cast(pa.string())
        return pa.table({"items": pa.ListArray.from_arrays(cells.indptr, names)})

    found = mrtool.recommend(table(history), table(tests), top=TOP)
    baskets, items = (found[name].cast(pa.int64()).to_numpy() for name in ("basket", "item"))
    return (items == hidden[baskets - 1]).sum() / len(hidden)


def time_learning(repeats):
    learn = ["--target", "recommendations", "-o", WORK / "weighted.parquet"]
    path = PUBLIC_DATA / "baskets/OnlineRetail-full.csv.gz"
    if path.exists():
        own = median_seconds([MRTOOL, "mine", path, *learn], repeats)
        peer = median_seconds([sys.executable, "-c", EASE_SCRIPT, path], repeats)
        print(f"\nLearning on Online Retail: {own:.2f} s; EASE {peer:.2f} s; {peer / own:.1f}x")
    for path in complete_journey():
        seconds, peak = watched("mine", path, *learn, "--memory", "1G")
        print(f"Learning on The Complete Journey: {seconds:.2f} s, {peak:.0f} MiB")


def run(options):
    time_learning(options.repeats)
    print(f"\n  {f'Hit rate at {TOP}':28}best-sellers    EASE  mrtool  over EASE")
    ratios = []
    for path in [PUBLIC_DATA / name for name in SHOPS + MORE_SHOPS] + complete_journey():
        if path.exists():
            parts = divided(path)
            best_sellers, ease = peer_hit_rates(*parts)
            own = own_hit_rate(*parts)
            ratios.append(own / ease)
            cells = f"{best_sellers:12.1%}{ease:8.1%}{own:8.1%}{own / ease:11.2f}"
            print(f"  {path.name:28}{cells}", flush=True)
    if ratios:
        print(f"  {'Geometric mean':56}{statistics.geometric_mean(ratios):11.2f}")
    return True
