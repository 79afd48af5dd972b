"""`compare` on real shops: false alarms, planted changes, and baskets that are merely larger."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

import mrtool
from benchmarks.findings import complete_journey
from benchmarks.workloads import PUBLIC_DATA
from mrtool.engine import Job, LocalRunner, Settings
from mrtool.options.read import ReadOptions
from mrtool.readers.prepare import prepare

SHOPS = (
    "baskets/groceries.csv",
    "baskets/OnlineRetail-full.csv.gz",
    "baskets/fruithut_spmf.txt",
    "baskets/supermarket.arff",
    "fimi/retail.dat.gz",
)
NULL_RUNS = 40
PLANTED_RUNS = 10
SEGMENT_SHARES = (0.5, 0.25, 0.15, 0.07, 0.02, 0.01)


class Shop(NamedTuple):
    """Order lines, and the customer of each basket. An unknown customer is -1."""

    baskets: np.ndarray
    items: np.ndarray
    customers: np.ndarray

    @classmethod
    def read(cls, path):
        with LocalRunner(Settings()) as runner:
            dataset = prepare(path, ReadOptions(), runner, keep_details=True)
            table = runner.run(Job(), dataset.with_details("customer").parts).table()
            lists = table["items"].combine_chunks()
            names = np.array(table["customer"].to_pylist())
            customers = np.where(names == "", -1, np.unique(names, return_inverse=True)[1])
            baskets = np.arange(len(lists)).repeat(np.diff(lists.offsets))
            return cls(baskets, np.array(lists.values), customers)

    def lines(self, is_kept):
        return self._replace(baskets=self.baskets[is_kept], items=self.items[is_kept])

    def holds(self, item):
        return np.bincount(self.baskets[self.items == item], minlength=len(self.customers)) > 0

    def compare(self, segments):
        """Compare each segment with the rest."""
        customers = self.customers[self.baskets]
        columns = {"order_id": self.baskets, "item": self.items, "side": segments[self.baskets]}
        if customers.max() >= 0:
            columns["customer_id"] = pa.array(customers, mask=customers < 0)
        options = {"basket_column": "order_id", "item_column": "item", "workers": 1}
        return list(mrtool.compare(pa.table(columns), by="side", **options))


def halves(shop, generator):
    return generator.integers(2, size=len(shop.customers))


def alarm_in_halves(shop, generator):
    return bool(shop.compare(halves(shop, generator)))


def alarm_in_six_segments(shop, generator):
    return bool(shop.compare(generator.choice(6, len(shop.customers), p=SEGMENT_SHARES)))


def alarm_in_halves_of_customers(shop, generator):
    sides = generator.integers(2, size=shop.customers.max() + 2)[shop.customers]
    return bool(shop.compare(np.where(shop.customers < 0, halves(shop, generator), sides)))


def planted_item_is_first(shop, generator):
    """One of the 20 commonest items is taken from half of its baskets on one side."""
    sides = halves(shop, generator)
    item = generator.choice(np.argsort(-np.bincount(shop.items))[:20])
    is_hit = (sides == 1) & (halves(shop, generator) == 1)
    rows = shop.lines(~(is_hit[shop.baskets] & (shop.items == item))).compare(sides)
    return bool(rows) and (rows[0]["antecedent"], rows[0]["consequent"]) == ([], [str(item)])


def promoted_item_is_first(shop, generator):
    """One of the 100 commonest items is put in a tenth of the baskets on one side."""
    sides = halves(shop, generator)
    item = generator.choice(np.argsort(-np.bincount(shop.items))[:100])
    added = np.flatnonzero((sides == 1) & (generator.random(len(sides)) < 0.1))
    items = np.append(shop.items, np.full(len(added), item))
    rows = shop._replace(baskets=np.append(shop.baskets, added), items=items).compare(sides)
    return bool(rows) and (rows[0]["antecedent"], rows[0]["consequent"]) == ([], [str(item)])


def planted_rule_is_first(shop, generator):
    """A common item's best partner is taken from 70% of the baskets with both, on one side."""
    sides = halves(shop, generator)
    item = generator.choice(np.argsort(-np.bincount(shop.items))[:20])
    has_item = shop.holds(item)
    partner = np.argsort(-np.bincount(shop.items[has_item[shop.baskets]]), kind="stable")[:2]
    partner = partner[partner != item][0]
    is_hit = (sides == 1) & has_item & (generator.random(len(sides)) < 0.7)
    rows = shop.lines(~(is_hit[shop.baskets] & (shop.items == partner))).compare(sides)
    first = rows[0]["antecedent"] + rows[0]["consequent"] if rows else []
    return set(first) == {str(item), str(partner)}


def rows_if_large_baskets_are_favoured(shop, generator):
    sizes = np.bincount(shop.baskets, minlength=len(shop.customers))
    chances = np.where(sizes > np.median(sizes), 0.75, 0.25)
    return len(shop.compare((generator.random(len(sizes)) < chances).astype(int)))


def rows_if_baskets_are_merged(shop, generator):
    sides = halves(shop, generator)
    merged = np.arange(len(sides))
    chosen = generator.permutation(np.flatnonzero(sides))
    merged[chosen[1::2]] = chosen[: len(chosen) - 1 : 2]
    return len(shop._replace(baskets=merged[shop.baskets]).compare(sides))


def rows_if_baskets_are_thinned(shop, generator):
    sides = halves(shop, generator)
    is_kept = (sides[shop.baskets] == 0) | (generator.random(len(shop.items)) < 0.6)
    return len(shop.lines(is_kept).compare(sides))


TRIALS = {
    alarm_in_halves: NULL_RUNS,
    alarm_in_six_segments: NULL_RUNS,
    alarm_in_halves_of_customers: NULL_RUNS,
    planted_item_is_first: PLANTED_RUNS,
    promoted_item_is_first: PLANTED_RUNS,
    planted_rule_is_first: PLANTED_RUNS,
    rows_if_large_baskets_are_favoured: 1,
    rows_if_baskets_are_merged: 1,
    rows_if_baskets_are_thinned: 1,
}


def run(options):
    for path in [PUBLIC_DATA / name for name in SHOPS] + complete_journey():
        if not path.exists():
            continue
        shop = Shop.read(path)
        print(f"\n{path.name}")
        for trial, runs in TRIALS.items():
            if trial is alarm_in_halves_of_customers and shop.customers.max() < 0:
                continue
            total = sum(trial(shop, np.random.default_rng(seed)) for seed in range(runs))
            print(f"  {trial.__name__.replace('_', ' '):38}{total:4} in {runs} runs", flush=True)
    return True
