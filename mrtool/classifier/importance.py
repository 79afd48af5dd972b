"""Which columns matter most to a model, from the model alone.

A rule's gain says how much it does to tell the classes apart. In a decision list it is how far the
rule moves the probability that a training row can expect, on average. Where rules add up or vote,
it is the covariance of what the rule adds with the class, so that rules which undo each other
cancel. A gain is divided among the rule's columns by how selective their conditions are.
"""

import numpy as np

from mrtool.classifier import shares
from mrtool.classifier.data.schema import FeatureSchema
from mrtool.classifier.model import Model
from mrtool.jit import Floats, Ints


def column_importances(model: Model) -> Floats:
    """Return each feature's share of the gain, in the schema's order. They sum to 1, or are 0."""
    conditions, antecedents = model.packed_rules
    gains = _rule_gains(model)[shares.rule_of_each_condition(model)]
    totals = np.zeros(len(model.schema.features))
    features = conditions.features[antecedents.conditions]
    np.add.at(totals, features, gains * shares.selectivity_parts(model))
    totals = totals.clip(min=0)
    return totals / totals.sum() if totals.any() else totals


def ranked_columns(model: Model) -> dict[str, float]:
    """Return the importance of each column that has any, by its name and the greatest first."""
    importances = by_column(model.schema, column_importances(model)).tolist()
    pairs = zip(column_names(model.schema), importances, strict=True)
    return {name: share for name, share in sorted(pairs, key=lambda pair: -pair[1]) if share}


def column_names(schema: FeatureSchema) -> list[str]:
    """Return the user's columns. The words among a column's numbers are no column of their own."""
    return [one.name for one in schema.features if one.name not in schema.words_columns]


def column_of_each_feature(schema: FeatureSchema) -> Ints:
    """Return each feature's position in `column_names`."""
    positions = {name: position for position, name in enumerate(column_names(schema))}
    names = (schema.words_columns.get(one.name, one).name for one in schema.features)
    return np.array([positions[name] for name in names], np.int32)


def by_column(schema: FeatureSchema, values: Floats) -> Floats:
    """Return the sum for each of `column_names`, given a value for each feature."""
    return np.asarray(np.bincount(column_of_each_feature(schema), values), float)


def _rule_gains(model: Model) -> Floats:
    """Return the gain of each rule but the default."""
    if shares.is_first_match(model):
        taken = shares.rule_shares(model)
        reaching = np.append(1, np.cumprod(1 - taken))[:-1]
        gaps = shares.rule_probabilities(model)[:-1] - shares.expected_probabilities(model)[1:]
        return np.asarray(reaching * taken * (1 - taken) * np.abs(gaps).sum(axis=1))
    counts = np.array([rule.counts for rule in model.rules])
    excess = counts - counts.sum(axis=1, keepdims=True) * shares.base_rates(model)
    return np.asarray((shares.rule_weights(model) * excess).sum(axis=1)[:-1])
