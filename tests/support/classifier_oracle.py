"""The thesis's classifier and Fayyad and Irani's cut points, as plainly as they can be written."""

import itertools
import math
from collections import Counter, defaultdict
from fractions import Fraction

from mrtool.classifier.model_file import model_to_dict


def entropy(labels):
    return -sum(n / len(labels) * math.log2(n / len(labels)) for n in Counter(labels).values())


def mdl_cuts(pairs):
    """Return the ascending cut points for some pairs of a value and a label."""
    pairs = sorted(pairs)
    labels = [label for _, label in pairs]
    size = len(pairs)
    places = [at for at in range(1, size) if pairs[at - 1][0] < pairs[at][0]]
    if not places:
        return []

    def mean_entropy(at):
        return (at * entropy(labels[:at]) + (size - at) * entropy(labels[at:])) / size

    at = min(places, key=lambda at: round(mean_entropy(at), 10))
    k, k1, k2 = (len(set(some)) for some in (labels, labels[:at], labels[at:]))
    cost = math.log2(size - 1) + math.log2(3**k - 2) - k * entropy(labels)
    cost += k1 * entropy(labels[:at]) + k2 * entropy(labels[at:])
    if entropy(labels) - mean_entropy(at) <= cost / size:
        return []
    return [*mdl_cuts(pairs[:at]), (pairs[at - 1][0] + pairs[at][0]) / 2, *mdl_cuts(pairs[at:])]


def mrmcar(rows, support, confidence, rank="conf-supp-ratt", match="exact", max_length=None):
    """Return (antecedent, label, counts) for each rule and then the default.

    A row ends in its label. An antecedent is a tuple of pairs of a column's position and a value.
    """
    class_counts = Counter(row[-1] for row in rows)
    row_items = [[(at, cell) for at, cell in enumerate(row[:-1]) if cell] for row in rows]
    matched = defaultdict(Counter)
    for items, row in zip(row_items, rows, strict=True):
        for length in range(1, (max_length or len(items)) + 1):
            for antecedent in itertools.combinations(items, length):
                matched[antecedent][row[-1]] += 1

    def commonest(counts):
        return min(counts, key=lambda label: (-counts[label], -class_counts[label], label))

    def is_rule(antecedent):
        counts = matched[antecedent]
        return max(counts.values()) >= max(support * len(rows), confidence * counts.total())

    def rank_key(antecedent):
        support_count = max(matched[antecedent].values())
        keys = {
            "conf": -Fraction(support_count, matched[antecedent].total()),
            "supp": -support_count,
            "att": -len(antecedent),
            "ratt": len(antecedent),
        }
        return [keys[name] for name in rank.split("-")], antecedent

    ranked = sorted(filter(is_rule, matched), key=rank_key)
    covered = defaultdict(Counter)
    for items, row in zip(row_items, rows, strict=True):
        rules = (rule for rule in ranked if set(rule) <= set(items))
        if match == "exact":
            rules = (rule for rule in rules if commonest(matched[rule]) == row[-1])
        covered[next(rules, ())][row[-1]] += 1
    rule_counts = matched if match == "exact" else covered
    kept = [(rule, rule_counts[rule]) for rule in ranked if rule in covered]
    kept.append(((), covered[()] or class_counts))
    return [(rule, commonest(counts), dict(counts)) for rule, counts in kept]


def rules_of(model):
    """Return a model of nominal columns c0, c1 and so on, in the form that `mrmcar` gives."""
    document = model_to_dict(model)
    rules = []
    for rule in [*document["rules"], document["default"]]:
        antecedent = tuple((int(one["column"][1:]), one["is"]) for one in rule.get("if", ()))
        rules.append((antecedent, rule["label"], rule["counts"]))
    return rules


def meets(condition, row):
    """Tell whether a dict meets a condition of a model's file."""
    cell = row[condition["column"]]
    is_missing = cell in ("", None)
    if "missing" in condition:
        return is_missing
    if "in" in condition:
        return (None if is_missing else cell) in condition["in"]
    if is_missing:
        return False
    if "is" in condition:
        return cell == condition["is"]
    return condition.get("above", -math.inf) < float(cell) <= condition.get("at_most", math.inf)
