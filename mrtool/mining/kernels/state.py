"""The state of the depth-first search. All of it is in arrays, so the search can stop and resume.

Frame d describes the current itemset of d items. Its candidates are the commoner items that
extend it to a frequent itemset with a lower count, numbered from 0. Their data is in the arena,
which is used as a stack.

A search for closed or maximal itemsets is *condensed*. Its frames also have *barred* items,
numbered after the candidates: those that extend the itemset, but belong to another branch.
"""

from typing import NamedTuple

from mrtool.jit import BLOCK, Ints, Longs, helper

LONGEST = 62  # an itemset this long has more subsets than any limit on results allows
PATH_STRIDE = 64 + 2 * BLOCK

DEEPEST_CONDENSED = 4096

# What to find. FREE leaves perfect extensions out, which keeps every generator.
ALL, GENERATORS, CLOSED, MAXIMAL = range(4)

# What came of opening a frame. It is BARREN if a barred item is in all of its baskets.
OPENED, NOT_CLOSED, ARENA_FULL = range(3)

# How a frame holds its baskets.
GIVEN, ROWS, BITSETS = range(3)

# The fields of a frame. Those that end in _AT, and END, are positions in the arena.
(
    KIND,
    CANDIDATES,
    ITEMS,  # candidates and barred items together
    NEXT,  # the candidate to search next
    PERFECT,  # how many perfect extensions the itemset has
    LABELS_AT,  # each candidate's id in the output
    COUNTS_AT,
    PLACES_AT,  # where each item's bitset is
    DATA_AT,  # the rows
    DATA_SIZE,  # of all rows, or the words of one bitset
    EXTRA_AT,  # the rows' index, or the bitsets' shifts; 0 if every basket has weight 1
    END,
    FRAME_FIELDS,
) = range(13)

# The fields of `SearchState.cursor`.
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


class SearchLimits(NamedTuple):
    mode: int
    min_count: int
    min_length: int
    max_length: int
    too_long: int  # an itemset of this many items proves that there are too many results
    too_perfect: int  # and so do this many perfect extensions of one item


class SearchState(NamedTuple):
    cursor: Longs
    frames: Longs
    arena: Ints  # aligned to BLOCK elements
    tallies: Ints  # at item + 1; all 0 between uses
    renumbering: Ints  # at item + 1; all -1 between uses
    perfect: Ints  # the labels of the perfect extensions; if condensed, of the whole itemset
    path: Ints  # the itemset of each length, sorted by label
    chosen: Longs  # for each length, the perfect extension that was added last
    ancestor_starts: Ints  # by label, into `ancestors`; empty with no taxonomy
    ancestors: Ints


class Itemsets(NamedTuple):
    offsets: Ints
    items: Ints
    counts: Longs


@helper
def frame_at(search: SearchState, depth: int) -> Longs:
    return search.frames[depth * FRAME_FIELDS : (depth + 1) * FRAME_FIELDS]


@helper
def aligned(position: int) -> int:
    return (position + BLOCK - 1) & -BLOCK


@helper
def begin_candidates(frame: Longs, top: int, most: int) -> int:
    """Set room aside for a frame's labels, counts and places, and return the arena's top."""
    frame[LABELS_AT], frame[COUNTS_AT], frame[PLACES_AT] = top, top + most, top + 2 * most
    frame[END] = end = aligned(top + 3 * most)
    return end


@helper
def add_perfect(search: SearchState, frame: Longs, label: int) -> None:
    """Record an extension that is in every basket, and so needs no search."""
    search.perfect[frame[PERFECT]] = label
    frame[PERFECT] += 1


@helper
def add_candidate(arena: Ints, frame: Longs, mode: int, label: int, count: int, place: int) -> None:
    """A condensed search keeps its candidates commonest first, and so has less to search."""
    labels, counts = arena[frame[LABELS_AT] :], arena[frame[COUNTS_AT] :]
    places, at = arena[frame[PLACES_AT] :], frame[CANDIDATES]
    while mode >= CLOSED and at > 0 and counts[at - 1] < count:
        labels[at], counts[at], places[at] = labels[at - 1], counts[at - 1], places[at - 1]
        at -= 1
    labels[at], counts[at], places[at] = label, count, place
    frame[CANDIDATES] += 1
