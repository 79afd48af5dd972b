"""Matching rules against rows in the vertical layout, which the thesis calls item space.

Each condition has a bitset of the rows that meet it, like a tid-list in Eclat. The rows that an
antecedent matches are then the AND of the bitsets of its conditions.

The rows are sorted by class, and each class starts at a new 64-bit word. So counting by class needs
no labels: it is a population count over each class's own words. With 3 rows of class 0 and 2 of
class 1, a bitset has two words, and a condition that rows 0, 2 and 4 meet is `[0b101, 0b10]`.
Bits that stand for no row are always 0.
"""

from typing import NamedTuple

from mrtool.jit import (
    BLOCK,
    Bytes,
    Floats,
    Ints,
    Longs,
    below_mask,
    helper,
    kernel,
    popcount,
    trailing_zeros,
)

CODE_PADDING = 64
"""How far `fill_bitsets` may read past the last code, since it always compares 64 at a time."""
ANY_LABEL = -1
"""In place of a rule's label: the rule may cover rows of every class."""


class ConditionTable(NamedTuple):
    """The conditions that rules may use. A condition's id is its position in these arrays.

    A row meets condition c if its code for `features[c]` is from `lows[c]` to `highs[c]`,
    both included. A condition on a set of values also lists their codes, as its *members*, and the
    row's code must then be one of those.
    """

    features: Ints
    lows: Ints
    highs: Ints
    member_offsets: Ints
    """Condition c has `members[member_offsets[c]:member_offsets[c + 1]]`. A range has none."""
    members: Ints


class Antecedents(NamedTuple):
    """Lists of condition ids. Antecedent a is `conditions[offsets[a]:offsets[a + 1]]`."""

    offsets: Ints
    conditions: Ints


class ConditionBitsets(NamedTuple):
    """A matrix `bits` with a bitset of `words` words for each condition.

    Class c starts at word `class_words[c]` of a bitset, and at row `class_rows[c]` of the block.
    Both arrays have one more entry, where the last class ends.
    """

    bits: Longs
    words: int
    class_words: Longs
    class_rows: Longs


class FirstMatches(NamedTuple):
    """The first `depth` rules that match each row. A row is known here by the number of its bit."""

    depth: int
    open_rows: Longs
    """The bitset of the rows that can take another rule."""
    filled: Ints
    """How many rules each row has."""
    rules: Ints
    """A matrix with `depth` rule numbers for each row."""
    covered: Ints
    """How many rows each rule has."""


@helper
def in_range(codes: Ints | Bytes, row: int, low: int, high: int) -> int:
    """Return a word whose bit k says that `codes[row + k]` is from `low` to `high`."""
    bits = 0
    for shift in range(0, 64, BLOCK):
        up_to_high = below_mask(codes, row + shift, high + 1)
        under_low = below_mask(codes, row + shift, low)
        bits |= (up_to_high & ~under_low) << shift
    return bits


@kernel
def fill_bitsets(codes: Ints, conditions: ConditionTable, bitsets: ConditionBitsets) -> int:
    """Set the bit of every row that meets each condition.

    `codes` holds one feature after another, and then CODE_PADDING entries of any value.
    """
    classes = len(bitsets.class_rows) - 1
    rows = bitsets.class_rows[classes]
    for condition in range(len(conditions.features)):
        column = codes[conditions.features[condition] * rows :]
        low, high = conditions.lows[condition], conditions.highs[condition]
        offsets = conditions.member_offsets[condition:]
        members = conditions.members[offsets[0] : offsets[1]]
        word = condition * bitsets.words
        for label in range(classes):
            end = bitsets.class_rows[label + 1]
            for row in range(bitsets.class_rows[label], end, 64):
                bits = 0 if len(members) > 0 else in_range(column, row, low, high)
                for at in range(len(members)):
                    bits |= in_range(column, row, members[at], members[at])
                if row + 64 > end:  # the higher bits came from past the end of the class
                    bits &= ~(-1 << (end - row))
                bitsets.bits[word] = bits
                word += 1
    return 0


@helper
def _intersect(first: Longs, second: Longs, out: Longs) -> int:
    """Fill `out` with the AND of two bitsets. Return 0 if that is empty."""
    any_bits = 0
    for word in range(len(out)):
        both = first[word] & second[word]
        out[word] = both
        any_bits |= both
    return any_bits


@helper
def _intersect_in_place(out: Longs, other: Longs) -> int:
    """AND a bitset into `out`. Return 0 if that leaves it empty."""
    any_bits = 0
    for word in range(len(out)):
        out[word] &= other[word]
        any_bits |= out[word]
    return any_bits


@helper
def _antecedent(antecedents: Antecedents, number: int) -> Ints:
    return antecedents.conditions[antecedents.offsets[number] : antecedents.offsets[number + 1]]


@helper
def _match(
    bitsets: ConditionBitsets, antecedent: Ints, among: Longs, start: int, out: Longs
) -> int:
    """Fill `out` with the rows of `among` that match, from word `start`. Return 0 if none does."""
    if len(antecedent) == 0:
        return _intersect(among[start:], among[start:], out)
    any_bits = _intersect(among[start:], bitsets.bits[antecedent[0] * bitsets.words + start :], out)
    for at in range(1, len(antecedent)):
        if any_bits == 0:
            break
        any_bits = _intersect_in_place(out, bitsets.bits[antecedent[at] * bitsets.words + start :])
    return any_bits


@kernel
def count_antecedents(
    bitsets: ConditionBitsets, antecedents: Antecedents, prefixes: Longs, counts: Ints
) -> int:
    """Fill the matrix `counts` with the rows of each class that each antecedent matches.

    `prefixes` has as many bitsets as the longest antecedent has conditions, and at least one. The
    caller sets the first to the rows that are to be counted. Bitset k then keeps those that meet
    the first k conditions of the latest antecedent, so that the next can reuse a shared prefix.
    """
    words = bitsets.words
    classes = len(bitsets.class_words) - 1
    previous = antecedents.conditions[:0]
    for number in range(len(antecedents.offsets) - 1):
        antecedent = _antecedent(antecedents, number)
        last = max(len(antecedent) - 1, 0)
        shared = 0
        while shared < min(last, len(previous) - 1) and antecedent[shared] == previous[shared]:
            shared += 1
        for at in range(shared, last):
            longer = prefixes[(at + 1) * words : (at + 2) * words]
            _intersect(prefixes[at * words :], bitsets.bits[antecedent[at] * words :], longer)
        # The last condition is ANDed while counting, and the result is never stored.
        prefix = prefixes[last * words :]
        bits = bitsets.bits[antecedent[last] * words :] if len(antecedent) else prefix
        for label in range(classes):
            count = 0
            for word in range(bitsets.class_words[label], bitsets.class_words[label + 1]):
                count += popcount(prefix[word] & bits[word])
            counts[number * classes + label] = count
        previous = antecedent
    return 0


@kernel
def find_first_matches(
    bitsets: ConditionBitsets,
    antecedents: Antecedents,
    labels: Ints,
    matches: FirstMatches,
    buffer: Longs,
) -> int:
    """Give each rule in turn the open rows that it matches, and close the rows that become full.

    A rule gets only rows of its label, unless that is ANY_LABEL. `buffer` holds one bitset.
    """
    for rule in range(len(labels)):
        label = labels[rule]
        if label == ANY_LABEL:
            start, stop = 0, bitsets.words
        else:
            start, stop = bitsets.class_words[label], bitsets.class_words[label + 1]
        matched = buffer[: stop - start]
        if not _match(bitsets, _antecedent(antecedents, rule), matches.open_rows, start, matched):
            continue
        for word in range(len(matched)):
            bits = matched[word]
            matches.covered[rule] += popcount(bits)
            while bits:
                bit = trailing_zeros(bits)
                row = 64 * (start + word) + bit
                matches.rules[row * matches.depth + matches.filled[row]] = rule
                matches.filled[row] += 1
                is_full = matches.filled[row] == matches.depth
                matches.open_rows[start + word] ^= (1 << bit) if is_full else 0
                bits &= bits - 1
    return 0


@kernel
def add_weights(
    bitsets: ConditionBitsets,
    antecedents: Antecedents,
    weights: Floats,
    among: Longs,
    buffer: Longs,
    scores: Floats,
) -> int:
    """Add each rule's weights to the scores of the rows of `among` that it matches.

    `weights` is a matrix of rules by classes, and `scores` one of classes by the bits of a bitset.
    `buffer` holds one bitset.
    """
    bits = 64 * bitsets.words
    classes = len(scores) // bits
    for rule in range(len(antecedents.offsets) - 1):
        if _match(bitsets, _antecedent(antecedents, rule), among, 0, buffer):
            for label in range(classes):
                weight = weights[rule * classes + label]
                if weight != 0:
                    _add_weight(scores[bits * label :], buffer, weight)
    return 0


@helper
def _add_weight(scores: Floats, rows: Longs, weight: float) -> None:
    for word in range(len(rows)):
        bits = rows[word]
        if bits:
            word_scores = scores[64 * word : 64 * word + 64]
            for bit in range(64):  # adding 0 to the other rows lets the loop use vectors
                word_scores[bit] += weight if (bits >> bit) & 1 else 0.0
