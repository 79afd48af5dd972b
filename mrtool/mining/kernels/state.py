"""The state of the depth-first search. All of it is in arrays, so the search can stop and resume.

The recursion of `tests/support/search_spec.py` is unrolled into three things:

- The *frames* are its call stack. The frame at depth d describes the itemset that d extensions
  have led to. It is FRAME_FIELDS integers, read as `frame[N_CANDIDATES]`.
- The *arena* holds whatever part of a frame varies in size. It is a stack too: a child's data
  starts at its parent's END.
- The *cursor* says which frame is on top, and which itemset is waiting to be written.

A frame numbers its items from 0. Its candidates come first, and then its barred items, which
only the closed and maximal searches have. The module `search` explains those terms. A frame with
two candidates and one barred item, held as bitsets, takes this stretch of the arena:

    NAME_INDICES_AT   COUNTS_AT   POSITIONS_AT   SHIFTS_AT                             END
    | n0 n1           | c0 c1     | p0 p1 p2     | shifts | bitset 0 | bitset 1 | bitset 2 |

A position may also point below the frame, at a bitset that it shares with its parent.
"""

from typing import NamedTuple

from mrtool.jit import BLOCK, Ints, Longs, helper

MAX_ITEMSET_LENGTH = 62
"""An itemset this long has more subsets than any limit on results allows.

Closed and maximal itemsets may be longer, because their subsets are not written.
"""
MAX_CLOSED_DEPTH = 4096
"""The most extensions that may lead to one closed or maximal itemset."""
PATH_STRIDE = 64 + 2 * BLOCK
"""The space for one itemset in `SearchState.path`, with slack for copying whole blocks."""

# The modes, which say what to find.
ALL = 0  # every frequent itemset
GENERATORS = 1  # those that use no perfect extension, among which is every generator
CLOSED = 2  # those with no superset of equal count
MAXIMAL = 3  # those with no frequent superset

# The statuses that `search.advance` returns. In every case, `cursor[N_WRITTEN]` itemsets are ready.
FINISHED = 0  # every root has been searched
PAUSED = 1  # the output is full, or the call has lasted long enough; call again
ARENA_FULL = 2  # call again with a longer arena that starts with the same contents
TOO_MANY_ITEMSETS = 3  # `SearchLimits.abort_at_length` was reached
TOO_MANY_RULES = 4  # `SearchLimits.abort_at_perfect` was reached
TOO_DEEP = 5  # the frames have run out

# The layouts, which say how a frame holds its projection.
GIVEN = 0  # it holds none: its candidates are the `Roots`, or it has no candidates
ROWS = 1  # as rows with an index by item; see the module `rows`
BITSETS = 2  # as one bitset for each item; see the module `bitsets`

# The fields of a frame. Those that end in _AT, and END, are positions in the arena.
LAYOUT = 0  # GIVEN, ROWS or BITSETS
N_CANDIDATES = 1
N_ITEMS = 2  # candidates and barred items together
NEXT_CANDIDATE = 3  # the one to search next; the frame is done when this is N_CANDIDATES
N_PERFECT = 4  # how much of `SearchState.perfect` belongs to this itemset
NAME_INDICES_AT = 5  # each candidate's name index, which is how the output knows it
COUNTS_AT = 6  # the count of the itemset with each candidate
POSITIONS_AT = 7  # where each item's bitset is, or until then its number in the parent's rows
ROWS_AT = 8  # with ROWS, the rows
INDEX_AT = 9  # with ROWS, their index
N_WORDS = 10  # with BITSETS, the 64-bit words in each bitset
SHIFTS_AT = 11  # with BITSETS, each word's weight as a power of two; 0 if all weights are 1
END = 12  # the first position that is free for a child
FRAME_FIELDS = 13

# The fields of the cursor.
BASE_DEPTH = 0  # the depth of the frame whose candidates are the roots
DEPTH = 1  # the depth of the frame on top
PENDING_LENGTH = 2  # the length of the itemset to write next, or 0 if there is none
PENDING_COUNT = 3  # the count of that itemset
N_WRITTEN = 4  # the itemsets written in this call
N_WRITTEN_UNDER_ROOT = 5  # the itemsets written under the current root, in all calls
EFFORT = 6  # the work done in this call, where one unit is about one entry of a row
CURSOR_FIELDS = 7


class Roots(NamedTuple):
    """The candidates of the base frame that are to be searched, with their projections.

    The projection on candidate `first + k` is `rows[begins[k]:ends[k]]`. `name_indices` and
    `counts` cover all of the base frame's items, by their numbers, which at the top are ranks.
    """

    first: int
    begins: Longs
    ends: Longs
    rows: Ints
    name_indices: Ints
    counts: Ints


class SearchLimits(NamedTuple):
    """What to find, and when to give up. All bounds are inclusive."""

    mode: int
    min_count: int
    min_length: int
    max_length: int
    """With ALL and GENERATORS, it must be at most MAX_ITEMSET_LENGTH."""
    abort_at_length: int
    """A frequent itemset of this many items proves that there are too many itemsets."""
    abort_at_perfect: int
    """This many perfect extensions of one item prove that there are too many rules."""


class SearchState(NamedTuple):
    """All that a search keeps from one call of `advance` to the next."""

    cursor: Longs
    frames: Longs
    arena: Ints
    """Its address is a multiple of BLOCK elements."""
    tallies: Ints
    """At item + 1, the item's count in the projection being opened. All 0 between uses."""
    renumbering: Ints
    """At item + 1, the item's number in the frame being opened. All -1 between uses."""
    perfect: Ints
    """A stack of name indices: the perfect extensions found on the way to the top frame.

    The closed and maximal searches push the itemset's other items too, so that it is the closure.
    """
    path: Ints
    """At `length * PATH_STRIDE`, the current itemset of each length, as sorted name indices."""
    chosen: Longs
    """For each length, the position in `perfect` of the last item added to `path`, or -1."""
    ancestor_starts: Ints
    """By name index, where an item's `ancestors` start. It is empty if there is no taxonomy."""
    ancestors: Ints


class Itemsets(NamedTuple):
    """Itemset k is `items[offsets[k]:offsets[k + 1]]`, and its count is `counts[k]`."""

    offsets: Ints
    items: Ints
    counts: Longs


@helper
def frame_at(search: SearchState, depth: int) -> Longs:
    """Return a view of the frame at a depth."""
    return search.frames[depth * FRAME_FIELDS : (depth + 1) * FRAME_FIELDS]


@helper
def align(position: int) -> int:
    """Round a position up to a multiple of BLOCK, which in the arena starts a cache line."""
    return (position + BLOCK - 1) & -BLOCK


@helper
def reserve_candidates(frame: Longs, start: int, capacity: int) -> int:
    """Place a frame's name indices, counts and positions at `start`, and return its new END."""
    end = align(start + 3 * capacity)
    frame[NAME_INDICES_AT] = start
    frame[COUNTS_AT] = start + capacity
    frame[POSITIONS_AT] = start + 2 * capacity
    frame[END] = end
    return end


@helper
def add_perfect(search: SearchState, frame: Longs, name_index: int) -> None:
    """Record an extension that is in all of the frame's baskets, and so needs no search."""
    search.perfect[frame[N_PERFECT]] = name_index
    frame[N_PERFECT] += 1


@helper
def add_candidate(arena: Ints, frame: Longs, name_index: int, count: int, position: int) -> None:
    """Record an extension that is frequent but not perfect, as the frame's last candidate."""
    candidate = frame[N_CANDIDATES]
    arena[frame[NAME_INDICES_AT] + candidate] = name_index
    arena[frame[COUNTS_AT] + candidate] = count
    arena[frame[POSITIONS_AT] + candidate] = position
    frame[N_CANDIDATES] = candidate + 1
