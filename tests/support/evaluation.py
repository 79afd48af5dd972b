"""A table with a rare class, and evaluations whose predictions are read back."""

import numpy as np
import pandas as pd

import mrtool


def risk_rows(seed, rows, strength=1.0):
    """Return visits, of which few are ill. The risk rises with age, and is never over a half."""
    random = np.random.default_rng(seed)
    ages = random.integers(20, 90, rows)
    risks = 0.12 + strength * np.where(ages > 70, 0.25, -0.1)
    columns = {
        "age": ages,
        "ward": random.choice(list("abc"), rows),
        "day": random.integers(0, 40, rows),
        "ill": np.where(random.random(rows) < risks, "yes", "no"),
    }
    return pd.DataFrame(columns).to_dict("records")


def evaluate_with_predictions(folder, data, **options):
    path = folder / "held-out.csv"
    found = mrtool.evaluate(data, predictions=path, workers=1, **options)
    return found, pd.read_csv(path)
