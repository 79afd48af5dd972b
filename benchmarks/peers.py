"""One run of a peer: `python peers.py PEER FILE MIN_COUNT TARGET [CONFIDENCE OUTPUT]`.

For itemsets it prints JSON: the seconds of the library's call alone, and how many itemsets have
each size and count. For rules it is the whole script that a user of mlxtend would write.
"""

import csv
import json
import math
import sys
import time
from collections import Counter


def read_baskets(path):
    with open(path) as file:
        return [list(map(int, line.split())) for line in file]


def pyfim(algorithm, path, min_count, target):
    import fim

    baskets = read_baskets(path)
    if target == "rules":
        started, options = time.perf_counter(), {"conf": 50, "mode": "o", "report": "aC"}
        rules = getattr(fim, algorithm)(baskets, target="r", supp=-min_count, **options)
        seconds = time.perf_counter() - started
        # It also gives rules with nothing on the left.
        return seconds, Counter((len(left) + 1, count) for _, left, count, _ in rules if left)
    letter, started = {"itemsets": "s", "closed": "c", "maximal": "m"}[target], time.perf_counter()
    spectrum = getattr(fim, algorithm)(baskets, target=letter, supp=-min_count, report="#")
    seconds, everywhere = time.perf_counter() - started, set(baskets[0]).intersection(*baskets)
    # It leaves out the itemsets that are in every basket.
    for size in range(1, len(everywhere) + 1) if target == "itemsets" else ():
        spectrum[size, len(baskets)] = math.comb(len(everywhere), size)
    return seconds, spectrum


def efficient_apriori(path, min_count):
    from efficient_apriori import itemsets_from_transactions

    baskets = list(map(tuple, read_baskets(path)))
    started = time.perf_counter()
    levels, _ = itemsets_from_transactions(baskets, (min_count - 0.5) / len(baskets), max_length=99)
    seconds = time.perf_counter() - started
    return seconds, Counter((size, n) for size, level in levels.items() for n in level.values())


def one_hot(baskets):
    """A sparse frame, since a dense one of the larger workload would take 100 GB."""
    import numpy as np
    import pandas as pd
    from scipy.sparse import csr_array

    items = np.concatenate(baskets)
    offsets = np.cumsum([0, *map(len, baskets)])
    matrix = csr_array((np.ones(len(items), bool), items, offsets))
    if matrix.shape[0] * matrix.shape[1] < 10**9:
        return pd.DataFrame(matrix.toarray()).rename(columns=str)
    return pd.DataFrame.sparse.from_spmatrix(matrix).rename(columns=str)


def on_frame(mine, path, min_count):
    frame = one_hot(read_baskets(path))
    started = time.perf_counter()
    found = mine(frame, min_support=(min_count - 0.5) / len(frame))
    seconds = time.perf_counter() - started
    counts = (found["support"] * len(frame)).round().astype(int).tolist()
    return seconds, Counter(zip(map(len, found["itemsets"]), counts, strict=True))


def mlxtend_rules(algorithm, path, min_count, confidence, output):
    import pandas as pd
    from mlxtend import frequent_patterns
    from mlxtend.preprocessing import TransactionEncoder

    with open(path, newline="") as file:
        baskets = [[cell.strip() for cell in row] for row in csv.reader(file)]
    encoder = TransactionEncoder()
    frame = pd.DataFrame(encoder.fit_transform(baskets), columns=encoder.columns_)
    # Half a basket and a billionth keep floats from losing the rules that are on a threshold.
    support = (min_count - 0.5) / len(frame)
    options = {"low_memory": True} if algorithm == "apriori" else {}
    mine = getattr(frequent_patterns, algorithm)
    itemsets = mine(frame, min_support=support, use_colnames=True, **options)
    rules = frequent_patterns.association_rules(itemsets, min_threshold=float(confidence) - 1e-9)
    rules[["antecedents", "consequents", "support", "confidence"]].to_json(output, orient="values")


def main(peer, path, min_count, target, *rule_options):
    library, algorithm = peer.split(".")
    if rule_options:
        mlxtend_rules(algorithm, path, int(min_count), *rule_options)
        return
    if library == "pyfim":
        seconds, spectrum = pyfim(algorithm, path, int(min_count), target)
    elif library == "efficient_apriori":
        seconds, spectrum = efficient_apriori(path, int(min_count))
    else:
        module = "mlxtend.frequent_patterns" if library == "mlxtend" else library
        mine = getattr(__import__(module, fromlist=[algorithm]), algorithm)
        seconds, spectrum = on_frame(mine, path, int(min_count))
    json.dump({"seconds": seconds, "spectrum": list(spectrum.items())}, sys.stdout)


if __name__ == "__main__":
    main(*sys.argv[1:])
