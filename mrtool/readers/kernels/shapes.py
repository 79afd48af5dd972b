"""Reducing numbers to their shapes, so that the few shapes can be examined in their place."""

from mrtool.jit import Bytes, Longs, kernel

_COMMA, _ZERO, _TWO, _NINE, _SLASH = 44, 48, 50, 57, 47


@kernel
def blur_digits(offsets: Longs, data: Bytes) -> int:
    """In each cell of digits and `,-.` that has a digit above 1, make every digit a 2.

    A first digit that is 0 stays. So -0.75 and -0.31 become -0.22, and 1.0 and 1e5 do not change.
    """
    for cell in range(len(offsets) - 1):
        text = data[offsets[cell] : offsets[cell + 1]]
        is_plain, highest = True, 0
        for at in range(len(text)):
            is_plain &= (text[at] >= _COMMA) & (text[at] <= _NINE) & (text[at] != _SLASH)
            highest = max(highest, text[at])
        if is_plain and highest >= _TWO:
            is_first = True
            for at in range(len(text)):
                if text[at] >= _ZERO:
                    text[at] = _ZERO if is_first and text[at] == _ZERO else _TWO
                    is_first = False
    return 0
