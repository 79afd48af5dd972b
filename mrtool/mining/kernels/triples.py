"""Screening all triples of the commonest items, in a sample of the baskets.

Each item has a bitset, with a bit for each sampled basket. Items are ranks, and the bitsets lie
end to end in one array.
"""

from typing import NamedTuple

from mrtool.jit import Floats, Ints, Longs, helper, kernel, popcount
from mrtool.mining.kernels.chance import surprise

_EFFORT_PER_TRIPLE = 4  # besides one for each word that is counted
_EFFORT_PER_SURPRISE = 60


class TripleScreen(NamedTuple):
    """The sample, and what a triple must show in it."""

    bitsets: Longs
    words: int  # in one bitset
    n_items: int
    pair_counts: Floats  # a square table, with the items' own counts on its diagonal
    size_factors: Floats  # by rank: what baskets' sizes add to triples of such items
    min_count: int
    min_ratio: float
    min_surprise: float


class Triples(NamedTuple):
    """The two commoner items of each triple that passes, and its score."""

    first: Ints
    second: Ints
    scores: Floats


@kernel
def set_sample_bits(
    offsets: Ints, items: Ints, rows: Longs, first_bit: int, ranks: Ints, words: int, bitsets: Longs
) -> int:
    """Set the bit `first_bit + k` for each item of the basket `rows[k]` that has a bitset."""
    n_items = len(bitsets) // words
    for number in range(len(rows)):
        bit = first_bit + number
        for at in range(offsets[rows[number]], offsets[rows[number] + 1]):
            rank = ranks[items[at]]
            if 0 <= rank < n_items:
                bitsets[rank * words + (bit >> 6)] |= 1 << (bit & 63)
    return 0


@helper
def _surprise_given(
    screen: TripleScreen, given: int, one: int, other: int, count: int, factor: float
) -> float:
    """Return the surprise of two items meeting `count` times in the baskets that hold a third."""
    with_given = screen.pair_counts[given * screen.n_items :]
    expected = factor * with_given[one] * with_given[other] / with_given[given]
    if count < screen.min_ratio * expected:
        return 0.0
    return surprise(with_given[given], with_given[one], with_given[other], float(count), expected)


@helper
def _score(screen: TripleScreen, first: int, second: int, item: int, count: int) -> float:
    """Return the middle of the three surprises, since a rule needs both of its conditions."""
    factor = screen.size_factors[second]
    one = _surprise_given(screen, first, second, item, count, factor)
    two = _surprise_given(screen, second, first, item, count, factor)
    if max(one, two) < screen.min_surprise:
        return 0.0
    three = _surprise_given(screen, item, first, second, count, factor)
    return max(min(one, two), min(max(one, two), three))


@kernel
def screen_triples(
    screen: TripleScreen, item: int, places: Longs, shared: Longs, found: Triples, effort: Longs
) -> int:
    """Write the triples whose rarest item is `item` and that pass, and return how many.

    It must be called for each item in turn, as it fills in `pair_counts` as it goes. It adds its
    work to `effort[0]`. `places` and `shared` are buffers as long as a bitset.
    """
    words = screen.words
    own = screen.bitsets[item * words : (item + 1) * words]
    with_item = screen.pair_counts[item * screen.n_items :]
    for other in range(item + 1):
        others = screen.bitsets[other * words : (other + 1) * words]
        count = 0
        for word in range(words):
            count += popcount(own[word] & others[word])
        with_item[other] = count
        screen.pair_counts[other * screen.n_items + item] = count
    work = item * words // 4

    size = 0
    for second in range(item):
        if with_item[second] < screen.min_count:
            continue
        # Only the words in which the pair occurs need be read for its triples.
        seconds = screen.bitsets[second * words : (second + 1) * words]
        used = 0
        for word in range(words):
            places[used] = word
            shared[used] = own[word] & seconds[word]
            used += int(shared[used] != 0)
        work += words + second * (used + _EFFORT_PER_TRIPLE)
        for first in range(second):
            firsts = screen.bitsets[first * words : (first + 1) * words]
            count = 0
            for at in range(used):
                count += popcount(shared[at] & firsts[places[at]])
            if count < screen.min_count:
                continue
            work += _EFFORT_PER_SURPRISE
            score = _score(screen, first, second, item, count)
            if score >= screen.min_surprise:
                found.first[size] = first
                found.second[size] = second
                found.scores[size] = score
                size += 1
    effort[0] += work
    return size
