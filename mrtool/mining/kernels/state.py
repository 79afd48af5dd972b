"""The state of the depth-first search. All of it is in arrays, so the search can stop and resume.

Frame d describes the current itemset of d items. Its candidates are the commoner items that
extend it to a frequent itemset with a lower count, numbered from 0. Their data is in the arena,
which is used as a stack.
"""

from typing import NamedTuple

from mrtool.native import BLOCK, Ints, Longs, helper

LONGEST = 62  # an itemset this long has more subsets than any limit on results allows
PATH_STRIDE = 64 + 2 * BLOCK

# How a frame holds its baskets.
GIVEN, ROWS, BITSETS = range(3)

# The fields of a frame. Those that end in _AT, and END, are positions in the arena.
(
    KIND,
    CANDIDATES,
    NEXT,  # the candidate to search next
    PERFECT,  # how many perfect extensions the itemset has
    LABELS_AT,  # each candidate's id in the output
    COUNTS_AT,
    DATA_AT,  # rows, or one bitset after another
    DATA_SIZE,  # of all rows, or the words of one bitset
    EXTRA_AT,  # the rows' index, or the bitsets' shifts; 0 if every basket has weight 1
    END,
    FRAME_FIELDS,
) = range(11)

# The fields of `Search.cursor`.
(
    BASE,  # the depth of the frame whose candidates are the roots
    DEPTH,
    LENGTH,
    COUNT,
    FOUND,  # itemsets written in this call
    FOUND_UNDER_ROOT,  # and in all calls, under the current root
    EFFORT,
    CURSOR_FIELDS,
) = range(8)


class Roots(NamedTuple):
    """The items to search under: `first` and those after it, with their projections in `rows`."""

    first: int
    begins: Longs
    ends: Longs
    rows: Ints
    labels: Ints  # by rank
    counts: Ints  # by rank


class Limits(NamedTuple):
    min_count: int
    max_length: int
    too_long: int  # an itemset of this many items proves that there are too many results


class Search(NamedTuple):
    cursor: Longs
    frames: Longs
    arena: Ints  # aligned to BLOCK elements
    tallies: Ints  # at item + 1; all 0 between uses
    renumbering: Ints  # at item + 1; all -1 between uses
    perfect: Ints  # the labels of the perfect extensions
    path: Ints  # the itemset of each length, sorted by label
    chosen: Longs  # for each length, the perfect extension that was added last


class Itemsets(NamedTuple):
    offsets: Ints
    items: Ints
    counts: Longs


@helper
def frame_at(search: Search, depth: int) -> Longs:
    return search.frames[depth * FRAME_FIELDS : (depth + 1) * FRAME_FIELDS]


@helper
def aligned(position: int) -> int:
    return (position + BLOCK - 1) & -BLOCK


@helper
def begin_candidates(frame: Longs, top: int, most: int) -> int:
    """Set room aside for a frame's labels and counts, and return the new top of the arena."""
    frame[LABELS_AT], frame[COUNTS_AT] = top, top + most
    frame[END] = end = aligned(top + 2 * most)
    return end


@helper
def add_extension(search: Search, frame: Longs, label: int, count: int, is_perfect: bool) -> None:
    """Record a frequent extension. A perfect one is in every basket, and needs no search."""
    if is_perfect:
        search.perfect[frame[PERFECT]] = label
        frame[PERFECT] += 1
    else:
        search.arena[frame[LABELS_AT] + frame[CANDIDATES]] = label
        search.arena[frame[COUNTS_AT] + frame[CANDIDATES]] = count
        frame[CANDIDATES] += 1
