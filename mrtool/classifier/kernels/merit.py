"""The merit of a ruleitem as the next rule of a decision list, by likelihood.

The *open* rows are those that no earlier rule matches. Evidence is a log likelihood ratio, in nats:
how much better some rows' labels are explained by their own share of a class than by its share of
all open rows. A ruleitem has a *price*, also in nats, for the search that found it.

A ruleitem may be a rule only if splitting the open rows by it gains more than its price. Its merit
is its evidence less its price, for each row that it matches, as a share of the most that a row of
its class can give. So a pure rule has a merit near 1 whether its class is rare or common, and one
that restates the base rate has none.
"""

import math
from typing import NamedTuple

from mrtool.classifier.kernels.bitsets import ConditionBitsets
from mrtool.jit import Floats, Ints, Longs, helper, kernel, popcount

NO_MERIT = -1e300
"""The merit of a ruleitem that may not be a rule."""
MERIT_TOLERANCE = 1e-9
"""Merits that differ by less are equal, and the earlier candidate wins."""
MAX_SET_SIZE = 8
_MIN_OWN_PRICE_SHARE = 0.25
"""However much the covered rows lend, a ruleitem must gain this share of its price in open rows."""
_MIN_CLASS_ROWS = 2
_SET_PRIOR_ROWS = 2.0


class Scoring(NamedTuple):
    """The state of a list that is being built, and what its next rule must meet."""

    open_counts: Ints
    """The open rows of each class."""
    all_counts: Ints
    open_rows: int
    all_rows: int
    price_scale: float
    """The share of its full price that a rule must pay."""
    covered_weight: float
    """A row that an earlier rule covers still counts as evidence, with this weight."""
    breadth: float
    """Merit is spread over this many more rows than a rule has, which favours wide rules."""
    min_rows: int
    """The open rows that a rule must match, and must leave."""
    min_support: int
    min_confidence: float


class ConditionPrices(NamedTuple):
    """The full price of each condition, and which conditions may form a set."""

    prices: Floats
    value_starts: Ints
    """Nominal feature f has the conditions from `value_starts[f]` up to `value_stops[f]`."""
    value_stops: Ints


class Addition(NamedTuple):
    """The best condition to add to an antecedent, and the memory in which it is sought."""

    members: Ints
    """The id of the condition, or those of a set's values. It has room for MAX_SET_SIZE."""
    merit: Floats
    price: Floats
    """Each has one number: the merit of the whole rule, and the price of the addition alone."""
    open_counts: Ints
    all_counts: Ints
    """Matrices of class counts, with a row for each condition and one to spare."""
    trial_members: Ints


@helper
def _evidence(hits: float, rows: float, share: float) -> float:
    """Return the log likelihood ratio of `hits` in `rows`, at their own share against `share`."""
    misses = rows - hits
    evidence = hits * math.log(hits / (rows * share)) if hits > 1e-9 else 0.0
    return evidence + (misses * math.log(misses / (rows * (1 - share))) if misses > 1e-9 else 0.0)


@helper
def _split_gain(hits: float, rows: float, all_hits: float, all_rows: float) -> float:
    """Return the evidence of some rows and of the rest together, which is half of G."""
    share = all_hits / all_rows
    return _evidence(hits, rows, share) + _evidence(all_hits - hits, all_rows - rows, share)


@helper
def _blend(scoring: Scoring, open_count: int, all_count: int) -> float:
    return open_count + scoring.covered_weight * (all_count - open_count)


@helper
def _total(counts: Ints) -> int:
    total = 0
    for label in range(len(counts)):
        total += counts[label]
    return total


@helper
def _meets_thresholds(scoring: Scoring, open_counts: Ints, rows: int) -> bool:
    """Tell whether a rule has enough rows, and its commonest class the support and confidence."""
    if rows < scoring.min_rows or scoring.open_rows - rows < scoring.min_rows:
        return False
    support = 0
    for label in range(len(open_counts)):
        support = max(support, open_counts[label])
    return support >= scoring.min_support and support / rows >= scoring.min_confidence


@helper
def _merit(
    scoring: Scoring, open_counts: Ints, all_counts: Ints, label: int, price: float
) -> float:
    """Return the merit for one class of an antecedent that matches rows of these class counts."""
    hits, class_rows = open_counts[label], scoring.open_counts[label]
    if hits < _MIN_CLASS_ROWS:
        return NO_MERIT
    rows = _total(open_counts)
    is_enriched = hits * scoring.open_rows > rows * class_rows
    if not is_enriched or not _meets_thresholds(scoring, open_counts, rows):
        return NO_MERIT
    price *= scoring.price_scale
    gain = _split_gain(hits, rows, class_rows, scoring.open_rows)
    if gain <= _MIN_OWN_PRICE_SHARE * price:
        return NO_MERIT
    blended_hits = _blend(scoring, hits, all_counts[label])
    blended_rows = _blend(scoring, rows, _total(all_counts))
    class_total = _blend(scoring, class_rows, scoring.all_counts[label])
    total = _blend(scoring, scoring.open_rows, scoring.all_rows)
    share = class_total / total
    evidence = 0.0
    if blended_hits > share * blended_rows:
        evidence = _evidence(blended_hits, blended_rows, share)
        if gain <= price:
            gain = _split_gain(blended_hits, blended_rows, class_total, total)
    if gain <= price:
        return NO_MERIT
    return (evidence - price) / (blended_rows + scoring.breadth) / -math.log(share)


@kernel
def score_antecedents(
    scoring: Scoring,
    open_counts: Ints,
    all_counts: Ints,
    prices: Floats,
    merits: Floats,
    labels: Ints,
) -> int:
    """Fill in each antecedent's best merit, and the class that has it. Counts are matrices."""
    classes = len(scoring.open_counts)
    for number in range(len(prices)):
        start, stop = number * classes, (number + 1) * classes
        merits[number] = NO_MERIT
        labels[number] = 0
        for label in range(classes):
            merit = _merit(
                scoring, open_counts[start:stop], all_counts[start:stop], label, prices[number]
            )
            if merit > merits[number] + MERIT_TOLERANCE:
                merits[number] = merit
                labels[number] = label
    return 0


@helper
def _count_by_class(bitsets: ConditionBitsets, first: Longs, second: Longs, counts: Ints) -> None:
    for label in range(len(counts)):
        count = 0
        for word in range(bitsets.class_words[label], bitsets.class_words[label + 1]):
            count += popcount(first[word] & second[word])
        counts[label] = count


@kernel
def count_bitsets(layout: ConditionBitsets, bitsets: Longs, among: Longs, counts: Ints) -> int:
    """Fill the matrix `counts` with the rows of `among` that are in each bitset, by class."""
    classes = len(layout.class_words) - 1
    for number in range(len(counts) // classes):
        own_counts = counts[number * classes : (number + 1) * classes]
        _count_by_class(layout, among, bitsets[number * layout.words :], own_counts)
    return 0


@kernel
def find_best_addition(
    bitsets: ConditionBitsets,
    matched: Longs,
    open_matched: Longs,
    scoring: Scoring,
    prices: ConditionPrices,
    label: int,
    price: float,
    best: Addition,
) -> int:
    """Find the condition or set that gives an antecedent most merit, and return its members.

    The antecedent has a price, and matches the bitset `matched`, of which `open_matched` are open.
    The result is 0 if it is best as it stands. `best` gets the merit in any case.
    """
    classes = len(scoring.open_counts)
    conditions = len(prices.prices)
    size = 0
    best.merit[0] = NO_MERIT
    # The antecedent as it stands has the spare row of the counts. It comes first, and so wins ties.
    for step in range(conditions + 1):
        condition = step - 1 if step else conditions
        bits = bitsets.bits[condition * bitsets.words :] if step else matched
        added_price = prices.prices[condition] if step else 0.0
        open_counts = best.open_counts[condition * classes : (condition + 1) * classes]
        all_counts = best.all_counts[condition * classes : (condition + 1) * classes]
        _count_by_class(bitsets, open_matched, bits, open_counts)
        if scoring.covered_weight > 0:
            _count_by_class(bitsets, matched, bits, all_counts)
        merit = _merit(scoring, open_counts, all_counts, label, price + added_price)
        if merit > best.merit[0] + MERIT_TOLERANCE:
            best.merit[0], best.price[0], best.members[0] = merit, added_price, condition
            size = min(step, 1)
    for feature in range(len(prices.value_starts)):
        set_size = _try_sets(scoring, prices, feature, label, price, best)
        size = set_size if set_size else size
    return size


@helper
def _try_sets(
    scoring: Scoring,
    prices: ConditionPrices,
    feature: int,
    label: int,
    price: float,
    best: Addition,
) -> int:
    """Try the sets of a feature's 2, 3 or more values that most favour a class.

    Return the size of the set that became `best`, or 0. The values' counts are used up.
    """
    classes = len(scoring.open_counts)
    start, stop = prices.value_starts[feature], prices.value_stops[feature]
    spare = len(prices.prices) * classes
    open_counts = best.open_counts[spare : spare + classes]
    all_counts = best.all_counts[spare : spare + classes]
    for other in range(classes):
        open_counts[other] = all_counts[other] = 0
    set_price = prices.prices[start]
    best_size = 0
    for size in range(1, MAX_SET_SIZE + 1):
        value = _most_favourable(scoring, best.open_counts, start, stop, label)
        if value < 0:
            break
        best.trial_members[size - 1] = value
        for other in range(classes):
            open_counts[other] += best.open_counts[value * classes + other]
            all_counts[other] += best.all_counts[value * classes + other]
        best.open_counts[value * classes + label] = 0
        if size == 1:
            continue
        # The choice is of a size, and of so many values: it is among size * C(values, size).
        set_price += math.log((stop - start - size + 1) / (size - 1))
        set_price = max(set_price, prices.prices[start])
        merit = _merit(scoring, open_counts, all_counts, label, price + set_price)
        if merit > best.merit[0] + MERIT_TOLERANCE:
            best.merit[0], best.price[0], best_size = merit, set_price, size
            for at in range(size):
                best.members[at] = best.trial_members[at]
    return best_size


@helper
def _most_favourable(scoring: Scoring, counts: Ints, start: int, stop: int, label: int) -> int:
    """Return the condition in a range with the best m-estimate of a class, or -1 if none has it."""
    classes = len(scoring.open_counts)
    prior_hits = _SET_PRIOR_ROWS * scoring.open_counts[label] / scoring.open_rows
    best, best_share = -1, 0.0
    for condition in range(start, stop):
        hits = counts[condition * classes + label]
        if hits:
            rows = _total(counts[condition * classes : (condition + 1) * classes])
            share = (hits + prior_hits) / (rows + _SET_PRIOR_ROWS)
            if share > best_share:
                best, best_share = condition, share
    return best
