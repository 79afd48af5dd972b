"""Counting given itemsets in baskets: for each segment and size, or for each customer."""

from typing import NamedTuple

from mrtool.jit import Bytes, Floats, Ints, Longs, helper, kernel

THE_REST = -1
"""As a baseline, this stands for all other segments."""
VARIANCE_UNIT = 1 << 30
"""Variances are added up as whole multiples of one over this, so their order does not matter."""


class ItemsetIndex(NamedTuple):
    """Itemsets, each of which is listed under its rarest item. An empty one is never found."""

    members: Ints  # a row for each itemset, filled up with -1
    width: int
    starts: Longs  # where each item's itemsets start in `itemsets`
    itemsets: Ints
    is_held: Bytes  # a buffer with a 0 for each item
    found: Ints  # a buffer with room for every itemset


class SegmentedBatch(NamedTuple):
    """Some baskets, with the weight, the segment and the class of size of each."""

    offsets: Ints
    items: Ints
    weights: Longs
    segments: Ints
    size_classes: Ints


class Contrasts(NamedTuple):
    """Differences in confidence. The arrays of pairs have a segment's value, then its baseline's.

    Itemset 2k of the index is the whole of rule k, and itemset 2k + 1 is its antecedent.
    """

    segments: Ints
    baseline: int
    has_antecedent: Bytes
    confidences: Floats  # pairs
    scales: Floats  # pairs: what one basket adds to the difference, in standard errors


class CustomerTally(NamedTuple):
    """What the current customer has bought so far."""

    customer: Longs  # one element
    itemsets: Longs  # pairs, for each itemset
    baskets: Longs  # for each segment


@helper
def _find_itemsets(index: ItemsetIndex, batch: SegmentedBatch, row: int) -> int:
    """Write the itemsets that a basket holds to `index.found`, and return how many there are."""
    basket = batch.items[batch.offsets[row] : batch.offsets[row + 1]]
    for at in range(len(basket)):
        index.is_held[basket[at]] = 1
    size = 0
    for at in range(len(basket)):
        for place in range(index.starts[basket[at]], index.starts[basket[at] + 1]):
            itemset = index.itemsets[place]
            is_found = 1
            for cell in range(itemset * index.width, (itemset + 1) * index.width):
                if index.members[cell] >= 0:
                    is_found &= index.is_held[index.members[cell]]
            index.found[size] = itemset
            size += is_found
    for at in range(len(basket)):
        index.is_held[basket[at]] = 0
    return size


@kernel
def tally_itemsets(
    index: ItemsetIndex, batch: SegmentedBatch, by_segment: Longs, by_size: Longs
) -> int:
    """Add some baskets to two tables that have a row for each itemset."""
    n_segments = len(by_segment) // len(index.found)
    n_classes = len(by_size) // len(index.found)
    for row in range(len(batch.weights)):
        for at in range(_find_itemsets(index, batch, row)):
            by_segment[index.found[at] * n_segments + batch.segments[row]] += batch.weights[row]
            by_size[index.found[at] * n_classes + batch.size_classes[row]] += batch.weights[row]
    return 0


@helper
def _close_customer(contrasts: Contrasts, tally: CustomerTally, variances: Longs) -> None:
    """Add the square of the customer's residual to each variance, and clear the tally."""
    all_baskets = 0
    for segment in range(len(tally.baskets)):
        all_baskets += tally.baskets[segment]
    for rule in range(len(variances)):
        counts = tally.itemsets[4 * rule : 4 * rule + 4]
        here, there = counts[2], counts[3]
        if not contrasts.has_antecedent[rule]:
            here = tally.baskets[contrasts.segments[rule]]
            is_rest = contrasts.baseline == THE_REST
            there = all_baskets - here if is_rest else tally.baskets[contrasts.baseline]
        pair = 2 * rule
        residual = (counts[0] - contrasts.confidences[pair] * here) * contrasts.scales[pair]
        residual -= (counts[1] - contrasts.confidences[pair + 1] * there) * contrasts.scales[
            pair + 1
        ]
        variances[rule] += int(residual * residual * VARIANCE_UNIT + 0.5)
        for at in range(4):
            counts[at] = 0
    for segment in range(len(tally.baskets)):
        tally.baskets[segment] = 0


@kernel
def tally_customers(
    index: ItemsetIndex,
    batch: SegmentedBatch,
    customers: Longs,
    contrasts: Contrasts,
    tally: CustomerTally,
    variances: Longs,
) -> int:
    """Go through baskets in the order of their customers. The last customer stays in `tally`."""
    for row in range(len(customers)):
        if customers[row] != tally.customer[0]:
            _close_customer(contrasts, tally, variances)
            tally.customer[0] = customers[row]
        segment = batch.segments[row]
        tally.baskets[segment] += batch.weights[row]
        for at in range(_find_itemsets(index, batch, row)):
            itemset = index.found[at]
            if segment == contrasts.segments[itemset // 2]:
                tally.itemsets[2 * itemset] += batch.weights[row]
            elif contrasts.baseline == THE_REST or contrasts.baseline == segment:
                tally.itemsets[2 * itemset + 1] += batch.weights[row]
    return 0


@kernel
def close_last_customer(contrasts: Contrasts, tally: CustomerTally, variances: Longs) -> int:
    """Finish what `tally_customers` began."""
    _close_customer(contrasts, tally, variances)
    return 0
