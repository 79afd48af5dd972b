"""The explorer's thresholds: the values that one moves through, and what may be typed for it.

A threshold is the worst value of a measure that is still shown. None leaves nothing out.
"""

import math

import numpy as np

from mrtool.errors import UsageError
from mrtool.jit import Floats
from mrtool.mining.measures import HOLDOUT_PREFIX, LOWER_IS_BETTER, SHARES, is_count

_QUANTILES = [*np.linspace(0, 0.9, 10), 0.95, 0.98, 0.99, 0.995, 0.999, 0.9999, 1]
_CONFIDENCE_STOPS = [step / 20 for step in range(21)]
_SAMPLE_SIZE = 100_000


def is_lower_better(name: str) -> bool:
    """Return whether a measure's threshold is a maximum, and not a minimum."""
    return name.removeprefix(HOLDOUT_PREFIX) in LOWER_IS_BETTER


def move_threshold(
    name: str, values: Floats, threshold: float | None, direction: int
) -> float | None:
    """Return the next round number, which is stricter if `direction` is positive, else looser.

    >>> move_threshold("confidence", np.array([0.5, 0.9]), 0.6, 1)
    0.65
    """
    # With this sign, a higher value is always the better one.
    sign = -1 if is_lower_better(name) else 1
    sample = sign * values[:: max(1, len(values) // _SAMPLE_SIZE)]
    sample = sample[np.isfinite(sample)]
    if not len(sample):
        return None
    stops = _round_stops(name, sample)
    current = -math.inf if threshold is None else sign * threshold
    if direction > 0:
        return next((sign * stop for stop in stops if stop > current), threshold)
    return next((sign * stop for stop in reversed(stops) if stop < current), None)


def parse_threshold(name: str, text: str) -> float | None:
    """Return the threshold that a user typed. Typing nothing removes it.

    >>> parse_threshold("confidence", "60%"), parse_threshold("lift", " ")
    (0.6, None)
    """
    text = text.strip()
    if not text:
        return None
    try:
        # An exponent gives the float that is nearest to the share, which dividing by 100 may not.
        threshold = float(f"{text[:-1]}e-2" if text.endswith("%") else text)
    except ValueError:
        threshold = math.nan
    if not math.isfinite(threshold) or (_is_percent(name) and threshold > 1):
        raise UsageError(f"{text} is not a {name}; write it like {_example(name)}")
    return threshold


def format_threshold(name: str, threshold: float | None) -> str:
    """Return a threshold in words.

    >>> format_threshold("confidence", 0.6), format_threshold("lift", None)
    ('confidence ≥ 60%', 'any lift')
    """
    if threshold is None:
        return f"any {name}"
    number = f"{100 * threshold:.6g}%" if _is_percent(name) else f"{threshold:,.10g}"
    return f"{name} {'≤' if is_lower_better(name) else '≥'} {number}"


def _is_percent(name: str) -> bool:
    return name.removeprefix(HOLDOUT_PREFIX) in SHARES


def _example(name: str) -> str:
    if _is_percent(name):
        return "0.6 or 60%"
    return "25" if is_count(name) else "1.5"


def _round_stops(name: str, sample: Floats) -> list[float]:
    """Return rising numbers of two digits, each of which leaves out some values, but not all."""
    if name.removeprefix(HOLDOUT_PREFIX) == "confidence":
        stops = _CONFIDENCE_STOPS
    else:
        stops = np.quantile(sample, _QUANTILES).tolist()
    if is_count(name):
        stops = [round(stop) for stop in stops]
    rounded = {float(f"{stop:.2g}") for stop in stops}
    return sorted(stop for stop in rounded if sample.min() < stop <= sample.max())
