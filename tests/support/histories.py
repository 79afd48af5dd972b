"""Invented customers, each of whom is a list of baskets in time order, and rules by brute force."""

import random
from collections import Counter
from datetime import datetime, timedelta
from fractions import Fraction
from itertools import pairwise, product

import pyarrow as pa

from tests.support.oracle import subsets

START = datetime(2024, 1, 1)


def visits_of(histories, seed=0):
    """Return (customer, day, items) for each basket, with a week or so between a customer's."""
    generator = random.Random(seed)
    visits = []
    for customer, baskets in enumerate(histories):
        day = generator.randrange(300)
        for basket in baskets:
            visits.append((f"c{customer}", day, basket))
            day += generator.randint(1, 14)
    return visits


def order_lines(visits, seed=0):
    """Return a table of the visits' lines in a random order. Orders are numbered from 1."""
    lines = [
        (order, customer, None if day is None else START + timedelta(day), item)
        for order, (customer, day, items) in enumerate(visits, 1)
        for item in sorted(items)
    ]
    random.Random(seed).shuffle(lines)
    names = ["order_id", "customer_id", "time", "item"]
    return pa.table(dict(zip(names, map(list, zip(*lines, strict=True)), strict=True)))


def pairs_of(visits, within_days=float("inf")):
    """Return each basket with its customer's next. Those of one day keep their order."""
    known = sorted((one for one in visits if None not in one[:2]), key=lambda one: one[:2])
    return [
        (first[2], second[2])
        for first, second in pairwise(known)
        if first[0] == second[0] and second[1] - first[1] <= within_days
    ]


def next_rules(pairs, min_count, confidence):
    """Return the count, confidence and lift of every rule, even one that repeats an item."""
    firsts = Counter(one for first, _ in pairs for one in subsets(first))
    seconds = Counter(one for _, second in pairs for one in subsets(second))
    counts = Counter(rule for pair in pairs for rule in product(*map(subsets, pair)))
    return {
        (x, y): (count, count / firsts[x], len(pairs) * count / (firsts[x] * seconds[y]))
        for (x, y), count in counts.items()
        if count >= min_count and Fraction(count, firsts[x]) >= confidence
    }


def plain_histories(seed, customers=400, visits=(2, 10), items=25):
    """Return customers who buy at random. Some always have large baskets."""
    generator = random.Random(seed)
    names = [f"i{number}" for number in range(items)]
    weights = [1 / (rank + 3) for rank in range(items)]
    sizes = [generator.choice([1, 2, 3, 15]) for _ in range(customers)]
    return [
        [set(generator.choices(names, weights, k=size)) for _ in range(generator.randint(*visits))]
        for size in sizes
    ]


def plant_sequence(histories, first, second, share=0.1, confidence=0.6, seed=0):
    """Add `first` to a share of the baskets, and `second` to some of those that follow them."""
    generator = random.Random(f"{seed}{first}")
    for basket, following in (pair for baskets in histories for pair in pairwise(baskets)):
        if generator.random() < share:
            basket.add(first)
            if generator.random() < confidence:
                following.add(second)
