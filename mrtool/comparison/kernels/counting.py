"""Counting given itemsets in baskets: for each segment and size, or for each customer."""

from typing import NamedTuple

from mrtool.jit import Bytes, Floats, Ints, Longs, helper, kernel

THE_REST = -1
"""As a baseline, this stands for all other segments."""
VARIANCE_UNIT = 1 << 30
"""Variances are added up as whole multiples of one over this, so their order does not matter."""
_MAX_SQUARE = 1e8  # so that the sums cannot overflow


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
    """Differences in the confidences of rules.

    Itemset 2k of the index is the whole of rule k, and itemset 2k + 1 is its antecedent.
    """

    segments: Ints
    baseline: int
    has_antecedent: Bytes
    counts: Longs  # a pair for each itemset: in the segment, and in its baseline
    errors: Floats  # the standard error of each difference, if baskets were independent
    max_baskets: int  # a customer who has more is passed over


class CustomerTally(NamedTuple):
    """What the current customer has bought so far."""

    customer: Longs  # one element
    itemsets: Longs  # laid out as `Contrasts.counts` is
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
def _pull(own: Longs, totals: Longs, side: int) -> float:
    """Return how far one customer moves a rule's confidence on one side.

    The customer is compared with their side as it would be if they bought as the other side does.
    So a difference that rests on one or two customers has a large variance, even if they agree.
    """
    other = 1 - side
    as_other_side = own[2 + side] * totals[other] / max(1, totals[2 + other])
    baskets = max(1, totals[2 + side])
    usual = (totals[side] - own[side] + as_other_side) / baskets
    pull: float = (own[side] - usual * own[2 + side]) / baskets
    return pull


@helper
def _close_customer(contrasts: Contrasts, tally: CustomerTally, variances: Longs) -> None:
    """Add the square of the customer's pull to each variance, and clear the tally."""
    all_baskets = 0
    for segment in range(len(tally.baskets)):
        all_baskets += tally.baskets[segment]
    for rule in range(len(variances)):
        own = tally.itemsets[4 * rule : 4 * rule + 4]
        if not contrasts.has_antecedent[rule]:
            own[2] = tally.baskets[contrasts.segments[rule]]
            is_rest = contrasts.baseline == THE_REST
            own[3] = all_baskets - own[2] if is_rest else tally.baskets[contrasts.baseline]
        if own[2] + own[3] > 0 and all_baskets <= contrasts.max_baskets:
            totals = contrasts.counts[4 * rule : 4 * rule + 4]
            pull = (_pull(own, totals, 0) - _pull(own, totals, 1)) / contrasts.errors[rule]
            variances[rule] += int(min(pull * pull, _MAX_SQUARE) * VARIANCE_UNIT + 0.5)
        for at in range(4):
            own[at] = 0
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
