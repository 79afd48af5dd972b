"""Rules in words, with the user's own names. Control characters in those are made visible."""

import math
from collections.abc import Sequence
from functools import cache, partial
from typing import NamedTuple

import orjson

from mrtool.classifier.data.schema import KIND_NOUNS, MISSING_CODE, FeatureSchema
from mrtool.classifier.model import FeatureCondition, Model, Rule
from mrtool.classifier.model_file import condition_to_dict
from mrtool.classifier.shares import is_first_match
from mrtool.dataset.values import cell_text
from mrtool.escape import visible

_MIN_SHOWN_CHANGE = 0.05
_MIN_SHOWN_RATIO = 0.001
_MIN_WHOLE_RATIO = 10
_MAX_RATIO_DIGITS = 4
_MAX_LOG_ODDS = 50.0
_MAX_SHOWN_WEIGHTS = 3
_MAX_WEIGHT_RATIO = 5  # a weight that is more times smaller than the largest is not shown


class ChanceFormat(NamedTuple):
    """How a model's probabilities are shown: as percentages, with so many decimals.

    >>> [ChanceFormat(1).chance(one) for one in (0, 0.0001, 0.1764, 0.9999)]
    ['0.0%', '<0.1%', '17.6%', '>99.9%']
    """

    decimals: int

    @classmethod
    def of(cls, model: Model) -> "ChanceFormat":
        """Return a format in which the base rate of any positive class has two digits."""
        positive = model.positive_class
        rows = 0 if positive is None else model.class_counts[positive]
        one_in = sum(model.class_counts) / rows if rows else 1
        return cls(max(1, math.ceil(math.log10(one_in)) - 1))

    @property
    def scale(self) -> int:
        """The number of steps of the last digit that make 100%."""
        return int(100 * 10**self.decimals)

    def steps(self, share: float) -> int:
        """Return a share, rounded, in steps of the last digit."""
        return round(share * self.scale)

    def chance(self, probability: float) -> str:
        """Return a probability, which is never rounded to a certainty."""
        steps = self.steps(probability)
        if steps == 0 and probability > 0:
            return f"<{self._digits(1)}%"
        if steps == self.scale and probability < 1:
            return f">{self._digits(steps - 1)}%"
        return f"{self._digits(steps)}%"

    def points(self, change: float) -> str:
        """Return a change of probability in percentage points, with its sign."""
        steps = self.steps(change)
        return ("+" if steps > 0 else "") + self._digits(steps)

    def _digits(self, steps: int) -> str:
        return f"{100 * steps / self.scale:.{self.decimals}f}"


def times_text(ratio: float) -> str:
    """Return a ratio to two digits, or to as many as show that it is not 1.

    >>> [times_text(ratio) for ratio in (0.0312, 1.004, 3.62, 1234.5)]
    ['0.031 times', '1.004 times', '3.6 times', '1,234 times']
    """
    if ratio >= _MIN_WHOLE_RATIO:
        return f"{ratio:,.0f} times"
    if 0 < ratio < _MIN_SHOWN_RATIO:
        return f"under {_MIN_SHOWN_RATIO} times"
    texts = (f"{ratio:.{digits}g}" for digits in range(2, _MAX_RATIO_DIGITS + 1))
    return f"{next((text for text in texts if text != '1'), '1')} times"


def class_text(model: Model, label: int) -> str:
    """Return a class with the name of its column, as in `play = no`."""
    return visible(f"{model.schema.label} = {model.schema.classes[label]}")


def if_then_text(model: Model, rule: Rule) -> str:
    """Return a whole rule, such as `IF outlook = sunny THEN play = no`."""
    return joined_sides(antecedent_text(model, rule), consequent_text(model, rule))


def joined_sides(antecedent: str, consequent: str) -> str:
    """Return a whole rule, from the texts of its sides."""
    separator = " THEN " if antecedent.startswith("IF ") else " "
    return antecedent + separator + consequent


def antecedent_text(model: Model, rule: Rule) -> str:
    """Return a rule's left side, such as `IF outlook = sunny AND 70 < humidity <= 85`."""
    return antecedent_texts(model, [rule])[0]


def antecedent_texts(model: Model, rules: Sequence[Rule]) -> list[str]:
    """Return the left sides of many rules. A condition that they share is put into words once."""
    text_of = cache(partial(condition_text, model))

    def side(rule: Rule) -> str:
        if not rule.antecedent:
            return "ALWAYS" if rule.weights else "OTHERWISE"
        return "IF " + " AND ".join(map(text_of, _without_implied(model.schema, rule.antecedent)))

    return list(map(side, rules))


def _without_implied(
    schema: FeatureSchema, conditions: tuple[FeatureCondition, ...]
) -> Sequence[FeatureCondition]:
    """Leave out that a cell is no word if it must be a number, and the other way round."""
    if not schema.words_columns:
        return conditions
    features = (schema.features[condition.feature] for condition in conditions)
    columns = [schema.words_columns.get(feature.name, feature).name for feature in features]
    pairs = list(zip(columns, conditions, strict=True))
    filled = {column for column, condition in pairs if condition.high != MISSING_CODE}
    return [one for column, one in pairs if one.high != MISSING_CODE or column not in filled]


def condition_text(model: Model, condition: FeatureCondition) -> str:
    """Return one condition, such as `humidity > 70`."""
    schema = model.schema
    feature = schema.features[condition.feature]
    parts = condition_to_dict(condition, schema)
    # The words among a column's numbers are a feature of their own, but are shown under its name.
    column = schema.words_columns.get(feature.name, feature)
    name = column.name
    noun = KIND_NOUNS[schema.kind_of(column)] if schema.type_of(column).has_words else None
    if "in" in parts:
        values = [_listed(value) for value in parts["in"] if value is not None]
        text = f"{name} in ({', '.join(values)})"
        if None in parts["in"]:
            text = f"({text} or missing)"
    elif "is" in parts:
        text = f"{name} = {parts['is']}"
    elif "missing" in parts and noun:
        text = f"{name} is not {noun}" if feature.is_numeric else f"{name} is {noun} or missing"
    elif "missing" in parts:
        text = f"{name} is missing"
    elif "above" in parts and "at_most" in parts:
        text = f"{cell_text(parts['above'])} < {name} <= {cell_text(parts['at_most'])}"
    elif "at_most" in parts:
        text = f"{name} <= {cell_text(parts['at_most'])}"
    elif "above" in parts:
        text = f"{name} > {cell_text(parts['above'])}"
    else:
        text = f"{name} is {noun or 'not missing'}"
    return visible(text)


def _listed(value: str) -> str:
    """Return a value of a set, in quotes if it could be taken for several or for the set's end."""
    return orjson.dumps(value).decode() if any(mark in value for mark in ',()"') else value


def consequent_text(model: Model, rule: Rule) -> str:
    """Return a rule's right side.

    That is its label, as in `play = no`, unless the label would mislead, as it does for a rule that
    gives `3.6 times the usual chance of stroke = 1` and yet answers 0. In an additive model it is
    what the rule does to the odds, or with many classes its weights, as in `no +0.42`.
    """
    if rule.weights is not None:
        return _weights_text(model, rule, rule.weights)
    if not _label_misleads(model, rule):
        return class_text(model, rule.label)
    subject = subject_class(model, rule)
    ratio = _probability(rule, subject) / _base_rate(model, subject)
    times = "about" if abs(ratio - 1) < _MIN_SHOWN_CHANGE else times_text(ratio)
    return f"{times} the usual chance of {class_text(model, subject)}"


def subject_class(model: Model, rule: Rule) -> int:
    """Return the class that a rule's right side speaks of."""
    positive = model.positive_class
    if rule.weights is not None:
        return rule.label if positive is None or len(rule.weights) != 2 else positive
    if not _label_misleads(model, rule):
        return rule.label
    if positive is not None:
        return positive
    present = (label for label, rows in enumerate(model.class_counts) if rows)
    return max(present, key=lambda label: _probability(rule, label) - _base_rate(model, label))


def _label_misleads(model: Model, rule: Rule) -> bool:
    """Tell whether a rule of a list moves the class that matters one way, and answers the other."""
    positive = model.positive_class
    watched = rule.label if positive is None else positive
    if not is_first_match(model) or not model.size or not model.class_counts[watched]:
        return False
    change = _probability(rule, watched) - _base_rate(model, watched)
    return change < 0 if watched == rule.label else change > 0


def _probability(rule: Rule, label: int) -> float:
    shares = rule.probabilities or rule.counts
    return shares[label] / (sum(shares) or 1)


def _base_rate(model: Model, label: int) -> float:
    return model.class_counts[label] / sum(model.class_counts)


def _weights_text(model: Model, rule: Rule, weights: tuple[float, ...]) -> str:
    classes = model.schema.classes
    if len(classes) != 2:
        largest = _largest_weights(weights)
        return visible(", ".join(f"{classes[label]} {weight:+.2f}" for label, weight in largest))
    positive = subject_class(model, rule)
    odds = math.exp(min(weights[positive] - weights[1 - positive], _MAX_LOG_ODDS))
    subject = class_text(model, positive)
    if rule.antecedent:
        return f"{times_text(odds)} the odds of {subject}"
    return f"start from a {ChanceFormat.of(model).chance(odds / (1 + odds))} chance of {subject}"


def _largest_weights(weights: tuple[float, ...]) -> list[tuple[int, float]]:
    """Return the labels and the weights that are worth showing, the largest first.

    They are measured from the lower median, so that of two classes only one is named.
    """
    median = sorted(weights)[(len(weights) - 1) // 2]
    ranked = [(label, weight - median) for label, weight in enumerate(weights)]
    ranked.sort(key=lambda pair: -abs(pair[1]))
    min_weight = abs(ranked[0][1]) / _MAX_WEIGHT_RATIO
    largest = ranked[:_MAX_SHOWN_WEIGHTS]
    return [(label, weight) for label, weight in largest if abs(weight) >= min_weight]
