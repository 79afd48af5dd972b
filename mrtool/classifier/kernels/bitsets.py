"""Item space for a block of rows: a bitset for each item, in which each class has its own words."""

from typing import NamedTuple

from mrtool.jit import (
    BLOCK,
    Floats,
    Ints,
    Longs,
    below_mask,
    helper,
    kernel,
    popcount,
    trailing_zeros,
)

SLACK = 64


class Items(NamedTuple):
    """An item holds for a row whose code in a column is from `lows` to `highs`."""

    columns: Ints
    lows: Ints
    highs: Ints


class Bodies(NamedTuple):
    """The left sides of rules. Body b is `items[offsets[b]:offsets[b + 1]]`."""

    offsets: Ints
    items: Ints


class Space(NamedTuple):
    """Class c starts at word `segments[c]` of a bitset, and at row `bounds[c]` of the block."""

    bits: Longs
    words: int
    segments: Longs
    bounds: Longs


@kernel
def mark_items(codes: Ints, items: Items, space: Space) -> int:
    """Fill the bitsets. `codes` has one column after another, and then SLACK."""
    classes = len(space.bounds) - 1
    for item in range(len(items.columns)):
        column = codes[items.columns[item] * space.bounds[classes] :]
        low, past = items.lows[item], items.highs[item] + 1
        word = item * space.words
        for label in range(classes):
            end = space.bounds[label + 1]
            for row in range(space.bounds[label], end, 64):
                bits = 0
                for part in range(0, 64, BLOCK):
                    inside = below_mask(column, row + part, past)
                    bits |= (inside & ~below_mask(column, row + part, low)) << part
                space.bits[word] = bits if row + 64 <= end else bits & ~(-1 << end - row)
                word += 1
    return 0


@helper
def _intersect(first: Longs, second: Longs, out: Longs) -> int:
    """Return whether any bit is left."""
    some = 0
    for word in range(len(out)):
        both = first[word] & second[word]
        out[word] = both
        some |= both
    return some


@helper
def _narrow(out: Longs, bits: Longs) -> int:
    some = 0
    for word in range(len(out)):
        out[word] &= bits[word]
        some |= out[word]
    return some


@helper
def _select(space: Space, body: Ints, among: Longs, start: int, out: Longs) -> int:
    """The rows of `among` that hold a body, in the words from `start`. Return whether any do."""
    if len(body) == 0:
        return _intersect(among[start:], among[start:], out)
    some = _intersect(among[start:], space.bits[body[0] * space.words + start :], out)
    for at in range(1, len(body)):
        if some == 0:
            break
        some = _narrow(out, space.bits[body[at] * space.words + start :])
    return some


@kernel
def count_bodies(space: Space, bodies: Bodies, path: Longs, counts: Ints) -> int:
    """Each body's rows in each class, among those of the first bitset of `path`.

    `path` has room for a bitset for each item of a body. It keeps the prefixes of the last one.
    """
    words, classes = space.words, len(space.segments) - 1
    before = bodies.items[:0]
    for body in range(len(bodies.offsets) - 1):
        items = bodies.items[bodies.offsets[body] : bodies.offsets[body + 1]]
        depth, last = 0, max(len(items) - 1, 0)
        while depth < min(last, len(before) - 1) and items[depth] == before[depth]:
            depth += 1
        for at in range(depth, last):
            longer = path[(at + 1) * words : (at + 2) * words]
            _intersect(path[at * words :], space.bits[items[at] * words :], longer)
        prefix = path[last * words :]
        bits = space.bits[items[last] * words :] if len(items) else prefix
        for label in range(classes):
            count = 0
            for word in range(space.segments[label], space.segments[label + 1]):
                count += popcount(prefix[word] & bits[word])
            counts[body * classes + label] = count
        before = items
    return 0


class Claims(NamedTuple):
    """Each row, known by its bit, keeps the first `depth` rules that come for it."""

    depth: int
    free: Longs
    taken: Ints
    winners: Ints
    wins: Ints


@kernel
def claim_rows(space: Space, bodies: Bodies, labels: Ints, claims: Claims, room: Longs) -> int:
    """Let each rule in turn take the free rows that it matches: those of its label, unless -1."""
    for rule in range(len(labels)):
        label = labels[rule]
        start = space.segments[label] if label >= 0 else 0
        rows = room[: space.segments[label + 1] - start if label >= 0 else space.words]
        body = bodies.items[bodies.offsets[rule] : bodies.offsets[rule + 1]]
        if _select(space, body, claims.free, start, rows):
            for word in range(len(rows)):
                bits = rows[word]
                claims.wins[rule] += popcount(bits)
                while bits:
                    bit = trailing_zeros(bits)
                    row = 64 * (start + word) + bit
                    claims.winners[row * claims.depth + claims.taken[row]] = rule
                    claims.taken[row] += 1
                    claims.free[start + word] ^= int(claims.taken[row] == claims.depth) << bit
                    bits &= bits - 1
    return 0


@kernel
def add_weights(
    space: Space, bodies: Bodies, weights: Floats, among: Longs, room: Longs, scores: Floats
) -> int:
    """Add each rule's weights, one for each class, to the scores of the rows that it matches."""
    classes = len(scores) // (64 * space.words)
    for rule in range(len(bodies.offsets) - 1):
        body = bodies.items[bodies.offsets[rule] : bodies.offsets[rule + 1]]
        if _select(space, body, among, 0, room):
            for label in range(classes):
                weight = weights[rule * classes + label]
                if weight != 0:
                    _add_to(scores[64 * space.words * label :], room, weight)
    return 0


@helper
def _add_to(scores: Floats, rows: Longs, weight: float) -> None:
    for word in range(len(rows)):
        bits = rows[word]
        if bits:
            some = scores[64 * word : 64 * word + 64]
            for bit in range(64):
                some[bit] += weight if bits >> bit & 1 else 0.0
