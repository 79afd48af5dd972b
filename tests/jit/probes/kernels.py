from mrtool.jit import (
    Bytes,
    Ints,
    Longs,
    below_mask,
    equal_mask,
    kernel,
    load_word,
    popcount,
    scramble,
    sort,
    trailing_zeros,
)
from mrtool.jit.intern import InternTable, intern


@kernel
def run_scramble(word: int) -> int:
    return scramble(word)


@kernel
def run_sort(values: Ints) -> int:
    sort(values)
    return 0


@kernel
def run_intern(table: InternTable, text: Bytes, start: int, length: int) -> int:
    return intern(table, text, start, length)


@kernel
def run_primitives(data: Bytes, ints: Ints, at: int, value: int, out: Longs) -> int:
    word = load_word(data, at)
    out[0] = word
    out[1] = popcount(word)
    out[2] = trailing_zeros(word)
    out[3] = equal_mask(data, at, value)
    out[4] = below_mask(data, at, value)
    out[5] = equal_mask(ints, at, value)
    out[6] = below_mask(ints, at, value)
    return 0
