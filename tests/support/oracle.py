"""Answers by brute force, random inputs, and results in a form that can be compared with them.

An itemset is a frozenset of names, and a rule is a pair of those: (antecedent, consequent).
"""

import math
import random
from collections import Counter
from fractions import Fraction
from itertools import combinations
from typing import NamedTuple


def subsets(items, longest=None):
    """Yield every subset that is not empty and has at most `longest` items."""
    items = sorted(items)
    for length in range(1, min(len(items), longest or len(items)) + 1):
        yield from map(frozenset, combinations(items, length))


def itemsets(baskets, min_count, max_length=None):
    """Return the count of each frequent itemset."""
    counts = Counter()
    for basket, copies in Counter(map(frozenset, baskets)).items():
        for subset in subsets(basket, max_length):
            counts[subset] += copies
    return {items: count for items, count in counts.items() if count >= min_count}


def condensed(target, frequent, baskets):
    """Return the closed, maximal or generator itemsets. `frequent` must hold all of its subsets."""
    counts = frequent | {frozenset(): len(baskets)}
    rejected = set()
    for items, count in frequent.items():
        for item in items:
            subset = items - {item}
            if target == "maximal":
                rejected.add(subset)
            elif counts[subset] == count:
                rejected.add(items if target == "generators" else subset)
    return {items: count for items, count in frequent.items() if items not in rejected}


def rules(baskets, min_count, confidence, max_length=None, max_consequent=None):
    """Return the count, confidence and lift of each rule that meets the thresholds."""
    counts = itemsets(baskets, min_count, max_length)
    answer = {}
    for items, count in counts.items():
        for consequent in subsets(items, max_consequent):
            antecedent = items - consequent
            if antecedent and Fraction(count, counts[antecedent]) >= confidence:
                lift = len(baskets) * count / (counts[antecedent] * counts[consequent])
                answer[antecedent, consequent] = count, count / counts[antecedent], lift
    return answer


def value(items, orders):
    """Return the sum of the items' values in the orders that have all. An order is a dict."""
    return sum(order[item] for order in orders if set(items) <= order.keys() for item in items)


class RuleSupports(NamedTuple):
    """The exact shares of `baskets` that hold X, Y and both, for a rule X => Y."""

    baskets: int
    x: Fraction
    y: Fraction
    xy: Fraction


def _chi_square(p):
    observed_and_expected = [
        (p.xy, p.x * p.y),
        (p.x - p.xy, p.x * (1 - p.y)),
        (p.y - p.xy, (1 - p.x) * p.y),
        (1 - p.x - p.y + p.xy, (1 - p.x) * (1 - p.y)),
    ]
    return p.baskets * sum(
        (observed - expected) ** 2 / expected for observed, expected in observed_and_expected
    )


def _fisher_p(p):
    with_x, with_y, with_both = (int(share * p.baskets) for share in (p.x, p.y, p.xy))
    ways = sum(
        math.comb(with_y, shared) * math.comb(p.baskets - with_y, with_x - shared)
        for shared in range(with_both, min(with_x, with_y) + 1)
    )
    return Fraction(ways, math.comb(p.baskets, with_x))


# The textbook formula of each measure in `mrtool.mining.measures`, over a `RuleSupports`.
PLAIN_MEASURES = {
    "count": lambda p: p.xy * p.baskets,
    "support": lambda p: p.xy,
    "confidence": lambda p: p.xy / p.x,
    "lift": lambda p: p.xy / (p.x * p.y),
    "leverage": lambda p: p.xy - p.x * p.y,
    "conviction": lambda p: (1 - p.y) / (1 - p.xy / p.x),
    "certainty": lambda p: (p.xy / p.x - p.y) / (1 - p.y),
    "zhang": lambda p: (p.xy - p.x * p.y) / max(p.xy * (1 - p.x), p.x * (p.y - p.xy)),
    "jaccard": lambda p: p.xy / (p.x + p.y - p.xy),
    "cosine": lambda p: p.xy / math.sqrt(p.x * p.y),
    "kulczynski": lambda p: (p.xy / p.x + p.xy / p.y) / 2,
    "imbalance": lambda p: abs(p.x - p.y) / (p.x + p.y - p.xy),
    "odds_ratio": lambda p: p.xy * (1 - p.x - p.y + p.xy) / ((p.x - p.xy) * (p.y - p.xy)),
    "phi": lambda p: (p.xy - p.x * p.y) / math.sqrt(p.x * (1 - p.x) * p.y * (1 - p.y)),
    "chi_square": _chi_square,
    "fisher_p": _fisher_p,
}


def measure(name, baskets, antecedent, consequent, both):
    """Return a measure of a rule with these counts, or None if its formula divides by zero."""
    shares = (Fraction(count, baskets) for count in (antecedent, consequent, both))
    try:
        return float(PLAIN_MEASURES[name](RuleSupports(baskets, *shares)))
    except ZeroDivisionError:
        return None


def as_mapping(result):
    """Return a result, or its rows as dicts, as `itemsets` or `rules` would. None may repeat."""
    rows = list(result)
    answer = {}
    for row in rows:
        if "items" in row:
            answer[frozenset(row["items"])] = row["count"]
        else:
            sides = frozenset(row["antecedent"]), frozenset(row["consequent"])
            answer[sides] = row["count"], row["confidence"], row["lift"]
    assert len(answer) == len(rows)
    return answer


def random_baskets(seed, rows=None, items=None, longest=7):
    """Return skewed baskets, in which items and whole baskets repeat.

    The item "twin" always comes with one other item. If the seed is a multiple of 4, the item
    "always" is in every basket.
    """
    generator = random.Random(seed)
    rows = rows or generator.choice([1, 3, 20, 100, 300])
    items = items or generator.choice([2, 6, 12, 40, 300])
    names = [generator.choice([f"{n}", f"item-{n}", f"a-longer-name-{n}"]) for n in range(items)]
    skew = (seed % 3) / 2
    weights = [1 / (n + 1) ** skew for n in range(items)]
    baskets = []
    for _ in range(rows):
        basket = generator.choices(names, weights, k=generator.randint(1, longest))
        if baskets and generator.random() < 0.2:
            basket = generator.choice(baskets)[:longest]
        if names[1] in basket:
            basket.append("twin")
        if seed % 4 == 0:
            basket.append("always")
        baskets.append(basket)
    return baskets


def write_baskets(path, baskets, separator=" "):
    """Write one basket on each line of a file, and return its path."""
    path.write_text("".join(separator.join(basket) + "\n" for basket in baskets), "utf-8")
    return path
