"""Walking the stack of frames, which every mode of the search does in the same way."""

from mrtool.jit import Longs, helper
from mrtool.mining.kernels.state import (
    BASE_DEPTH,
    COUNTS_AT,
    DEPTH,
    EFFORT,
    GIVEN,
    LAYOUT,
    N_CANDIDATES,
    N_ITEMS,
    N_PERFECT,
    N_WRITTEN,
    N_WRITTEN_UNDER_ROOT,
    NAME_INDICES_AT,
    NEXT_CANDIDATE,
    Itemsets,
    Roots,
    SearchState,
    frame_at,
)

MAX_EFFORT_PER_CALL = 30_000_000  # about a tenth of a second, so that Ctrl-C is seen


@helper
def begin_call(search: SearchState, out: Itemsets) -> None:
    """Empty the output, and reset what the cursor counts for one call."""
    search.cursor[N_WRITTEN] = 0
    search.cursor[EFFORT] = 0
    out.offsets[0] = 0


@helper
def backtrack(search: SearchState) -> bool:
    """Pop frames until the top one has a candidate left. Return False if not even the base has."""
    cursor = search.cursor
    frame = frame_at(search, cursor[DEPTH])
    while frame[NEXT_CANDIDATE] == frame[N_CANDIDATES]:
        if cursor[DEPTH] == cursor[BASE_DEPTH]:
            return False
        cursor[DEPTH] -= 1
        frame = frame_at(search, cursor[DEPTH])
    if cursor[DEPTH] == cursor[BASE_DEPTH]:
        cursor[N_WRITTEN_UNDER_ROOT] = 0  # the next candidate is a new root
    return True


@helper
def next_candidate(search: SearchState, roots: Roots, frame: Longs) -> tuple[int, int]:
    """Return the name index and the count of the candidate that a frame is to search next."""
    candidate = frame[NEXT_CANDIDATE]
    if frame[LAYOUT] == GIVEN:
        return roots.name_indices[candidate], roots.counts[candidate]
    arena = search.arena
    return arena[frame[NAME_INDICES_AT] + candidate], arena[frame[COUNTS_AT] + candidate]


@helper
def begin_child(search: SearchState, frame: Longs) -> Longs:
    """Return the frame above the top one, with no items and its parent's perfect extensions."""
    child = frame_at(search, search.cursor[DEPTH] + 1)
    child[LAYOUT] = GIVEN
    child[N_CANDIDATES] = 0
    child[N_ITEMS] = 0
    child[NEXT_CANDIDATE] = 0
    child[N_PERFECT] = frame[N_PERFECT]
    return child


@helper
def skip_candidates(frame: Longs) -> None:
    """Mark a frame as done, so that nothing under it is searched."""
    frame[NEXT_CANDIDATE] = frame[N_CANDIDATES]
