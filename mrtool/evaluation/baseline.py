"""Whether a model beats the baseline, which knows only the classes of the training rows.

The baseline gives every row their shares as its probabilities, and the commonest as its label, or
with costs the cheapest. Labels and probabilities are judged apart: on a rare class a model may rank
the rows well and yet never name that class. Both sides predict the same rows, so the judgement is
a paired test of their losses. Labels that give up accuracy on purpose need only agree with the
truth more than chance would, which no constant answer does.
"""

import math
from typing import NamedTuple

from mrtool.evaluation.tallies import Comparison
from mrtool.jit import Longs

YES, UNCLEAR, NO = "yes", "unclear", "no"
_MIN_STANDARD_ERRORS = 2.0
_MIN_RELATIVE_GAIN = 0.001  # smoothing alone can make a model with no rules gain a little


class Verdicts(NamedTuple):
    """Whether each beats the baseline's: YES, NO, or UNCLEAR for a gain that chance could give."""

    labels: str
    probabilities: str


def verdict(sums: Comparison, predictions: int, repeats: int) -> str:
    """Judge the mean gain of a row. Repeats predict the same rows, and so add no certainty.

    >>> [verdict(Comparison(loss, 50, 20), 1000, 1) for loss in (30, 46, 50)]
    ['yes', 'unclear', 'no']
    """
    gain = sums.baseline - sums.loss
    if gain <= _MIN_RELATIVE_GAIN * abs(sums.baseline):
        return NO
    variance = sums.gain_squared / predictions - (gain / predictions) ** 2
    return _beyond_chance(gain / predictions, variance, predictions / repeats)


def agreement_verdict(confusion: Longs, repeats: int) -> str:
    """Judge whether Cohen's kappa is above 0, by its variance under chance (Fleiss, 1969)."""
    predictions = int(confusion.sum())
    actual, predicted = (confusion.sum(axis=axis) / predictions for axis in (1, 0))
    chance = float(actual @ predicted)
    gain = int(confusion.trace()) / predictions - chance
    if gain <= _MIN_RELATIVE_GAIN * (1 - chance):
        return NO
    variance = chance + chance**2 - float((actual * predicted) @ (actual + predicted))
    return _beyond_chance(gain, variance, predictions / repeats)


def _beyond_chance(mean_gain: float, variance: float, rows: float) -> str:
    standard_error = math.sqrt(max(0, variance) / rows)
    return YES if mean_gain > _MIN_STANDARD_ERRORS * standard_error else UNCLEAR


def baseline_warnings(verdicts: Verdicts, answer: str, missed: str | None) -> list[str]:
    """Return a sentence on what does not beat a baseline that gives some `answer`.

    `missed` is a positive class that a threshold would help to find.
    """
    labels, probabilities = verdicts
    verbs = {NO: "are", UNCLEAR: "may be"}
    baseline = f"no better than the baseline, which always answers {answer}"
    chance = " A gain so small could be chance."
    if labels == probabilities == NO:
        return [f"The model is {baseline}. Neither its labels nor its log loss beat that."]
    warnings = []
    if labels != YES:
        warning = f"The labels {verbs[labels]} {baseline}." + (chance if labels == UNCLEAR else "")
        if probabilities == YES:
            warning += " The probabilities do beat it"
            remedy = f"; to find more of {missed}, give --threshold or --target-recall."
            warning += "." if missed is None else remedy
        warnings.append(warning)
    if probabilities != YES:
        advice = chance if probabilities == UNCLEAR else " Do not read them as risks."
        warnings.append(
            f"The probabilities {verbs[probabilities]} no better than the baseline, which gives "
            f"every row the base rate.{advice}"
        )
    return warnings
