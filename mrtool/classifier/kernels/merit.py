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
"""A longer set of values would be hard to read."""
_MIN_OWN_PRICE_SHARE = 0.25
"""However much the covered rows lend, a ruleitem must gain this share of its price in open rows."""
_MIN_HITS = 2
_SET_PRIOR_ROWS = 2.0
"""The m of the m-estimate by which values are put in order for a set."""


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
    """Both are of the open rows of the class that a rule is for."""


class ConditionPrices(NamedTuple):
    """The full price of each condition, and which conditions may form a set."""

    prices: Floats
    value_starts: Ints
    """Nominal feature f has the conditions from `value_starts[f]` up to `value_stops[f]`."""
    value_stops: Ints


class Tallies(NamedTuple):
    """For some antecedents, the rows that each matches, and the *hits* among them of one class."""

    open_hits: Ints
    open_rows: Ints
    all_hits: Ints
    all_rows: Ints


class Addition(NamedTuple):
    """The best condition to add to an antecedent, and the memory in which it is sought."""

    members: Ints
    """The id of the condition, or those of a set's values. It has room for MAX_SET_SIZE."""
    merit: Floats
    price: Floats
    """Each has one number: the merit of the whole rule, and the price of the addition alone."""
    tallies: Tallies
    """It has an entry for each condition, and one to spare."""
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
def _merit(scoring: Scoring, tallies: Tallies, at: int, label: int, price: float) -> float:
    """Return the merit of the antecedent that has some entry of the tallies of a class."""
    hits, rows, class_rows = (
        tallies.open_hits[at],
        tallies.open_rows[at],
        scoring.open_counts[label],
    )
    is_enriched = hits * scoring.open_rows > rows * class_rows
    if not is_enriched or not _meets_thresholds(scoring, hits, rows):
        return NO_MERIT
    price *= scoring.price_scale
    gain = _split_gain(hits, rows, class_rows, scoring.open_rows)
    if gain <= _MIN_OWN_PRICE_SHARE * price:
        return NO_MERIT
    blended_hits = _blend(scoring, hits, tallies.all_hits[at])
    blended_rows = _blend(scoring, rows, tallies.all_rows[at])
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


@helper
def _meets_thresholds(scoring: Scoring, hits: int, rows: int) -> bool:
    if min(rows, scoring.open_rows - rows) < scoring.min_rows:
        return False
    return hits >= max(scoring.min_support, _MIN_HITS) and hits / rows >= scoring.min_confidence


@helper
def _may_beat(scoring: Scoring, hits: int, all_hits: int, rows: int, merit: float) -> bool:
    """Tell, with no logarithm, whether an antecedent could have more than some merit.

    At best each hit gives the most that a row can, and the other rows give nothing.
    """
    return _blend(scoring, hits, all_hits) > merit * (rows + scoring.breadth)


@kernel
def score_antecedents(
    scoring: Scoring,
    open_counts: Ints,
    all_counts: Ints,
    prices: Floats,
    merits: Floats,
    labels: Ints,
    spare: Tallies,
) -> int:
    """Fill in each antecedent's best merit, and the class that has it.

    The counts are matrices of antecedents by classes. `spare` needs one entry.
    """
    classes = len(scoring.open_counts)
    for number in range(len(prices)):
        hits = open_counts[number * classes : (number + 1) * classes]
        all_hits = all_counts[number * classes : (number + 1) * classes]
        rows = all_rows = commonest = 0
        for label in range(classes):
            rows += hits[label]
            all_rows += all_hits[label]
            commonest = label if hits[label] > hits[commonest] else commonest
        spare.open_rows[0], spare.all_rows[0] = rows, all_rows
        best, best_label = NO_MERIT, 0
        # The commonest class goes first, as its merit rules out most of the others.
        for step in range(classes):
            label = commonest + step - (classes if commonest + step >= classes else 0)
            if hits[label] and _may_beat(scoring, hits[label], all_hits[label], rows, best):
                spare.open_hits[0], spare.all_hits[0] = hits[label], all_hits[label]
                merit = _merit(scoring, spare, 0, label, prices[number])
                if merit > best + MERIT_TOLERANCE:
                    best, best_label = merit, label
        merits[number], labels[number] = best, best_label
    return 0


@helper
def _count_common(first: Longs, second: Longs, start: int, stop: int) -> int:
    """Return the bits that two bitsets share in a range of words."""
    count = 0
    for word in range(start, stop):
        count += popcount(first[word] & second[word])
    return count


@kernel
def count_bitsets(layout: ConditionBitsets, bitsets: Longs, among: Longs, counts: Ints) -> int:
    """Fill the matrix `counts` with the rows of `among` that are in each bitset, by class."""
    classes = len(layout.class_words) - 1
    for number in range(len(counts) // classes):
        bits = bitsets[number * layout.words :]
        for label in range(classes):
            start, stop = layout.class_words[label], layout.class_words[label + 1]
            counts[number * classes + label] = _count_common(among, bits, start, stop)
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
    """Find the condition or set that gives an antecedent most merit, and return its size.

    The antecedent has a price, and matches the bitset `matched`, of which `open_matched` are open.
    The result is 0 if it is best as it stands. `best` gets the merit in any case.
    """
    conditions, tallies = len(prices.prices), best.tallies
    start, stop = bitsets.class_words[label], bitsets.class_words[label + 1]
    size = 0
    best.merit[0] = NO_MERIT
    # The antecedent as it stands has the spare entry. It comes first, and so wins ties.
    for step in range(conditions + 1):
        at = step - 1 if step else conditions
        bits = bitsets.bits[at * bitsets.words :] if step else matched
        tallies.open_hits[at] = _count_common(open_matched, bits, start, stop)
        if not tallies.open_hits[at]:
            continue
        tallies.open_rows[at] = _count_common(open_matched, bits, 0, bitsets.words)
        if scoring.covered_weight > 0:
            tallies.all_hits[at] = _count_common(matched, bits, start, stop)
            tallies.all_rows[at] = _count_common(matched, bits, 0, bitsets.words)
        added_price = prices.prices[at] if step else 0.0
        if _becomes_best(scoring, at, label, price, added_price, best):
            best.members[0], size = at, min(step, 1)
    for feature in range(len(prices.value_starts)):
        set_size = _try_sets(scoring, prices, feature, label, price, best)
        size = set_size if set_size else size
    return size


@helper
def _becomes_best(
    scoring: Scoring, at: int, label: int, price: float, added_price: float, best: Addition
) -> bool:
    """Tell whether an entry of the tallies beats the best so far, and if so keep its figures."""
    tallies = best.tallies
    hits, all_hits, rows = tallies.open_hits[at], tallies.all_hits[at], tallies.open_rows[at]
    if not _may_beat(scoring, hits, all_hits, rows, best.merit[0]):
        return False
    merit = _merit(scoring, tallies, at, label, price + added_price)
    if merit <= best.merit[0] + MERIT_TOLERANCE:
        return False
    best.merit[0], best.price[0] = merit, added_price
    return True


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

    Return the size of the set that became `best`, or 0. The values' tallies are used up.
    """
    start, stop = prices.value_starts[feature], prices.value_stops[feature]
    tallies, spare = best.tallies, len(prices.prices)
    tallies.open_hits[spare] = tallies.open_rows[spare] = 0
    tallies.all_hits[spare] = tallies.all_rows[spare] = 0
    set_price = prices.prices[start]
    best_size = 0
    for size in range(1, MAX_SET_SIZE + 1):
        value = _most_favourable(scoring, tallies, start, stop, label)
        if value < 0:
            break
        best.trial_members[size - 1] = value
        tallies.open_hits[spare] += tallies.open_hits[value]
        tallies.open_rows[spare] += tallies.open_rows[value]
        tallies.all_hits[spare] += tallies.all_hits[value]
        tallies.all_rows[spare] += tallies.all_rows[value]
        tallies.open_hits[value] = 0
        if size == 1:
            continue
        # The choice is of a size, and of so many values: it is among size * C(values, size).
        set_price += math.log((stop - start - size + 1) / (size - 1))
        set_price = max(set_price, prices.prices[start])
        if _becomes_best(scoring, spare, label, price, set_price, best):
            best_size = size
            for at in range(size):
                best.members[at] = best.trial_members[at]
    return best_size


@helper
def _most_favourable(scoring: Scoring, tallies: Tallies, start: int, stop: int, label: int) -> int:
    """Return the condition in a range with the best m-estimate of a class, or -1 if none has it."""
    prior_hits = _SET_PRIOR_ROWS * scoring.open_counts[label] / scoring.open_rows
    best, best_share = -1, 0.0
    for condition in range(start, stop):
        hits = tallies.open_hits[condition]
        share = (hits + prior_hits) / (tallies.open_rows[condition] + _SET_PRIOR_ROWS)
        if hits and share > best_share:
            best, best_share = condition, share
    return best
