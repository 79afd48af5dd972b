"""A stable radix sort of byte strings, from the most significant byte down.

Each record is stood in for by a word: seven of its bytes, and below them how many it has left, up
to 8. Only records whose words tie, and end in 8, need their next seven bytes fetched.
"""

from typing import NamedTuple

from mrtool.jit import Bytes, Ints, Longs, helper, kernel

_WORD_BYTES = 7
_FEWEST_TO_DISTRIBUTE = 40
_SIGN = -(2**63)


class Sorting(NamedTuple):
    order: Ints
    words: Longs  # of the records in `order`, with the sign flipped so that they compare as bytes
    spare_order: Ints
    spare_words: Longs
    pending: Ints  # start, stop and depth of each stretch of `order` that is still unsorted
    ends: Ints  # for each value of a byte


@helper
def _load_words(data: Bytes, offsets: Longs, order: Ints, depth: int, words: Longs) -> None:
    for position in range(len(order)):
        at = offsets[order[position]] + depth
        left, word = offsets[order[position] + 1] - at, 0
        if at + _WORD_BYTES <= len(data):
            for byte in range(_WORD_BYTES):
                word |= data[at + byte] << 56 - 8 * byte
            word &= ~((1 << 64 - 8 * max(1, min(left, _WORD_BYTES))) - 1) * (left > 0)
        else:
            for byte in range(left):
                word |= data[at + byte] << 56 - 8 * byte
        words[position] = (word | min(left, _WORD_BYTES + 1)) ^ _SIGN


@helper
def _push(pending: Ints, top: int, start: int, stop: int, depth: int) -> int:
    if stop - start < 2:
        return top
    pending[top], pending[top + 1], pending[top + 2] = start, stop, depth
    return top + 3


@helper
def _insert_all(order: Ints, words: Longs) -> None:
    for position in range(1, len(order)):
        word, record, at = words[position], order[position], position
        while at > 0 and words[at - 1] > word:
            words[at], order[at] = words[at - 1], order[at - 1]
            at -= 1
        words[at], order[at] = word, record


@helper
def _distribute(order: Ints, words: Longs, differing: int, state: Sorting) -> None:
    """Sort by the highest eight bits in which the words differ, leaving each value's end."""
    shift, ends = 56, state.ends
    while shift > 0 and differing >> shift + 7 == 0:
        shift -= 1
    for value in range(256):
        ends[value] = 0
    for at in range(len(words)):
        ends[(words[at] ^ _SIGN) >> shift & 255] += 1
        state.spare_words[at], state.spare_order[at] = words[at], order[at]
    total = 0
    for value in range(256):
        ends[value], total = total, total + ends[value]
    for at in range(len(words)):
        word = state.spare_words[at]
        value = (word ^ _SIGN) >> shift & 255
        to = ends[value]
        words[to], order[to], ends[value] = word, state.spare_order[at], to + 1


@kernel
def sort_values(data: Bytes, offsets: Longs, state: Sorting) -> int:
    """Sort `state.order` by the values that it points to. Ties keep their order."""
    pending = state.pending
    _load_words(data, offsets, state.order, 0, state.words)
    top = _push(pending, 0, 0, len(state.order), 0)
    while top:
        top -= 3
        start, stop, depth = pending[top], pending[top + 1], pending[top + 2]
        order, words = state.order[start:stop], state.words[start:stop]
        differing = falls = 0
        for at in range(1, len(words)):
            differing |= words[at] ^ words[0]
            falls += words[at] < words[at - 1]
        if falls and len(words) >= _FEWEST_TO_DISTRIBUTE:
            _distribute(order, words, differing, state)
            for value in range(256):
                first = state.ends[value - 1] if value else 0
                top = _push(pending, top, start + first, start + state.ends[value], depth)
            continue
        if falls:
            _insert_all(order, words)
        first, deeper = 0, depth + _WORD_BYTES
        for at in range(1, len(words) + 1):
            if at == len(words) or words[at] != words[first]:
                if at - first > 1 and words[first] & 255 > _WORD_BYTES:
                    _load_words(data, offsets, order[first:at], deeper, words[first:at])
                    top = _push(pending, top, start + first, start + at, deeper)
                first = at
    return 0
