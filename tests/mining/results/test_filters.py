"""Random mixtures of item constraints, lengths, supports and taxonomies, against brute force."""

import fnmatch
import math
import random
from fractions import Fraction

import pytest

import mrtool
from mrtool.options.query import ALGORITHMS, TARGETS, TARGETS_WITHOUT_SUPPORT
from tests.support import oracle
from tests.support.oracle import as_mapping, random_baskets, write_baskets

MIN_COUNT = 3
# To save time, only the first half of the seeds run again on the optimised kernels.
COUNTED_TARGETS = [target for target in TARGETS if target not in (*TARGETS_WITHOUT_SUPPORT, "next")]
SEEDS = [*(pytest.param(seed, marks=pytest.mark.oracle) for seed in range(25)), *range(25, 50)]


def random_options(generator, names, target):
    """Return from one to three options that narrow the results."""
    names = sorted(names)

    def patterns():
        choices = [*names, "*1*", "ITEM-?", "*"]
        return [generator.choice(choices) for _ in range(generator.choice([1, 1, 2]))]

    min_length = generator.randint(1, 3)
    options = {
        "include": patterns(),
        "exclude": generator.sample(names, 1),
        "min_length": min_length,
        "max_length": min_length + generator.randint(1, 2),
        "support_at": {generator.randint(2, 4): generator.choice(["1%", "3%", "10%"])},
    }
    if target == "rules":
        for side in ("antecedent", "consequent"):
            options[side] = patterns()
            options[f"exclude_{side}"] = generator.sample(names, 2)
            if generator.random() < 0.2:
                options[f"min_{side}"] = 2
            else:
                options[f"max_{side}"] = generator.randint(1, 2)
        options["non_redundant"] = True
    return dict(generator.sample(sorted(options.items()), generator.randint(1, 3)))


def random_taxonomy(generator, names):
    """Return the rows of a taxonomy that places all names but one, and each name's ancestors."""
    pairs = [(name, f"g{generator.randint(0, 3)}") for name in sorted(names)[1:]]
    ancestors = {"g0": {"top"}, "g1": {"top"}}
    for name, group in pairs:
        ancestors[name] = {group} | ancestors.get(group, set())
    return [("item", "category"), *pairs, ("g0", "top"), ("g1", "top")], ancestors


def has_match(items, pattern):
    return any(fnmatch.fnmatchcase(item.lower(), pattern.lower()) for item in items)


def fits(items, options, required, banned, length):
    """Return whether items satisfy the three options of these names."""
    return (
        all(has_match(items, pattern) for pattern in options.get(required, []))
        and not any(has_match(items, pattern) for pattern in options.get(banned, []))
        and options.get(f"min_{length}", 1) <= len(items) <= options.get(f"max_{length}", 99)
    )


def is_redundant(antecedent, consequent, rules):
    confidence = rules[antecedent, consequent][1]
    return any(
        rules[part, consequent][1] >= confidence
        for part in oracle.subsets(antecedent)
        if part < antecedent and (part, consequent) in rules
    )


def expected_results(baskets, target, options, ancestors):
    """Return the answer by brute force. The baskets already hold their items' ancestors."""

    def count_needed(length):
        for first_length, share in options.get("support_at", {}).items():
            if length >= first_length:
                return math.ceil(Fraction(share.removesuffix("%")) / 100 * len(baskets))
        return MIN_COUNT

    def is_reported(items, count):
        is_frequent = count >= count_needed(len(items))
        return is_frequent and fits(items, options, "include", "exclude", "length")

    def is_unrelated(items):
        return not any(ancestors.get(item, set()) & items for item in items)

    min_count = min(MIN_COUNT, count_needed(99))
    if target != "rules":
        itemsets = oracle.itemsets(baskets, min_count)
        itemsets = {items: count for items, count in itemsets.items() if is_unrelated(items)}
        if target != "itemsets":
            itemsets = oracle.condensed(target, itemsets, baskets)
        return {items: count for items, count in itemsets.items() if is_reported(items, count)}
    rules = oracle.rules(baskets, min_count, Fraction(1, 2))
    return {
        (antecedent, consequent): numbers
        for (antecedent, consequent), numbers in rules.items()
        if is_unrelated(antecedent | consequent)
        and is_reported(antecedent | consequent, numbers[0])
        and fits(antecedent, options, "antecedent", "exclude_antecedent", "antecedent")
        and fits(consequent, options, "consequent", "exclude_consequent", "consequent")
        and not (options.get("non_redundant") and is_redundant(antecedent, consequent, rules))
    }


@pytest.mark.parametrize("target", [*COUNTED_TARGETS, "rules"])  # Rules have most options.
@pytest.mark.parametrize("seed", SEEDS)
def test_a_precise_question_matches_brute_force(tmp_path, seed, target, request):
    generator = random.Random(request.node.name)
    baskets = [set(basket) for basket in random_baskets(seed, 120, 14, 4)]
    baskets[0].add("item-1")  # With it, every pattern has a match.
    settings = {"algorithm": ALGORITHMS[max(0, seed % 6 - 3)]}
    ancestors = {}
    if seed % 4 == 1:
        rows, ancestors = random_taxonomy(generator, set().union(*baskets))
        settings["taxonomy"] = write_baskets(tmp_path / "taxonomy.csv", rows, ",")
    extended = [basket.union(*(ancestors.get(item, ()) for item in basket)) for basket in baskets]
    options = random_options(generator, set().union(*extended), target)
    try:
        result = mrtool.mine(baskets, target=target, min_count=MIN_COUNT, **options, **settings)
    except mrtool.UsageError as error:
        if "within all of these limits" not in str(error):
            raise
        result = []
    assert as_mapping(result) == expected_results(extended, target, options, ancestors)
