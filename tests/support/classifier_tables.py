"""Seeded random tables for the classifier's tests."""

import json
import random

from tests.support.inputs import as_csv, save_file


def nominal_rows(seed, rows=None):
    """Return noisy lists of letters with gaps. The last cell, a label, depends on the first two."""
    generator = random.Random(seed)
    sizes = [generator.randint(2, 4) for _ in range(generator.randint(2, 6))]
    classes = "pqrs"[: generator.randint(2, 4)]
    table = []
    for _ in range(rows or generator.choice([8, 40, 200])):
        codes = [generator.randrange(size) for size in sizes]
        is_noise = generator.random() < 0.25
        label = generator.choice(classes) if is_noise else classes[sum(codes[:2]) % len(classes)]
        cells = ["abcd"[code] if generator.random() > 0.05 else "" for code in codes]
        table.append([*cells, label])
    return table


def mixed_rows(seed, rows):
    """Return dicts with numbers, names and gaps, whose label is nearly a function of them."""
    generator = random.Random(seed)
    table = []
    for _ in range(rows):
        age = generator.randint(18, 80)
        plan = generator.choice(["basic", "plus", "max"])
        spend = round(generator.gauss(50, 20), 1) if generator.random() > 0.1 else None
        is_noise = generator.random() <= 0.05
        if is_noise:
            fate = "leaves"
        elif age > 50 or plan == "max":
            fate = "stays"
        else:
            fate = "leaves" if (spend or 0) < 60 else "pauses"
        table.append({"age": age, "plan": plan, "spend": spend, "fate": fate})
    return table


def table_file(folder, rows, name="table.csv"):
    """Save dicts or lists as CSV, and return the path. Lists get the header c0, c1 and so on."""
    if isinstance(rows[0], dict):
        lines = [list(rows[0]), *(row.values() for row in rows)]
    else:
        lines = [[f"c{n}" for n in range(len(rows[0]))], *rows]
    return save_file(folder, as_csv(lines), name)


def rare_rows(seed, rows):
    """Return dicts of which about one in ten is ill, and of which no group is mostly ill."""
    generator = random.Random(seed)
    table = []
    for _ in range(rows):
        age, smokes = generator.randint(20, 79), generator.choice(["yes", "no", "no"])
        risk = 0.01 + 0.22 * (age >= 60) + 0.12 * (smokes == "yes")
        state = "ill" if generator.random() < risk else "well"
        table.append({"age": age, "smokes": smokes, "state": state})
    return table


def patient_rows(seed, rows):
    """Return dicts with a rare illness, whose risk rises with age and smoking, and not by ward."""
    generator = random.Random(seed)
    table = []
    for _ in range(rows):
        age, smokes = generator.randint(20, 89), generator.random() < 0.3
        risk = (0.2 if age > 65 else 0.02) * (2.5 if smokes else 1)
        row = {"age": age, "smokes": "yes" if smokes else "no", "ward": generator.choice("ABC")}
        table.append(row | {"ill": "yes" if generator.random() < risk else "no"})
    return table


def written_model(folder, shares, rules):
    """Save a decision list over columns of 0 and 1, which have 1 in some `shares` of the rows.

    Each rule is the columns that must be 1, and the rows of "no" and of "yes" that it decides.
    """
    total = sum(no + yes for _, no, yes in rules)
    *listed, default = (
        {
            "if": [{"column": name, "is": "1"} for name in names],
            "label": "no" if no >= yes else "yes",
            "counts": {"no": no, "yes": yes},
            "condition_rows": [round(shares[name] * total) for name in names],
        }
        for names, no, yes in rules
    )
    document = {
        "format": "mrtool-model",
        "version": 2,
        "learner": "mrmcar",
        "settings": {"support": "1%", "confidence": "50%", "match": "any"},
        "notes": [],
        "label": "y",
        "classes": {"no": sum(rule[1] for rule in rules), "yes": sum(rule[2] for rule in rules)},
        "columns": [{"name": name, "values": ["0", "1"]} for name in shares],
        "rules": listed,
        "default": default,
        "reading": {"layout": "table"},
    }
    return save_file(folder, json.dumps(document), "model.json")
