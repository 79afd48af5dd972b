"""A hash table of bodies of one length, in which the order of a body's items does not matter."""

from typing import NamedTuple

from mrtool.jit import Ints, helper, kernel, scramble


class Index(NamedTuple):
    """`slots` is a power of two in size, and holds rows of the matrix `bodies`, or -1."""

    bodies: Ints
    length: int
    slots: Ints


@helper
def _holds_all(body: Ints, items: Ints, dropped: int) -> bool:
    for at in range(len(items)):
        is_there = at == dropped
        for other in range(len(body)):
            is_there |= body[other] == items[at]
        if not is_there:
            return False
    return True


@helper
def _slot(index: Index, items: Ints, dropped: int) -> int:
    """Where the items, less the one at `dropped`, are or would go."""
    key = 0
    for at in range(len(items)):
        key += scramble(items[at] + 1) if at != dropped else 0
    slot = key & len(index.slots) - 1
    while index.slots[slot] >= 0:
        start = index.slots[slot] * index.length
        if _holds_all(index.bodies[start : start + index.length], items, dropped):
            break
        slot = slot + 1 & len(index.slots) - 1
    return slot


@kernel
def fill_index(index: Index) -> int:
    """Enter the bodies. Of equal ones the first stays."""
    for body in range(len(index.bodies) // index.length):
        slot = _slot(index, index.bodies[body * index.length : (body + 1) * index.length], -1)
        if index.slots[slot] < 0:
            index.slots[slot] = body
    return 0


@kernel
def find_bodies(index: Index, wanted: Ints, dropped: int, found: Ints) -> int:
    """The row of each wanted body, or -1. Unless `dropped` is -1, they have one item too many."""
    length = index.length + (dropped >= 0)
    for body in range(len(found)):
        found[body] = index.slots[
            _slot(index, wanted[body * length : (body + 1) * length], dropped)
        ]
    return 0
