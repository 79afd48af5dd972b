"""Rules in words, with the user's own names. Control characters in those are made visible."""

import orjson

from mrtool.classifier.data.schema import KIND_NOUNS, MISSING_CODE, FeatureSchema
from mrtool.classifier.model import FeatureCondition, Model, Rule
from mrtool.classifier.model_file import condition_to_dict
from mrtool.dataset.values import cell_text
from mrtool.escape import visible

_MAX_SHOWN_WEIGHTS = 3
_MAX_WEIGHT_RATIO = 5  # a weight that is more times smaller than the largest is not shown


def if_then_text(model: Model, rule: Rule) -> str:
    """Return a whole rule, such as `IF outlook = sunny THEN play = no`."""
    separator = " THEN " if rule.antecedent else " "
    return antecedent_text(model, rule) + separator + consequent_text(model, rule)


def antecedent_text(model: Model, rule: Rule) -> str:
    """Return a rule's left side, such as `IF outlook = sunny AND 70 < humidity <= 85`."""
    if not rule.antecedent:
        return "ALWAYS" if rule.weights else "OTHERWISE"
    conditions = _without_implied(model.schema, rule.antecedent)
    return "IF " + " AND ".join(condition_text(model, condition) for condition in conditions)


def _without_implied(
    schema: FeatureSchema, conditions: tuple[FeatureCondition, ...]
) -> list[FeatureCondition]:
    """Leave out that a cell is no word if it must be a number, and the other way round."""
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
    """Return a rule's right side: its label, as in `play = no`, or weights, as in `no +0.42`."""
    classes = model.schema.classes
    if rule.weights is None:
        return visible(f"{model.schema.label} = {classes[rule.label]}")
    weights = _largest_weights(rule.weights)
    return visible(", ".join(f"{classes[label]} {weight:+.2f}" for label, weight in weights))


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
