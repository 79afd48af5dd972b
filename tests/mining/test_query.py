"""Condensed itemsets, limits on items and lengths, measures, taxonomies and holdouts."""

import fnmatch
import math
import random
from collections import Counter
from fractions import Fraction

import pytest

import mrtool
from mrtool.engine.events import JobFinished
from mrtool.mining.miner import SignificanceSet
from mrtool.options.query import ALGORITHMS, TARGETS
from tests.support import oracle
from tests.support.oracle import found, random_baskets, write_baskets

CONDENSED = ["closed", "maximal", "generators"]


def counters(events):
    return sum((Counter(e.counters) for e in events if isinstance(e, JobFinished)), Counter())


@pytest.mark.parametrize("target", CONDENSED)
@pytest.mark.parametrize("seed", range(45))
def test_condensed_itemsets_match_brute_force(seed, target):
    baskets, min_count = random_baskets(seed), random.Random(seed).choice([1, 2, 3, 10])
    algorithm = ALGORITHMS[max(0, seed % 5 - 2)]
    result = mrtool.mine(baskets, target=target, min_count=min_count, algorithm=algorithm)
    assert found(result) == oracle.condensed(target, oracle.itemsets(baskets, min_count), baskets)


def dense_baskets(seed, rows, items):
    """Some items follow from others, so that many itemsets are not closed."""
    generator = random.Random(seed)
    shares = [generator.uniform(0.55, 0.97) for _ in range(items)]
    rows = [[n for n in range(items) if generator.random() < shares[n]] for _ in range(rows)]
    return [
        [*map(str, row), *["or"] * (0 in row or 1 in row), *["2b"] * (2 in row)] for row in rows
    ]


@pytest.mark.parametrize("target", ["itemsets", *CONDENSED])
@pytest.mark.parametrize(("seed", "rows", "support"), [(0, 30_000, 0.06), (1, 40_000, 0.25)])
def test_dense_baskets_compacted_and_split(tmp_path, seed, rows, support, target):
    baskets = dense_baskets(seed, rows, 15)
    path = write_baskets(tmp_path / "dense.dat", baskets)
    frequent = found(mrtool.mine(path, target="itemsets", support=support, algorithm="apriori"))
    expected = frequent if target == "itemsets" else oracle.condensed(target, frequent, baskets)
    rows, events = list(mrtool.mine(path, target=target, support=support)), []
    assert found(rows) == expected
    tiny = {"memory": "1M", "workers": 2, "listeners": [events.append]}
    assert list(mrtool.mine(path, target=target, support=support, **tiny)) == rows
    assert counters(events)["SPLIT_PROJECTIONS"] > 0


@pytest.mark.parametrize("target", CONDENSED)
@pytest.mark.parametrize(("seed", "items"), [(1, 60), (2, 1500), (4, 300)])
def test_sparse_baskets_condense_under_any_budget(tmp_path, seed, items, target):
    baskets = random_baskets(seed, 20_000, items, longest=6)
    path = write_baskets(tmp_path / "sparse.dat", baskets)
    rows = list(mrtool.mine(path, target=target, min_count=2))
    assert found(rows) == oracle.condensed(target, oracle.itemsets(baskets, 2), baskets)
    assert list(mrtool.mine(path, target=target, min_count=2, memory="1M")) == rows


@pytest.mark.parametrize("size", [40, 3000])
def test_the_same_long_basket_twice(size):
    baskets = [range(size)] * 2
    for options in (
        {"min_count": 2},
        {},
        *({"algorithm": one, "min_count": 2} for one in ALGORITHMS),
    ):
        with pytest.raises(mrtool.LimitError, match="--target closed"):
            mrtool.mine(baskets, **options)
    for target in ("closed", "maximal"):
        whole = {frozenset(map(str, range(size))): 2}
        assert found(mrtool.mine(baskets, target=target)) == whole
    assert not len(mrtool.mine(baskets, target="generators"))


def test_too_many_rules_are_refused_before_any_is_made():
    events = []
    with pytest.raises(mrtool.LimitError, match="more than 500,000,000 rules"):
        mrtool.mine([range(24)] * 2, min_count=2, listeners=[events.append])
    assert "rules" not in {getattr(event, "name", None) for event in events}


def test_a_deep_search_with_few_results():
    baskets = [[item for item in range(90) if item != missing] for missing in range(90)]
    assert len(mrtool.mine(baskets, target="maximal", min_count=1)) == 90
    assert len(mrtool.mine([range(45)], target="itemsets", min_count=1, min_length=44)) == 46


def random_question(generator, names, target):
    def patterns():
        return [
            generator.choice([*names, "*1*", "ITEM-?", "*"])
            for _ in range(generator.choice([1, 1, 2]))
        ]

    names, shortest = sorted(names), generator.randint(1, 3)
    options = {
        "include": patterns(),
        "exclude": generator.sample(names, 1),
        "min_length": shortest,
        "max_length": shortest + generator.randint(1, 2),
        "support_at": {generator.randint(2, 4): generator.choice(["1%", "3%", "10%"])},
    }
    if target == "rules":
        for side in ("antecedent", "consequent"):
            options |= {side: patterns(), f"exclude_{side}": generator.sample(names, 2)}
            options |= (
                {f"min_{side}": 2}
                if generator.random() < 0.2
                else {f"max_{side}": generator.randint(1, 2)}
            )
        options["non_redundant"] = True
    return dict(generator.sample(sorted(options.items()), generator.randint(1, 3)))


def answer(baskets, target, options, ancestors):
    def count_needed(size):
        later = [share for first, share in options.get("support_at", {}).items() if size >= first]
        return math.ceil(Fraction(later[0][:-1]) / 100 * len(baskets)) if later else 3

    def fits(items, wanted, unwanted, length):
        def has(pattern):
            return any(fnmatch.fnmatchcase(item.lower(), pattern.lower()) for item in items)

        limits = options.get(f"min_{length}", 1), options.get(f"max_{length}", 99)
        is_chosen = all(map(has, options.get(wanted, []))) and not any(
            map(has, options.get(unwanted, []))
        )
        return is_chosen and limits[0] <= len(items) <= limits[1]

    def is_reported(items, count):
        return count >= count_needed(len(items)) and fits(items, "include", "exclude", "length")

    def is_plain(items):
        return not any(ancestors.get(item, set()) & items for item in items)

    lowest = min(3, count_needed(99))
    if target != "rules":
        frequent = {
            items: n for items, n in oracle.itemsets(baskets, lowest).items() if is_plain(items)
        }
        chosen = frequent if target == "itemsets" else oracle.condensed(target, frequent, baskets)
        return {items: count for items, count in chosen.items() if is_reported(items, count)}
    rules = oracle.rules(baskets, lowest, Fraction(1, 2))
    return {
        (left, right): numbers
        for (left, right), numbers in rules.items()
        if is_plain(left | right)
        and is_reported(left | right, numbers[0])
        and fits(left, "antecedent", "exclude_antecedent", "antecedent")
        and fits(right, "consequent", "exclude_consequent", "consequent")
        and not (
            options.get("non_redundant")
            and any(
                rules.get((part, right), (0, 0))[1] >= numbers[1]
                for part in oracle.subsets(left)
                if part < left
            )
        )
    }


@pytest.mark.parametrize("target", [*TARGETS, "rules"])
@pytest.mark.parametrize("seed", range(50))
def test_a_precise_question_matches_brute_force(tmp_path, seed, target, request):
    generator = random.Random(request.node.name)
    baskets = [
        set(basket) | {"item-1"} if n == 0 else set(basket)
        for n, basket in enumerate(random_baskets(seed, 120, 14, 4))
    ]
    extended, ancestors, more = baskets, {}, {"algorithm": ALGORITHMS[max(0, seed % 6 - 3)]}
    if seed % 4 == 1:
        pairs = [
            (name, f"g{generator.randint(0, 3)}") for name in sorted(set().union(*baskets))[1:]
        ]
        ancestors = {name: {group, *["top"] * (group < "g2")} for name, group in pairs}
        ancestors |= {"g0": {"top"}, "g1": {"top"}}
        extended = [
            basket.union(*(ancestors.get(item, ()) for item in basket)) for basket in baskets
        ]
        rows = [("item", "category"), *pairs, ("g0", "top"), ("g1", "top")]
        more["taxonomy"] = write_baskets(tmp_path / "taxonomy.csv", rows, ",")
    options = random_question(generator, set().union(*extended), target)
    try:
        result = mrtool.mine(baskets, target=target, min_count=3, **options, **more)
    except mrtool.UsageError as error:
        result = [] if "within all of these limits" in str(error) else None
    assert found(result) == answer(extended, target, options, ancestors)


def test_a_required_item_narrows_the_search():
    baskets = [range(60)] * 50 + [[0, 1, "coffee"]] * 5
    rules = found(mrtool.mine(baskets, min_count=5, antecedent="Coffee", confidence=1))
    assert rules[frozenset(["coffee"]), frozenset("01")] == (5, 1, 1)
    assert len(rules) == 5


@pytest.mark.parametrize(
    ("pattern", "names"),
    [("a*", ["a*"]), ("A*", ["a*", "ab"]), ("*(1,2]", ["x=(1,2]"]), ("re:^(ab|c)$", ["ab", "c"])],
)
def test_names_and_patterns(pattern, names):
    options = {"target": "itemsets", "min_count": 1, "include": pattern}
    result = mrtool.mine([["a*"], ["ab"], ["c"], ["x=(1,2]"]], **options)
    assert sorted(row["items"][0] for row in result) == names


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"include": "cofee"}, "the nearest is 'coffee'"),
        ({"consequent": "milk"}, r"such as 'whole milk', write '\*milk\*'"),
        ({"include": "re:("}, "not a regular expression"),
        ({"where": "lift=2"}, "write it like 'lift>=2'"),
        ({"measures": "lifts"}, "choose from count, support"),
        ({"sort": "holdout_lift"}, "add --holdout"),
        ({"target": "closed", "non_redundant": True}, "is for rules"),
        ({"support_at": "3=1%"}, "add --support"),
        ({"support": "1%", "support_at": "1%"}, "like --support-at 3=0.5%"),
        ({"min_length": 3, "max_length": 2}, "--max-length must be"),
        ({"holdout": "1%"}, "would leave one side with none"),
    ],
)
def test_a_question_that_cannot_be_answered(options, message):
    with pytest.raises(mrtool.UsageError, match=message):
        mrtool.mine([["coffee", "whole milk"]] * 2, **options)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("a,b\nb,c\nc,a\n", "its own ancestor"),
        ("g,a\n", "none of the input's items"),
        ("a,b,c\n", "a row of 3"),
    ],
)
def test_a_bad_taxonomy(tmp_path, rows, message):
    (tmp_path / "groups.csv").write_text(rows)
    with pytest.raises(mrtool.InputError, match=message):
        mrtool.mine([["a"]], taxonomy=tmp_path / "groups.csv")


def two_items(n, a, b, c):
    return [["x", "y"]] * c + [["x"]] * (a - c) + [["y"]] * (b - c) + [[]] * (n - a - b + c)


def x_implies_y(*table, **options):
    options |= {"min_count": 1, "confidence": 0, "antecedent": "x"}
    (rule,) = mrtool.mine(two_items(*table), **options)
    return rule


def test_each_measure_on_a_known_table():
    expected = {"support": 0.3, "confidence": 0.75, "lift": 1.5, "leverage": 0.1, "conviction": 2}
    expected |= {"certainty": 0.5, "zhang": 0.5556, "jaccard": 0.5, "cosine": 0.6708, "phi": 0.4082}
    expected |= {"kulczynski": 0.675, "imbalance": 0.1667, "odds_ratio": 6, "chi_square": 1.6667}
    expected |= {"fisher_p": 55 / 210, "count": 3}
    rule = x_implies_y(10, 4, 5, 3, measures="all")
    assert (rule.pop("antecedent"), rule.pop("consequent")) == (["x"], ["y"])
    assert rule == pytest.approx(expected, abs=5e-5)


@pytest.mark.parametrize("seed", range(30))
def test_fishers_p_is_the_hypergeometric_tail(seed):
    generator = random.Random(seed)
    n = generator.choice([2, 9, 200, 3000])
    a, b = generator.randint(1, n), generator.randint(1, n)
    c = round(generator.gauss(a * b / n, generator.choice([1, n / 30])))
    c = min(a, b, max(c, 1, a + b - n))
    ways = sum(math.comb(b, k) * math.comb(n - b, a - k) for k in range(c, min(a, b) + 1))
    expected = float(Fraction(ways, math.comb(n, a)))
    assert x_implies_y(n, a, b, c, measures="fisher_p")["fisher_p"] == pytest.approx(
        expected, 1e-9, 1e-300
    )


@pytest.mark.parametrize("name", ["leverage", "conviction", "phi", "fisher_p"])
@pytest.mark.parametrize("top", [None, 9])
def test_sorting_and_filtering_by_any_measure(name, top):
    options = {"min_count": 2, "confidence": 0.1, "measures": name}
    baskets, sign = random_baskets(4, 200, 10, 5), 1 if name == "fisher_p" else -1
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


def test_significant_rules_are_the_planted_ones():
    generator, events = random.Random(0), []
    noise = [[f"n{n}" for n in range(12) if generator.random() < 0.3] for _ in range(1500)]
    baskets = [basket + ["tea", "jam"][: n % 10 // 4] for n, basket in enumerate(noise)]
    options = {"min_count": 10, "confidence": 0.3, "max_length": 2}
    rules = mrtool.mine(baskets, **options, significant="5%", listeners=[events.append])
    assert {left | right for left, right in found(rules)} == {frozenset(["tea", "jam"])}
    assert len(mrtool.mine(baskets, **options, where="fisher_p<=5%")) > len(rules)
    assert SignificanceSet(0.05, len(oracle.rules(baskets, 10, 0, 2))) in events


@pytest.mark.parametrize(
    "options",
    [{}, {"algorithm": "mrapriori"}, {"include": "twin"}, {"target": "closed"}, {"memory": "1M"}],
)
@pytest.mark.parametrize("seed", [1, 2, 4])
def test_a_holdout_is_measured_on_baskets_that_were_not_mined(seed, options):
    baskets = [[*basket, f"#{n}"] for n, basket in enumerate(random_baskets(seed, 200, 12, 5))]
    split = {"holdout": "25%", "seed": seed}
    singles = mrtool.mine(
        baskets, **split, min_count=1, target="itemsets", include="#*", max_length=1
    )
    mined = {row["items"][0] for row in singles}
    train, test = ([b for b in baskets if (b[-1] in mined) == side] for side in (True, False))
    assert len(test) == 50
    rows, counts = (
        list(mrtool.mine(baskets, **split, min_count=3, **options)),
        oracle.itemsets(test, 1),
    )
    assert rows
    assert found(rows) == found(mrtool.mine(train, min_count=3, **options))
    for row in rows:
        sides = [frozenset(row.get(side, ())) for side in ("antecedent", "consequent", "items")]
        a, b, c = (counts.get(items, 0) for items in (*sides[:2], frozenset().union(*sides)))
        assert (row["holdout_count"], row["holdout_support"]) == (c, c / 50)
        assert row.get("holdout_confidence") == (c / a if a else None)
        assert row.get("holdout_lift") == (50 * c / (a * b) if a * b else None)
