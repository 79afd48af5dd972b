"""The thesis's classifier and Fayyad and Irani's cuts, as plainly as they can be written."""

import itertools
import math
import random
from collections import Counter, defaultdict
from fractions import Fraction

from mrtool.classifier.model_file import describe
from tests.support.inputs import as_csv, saved


def entropy(labels):
    return -sum(n / len(labels) * math.log2(n / len(labels)) for n in Counter(labels).values())


def cuts_of(pairs):
    pairs = sorted(pairs)
    labels, size = [label for _, label in pairs], len(pairs)
    places = [at for at in range(1, size) if pairs[at - 1][0] < pairs[at][0]]
    if not places:
        return []

    def spread(at):
        return (at * entropy(labels[:at]) + (size - at) * entropy(labels[at:])) / size

    at = min(places, key=lambda at: round(spread(at), 10))
    k, k1, k2 = (len(set(some)) for some in (labels, labels[:at], labels[at:]))
    cost = math.log2(size - 1) + math.log2(3**k - 2) - k * entropy(labels)
    cost += k1 * entropy(labels[:at]) + k2 * entropy(labels[at:])
    if entropy(labels) - spread(at) <= cost / size:
        return []
    return [*cuts_of(pairs[:at]), (pairs[at - 1][0] + pairs[at][0]) / 2, *cuts_of(pairs[at:])]


def commonest(counts, totals):
    return min(counts, key=lambda label: (-counts[label], -totals[label], label))


def mrmcar(rows, support, confidence, rank="conf-supp-ratt", match="exact", max_length=None):
    """(body, label, counts) for each rule and then the default. A row ends in its label."""
    totals, matched = Counter(row[-1] for row in rows), defaultdict(Counter)
    held = [[(at, cell) for at, cell in enumerate(row[:-1]) if cell] for row in rows]
    for items, row in zip(held, rows, strict=True):
        for size in range(1, (max_length or len(items)) + 1):
            for body in itertools.combinations(items, size):
                matched[body][row[-1]] += 1

    def merit(body):
        hits, total = max(matched[body].values()), matched[body].total()
        keys = {"conf": -Fraction(hits, total), "supp": -hits, "att": -len(body), "ratt": len(body)}
        return [keys[name] for name in rank.split("-")], body

    ranked = [
        body
        for body in sorted(matched, key=merit)
        if max(matched[body].values())
        >= max(support * len(rows), confidence * matched[body].total())
    ]
    won = defaultdict(Counter)
    for items, row in zip(held, rows, strict=True):
        rules = (body for body in ranked if set(body) <= set(items))
        if match == "exact":
            rules = (body for body in rules if commonest(matched[body], totals) == row[-1])
        won[next(rules, ())][row[-1]] += 1
    found = [(body, (matched if match == "exact" else won)[body]) for body in ranked if body in won]
    found.append(((), won[()] or totals))
    return [(body, commonest(counts, totals), dict(counts)) for body, counts in found]


def rules_of(model):
    """A model of nominal columns c0, c1 and so on, in the form that `mrmcar` gives."""
    described = describe(model)
    return [
        (
            tuple((int(test["column"][1:]), test["is"]) for test in rule.get("if", ())),
            rule["label"],
            rule["counts"],
        )
        for rule in [*described["rules"], described["default"]]
    ]


def holds(test, row):
    cell = row[test["column"]]
    if cell in ("", None) or "missing" in test:
        return cell in ("", None) and "missing" in test
    if "is" in test:
        return cell == test["is"]
    return test.get("above", -math.inf) < float(cell) <= test.get("at_most", math.inf)


def nominal_rows(seed, rows=None):
    """Noisy rows with gaps, whose label depends on the first two columns."""
    generator = random.Random(seed)
    sizes = [generator.randint(2, 4) for _ in range(generator.randint(2, 6))]
    classes, found = "pqrs"[: generator.randint(2, 4)], []
    for _ in range(rows or generator.choice([8, 40, 200])):
        codes = [generator.randrange(size) for size in sizes]
        is_noise = generator.random() < 0.25
        label = generator.choice(classes) if is_noise else classes[sum(codes[:2]) % len(classes)]
        found.append([*("abcd"[code] * (generator.random() > 0.05) for code in codes), label])
    return found


def mixed_rows(seed, rows):
    """Dicts with numbers, names and gaps, whose label is nearly a function of them."""
    generator, found = random.Random(seed), []
    for _ in range(rows):
        age, plan = generator.randint(18, 80), generator.choice(["basic", "plus", "max"])
        spend = round(generator.gauss(50, 20), 1) if generator.random() > 0.1 else None
        label = (
            "stays" if age > 50 or plan == "max" else "leaves" if (spend or 0) < 60 else "pauses"
        )
        label = label if generator.random() > 0.05 else "leaves"
        found.append({"age": age, "plan": plan, "spend": spend, "fate": label})
    return found


def table_file(folder, rows, name="table.csv"):
    if isinstance(rows[0], dict):
        lines = [list(rows[0]), *(row.values() for row in rows)]
    else:
        lines = [[f"c{n}" for n in range(len(rows[0]))], *rows]
    return saved(folder, as_csv(lines), name)
