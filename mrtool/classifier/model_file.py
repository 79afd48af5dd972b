"""Models as JSON. docs/reference/models.md describes the file."""

from collections.abc import Iterator
from typing import Any

import orjson

from mrtool.classifier.data.schema import MOST_CLASSES, Feature, FeatureSchema
from mrtool.classifier.model import Model, Rule, StoreLink, Test
from mrtool.engine.storage.files import FileSystem, cause_of
from mrtool.engine.storage.locations import is_uri
from mrtool.errors import InputError, UsageError
from mrtool.options.training import TrainingOptions

FORMAT, VERSION = "mrtool-model", 1
_LISTED_VALUES = 100


def model_json(model: Model) -> bytes:
    """A line for each column and for each rule."""
    described = describe(model)
    members = []
    for name, value in described.items():
        if name in ("columns", "rules", "notes") and value:
            text = b"[\n    %b\n  ]" % b",\n    ".join(map(orjson.dumps, value))
        else:
            text = orjson.dumps(value)
        members.append(b'  "%b": %b' % (name.encode(), text))
    return b"{\n%b\n}\n" % b",\n".join(members)


def describe(model: Model) -> dict[str, Any]:
    heading, used = model.heading, {test for rule in model.rules for test in rule.body}
    tests = {test: describe_test(test, heading.features[test.column]) for test in used}
    rules = [_describe_rule(rule, tests, heading) for rule in model.rules]
    return {
        "format": FORMAT,
        "version": VERSION,
        "learner": model.training.learner,
        "settings": model.training.to_json(),
        "notes": list(model.notes),
        "label": heading.label,
        "classes": dict(zip(heading.classes, model.class_counts, strict=True)),
        "columns": list(_describe_columns(model)),
        "rules": rules[:-1],
        "default": {name: value for name, value in rules[-1].items() if name != "if"},
    } | ({"store": model.store._asdict()} if model.store else {})


def describe_test(test: Test, feature: Feature) -> dict[str, Any]:
    described: dict[str, Any] = {"column": feature.name}
    if not test.high:
        return described | {"missing": True}
    if feature.values is not None:
        return described | {"is": feature.values[test.low - 1]}
    if test.low > 1:
        described["above"] = feature.cuts[test.low - 2]
    if test.high < feature.last_code:
        described["at_most"] = feature.cuts[test.high - 1]
    return described


def _describe_columns(model: Model) -> Iterator[dict[str, Any]]:
    """Values that are many, such as names, would be training rows, and are left out."""
    most = min(_LISTED_VALUES, max(2, sum(model.class_counts) // 3))
    for feature in model.heading.features:
        if feature.values is None:
            yield {"name": feature.name, "cuts": list(feature.cuts)}
        else:
            is_listed = feature.is_complete and len(feature.values) <= most
            yield {"name": feature.name, "values": sorted(feature.values) if is_listed else None}


def _describe_rule(rule: Rule, tests: dict[Test, Any], heading: FeatureSchema) -> dict[str, Any]:
    def by_class(numbers: tuple[float, ...]) -> dict[str, float]:
        return {name: one for name, one in zip(heading.classes, numbers, strict=True) if one}

    figures = {"counts": rule.counts, "weights": rule.weights, "probabilities": rule.probabilities}
    return {
        "if": list(map(tests.__getitem__, rule.body)),
        "label": heading.classes[rule.label],
    } | {name: by_class(numbers) for name, numbers in figures.items() if numbers}


def read_model(path: str, files: FileSystem | None = None, *, with_rules: bool = True) -> Model:
    """An update learns its rules afresh, and so need not wait for the old ones."""
    try:
        with (files or FileSystem()).open(path) if is_uri(path) else open(path, "rb") as file:
            start = file.read(4096).removeprefix(b"\xef\xbb\xbf")
            is_json = start.lstrip().startswith(b"{")
            described = orjson.loads(start + file.read()) if is_json else {}
    except OSError as error:
        cause = cause_of(error)
        raise InputError(
            f"cannot read {path}: {cause}; give the file that classify train wrote"
        ) from error
    except orjson.JSONDecodeError as error:
        raise _damaged(path, f"line {error.lineno} is not JSON") from error
    if described.get("format") != FORMAT:
        raise InputError(f"{path} is not a model; give the file that classify train wrote")
    version = described.get("version")
    if isinstance(version, int) and version > VERSION:
        raise InputError(
            f"{path} is a model of version {version}, and this mrtool reads up to version "
            f"{VERSION}; upgrade mrtool"
        )
    parser = _Parser()
    try:
        return parser.model(described if with_rules else described | {"rules": []})
    except KeyError as error:
        raise _damaged(path, f"{parser.place} lacks or does not know {error}") from error
    except (AttributeError, TypeError, ValueError, OverflowError) as error:
        detail = f" ({str(error).partition(';')[0]})" * isinstance(error, UsageError)
        raise _damaged(path, f"{parser.place} has a wrong value{detail}") from error


def _damaged(path: str, cause: str) -> InputError:
    return InputError(f"{path}: the model is damaged, as {cause}; restore it, or train again")


def _typed(value: Any, *kinds: type) -> Any:
    if type(value) not in kinds:
        raise TypeError
    return value


def _count(value: Any) -> int:
    if not 0 <= _typed(value, int) < 2**53:
        raise ValueError
    return int(value)


def _number(value: Any) -> float:
    return float(_typed(value, int, float))


def _bounded(value: Any) -> float:
    if abs(_number(value)) > 1e100:
        raise ValueError
    return float(value)


class _Parser:
    """`place` names the part that is being read."""

    def __init__(self) -> None:
        self.place = "it"
        self._features: list[Feature] = []
        self._columns: dict[str, int] = {}
        self._codes: list[dict[Any, int]] = []

    def model(self, described: dict[str, Any]) -> Model:
        _count(described["version"])
        classes, label = _typed(described["classes"], dict), _typed(described["label"], str)
        counts = tuple(map(_count, classes.values()))
        notes = tuple(_typed(note, str) for note in _typed(described["notes"], list))
        link = described.get("store")
        link = link and StoreLink(_typed(link["identity"], str), _count(link["generation"]))
        rules = [*_typed(described["rules"], list), described["default"] | {"if": []}]
        columns, learner = _typed(described["columns"], list), _typed(described["learner"], str)
        if not columns or not 0 < len(classes) <= MOST_CLASSES or not sum(counts):
            raise ValueError
        self.place = "its settings"
        training = TrainingOptions.from_json(learner, described["settings"])
        self._read_columns(columns, rules)
        numbers = {name: number for number, name in enumerate(classes)}
        parsed = []
        for number, rule in enumerate(rules, 1):
            self.place = f"rule {number}" if number < len(rules) else "the default rule"
            parsed.append(self._rule(rule, numbers, training.learner))
        heading = FeatureSchema(tuple(self._features), label, tuple(classes))
        return Model(heading, training, counts, tuple(parsed), notes, link or None)

    def _read_columns(self, columns: list[Any], rules: list[Any]) -> None:
        """A rule may name a value or a cut that its column does not list."""
        known: dict[str, set[Any]] = {}
        for number, column in enumerate(columns, 1):
            self.place = f"column {number}"
            if _typed(column["name"], str) in known:
                raise ValueError
            if "cuts" in column:
                known[column["name"]] = set(map(_number, column["cuts"]))
            else:
                known[column["name"]] = {_typed(value, str) for value in column["values"] or ()}
        numeric = {column["name"] for column in columns if "cuts" in column}
        for number, rule in enumerate(rules, 1):
            self.place = f"rule {number}"
            for test in _typed(rule["if"], list):
                own, is_numeric = known[test["column"]], test["column"] in numeric
                if test == {"column": test["column"], "missing": True}:
                    continue
                keys = set(test) - {"column"}
                if not keys or not keys <= ({"above", "at_most"} if is_numeric else {"is"}):
                    raise ValueError
                own |= {
                    _number(test[key]) if is_numeric else _typed(test[key], str) for key in keys
                }
        for column in columns:
            name, ordered = column["name"], tuple(sorted(known[column["name"]]))
            if name in numeric:
                self._features.append(Feature(name, None, ordered))
            else:
                self._features.append(Feature(name, ordered, (), column["values"] is not None))
            self._columns[name] = len(self._codes)
            self._codes.append({value: code for code, value in enumerate(ordered, 1)})

    def _rule(self, rule: dict[str, Any], classes: dict[str, int], learner: str) -> Rule:
        def by_class(name: str, read: Any) -> tuple[Any, ...]:
            numbers = [read(0)] * len(classes)
            for label, number in rule[name].items():
                numbers[classes[label]] = read(number)
            return tuple(numbers)

        counts = by_class("counts", _count)
        weights = by_class("weights", _bounded) if learner == "boosted" else None
        shares = by_class("probabilities", _bounded) if learner == "compact" else None
        if not weights and (min(shares or counts) < 0 or not any(shares or counts)):
            raise ValueError
        body = tuple(map(self._test, rule["if"]))
        return Rule(body, classes[rule["label"]], counts, weights, shares)

    def _test(self, test: dict[str, Any]) -> Test:
        column = self._columns[test["column"]]
        codes = self._codes[column]
        if "missing" in test:
            return Test(column, 0, 0)
        if "is" in test:
            return Test(column, codes[test["is"]], codes[test["is"]])
        low = codes[float(test["above"])] + 1 if "above" in test else 1
        return Test(
            column, low, codes[float(test["at_most"])] if "at_most" in test else len(codes) + 1
        )
