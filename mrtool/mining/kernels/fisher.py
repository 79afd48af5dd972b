"""The upper tail of the hypergeometric distribution, for Fisher's exact test."""

from mrtool.jit import Floats, kernel

_NEGLIGIBLE = 1e-17  # A term below this share of the sum no longer changes a float.


@kernel
def sum_tails(
    baskets: float, first: Floats, second: Floats, overlaps: Floats, ratios: Floats
) -> int:
    """Set each ratio to P(X >= overlap) / P(X = overlap).

    X is the number of baskets that two random sets of sizes `first` and `second` share. Each term
    of the sum is computed from the one before it, so no factorials are needed.
    """
    for row in range(len(ratios)):
        overlap = overlaps[row]
        term = 1.0
        total = 1.0
        while term > _NEGLIGIBLE * total:
            term *= (first[row] - overlap) * (second[row] - overlap)
            overlap += 1
            term /= overlap * (baskets - first[row] - second[row] + overlap)
            total += term
        ratios[row] = total
    return 0
