"""Gates: conditions on an evaluation's figures, which a run must meet to end well."""

from fractions import Fraction

from mrtool.errors import GateError, UsageError
from mrtool.evaluation.baseline import NO
from mrtool.evaluation.figures import FIGURES, SPREAD_STATISTICS
from mrtool.evaluation.metrics import Metrics
from mrtool.options.conditions import (
    RELATIONS,
    Condition,
    normalize_measure_name,
    parse_condition,
)

_OTHER_METRICS = (
    "error_rate",
    "kappa",
    "mean_absolute_error",
    "root_mean_squared_error",
    "relative_absolute_error",
    "root_relative_squared_error",
    "mean_rules",
    "predictions",
    "correct",
)
_NAMES = (*FIGURES, *_OTHER_METRICS)
_SYNONYMS = {"roc_area": "auc", "tp_rate": "recall", "f1": "f_measure"}
_NEVER_ABOVE_ONE = {*FIGURES, "error_rate", "kappa"} - {"log_loss", "mean_cost"}


class Gates:
    """The conditions of `--require` and `--min-accuracy`. A wrong one is refused at once."""

    def __init__(
        self,
        conditions: tuple[str, ...],
        min_accuracy: Fraction | None,
        *,
        has_folds: bool,
        has_costs: bool,
    ) -> None:
        self._conditions = {text: _parse(text, has_folds, has_costs) for text in conditions}
        self._min_accuracy = min_accuracy

    def check(self, metrics: Metrics) -> None:
        """Raise GateError, which names every condition that was missed, if any was."""
        misses = []
        for text, (name, relation, bound) in self._conditions.items():
            value = _value(metrics, name)
            if value is None:
                misses.append(f"{name} is undefined on these rows, which misses --require {text}")
            elif not RELATIONS[relation](value, bound):
                shown = f"{100 * value:.6g}%" if "%" in text else f"{value:.6g}"
                misses.append(f"{name} is {shown}, which misses --require {text}")
        if miss := self._accuracy_miss(metrics):
            misses.append(miss)
        if misses:
            raise GateError("; ".join(misses))

    def _accuracy_miss(self, metrics: Metrics) -> str | None:
        if self._min_accuracy is None:
            return None
        accuracy = f"the accuracy is {100 * metrics.accuracy:.6g}%"
        bound = f"{float(100 * self._min_accuracy):.6g}%"
        if metrics.correct < self._min_accuracy * metrics.predictions:
            return f"{accuracy}, under --min-accuracy {bound}"
        if metrics.beats_baseline["labels"] == NO:
            return (
                f"{accuracy}, but --min-accuracy passes no model that is no better than the "
                f"baseline; to allow one, give --require 'accuracy>={bound}' in its place"
            )
        return None


def _parse(text: str, has_folds: bool, has_costs: bool) -> Condition:
    condition = parse_condition(text, "--require", example="auc>=0.78")
    figure, statistic = _split_name(normalize_measure_name(condition.measure))
    figure = _SYNONYMS.get(figure, figure)
    if figure not in (FIGURES if statistic else _NAMES):
        raise UsageError(f"--require {text} names no figure; choose from {', '.join(_NAMES)}")
    if statistic and not has_folds:
        raise UsageError(f"--require {text} needs folds; leave out --test and --model")
    if figure == "mean_cost" and not has_costs:
        raise UsageError(f"--require {text} needs costs; give --costs")
    if figure in _NEVER_ABOVE_ONE and condition.value > 1:
        raise UsageError(f"--require {text} is more than 100%; write a share like 0.6 or 60%")
    return condition._replace(measure=f"{figure}_{statistic}" if statistic else figure)


def _split_name(name: str) -> tuple[str, str | None]:
    """Return a figure, and any statistic of its spread between folds, as in `auc_min`."""
    figure, _, statistic = name.rpartition("_")
    return (figure, statistic) if statistic in SPREAD_STATISTICS else (name, None)


def _value(metrics: Metrics, name: str) -> float | None:
    figure, statistic = _split_name(name)
    if statistic:
        return metrics.spread.get(figure, {}).get(statistic)
    value: float | None = getattr(metrics, figure)
    return value
