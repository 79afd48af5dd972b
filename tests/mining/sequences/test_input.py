"""With thresholds, `--target next` gives just what brute force does."""

import random
from datetime import timedelta
from fractions import Fraction

import pyarrow as pa
import pytest

import mrtool
from mrtool.engine.events import JobFinished
from mrtool.errors import InputError, UsageError
from mrtool.mining.sequences.events import BasketsLeftOut, BasketsPaired, RepeatsCounted
from mrtool.options.query import ALGORITHMS
from tests.conftest import GROCERIES, ROOT
from tests.support.histories import next_rules, order_lines, pairs_of
from tests.support.oracle import as_mapping

ROLES = {"basket_column": "order_id", "item_column": "item", "workers": 1}


def random_visits(seed, count=120, customers=9):
    """Many are on one day, and some have no customer or no time."""
    generator = random.Random(seed)
    return [
        (
            generator.choice([None, *(f"c{number}" for number in range(customers))]),
            generator.choice([None, *range(20)]),
            set(generator.choices(["tea", "jam", "ham", "egg", "oil", "rye"], k=3)),
        )
        for _ in range(count)
    ]


def without_repeats(rules):
    return {(x, y): figures for (x, y), figures in rules.items() if not x & y}


def mine(visits, seed=0, target="next", **options):
    return mrtool.mine(order_lines(visits, seed), target=target, **ROLES, **options)


@pytest.mark.oracle
@pytest.mark.parametrize("seed", range(6))
def test_the_rules_are_those_of_brute_force(seed):
    visits = random_visits(seed)
    days, confidence = [1, 3, 99][seed // 2], Fraction(seed % 2, 4)
    options = {"min_count": 2, "confidence": confidence, "algorithm": ALGORITHMS[seed % 3]}
    rules = mine(visits, seed, within=timedelta(days), **options)
    pairs = pairs_of(visits, days)
    assert (rules.target, rules.baskets) == ("next", len(pairs))
    assert as_mapping(rules) == without_repeats(next_rules(pairs, 2, confidence)) != {}


@pytest.mark.parametrize(
    ("options", "is_wanted"),
    [
        ({"antecedent": "tea"}, lambda x, y: "tea" in x),
        ({"consequent": "tea", "max_consequent": 1}, lambda x, y: y == {"tea"}),
        ({"include": "tea", "exclude": "jam"}, lambda x, y: "tea" in x | y and "jam" not in x | y),
        (
            {"exclude_antecedent": "tea", "min_length": 3},
            lambda x, y: "tea" not in x and len(x | y) > 2,
        ),
        (
            {"exclude_consequent": "tea", "max_antecedent": 1},
            lambda x, y: "tea" not in y and len(x) == 1,
        ),
    ],
)
def test_limits_only_choose_among_the_rules(options, is_wanted):
    visits = random_visits(7)
    rules = without_repeats(next_rules(pairs_of(visits), 2, 0))
    wanted = {rule: figures for rule, figures in rules.items() if is_wanted(*rule)}
    assert as_mapping(mine(visits, min_count=2, confidence=0, **options)) == wanted != {}


def test_a_taxonomy_adds_groups_but_no_item_leads_to_its_own(tmp_path):
    (tmp_path / "groups.csv").write_text("item,parent\nham,meat\negg,meat\n")
    visits = random_visits(1)
    extended = [
        (*one, items | {"meat"} if items & {"ham", "egg"} else items) for *one, items in visits
    ]
    rules = without_repeats(next_rules(pairs_of(extended), 4, 0))
    wanted = {
        (x, y): figures
        for (x, y), figures in rules.items()
        if not ("meat" in x | y and {"ham", "egg"} & (x | y))
    }
    found = mine(visits, min_count=4, confidence=0, taxonomy=tmp_path / "groups.csv")
    assert as_mapping(found) == wanted


def test_a_history_larger_than_memory_is_sorted_in_the_shuffle(tmp_path):
    visits = random_visits(3, count=12_000, customers=1)
    mrtool.init(order_lines(visits), tmp_path / "shop", split_size="64K", **ROLES)
    events = []
    options = {"min_count": 1, "confidence": 0, "max_length": 2, "listeners": [events.append]}
    rules = mrtool.mine(tmp_path / "shop", target="next", memory="2M", workers=1, **options)
    singles = [(x, y) for first, second in pairs_of(visits) for x in first for y in second - {x}]
    assert sum(rule["count"] for rule in rules) == len(singles)
    (job,) = (one for one in events if isinstance(one, JobFinished) and one.name == "histories")
    assert job.counters["SPILLED_RECORDS"] >= rules.baskets


def test_what_is_left_out_is_counted_and_repeats_are_apart():
    visits = [
        ("ann", 40, {"tea"}),
        ("ann", 1, {"tea", "jam"}),
        ("ann", 1, {"tea"}),
        ("bob", None, {"tea"}),
        ("bob", 2, {"ham"}),
        (None, 3, {"tea", "jam", "ham"}),
    ]
    events = []
    mine(visits, min_count=1, within="30d", listeners=[events.append])
    assert [one for one in events if type(one).__module__.endswith("sequences.events")] == [
        BasketsLeftOut("customer", baskets=1, lines=3),
        BasketsLeftOut("time", baskets=1, lines=1),
        BasketsPaired(pairs=1, customers=2, tied=1, too_late=1),
        RepeatsCounted(lines=2, repeated=1, items=["tea"], first_counts=[1], counts=[1]),
    ]


def test_repeat_rates_are_the_rules_from_an_item_to_itself():
    visits = random_visits(2)
    rules = next_rules(pairs_of(visits), 1, Fraction(2, 5))
    wanted = {(x, y): figures for (x, y), figures in rules.items() if x == y and len(x) == 1}
    assert as_mapping(mine(visits, target="repeats", confidence="40%")) == wanted != {}


def test_ties_without_ids_do_not_depend_on_the_order_of_the_file():
    rows = [
        {"customer": customer, "date": f"2024-01-{day + 1:02}", "items": sorted(items)}
        for customer, day, items in random_visits(4)
        if day is not None
    ]
    options = {"target": "next", "min_count": 2, "confidence": 0, "layout": "baskets"}
    one, other = (
        list(mrtool.mine(pa.Table.from_pylist(rows[::step]), **options)) for step in (1, -1)
    )
    assert one == other != []


def test_a_weight_stands_for_so_many_baskets_in_a_row():
    visits = random_visits(5, count=40)
    lines = order_lines(visits)
    weights = [order % 3 + 1 for order in lines["order_id"].to_pylist()]
    options = {"target": "repeats", "weight_column": "copies", **ROLES}
    weighted = mrtool.mine(lines.append_column("copies", pa.array(weights)), **options)
    copies = [one for order, one in enumerate(visits, 1) for _ in range(order % 3 + 1)]
    assert list(weighted) == list(mine(copies, target="repeats"))


def test_a_holdout_has_other_customers():
    visits = [(f"c{n}", day, {f"own{n}", "ab"[day % 2]}) for n in range(40) for day in range(3)]
    rules = as_rows(mine(visits, min_count=1, holdout="30%", max_length=2))
    assert rules["a", "b"]["count"] + rules["a", "b"]["holdout_count"] == 40
    assert {row["holdout_count"] for (x, _), row in rules.items() if x.startswith("own")} == {0}


def as_rows(rules):
    return {(*row["antecedent"], *row["consequent"]): row for row in rules}


@pytest.mark.parametrize(
    ("customers", "message"), [("ab", "no customer has two baskets"), ("aa", "give a longer time")]
)
def test_baskets_that_make_no_pair_get_a_remedy(customers, message):
    visits = [(customer, 5 * day, {"tea", "jam"}) for day, customer in enumerate(customers)]
    with pytest.raises(InputError, match=message):
        mine(visits, within="4d")


@pytest.mark.parametrize(
    ("path", "options", "message"),
    [
        (GROCERIES, {}, "give --customer-column COLUMN and --time-column COLUMN$"),
        (ROOT / "fixtures/orders.csv", {}, "give --customer-column COLUMN$"),
        (GROCERIES, {"within": 30}, "write it like 30d"),
        (GROCERIES, {"within": "30d", "target": "rules"}, "add --target next"),
        (GROCERIES, {"min_antecedent": 2}, "with --min-count"),
        (GROCERIES, {"sort": "value"}, "has no value"),
    ],
)
def test_a_question_that_cannot_be_answered_gets_a_remedy(path, options, message):
    with pytest.raises(UsageError, match=message):
        mrtool.mine(path, **{"target": "next"} | options)
