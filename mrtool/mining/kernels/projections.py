"""The steps of opening a frame from rows, which each search takes in this order.

1. `reserve_projection` and `project_next_candidate` cut out the candidate's projection.
2. `count_items` finds the frequent items in it.
3. `add_extensions` makes those the child's perfect extensions and candidates.
4. `copy_rows` gives the child the projection, with only its own items, by their new numbers.
5. `clear_tables` leaves the tallies and the renumbering as the next frame expects them.
6. `hold_rows` merges equal rows, and then indexes them or turns them into bitsets.

Steps 4 and 6 are left out if no search under the child will need its projection.

Suppose that the projection is `-2 0 1 3  -1 0 2 3  -1 0 1`, which is 4 baskets, and the minimum
count is 2. Item 0 is perfect and item 2 is rare. Items 1 and 3 become the candidates 0 and 1, and
the child's rows are `-2 0 1  -1 1  -1 0`.
"""

from mrtool.jit import BLOCK, Ints, Longs, as_longs, below_mask, helper, sort, trailing_zeros
from mrtool.mining.kernels.bitsets import build_bitsets
from mrtool.mining.kernels.rows import (
    MAX_WEIGHT,
    IndexedRows,
    copy_renumbered,
    count_rows,
    index_rows,
    merge_rows,
    merge_table_size,
    project_item,
    tally_items,
)
from mrtool.mining.kernels.state import (
    EFFORT,
    END,
    GIVEN,
    INDEX_AT,
    LAYOUT,
    N_CANDIDATES,
    N_ITEMS,
    NAME_INDICES_AT,
    NEXT_CANDIDATE,
    POSITIONS_AT,
    ROWS,
    ROWS_AT,
    Roots,
    SearchState,
    add_candidate,
    add_perfect,
    align,
    reserve_candidates,
)

_MIN_ROWS_TO_MERGE = 1024
_BLOCK_MASK = (1 << BLOCK) - 1


@helper
def reserve_projection(
    search: SearchState, roots: Roots, frame: Longs, child: Longs, n_items: int
) -> bool:
    """Lay out the arena for a projection whose items are numbered below `n_items`.

    After the frame's END come the projection, unless it is a root's, the child's candidates, the
    list of frequent items, and the child's rows. Return False if the arena is too small for them.
    """
    candidate = frame[NEXT_CANDIDATE]
    if frame[LAYOUT] == GIVEN:
        size = roots.ends[candidate - roots.first] - roots.begins[candidate - roots.first]
        child_at = frame[END]
    else:
        size = _projection_sizes_of(search.arena, frame)[candidate]
        child_at = frame[END] + size
    max_frequent = min(n_items, size)
    frequent_at = reserve_candidates(child, align(child_at), max_frequent)
    child[LAYOUT] = ROWS
    child[ROWS_AT] = align(frequent_at + max_frequent)
    return bool(child[ROWS_AT] + size + BLOCK <= len(search.arena))


@helper
def project_next_candidate(
    search: SearchState, roots: Roots, frame: Longs, keep_rarer_items: bool
) -> Ints:
    """Return the rows of the projection on a frame's next candidate."""
    candidate = frame[NEXT_CANDIDATE]
    if frame[LAYOUT] == GIVEN:
        root = candidate - roots.first
        return roots.rows[roots.begins[root] : roots.ends[root]]
    arena = search.arena
    end = project_item(_index_of(arena, frame), candidate, keep_rarer_items, arena, frame[END])
    return arena[frame[END] : end]


@helper
def count_items(
    search: SearchState, child: Longs, rows: Ints, n_items: int, min_count: int
) -> tuple[Ints, int, bool]:
    """Count the items of a projection, and leave only the frequent ones in `search.tallies`.

    Return those items in rising order, the number of rows, and whether any weight is over 1.
    """
    search.cursor[EFFORT] += len(rows)
    n_rows, is_weighted = tally_items(rows, search.tallies)
    frequent = search.arena[child[END] : child[ROWS_AT]]
    if n_items <= BLOCK * len(rows):
        n_frequent = _list_frequent_by_item(search.tallies, n_items, min_count, frequent)
    else:
        n_frequent = _list_frequent_by_entry(search, rows, min_count, frequent)
    return frequent[:n_frequent], n_rows, is_weighted


@helper
def _list_frequent_by_item(tallies: Ints, n_items: int, min_count: int, frequent: Ints) -> int:
    """Scan all tallies, a block at a time. Return how many items are frequent."""
    n_frequent = 0
    for first in range(0, n_items, BLOCK):
        mask = ~below_mask(tallies, first + 1, min_count) & _BLOCK_MASK
        while mask != 0:
            frequent[n_frequent] = first + trailing_zeros(mask)
            n_frequent += 1
            mask &= mask - 1
    for slot in range(n_items + 1):
        tally = tallies[slot]
        tallies[slot] = tally if tally >= min_count else 0
    return n_frequent


@helper
def _list_frequent_by_entry(search: SearchState, rows: Ints, min_count: int, frequent: Ints) -> int:
    """Visit only the items that the rows have, which is quicker if those are few of many."""
    tallies = search.tallies
    listed = search.renumbering  # borrowed: it is 0 for the items that have been listed
    n_frequent = 0
    for at in range(len(rows)):
        slot = max(rows[at] + 1, 0)
        if tallies[slot] < min_count:
            tallies[slot] = 0
        elif listed[slot] < 0:
            listed[slot] = 0
            frequent[n_frequent] = slot - 1
            n_frequent += 1
    for at in range(n_frequent):
        listed[frequent[at] + 1] = -1
    sort(frequent[:n_frequent])
    return n_frequent


@helper
def add_extensions(
    search: SearchState, roots: Roots, frame: Longs, child: Longs, frequent: Ints, count: int
) -> None:
    """Give the child the frequent items that come before the frame's next candidate.

    Those that are in all `count` baskets become perfect extensions, and the others candidates.
    """
    if frame[LAYOUT] == GIVEN:
        name_indices = roots.name_indices
    else:
        name_indices = search.arena[frame[NAME_INDICES_AT] :]
    for at in range(len(frequent)):
        item = frequent[at]
        if item >= frame[NEXT_CANDIDATE]:
            break
        tally = search.tallies[item + 1]
        if tally == count:
            add_perfect(search, child, name_indices[item])
        else:
            add_candidate(search.arena, child, name_indices[item], tally, item)
    child[N_ITEMS] = child[N_CANDIDATES]


@helper
def copy_rows(search: SearchState, child: Longs, rows: Ints) -> int:
    """Copy a projection to the child's ROWS_AT, with only the child's items. Return the size.

    Barred items, if there are any, must already have their numbers in `search.renumbering`.
    """
    old_numbers = search.arena[child[POSITIONS_AT] :]
    for candidate in range(child[N_CANDIDATES]):
        search.renumbering[old_numbers[candidate] + 1] = candidate
    return copy_renumbered(rows, search.renumbering, search.arena[child[ROWS_AT] :])


@helper
def clear_tables(search: SearchState, frequent: Ints) -> None:
    """Reset the tallies and the renumbering, in which only the frequent items are still set."""
    for at in range(len(frequent)):
        search.tallies[frequent[at] + 1] = 0
        search.renumbering[frequent[at] + 1] = -1


@helper
def hold_rows(
    search: SearchState,
    frame: Longs,
    size: int,
    n_rows: int,
    is_weighted: bool,
    keep_rarer_items: bool,
) -> bool:
    """Give the rows at a frame's ROWS_AT the layout that should be quickest to search.

    Return False if the arena is too small.
    """
    arena = search.arena
    rows = arena[frame[ROWS_AT] :]
    is_dense = 5 * size > frame[N_ITEMS] * n_rows  # the mean row has over a fifth of the items
    if n_rows >= _MIN_ROWS_TO_MERGE and is_dense:
        merged_size = _merge_if_table_fits(arena, frame[ROWS_AT], size, n_rows)
        if merged_size < size:
            size = merged_size
            n_rows = count_rows(rows[:size])
            is_weighted = True
    frame[END] = align(frame[ROWS_AT] + size + BLOCK)
    if _prefers_bitsets(frame[N_CANDIDATES], frame[N_ITEMS], n_rows, size):
        return build_bitsets(arena, frame, rows[:size], n_rows, is_weighted)

    # The index is each item's projection size in 64 bits, then the starts, then the occurrences.
    frame[INDEX_AT] = frame[END]
    frame[END] = align(frame[INDEX_AT] + 2 * frame[N_ITEMS] + (frame[N_ITEMS] + 1) + size)
    if frame[END] > len(arena):
        return False
    index_rows(_index_of(arena, frame), size, keep_rarer_items, _projection_sizes_of(arena, frame))
    return True


@helper
def _merge_if_table_fits(arena: Ints, rows_at: int, size: int, n_rows: int) -> int:
    """Merge equal rows, with a hash table just after them, and return their new size."""
    table_at = align(rows_at + size + BLOCK)
    table_end = table_at + 2 * merge_table_size(n_rows)
    if table_end > len(arena):
        return size
    return merge_rows(arena[rows_at:], size, as_longs(arena[table_at:table_end]), MAX_WEIGHT)


@helper
def _prefers_bitsets(n_candidates: int, n_items: int, n_rows: int, size: int) -> bool:
    """Compare estimates of the nanoseconds that the next level would take in each layout."""
    n_intersections = n_candidates * (n_items - 0.5 * n_candidates)
    with_bitsets = n_intersections * (2.0 + n_rows / 640)
    with_rows = size * (6.0 + 1.25 * size / max(n_rows, 1))
    return with_bitsets < with_rows


@helper
def _projection_sizes_of(arena: Ints, frame: Longs) -> Longs:
    """Return a view of the size of the projection on each item of a frame that has ROWS."""
    return as_longs(arena[frame[INDEX_AT] : frame[INDEX_AT] + 2 * frame[N_ITEMS]])


@helper
def _index_of(arena: Ints, frame: Longs) -> IndexedRows:
    """Return a view of the rows and the index of a frame that has ROWS."""
    starts_at = frame[INDEX_AT] + 2 * frame[N_ITEMS]
    occurrences_at = starts_at + frame[N_ITEMS] + 1
    return IndexedRows(
        arena[frame[ROWS_AT] : frame[INDEX_AT]],
        arena[starts_at:occurrences_at],
        arena[occurrences_at : frame[END]],
    )
