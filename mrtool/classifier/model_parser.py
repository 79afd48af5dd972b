"""Turning the JSON of a model's file into a `Model`, with a check of every value.

The file has no codes, so the parser assigns them afresh. A feature's values or cut points are those
that its column lists, together with any others that a rule names, in sorted order.
"""

from collections.abc import Callable
from typing import Any, TypeVar

import orjson

from mrtool.classifier.data.schema import MAX_CLASSES, MISSING_CODE, Feature, FeatureSchema
from mrtool.classifier.model import FeatureCondition, Model, Rule, StoreLink
from mrtool.dataset.plan import Kind, ReadPlan
from mrtool.dataset.values import parse_value
from mrtool.options.classify import DecisionOptions
from mrtool.options.learners import TrainingOptions

_Number = TypeVar("_Number", int, float)
_MAX_WEIGHT = 1e100
_EXTRA_MEMBERS = {"boosted": {"weights"}, "compact": {"probabilities"}}
"""What the rules of these learners must have besides `counts`. Another learner needs no entry: its
rules must have whatever its default rule has."""


class ModelParser:
    """A parser for one model.

    Damage raises a built-in error such as KeyError or TypeError. `place` then names the part of the
    file that was being read, in words that fit into a message.
    """

    def __init__(self) -> None:
        self.place = "it"
        self._plan: ReadPlan | None = None
        self._labels: dict[str, int] = {}
        self._feature_positions: dict[str, int] = {}
        self._codes: list[dict[Any, int]] = []
        """For each feature, the code of each value, or of the interval below each cut point."""
        self._conditions: dict[bytes, FeatureCondition] = {}
        """Each distinct condition by its JSON, so that those that rules share are parsed once."""

    def parse(self, document: dict[str, Any]) -> Model:
        """Return the model that a file's members describe."""
        version = _count(document["version"])
        classes = _require_type(document["classes"], dict)
        label = _require_type(document["label"], str)
        class_counts = tuple(map(_count, classes.values()))
        notes = tuple(_require_type(note, str) for note in _require_type(document["notes"], list))
        source = _require_type(document.get("source"), str, type(None))
        store = _store_link(document.get("store"))
        rules = [*_require_type(document["rules"], list), document["default"] | {"if": []}]
        columns = _require_type(document["columns"], list)
        learner = _require_type(document["learner"], str)
        reasons = document.get("left_out", {}).items()
        left_out = tuple((name, _require_type(reason, str)) for name, reason in reasons)
        if not columns or not 0 < len(classes) <= MAX_CLASSES or not sum(class_counts):
            raise ValueError
        self._labels = {name: number for number, name in enumerate(classes)}

        self.place = "its settings"
        training = TrainingOptions.from_json(learner, document["settings"])
        if version > 1:
            self.place = "its read plan"
            self._plan = ReadPlan.from_json(document["reading"])
        features = self._parse_features(columns, rules)
        extra_members = _EXTRA_MEMBERS.get(training.learner, set(rules[-1]))
        parsed_rules = []
        for number, rule in enumerate(rules, 1):
            self.place = f"rule {number}" if number < len(rules) else "the default rule"
            parsed_rules.append(self._parse_rule(rule, extra_members))
        self.place = "its positive class, threshold or costs"
        positive, threshold, costs = map(document.get, ("positive", "threshold", "costs"))
        target_recall = document.get("target_recall")
        if any(not 0 <= _number(one) <= 1 for one in (threshold, target_recall) if one is not None):
            raise ValueError
        if threshold is not None and (
            costs is not None or (positive is None and len(classes) != 2)
        ):
            raise ValueError
        weighting = DecisionOptions.from_options(class_weight=document.get("class_weight"))
        return Model(
            schema=FeatureSchema(features, label, tuple(classes), self._plan, left_out),
            training=training,
            class_counts=class_counts,
            rules=tuple(parsed_rules),
            notes=notes,
            store=store,
            source=source,
            positive=None if positive is None else self._labels[positive],
            threshold=threshold,
            costs=costs and tuple(self._by_class(costs[name], _weight) for name in classes),
            class_weight=weighting.class_weight,
            target_recall=target_recall,
        )

    def _parse_features(self, columns: list[Any], rules: list[Any]) -> tuple[Feature, ...]:
        """Return the features, assign their codes, and parse the rules' conditions."""
        known = self._listed_values(columns)
        numeric = {column["name"] for column in columns if "cuts" in column}
        distinct: dict[bytes, dict[str, Any]] = {}
        for number, rule in enumerate(rules, 1):
            self.place = f"rule {number}"
            for condition in _require_type(rule["if"], list):
                if (text := orjson.dumps(condition)) not in distinct:
                    distinct[text] = condition
                    name = condition["column"]
                    known[name] |= self._named_values(condition, is_numeric=name in numeric)
        features = []
        for position, column in enumerate(columns):
            name = column["name"]
            ordered = tuple(sorted(known[name]))
            if name in numeric:
                features.append(Feature(name, None, cuts=ordered))
            else:
                features.append(Feature(name, ordered, is_complete=column["values"] is not None))
            self._feature_positions[name] = position
            self._codes.append({value: code for code, value in enumerate(ordered, 1)})
        self._conditions = {text: self._parse_condition(one) for text, one in distinct.items()}
        return tuple(features)

    def _listed_values(self, columns: list[Any]) -> dict[str, set[Any]]:
        """Return the values or the cut points that each column lists, by its name."""
        known: dict[str, set[Any]] = {}
        for number, column in enumerate(columns, 1):
            self.place = f"column {number}"
            name = _require_type(column["name"], str)
            if name in known:
                raise ValueError
            if "cuts" in column:
                known[name] = {self._cut(name, cut) for cut in column["cuts"]}
            else:
                known[name] = {_require_type(value, str) for value in column["values"] or ()}
        return known

    def _parse_rule(self, rule: dict[str, Any], extra_members: set[str]) -> Rule:
        counts = self._by_class(rule["counts"], _count)
        weights = probabilities = None
        if "weights" in extra_members:
            weights = self._by_class(rule["weights"], _weight)
        if "probabilities" in extra_members:
            probabilities = self._by_class(rule["probabilities"], _weight)
        if weights is None:  # then predicting divides these by their sum
            shares = probabilities or counts
            if min(shares) < 0 or not any(shares):
                raise ValueError
        antecedent = tuple(self._conditions[text] for text in map(orjson.dumps, rule["if"]))
        label = self._labels[rule["label"]]
        condition_rows = tuple(map(_count, _require_type(rule.get("condition_rows", []), list)))
        return Rule(antecedent, label, counts, weights, probabilities, condition_rows)

    def _by_class(self, members: Any, parse: Callable[[Any], _Number]) -> tuple[_Number, ...]:
        """Return a number for each class, from an object that may leave out those that are 0."""
        numbers = [parse(0)] * len(self._labels)
        for name, number in members.items():
            numbers[self._labels[name]] = parse(number)
        return tuple(numbers)

    def _parse_condition(self, condition: dict[str, Any]) -> FeatureCondition:
        name = condition["column"]
        feature = self._feature_positions[name]
        codes = self._codes[feature]
        if "missing" in condition:
            return FeatureCondition(feature, MISSING_CODE, MISSING_CODE)
        if "in" in condition:
            members = (MISSING_CODE if one is None else codes[one] for one in condition["in"])
            return FeatureCondition.one_of(feature, members)
        if "is" in condition:
            code = codes[condition["is"]]
            return FeatureCondition(feature, code, code)
        low = codes[self._cut(name, condition["above"])] + 1 if "above" in condition else 1
        high = len(codes) + 1
        if "at_most" in condition:
            high = codes[self._cut(name, condition["at_most"])]
        return FeatureCondition(feature, low, high)

    def _named_values(self, condition: dict[str, Any], *, is_numeric: bool) -> set[Any]:
        """Return the value or the cut points that a condition names, after checking its form."""
        if condition == {"column": condition["column"], "missing": True}:
            return set()
        keys = set(condition) - {"column"}
        if keys == {"in"} and not is_numeric and _require_type(condition["in"], list):
            return {_require_type(value, str) for value in condition["in"] if value is not None}
        allowed_keys = {"above", "at_most"} if is_numeric else {"is"}
        if not keys or not keys <= allowed_keys:
            raise ValueError
        if is_numeric:
            return {self._cut(condition["column"], condition[key]) for key in keys}
        return {_require_type(condition["is"], str)}

    def _cut(self, column: str, value: Any) -> float:
        """Return a cut point, which in a column of dates or of times of day may be written so."""
        kind = self._plan.type_of(column).kind if self._plan else Kind.NUMBER
        if kind in (Kind.TIME, Kind.CLOCK) and isinstance(value, str):
            return parse_value(value, kind)
        return _number(value)


def _store_link(members: Any) -> StoreLink | None:
    if not members:
        return None
    return StoreLink(_require_type(members["identity"], str), _count(members["generation"]))


def _require_type(value: Any, *types: type) -> Any:
    """Return a value if it has exactly one of some types, so that `true` is not a number."""
    if type(value) not in types:
        raise TypeError
    return value


def _count(value: Any) -> int:
    if not 0 <= _require_type(value, int) < 2**53:
        raise ValueError
    return int(value)


def _number(value: Any) -> float:
    return float(_require_type(value, int, float))


def _weight(value: Any) -> float:
    """Return a number that is small enough for sums of many to stay finite."""
    if abs(_number(value)) > _MAX_WEIGHT:
        raise ValueError
    return float(value)
