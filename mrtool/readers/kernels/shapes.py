"""Reducing numbers to their shapes, for type inference.

A million different prices have only a few shapes, such as 2.22 and 22.22. A shape matches the
same patterns as the numbers that it stands for, so only the shapes need to be examined.
"""

from mrtool.jit import Bytes, Longs, kernel

# In ASCII the bytes from the comma to the nine are `,-./0123456789`.
_COMMA, _SLASH, _ZERO, _TWO, _NINE = b",/029"


@kernel
def blur_digits(offsets: Longs, data: Bytes) -> int:
    """Make every digit a 2, in each cell that is only digits and `,-.` and has a digit above 1.

    A first digit that is 0 stays, as it may mark a code such as 007. Cells of only zeros and ones
    stay, as they may be flags. So -0.75 and -0.31 become -0.22, and 1.0 and 1e5 do not change.
    """
    for cell in range(len(offsets) - 1):
        text = data[offsets[cell] : offsets[cell + 1]]
        is_plain = True
        highest = 0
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
