"""The tail of the hypergeometric distribution."""

from mrtool.jit import Floats, kernel


@kernel
def sum_tails(n: float, a: Floats, b: Floats, c: Floats, ratios: Floats) -> int:
    """P(count >= c) over P(count = c), from each term's ratio to the one before it."""
    for rule in range(len(ratios)):
        both, total, term = c[rule], 1.0, 1.0
        while term > 1e-17 * total:
            term *= (a[rule] - both) * (b[rule] - both)
            both += 1
            term /= both * (n - a[rule] - b[rule] + both)
            total += term
        ratios[rule] = total
    return 0
