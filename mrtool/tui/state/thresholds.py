"""The values that a threshold moves through, and what may be typed for one."""

import numpy as np

from mrtool.errors import UsageError
from mrtool.jit import Floats
from mrtool.mining.measures import HOLDOUT, LOWER_IS_BETTER, is_count

_SHARES_LEFT_OUT = [*np.linspace(0, 0.9, 10), 0.95, 0.98, 0.99, 0.995, 0.999, 0.9999, 1]
_SAMPLED = 100_000
_SHARES = ("support", "confidence")


def prefers_low(name: str) -> bool:
    return name.removeprefix(HOLDOUT) in LOWER_IS_BETTER


def is_share(name: str) -> bool:
    return name.removeprefix(HOLDOUT) in _SHARES


def moved(name: str, values: Floats, limit: float | None, by: int) -> float | None:
    """The next stricter or looser round number. None, the loosest, leaves nothing out."""
    sign = -1 if prefers_low(name) else 1
    sample = sign * values[:: max(1, len(values) // _SAMPLED)]
    sample = sample[np.isfinite(sample)]
    if not len(sample):
        return None
    rungs = np.quantile(sample, _SHARES_LEFT_OUT).tolist()
    if name.endswith("confidence"):
        rungs = [step / 20 for step in range(21)]
    rungs = [round(one) if is_count(name) else one for one in rungs]
    rungs = sorted(
        {x for one in rungs if sample.min() < (x := float(f"{one:.2g}")) <= sample.max()}
    )
    now = -np.inf if limit is None else sign * limit
    if by > 0:
        return next((sign * rung for rung in rungs if rung > now), limit)
    return next((sign * rung for rung in reversed(rungs) if rung < now), None)


def typed(name: str, text: str) -> float | None:
    """Nothing is no limit."""
    text = text.strip()
    try:
        limit = float(text.removesuffix("%") + "e-2" * text.endswith("%")) if text else None
    except ValueError:
        limit = np.nan
    if limit is not None and (not np.isfinite(limit) or (is_share(name) and limit > 1)):
        example = "0.6 or 60%" if is_share(name) else "25" if is_count(name) else "1.5"
        raise UsageError(f"{text} is not a {name}; write it like {example}")
    return limit


def spelt(name: str, limit: float | None) -> str:
    if limit is None:
        return f"any {name}"
    number = f"{100 * limit:.6g}%" if is_share(name) else f"{limit:,.10g}"
    return f"{name} {'≤' if prefers_low(name) else '≥'} {number}"
