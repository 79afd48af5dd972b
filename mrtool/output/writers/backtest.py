"""The result of `recommend --backtest`, as text."""

from mrtool.mining.recommend.backtest import Backtest, HitRates
from mrtool.output.phrases import format_count
from mrtool.output.writers.display import align_columns
from mrtool.output.writers.documents import FlatTable, json_document, plain_lines, rows_text

_LEGEND = (
    "Hit rate: how often the hidden item was suggested. Served: the baskets that got a suggestion.",
    "Coverage: the share of the items in these baskets that was ever suggested.",
)


def backtest_text(backtest: Backtest, format_name: str) -> str:
    """Return one object in JSON, and in other formats a row for the rules and for best-sellers."""
    if format_name == "json":
        return json_document(vars(backtest) | {"best_sellers": backtest.best_sellers._asdict()})
    if format_name != "table":
        return rows_text(*backtest_table(backtest), format_name)
    rows = [
        [method, f"{one.hit_rate:.1%}", f"{one.served:.1%}", f"{one.coverage:.1%}", ""]
        for method, one in _methods(backtest).items()
    ]
    heading = (
        f"Hid one item in each of {format_count(backtest.baskets, 'baskets')}, "
        f"and suggested up to {backtest.top:,} for the rest."
    )
    table = align_columns([["", "Hit rate", "Served", "Coverage", ""], *rows], left=1)
    return plain_lines([heading, "", *table, "", *_LEGEND])


def backtest_table(backtest: Backtest) -> FlatTable:
    """Return the columns' names, and the two rows."""
    names = ["method", "baskets", "top", *HitRates._fields]
    methods = _methods(backtest).items()
    return names, [[method, backtest.baskets, backtest.top, *one] for method, one in methods]


def _methods(backtest: Backtest) -> dict[str, HitRates]:
    return {"rules": backtest.rules, "best-sellers": backtest.best_sellers}
