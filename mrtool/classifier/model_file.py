"""Writing and reading a model's JSON file, which docs/reference/models.md describes.

The file spells out columns, values and cut points in place of codes, so that a person can read it.
"""

from contextlib import suppress
from dataclasses import asdict
from typing import Any

import orjson

from mrtool.classifier.data.schema import MISSING_CODE, Feature, FeatureSchema
from mrtool.classifier.model import FeatureCondition, Model, Rule
from mrtool.classifier.model_parser import ModelParser
from mrtool.dataset.plan import ColumnType, Kind, ReadPlan
from mrtool.dataset.values import parse_value, value_text
from mrtool.engine.storage.files import FileSystem, describe_os_error
from mrtool.engine.storage.locations import is_uri
from mrtool.errors import InputError, UsageError

FORMAT = "mrtool-model"
VERSION = 2
"""A model of version 1 has no read plan. It is written as it was until it learns again."""
_MAX_LISTED_VALUES = 100
_BYTE_ORDER_MARK = b"\xef\xbb\xbf"


def model_json(model: Model) -> bytes:
    """Return the content of a model's file, with a line for each column, rule and note."""
    return document_json(model_to_dict(model))


def document_json(document: dict[str, Any]) -> bytes:
    """Return the same, given the file's members."""
    members = []
    for name, value in document.items():
        if name in ("columns", "rules", "notes") and value:
            # Indenting copies each line, which frees the 4 KB or more that orjson gave it.
            text = b"[%b\n  ]" % b",".join(b"\n    " + orjson.dumps(one) for one in value)
        else:
            text = orjson.dumps(value)
        members.append(b'  "%b": %b' % (name.encode(), text))
    return b"{\n%b\n}\n" % b",\n".join(members)


def model_to_dict(model: Model) -> dict[str, Any]:
    """Return the members of a model's file, in their order."""
    schema = model.schema
    used = {condition for rule in model.rules for condition in rule.antecedent}
    conditions = {one: condition_to_dict(one, schema) for one in used}
    *rules, default = (_rule_to_dict(rule, conditions, schema.classes) for rule in model.rules)
    del default["if"]
    rows = sum(model.class_counts)
    document = {
        "format": FORMAT,
        "version": VERSION if schema.plan else 1,
        "learner": model.training.learner,
        "settings": model.training.to_json(),
        "notes": list(model.notes),
        "label": schema.label,
        "classes": dict(zip(schema.classes, model.class_counts, strict=True)),
        "columns": [_feature_to_dict(feature, schema, rows) for feature in schema.features],
        "rules": rules,
        "default": default,
    }
    if model.positive is not None:
        document["positive"] = schema.classes[model.positive]
    if model.threshold is not None:
        document["threshold"] = model.threshold
    if model.costs is not None:
        document["costs"] = model.costs_by_name
    if schema.left_out:
        document["left_out"] = dict(schema.left_out)
    if model.class_weight is not None:
        document["class_weight"] = model.class_weight
    if model.target_recall is not None:
        document["target_recall"] = model.target_recall
    if schema.plan:
        document["reading"] = _plan_to_dict(schema.plan)
    if model.source:
        document["source"] = model.source
    if model.store:
        document["store"] = {"identity": model.store.identity, "generation": model.store.generation}
    return document


def condition_to_dict(condition: FeatureCondition, schema: FeatureSchema) -> dict[str, Any]:
    """Return a condition in terms of its feature's values or cut points.

    >>> schema = FeatureSchema((Feature("age", None, cuts=(30.0, 50.0)),), "buys", ("no", "yes"))
    >>> condition_to_dict(FeatureCondition(0, 2, 3), schema)
    {'column': 'age', 'above': 30.0}
    """
    feature = schema.features[condition.feature]
    members: dict[str, Any] = {"column": feature.name}
    if condition.members and feature.values is not None:
        values = sorted(feature.values[code - 1] for code in condition.members if code)
        members["in"] = [*values, None] if condition.low == MISSING_CODE else values
    elif condition.high == MISSING_CODE:
        members["missing"] = True
    elif feature.values is not None:
        members["is"] = feature.values[condition.low - 1]
    else:  # the interval with code c lies between cuts[c - 2] and cuts[c - 1]
        if condition.low > 1:
            members["above"] = _cut_to_json(
                feature.cuts[condition.low - 2], schema.kind_of(feature)
            )
        if condition.high < feature.last_code:
            members["at_most"] = _cut_to_json(
                feature.cuts[condition.high - 1], schema.kind_of(feature)
            )
    return members


def _cut_to_json(cut: float, kind: Kind) -> float | str:
    """Return a cut point as a number, or as a date or a time of day if that spells it exactly."""
    if kind != Kind.NUMBER:
        text = value_text(cut, kind)
        with suppress(ValueError):  # which a year past 9999 raises
            if parse_value(text, kind) == cut:
                return text
    return cut


def _plan_to_dict(plan: ReadPlan) -> dict[str, Any]:
    """Return a plan's JSON without the members that have their defaults."""

    def changed(members: dict[str, Any], defaults: dict[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in members.items() if value != defaults[name]}

    members = plan.to_json()
    default_type = asdict(ColumnType())
    members["types"] = {name: changed(one, default_type) for name, one in members["types"].items()}
    return changed(members, ReadPlan().to_json())


def _feature_to_dict(feature: Feature, schema: FeatureSchema, rows: int) -> dict[str, Any]:
    """Leave out values that are many, such as people's names, which would give rows away."""
    if feature.values is None:
        cuts = [_cut_to_json(cut, schema.kind_of(feature)) for cut in feature.cuts]
        return {"name": feature.name, "cuts": cuts}
    max_values = min(_MAX_LISTED_VALUES, max(2, rows // 3))
    is_listed = feature.is_complete and len(feature.values) <= max_values
    return {"name": feature.name, "values": sorted(feature.values) if is_listed else None}


def _rule_to_dict(
    rule: Rule, conditions: dict[FeatureCondition, Any], classes: tuple[str, ...]
) -> dict[str, Any]:
    def nonzero_by_class(numbers: tuple[float, ...]) -> dict[str, float]:
        return {name: number for name, number in zip(classes, numbers, strict=True) if number}

    members: dict[str, Any] = {
        "if": [conditions[condition] for condition in rule.antecedent],
        "label": classes[rule.label],
        "counts": nonzero_by_class(rule.counts),
    }
    if rule.weights:
        members["weights"] = nonzero_by_class(rule.weights)
    if rule.probabilities:
        members["probabilities"] = nonzero_by_class(rule.probabilities)
    if rule.condition_rows:
        members["condition_rows"] = list(rule.condition_rows)
    return members


def read_model(path: str, files: FileSystem | None = None) -> Model:
    """Read a model's file, or raise InputError with the place of any damage."""
    document = _read_document(path, files)
    if document.get("format") != FORMAT:
        raise InputError(f"{path} is not a model; give the file that classify train wrote")
    version = document.get("version")
    if isinstance(version, int) and version > VERSION:
        raise InputError(
            f"{path} is a model of version {version}, and this mrtool reads up to version "
            f"{VERSION}; upgrade mrtool"
        )
    parser = ModelParser()
    try:
        return parser.parse(document)
    except KeyError as error:
        raise _damaged(path, f"{parser.place} lacks or does not know {error}") from error
    except (AttributeError, TypeError, ValueError, OverflowError) as error:
        cause = f"{parser.place} has a wrong value"
        if isinstance(error, UsageError):  # its remedy, after the semicolon, is for a command line
            cause += f" ({str(error).partition(';')[0]})"
        raise _damaged(path, cause) from error


def _read_document(path: str, files: FileSystem | None) -> dict[str, Any]:
    """Return a file's JSON object. A file that starts otherwise is not read on, and gives {}."""
    try:
        with (files or FileSystem()).open(path) if is_uri(path) else open(path, "rb") as file:
            start = file.read(4096).removeprefix(_BYTE_ORDER_MARK)
            if not start.lstrip().startswith(b"{"):
                return {}
            document: dict[str, Any] = orjson.loads(start + file.read())
            return document
    except OSError as error:
        raise InputError(
            f"cannot read {path}: {describe_os_error(error)}; "
            "give the file that classify train wrote"
        ) from error
    except orjson.JSONDecodeError as error:
        raise _damaged(path, f"line {error.lineno} is not JSON") from error


def _damaged(path: str, cause: str) -> InputError:
    return InputError(f"{path}: the model is damaged, as {cause}; restore it, or train again")
