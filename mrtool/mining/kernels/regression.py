"""Ridge regression of one item on its neighbours, from the rows that hold it.

Rows are weighted by their length. For two items a and b, with G the weight of the rows that hold
both, these are used:

    excess       G - reach[a] * reach[b]      G, less what popularity and basket sizes would give
    covariance   G - level[a] * level[b]
    variance     `variances[a]`, which includes the ridge's penalty
    strength     |excess| / sqrt(variances[a] * variances[b])

An item's own row of G is exact. Between two of its neighbours the excess comes from their lists of
strong ties, and is 0 if neither lists the other.

Rows are tallied in integers, and items are chosen by keys that never tie. So nothing depends on the
order of the rows.
"""

from typing import NamedTuple

from mrtool.jit import Floats, Ints, Longs, helper, kernel

COMMON_ITEMS = 256
"""The commonest items are candidates even if they never meet an item, as that says something."""
MAX_TIES = 200
NEIGHBOURS_PER_ROUND = 32
MAX_NEIGHBOURS = 2 * NEIGHBOURS_PER_ROUND
MATRIX_WIDTH = MAX_NEIGHBOURS + 1
_MIN_TIE_STRENGTH = 0.015
_MIN_NEIGHBOUR_STRENGTH = 0.002
_KEY_SCALE = 2.0**30
_LOW_HALF = 0xFFFFFFFF
_ABSENT, _CANDIDATE, _TARGET = 0, -1, -2


class ItemMargins(NamedTuple):
    """What is known of the items beforehand. The arrays are by rank, except for `row_weights`."""

    row_weights: Longs  # by a row's length, in steps of `unit`
    reach: Floats
    level: Floats
    variances: Floats
    inverse_deviations: Floats  # 1 / sqrt(variances)
    unit: float
    min_pivot: float
    min_count: int  # for a neighbour that raises an item's score


class TieLists(NamedTuple):
    """Item a's strong ties are at `starts[a]` to `starts[a + 1]`."""

    starts: Longs
    items: Ints
    excesses: Floats


class RegressionBuffers(NamedTuple):
    """Working memory. Those that are by rank are all zeros between two items."""

    tallies: Longs  # at 2 * rank the number of rows in common, and then their weight
    explained: Floats  # by rank, the excess that the neighbours so far account for
    places: Ints  # by rank: _ABSENT, _CANDIDATE, _TARGET, or 1 more than a neighbour's position
    candidates: Ints  # with room for each item, and one more
    n_candidates: Longs  # one element
    heap: Longs  # MAX_TIES elements
    matrix: Floats  # MATRIX_WIDTH squared


class Neighbourhoods(NamedTuple):
    """What was found for some items. Each has a range of `items`, `values` and `counts`."""

    starts: Longs
    items: Ints
    values: Floats  # excesses, or weights
    counts: Longs
    squares: Floats  # one for each item: the sum of its squared excesses, or of its residuals


@helper
def _tally(rows: Ints, row_weights: Longs, buffers: RegressionBuffers) -> None:
    tallies = buffers.tallies
    n_candidates = buffers.n_candidates[0]
    start = 0
    while start < len(rows):
        stop = start + 1
        while stop < len(rows) and rows[stop] >= 0:
            stop += 1
        count = -rows[start]
        weight = count * row_weights[stop - start - 1]
        for at in range(start + 1, stop):
            item = rows[at]
            # The item is always written and counts only if it is new, which avoids a branch.
            buffers.candidates[n_candidates] = item
            n_candidates += int(tallies[2 * item] == 0)
            tallies[2 * item] += count
            tallies[2 * item + 1] += weight
        start = stop
    buffers.n_candidates[0] = n_candidates


@kernel
def tally_piece(rows: Ints, row_weights: Longs, buffers: RegressionBuffers) -> int:
    """Tally some of the next item's rows in advance, for a projection that is too large to hold."""
    _tally(rows, row_weights, buffers)
    return 0


@helper
def _add_candidate(item: int, buffers: RegressionBuffers) -> None:
    if buffers.places[item] == _ABSENT:
        buffers.places[item] = _CANDIDATE
        buffers.candidates[buffers.n_candidates[0]] = item
        buffers.n_candidates[0] += 1


@helper
def _begin(target: int, rows: Ints, margins: ItemMargins, buffers: RegressionBuffers) -> None:
    """Tally an item's rows, and list the items that it meets and the commonest."""
    _tally(rows, margins.row_weights, buffers)
    for at in range(buffers.n_candidates[0]):
        buffers.places[buffers.candidates[at]] = _CANDIDATE
    for item in range(min(COMMON_ITEMS, len(buffers.places))):
        _add_candidate(item, buffers)
    _add_candidate(target, buffers)
    buffers.places[target] = _TARGET


@helper
def _clear(buffers: RegressionBuffers) -> None:
    for at in range(buffers.n_candidates[0]):
        item = buffers.candidates[at]
        buffers.tallies[2 * item] = 0
        buffers.tallies[2 * item + 1] = 0
        buffers.explained[item] = 0.0
        buffers.places[item] = _ABSENT
    buffers.n_candidates[0] = 0


@helper
def _excess(target: int, item: int, margins: ItemMargins, buffers: RegressionBuffers) -> float:
    together = margins.unit * buffers.tallies[2 * item + 1]
    return float(together - margins.reach[target] * margins.reach[item])


@helper
def _replace_least(heap: Longs, size: int, key: int) -> None:
    """Put a key in place of the least one in a heap."""
    at = 0
    while 2 * at + 1 < size:
        child = 2 * at + 1
        child += int(child + 1 < size and heap[child + 1] < heap[child])
        if heap[child] >= key:
            break
        heap[at] = heap[child]
        at = child
    heap[at] = key


@helper
def _choose(
    target: int, min_strength: float, margins: ItemMargins, buffers: RegressionBuffers, out: Ints
) -> int:
    """Fill `out` with the candidates of most unexplained excess, best first. Return how many."""
    heap = buffers.heap
    size = min(len(out), buffers.n_candidates[0])
    for at in range(size):
        heap[at] = 0
    scale = margins.inverse_deviations[target]
    for at in range(buffers.n_candidates[0]):
        item = buffers.candidates[at]
        excess = _excess(target, item, margins, buffers) - buffers.explained[item]
        strength = abs(excess) * scale * margins.inverse_deviations[item]
        key = int(min(strength, 1.0) * _KEY_SCALE) << 32 | item
        if strength < min_strength or key <= heap[0] or buffers.places[item] != _CANDIDATE:
            continue
        if excess < 0 or buffers.tallies[2 * item] >= margins.min_count:
            _replace_least(heap, size, key)
    found = 0
    for remaining in range(size - 1, -1, -1):
        least = heap[0]
        _replace_least(heap, remaining, heap[remaining])
        out[remaining] = least & _LOW_HALF
        found += int(least > 0)
    return found


@kernel
def list_ties(
    first: int,
    rows: Ints,
    begins: Longs,
    sizes: Longs,
    margins: ItemMargins,
    buffers: RegressionBuffers,
    out: Neighbourhoods,
) -> int:
    """Write the strong ties of the items from `first` on, and return their number.

    Item `first + k` has `sizes[k]` entries of `rows` from `begins[k]`. `out` has room for MAX_TIES
    each. Its `squares` are over the commonest items.
    """
    filled = 0
    for number in range(len(sizes)):
        target = first + number
        _begin(target, rows[begins[number] : begins[number] + sizes[number]], margins, buffers)
        ties = out.items[filled : filled + MAX_TIES]
        for at in range(_choose(target, _MIN_TIE_STRENGTH, margins, buffers, ties)):
            out.values[filled] = _excess(target, ties[at], margins, buffers)
            out.counts[filled] = buffers.tallies[2 * ties[at]]
            filled += 1
        out.starts[number + 1] = filled
        out.squares[number] = 0.0
        for item in range(min(COMMON_ITEMS, len(buffers.places))):
            if item != target:
                out.squares[number] += _excess(target, item, margins, buffers) ** 2
        _clear(buffers)
    return filled


@helper
def _fill_matrix(
    target: int, neighbours: Ints, ties: TieLists, margins: ItemMargins, buffers: RegressionBuffers
) -> None:
    """Write the upper triangle of the covariances of the neighbours, with the target last."""
    matrix, reach, level = buffers.matrix, margins.reach, margins.level
    size = len(neighbours)
    for row in range(size):
        item = neighbours[row]
        buffers.places[item] = row + 1
        matrix[row * MATRIX_WIDTH + row] = margins.variances[item]
        for column in range(row + 1, size):
            other = neighbours[column]
            by_chance = reach[item] * reach[other] - level[item] * level[other]
            matrix[row * MATRIX_WIDTH + column] = by_chance
        together = margins.unit * buffers.tallies[2 * item + 1]
        matrix[row * MATRIX_WIDTH + size] = together - level[item] * level[target]
    matrix[size * MATRIX_WIDTH + size] = margins.variances[target]
    for row in range(size):
        item = neighbours[row]
        for at in range(ties.starts[item], ties.starts[item + 1]):
            other = ties.items[at]
            column = buffers.places[other] - 1
            if column >= 0:
                by_chance = reach[item] * reach[other] - level[item] * level[other]
                cell = min(row, column) * MATRIX_WIDTH + max(row, column)
                matrix[cell] = by_chance + ties.excesses[at]


@helper
def _solve(matrix: Floats, min_pivot: float, weights: Floats) -> float:
    """Write the weights, by Gaussian elimination, and return the target's residual variance.

    With exact covariances no pivot could be under the penalty. Some are estimates, so a neighbour
    that would bring its own pivot or the target's under `min_pivot` gets the weight 0.
    """
    size = len(weights)
    last = size * MATRIX_WIDTH + size
    for step in range(size):
        source = matrix[step * MATRIX_WIDTH : step * MATRIX_WIDTH + size + 1]
        pivot = source[step]
        if pivot < min_pivot or matrix[last] - source[size] ** 2 / pivot < min_pivot:
            source[step] = 0.0
            continue
        for row in range(step + 1, size + 1):
            factor = source[row] / pivot
            changed = matrix[row * MATRIX_WIDTH + row : row * MATRIX_WIDTH + size + 1]
            subtracted = source[row:]
            for at in range(len(changed)):
                changed[at] -= factor * subtracted[at]
    for step in range(size - 1, -1, -1):
        source = matrix[step * MATRIX_WIDTH :]
        rest = source[size]
        for column in range(step + 1, size):
            rest -= source[column] * weights[column]
        weights[step] = rest / source[step] if source[step] > 0 else 0.0
    return float(matrix[last])


@kernel
def regress(
    first: int,
    rows: Ints,
    begins: Longs,
    sizes: Longs,
    margins: ItemMargins,
    buffers: RegressionBuffers,
    out: Neighbourhoods,
    ties: TieLists,
) -> int:
    """Write each item's neighbours and their weights, as `list_ties` writes its ties.

    The first round of neighbours is an item's strongest ties. The second is the items that those
    explain worst, which include the ones that only correct for another.
    """
    filled = 0
    for number in range(len(sizes)):
        target = first + number
        _begin(target, rows[begins[number] : begins[number] + sizes[number]], margins, buffers)
        neighbours, weights = out.items[filled:], out.values[filled:]
        size = 0
        for round_number in range(2):
            if round_number > 0:
                for position in range(size):
                    item = neighbours[position]
                    for at in range(ties.starts[item], ties.starts[item + 1]):
                        _add_candidate(ties.items[at], buffers)
                        buffers.explained[ties.items[at]] += weights[position] * ties.excesses[at]
            room = neighbours[size : size + NEIGHBOURS_PER_ROUND]
            size += _choose(target, _MIN_NEIGHBOUR_STRENGTH, margins, buffers, room)
            _fill_matrix(target, neighbours[:size], ties, margins, buffers)
            out.squares[number] = _solve(buffers.matrix, margins.min_pivot, weights[:size])
        for position in range(size):
            out.counts[filled + position] = buffers.tallies[2 * neighbours[position]]
        filled += size
        out.starts[number + 1] = filled
        _clear(buffers)
    return filled
