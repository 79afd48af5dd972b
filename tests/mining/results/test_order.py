"""Sorting results by a measure."""

import pytest

import mrtool
from tests.support.oracle import random_baskets


@pytest.mark.parametrize("name", ["leverage", "conviction", "phi", "fisher_p"])
@pytest.mark.parametrize("top", [None, 9])
def test_sorting_and_filtering_by_any_measure(name, top):
    options = {"min_count": 2, "confidence": 0.1, "measures": name}
    baskets = random_baskets(4, 200, 10, 5)
    sign = 1 if name == "fisher_p" else -1
    rows = list(mrtool.mine(baskets, **options))
    rows.sort(
        key=lambda r: (
            r[name] is None,
            sign * (r[name] or 0),
            -r["count"],
            r["antecedent"],
            r["consequent"],
        )
    )
    assert list(mrtool.mine(baskets, **options, sort=name, top=top, memory="1M")) == rows[:top]
    middle = rows[len(rows) // 3][name]
    chosen = [row for row in rows if row[name] is not None and row[name] <= middle]
    assert list(mrtool.mine(baskets, **options, sort=name, where=f"{name} <= {middle!r}")) == chosen
