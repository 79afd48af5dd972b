import random
from fractions import Fraction

import pytest

import mrtool
from tests.support import oracle
from tests.support.oracle import found, random_baskets, write_baskets

# The thesis's Table 4-4, with each item named by its column.
TABLE_4_4 = [list(line) for line in ["123", "24", "25", "124", "15", "25", "15", "1253", "125"]]


def test_the_thesis_example():
    result = mrtool.mine(TABLE_4_4, support="3/9", target="itemsets")
    counts = {"".join(row["items"]): row["count"] for row in result}
    assert counts == {"1": 6, "2": 7, "5": 6, "12": 4, "15": 4, "25": 4}


@pytest.mark.parametrize("seed", range(60))
def test_itemsets_match_brute_force(seed):
    generator, baskets = random.Random(seed), random_baskets(seed)
    min_count, max_length = generator.choice([1, 2, 3, 10]), generator.choice([None, None, 1, 2, 3])
    result = mrtool.mine(baskets, target="itemsets", min_count=min_count, max_length=max_length)
    assert found(result) == oracle.itemsets(baskets, min_count, max_length)


@pytest.mark.parametrize("seed", range(60))
def test_rules_match_brute_force(seed):
    generator, baskets = random.Random(seed), random_baskets(seed, longest=5)
    options = {
        "min_count": generator.choice([1, 2, 5]),
        "confidence": Fraction(generator.randint(0, 12), 12),
        "max_length": generator.choice([None, None, 2, 3]),
        "max_consequent": generator.choice([None, None, 1, 2]),
    }
    assert found(mrtool.mine(baskets, **options)) == oracle.rules(baskets, **options)


@pytest.mark.parametrize(
    ("rows", "items", "min_count"),
    [(6000, 10, 3), (6000, 60, 2), (5000, 1500, 1), (5000, 3000, 2)],
    ids=["merged rows", "long bitsets", "sparse", "very sparse"],
)
@pytest.mark.parametrize("seed", [1, 2, 4])
def test_every_way_of_holding_a_projection(tmp_path, rows, items, min_count, seed):
    baskets = random_baskets(seed, rows, items, longest=6)
    path = write_baskets(tmp_path / "baskets.dat", baskets)
    result = mrtool.mine(path, target="itemsets", min_count=min_count, split_size="20K")
    assert found(result) == oracle.itemsets(baskets, min_count)


def test_baskets_of_hundreds_of_items():
    generator = random.Random(0)
    baskets = [list(map(str, generator.sample(range(420), size))) for size in (17, 33, 300, 400)]
    result = mrtool.mine(baskets, target="itemsets", min_count=2, max_length=2)
    assert found(result) == oracle.itemsets(baskets, 2, 2)


def test_itemsets_longer_than_a_block():
    baskets = [list(range(18)), list(range(1, 19))]
    table = mrtool.mine(baskets, target="itemsets", min_count=1).to_arrow()
    itemsets = [tuple(map(int, items)) for items in table["items"].to_pylist()]
    assert len(set(itemsets)) == len(itemsets) == 2**18 + 2**17 - 1
    assert all(list(items) == sorted(items) for items in itemsets)


@pytest.mark.parametrize("support", ["0.07", "7%", 0.07, "7e-2", Fraction(7, 100)])
def test_support_is_inclusive_and_exact(support):
    baskets = [["p"]] * 7 + [["q"]] * 6 + [["r"]] * 87
    assert set(found(mrtool.mine(baskets, support=support, target="itemsets")).values()) == {7, 87}


def test_a_float_stands_for_its_simplest_fraction():
    assert len(mrtool.mine([["a"]] * 5 + [["b"]], support=5 / 6, target="itemsets")) == 1


@pytest.mark.parametrize(("digits", "rules"), [("3" * 30, 2), ("3" * 29 + "4", 1)])
def test_confidence_is_exact_beyond_floats(digits, rules):
    baskets = [["a", "b"], ["a"], ["a"]]
    assert len(mrtool.mine(baskets, min_count=1, confidence=f"0.{digits}")) == rules


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(("sort", "top"), [(None, 7), ("confidence", 1500), ("count", None)])
def test_best_means_measure_then_count_then_names(seed, sort, top):
    baskets = [[f"n{name}" for name in basket] for basket in random_baskets(seed, 200, 14, 6)]
    options = {"min_count": 1, "confidence": 0.2}
    best = sorted(
        mrtool.mine(baskets, **options),
        key=lambda row: (-row[sort or "lift"], -row["count"], row["antecedent"], row["consequent"]),
    )
    result = mrtool.mine(baskets, **options, sort=sort, top=top)
    assert list(result) == best[:top]
    assert (len(result), result.found) == (len(best[:top]), len(best))


def test_an_astronomical_answer_is_refused_without_a_search():
    events = []
    with pytest.raises(mrtool.LimitError, match="more than 500,000,000 itemsets"):
        mrtool.mine([range(40)] * 2, min_count=2, listeners=[events.append])
    assert "itemsets" not in {getattr(event, "name", None) for event in events}


@pytest.mark.parametrize("target", ["itemsets", "rules"])
def test_max_results_is_inclusive(target):
    total = len(mrtool.mine(TABLE_4_4, min_count=1, target=target))
    assert len(mrtool.mine(TABLE_4_4, min_count=1, target=target, max_results=total)) == total
    with pytest.raises(mrtool.LimitError, match=f"more than {total - 1} {target}"):
        mrtool.mine(TABLE_4_4, min_count=1, target=target, max_results=total - 1)


@pytest.mark.parametrize("target", ["itemsets", "rules"])
def test_the_same_bytes_however_the_work_is_shared(cli, target):
    cli("generate", "--baskets", 30_000, "--items", 300, "--patterns", 200, "-o", "in.dat")
    knobs = [[], ["--workers", 1], ["--workers", 3, "--split-size", "50K"], ["--memory", "32M"]]
    outputs = {
        cli("mine", "in.dat", "--support", "0.3%", "--target", target, *some).stdout
        for some in knobs
    }
    assert len(outputs) == 1
    assert outputs.pop().count(b"\n") > 10_000


def test_the_order_of_baskets_does_not_change_the_output():
    baskets = random_baskets(5, 300, 20)
    assert list(mrtool.mine(baskets, min_count=3)) == list(mrtool.mine(baskets[::-1], min_count=3))
