"""The depth-first search for frequent itemsets: its terms, and where each part of it is.

Read `tests/support/search_spec.py` first. It is the same search in a page of plain Python, and
the kernels are tested to give the same itemsets in the same order.

The search is Eclat (Zaki). It holds an itemset together with its *projection*, or conditional
database: the baskets that contain it, cut down to the items that may still extend it.

- A *perfect extension* is an item that is in every one of those baskets. Adding it changes no
  count, so it is set aside and never searched.
- A *candidate* is any other item that extends the itemset to a frequent one. Candidates are
  searched in turn, and each is extended only by those before it, so no itemset is reached twice.
- A *barred* item would extend the itemset too, but belongs to a later branch. Only the closed and
  maximal searches keep these, as evidence that the itemset has a superset.
- The *roots* are the candidates at which the caller starts the search.

There are three searches, and each can be read alone:

    search_all       all frequent itemsets, or those among which the generators are
    search_closed    closed itemsets, by LCM's closure test
    search_maximal   maximal itemsets, by the closed search with a look-ahead

Each is a loop that writes the pending itemset, backtracks to a frame that has a candidate left, and
*opens* a child frame for it, which means finding the child's own extensions. They are built from
these modules, none of which knows the mode:

    state            the frames, the arena and the cursor, field by field
    search_stack     backtracking, and beginning a child
    rows             sparse projections
    bitsets          dense projections
    projections      opening a frame from rows, and choosing between rows and bitsets
    compaction       shortening bitsets

Two invariants hold in every mode:

- The output and its order depend only on the baskets and the thresholds, and never on how a
  projection is held or on where the search was paused.
- A frame moves on to its next candidate only when the child has been opened. So a step that found
  the arena full is simply taken again by the next call.
"""

from mrtool.jit import kernel
from mrtool.mining.kernels.search_all import advance_all
from mrtool.mining.kernels.search_closed import advance_closed
from mrtool.mining.kernels.search_maximal import advance_maximal
from mrtool.mining.kernels.state import CLOSED, MAXIMAL, Itemsets, Roots, SearchLimits, SearchState


@kernel
def advance(search: SearchState, roots: Roots, limits: SearchLimits, out: Itemsets) -> int:
    """Go on with the search, writing itemsets to `out`. Return one of the statuses in `state`.

    The three searches are one kernel so that the steps which they share are compiled only once.
    """
    if limits.mode == CLOSED:
        return advance_closed(search, roots, limits, out)
    if limits.mode == MAXIMAL:
        return advance_maximal(search, roots, limits, out)
    return advance_all(search, roots, limits, out)
