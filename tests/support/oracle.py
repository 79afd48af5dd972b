"""Brute-force answers, random inputs, and results in a form that can be compared."""

import random
from collections import Counter
from fractions import Fraction
from itertools import combinations


def subsets(items, longest=None):
    items = sorted(items)
    for length in range(1, min(len(items), longest or len(items)) + 1):
        yield from map(frozenset, combinations(items, length))


def itemsets(baskets, min_count, max_length=None):
    counts = Counter()
    for basket, copies in Counter(map(frozenset, baskets)).items():
        for subset in subsets(basket, max_length):
            counts[subset] += copies
    return {items: count for items, count in counts.items() if count >= min_count}


def condensed(target, frequent, baskets):
    """The closed, maximal or generator itemsets among some that hold all of their subsets."""
    counts, refuted = frequent | {frozenset(): len(baskets)}, set()
    for items, count in frequent.items():
        for subset in (items - {item} for item in items):
            if target == "maximal" or counts[subset] == count:
                refuted.add(items if target == "generators" else subset)
    return {items: count for items, count in frequent.items() if items not in refuted}


def rules(baskets, min_count, confidence, max_length=None, max_consequent=None):
    """The count, confidence and lift of each rule, by its sides."""
    counts = itemsets(baskets, min_count, max_length)
    return {
        (left, right): (
            count,
            count / counts[left],
            len(baskets) * count / (counts[left] * counts[right]),
        )
        for items, count in counts.items()
        for right in subsets(items, max_consequent)
        if (left := items - right) and Fraction(count, counts[left]) >= confidence
    }


def found(result):
    """A result, or its rows as dicts, in the oracle's form. Nothing may come twice."""
    rows, answer = list(result), {}
    for row in rows:
        if "items" in row:
            answer[frozenset(row["items"])] = row["count"]
        else:
            sides = frozenset(row["antecedent"]), frozenset(row["consequent"])
            answer[sides] = row["count"], row["confidence"], row["lift"]
    assert len(answer) == len(rows)
    return answer


def random_baskets(seed, rows=None, items=None, longest=7):
    """Skewed baskets with repeats, and with items that always come together."""
    generator = random.Random(seed)
    rows = rows or generator.choice([1, 3, 20, 100, 300])
    items = items or generator.choice([2, 6, 12, 40, 300])
    names = [generator.choice([f"{n}", f"item-{n}", f"a-longer-name-{n}"]) for n in range(items)]
    weights = [1 / (n + 1) ** (seed % 3 / 2) for n in range(items)]
    baskets = []
    for _ in range(rows):
        basket = generator.choices(names, weights, k=generator.randint(1, longest))
        if baskets and generator.random() < 0.2:
            basket = generator.choice(baskets)[:longest]
        baskets.append(basket + ["twin"] * (names[1] in basket) + ["always"] * (seed % 4 == 0))
    return baskets


def write_baskets(path, baskets, separator=" "):
    path.write_text("".join(separator.join(basket) + "\n" for basket in baskets), "utf-8")
    return path
