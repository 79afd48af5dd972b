"""A model as a PMML 4.4 document, whose outputs are `label` and a `p_CLASS` for each class.

A decision list is a TreeModel with a leaf for each rule, of which the first that matches decides.
Rules that add up or vote are a RegressionModel, with a field of 0 or 1 for each rule. Every input
is declared as text, which a scorer also makes of a number, so that `$1,200` and `N/A` can be read.
"""

from dataclasses import replace

from mrtool.classifier import shares
from mrtool.classifier.export.cells import read_features
from mrtool.classifier.export.columns import ValueTest, as_test, used_columns
from mrtool.classifier.export.language import Expression
from mrtool.classifier.export.pmml_language import PmmlLanguage, element
from mrtool.classifier.export.scoring import RuleExpressions
from mrtool.classifier.model import Model, Rule, tie_break_order
from mrtool.classifier.predict import Predictor
from mrtool.classifier.text import if_then_text
from mrtool.options.learners import TrainingOptions
from mrtool.version import __version__

_NAMESPACE = "http://www.dmg.org/PMML-4_4"
_TEXT = {"optype": "categorical", "dataType": "string"}


def pmml_document(model: Model) -> str:
    """Return the text of a model's PMML file."""
    if len(model.class_counts) == 1:  # a RegressionModel needs two classes
        only_rule = Rule((), 0, model.class_counts)
        model = replace(model, rules=(only_rule,), training=TrainingOptions())
    return _Document(model).text()


def _block(tag: str, children: list[str], **attributes: object) -> str:
    """Return an element with a line for each child."""
    return element(tag, "\n", *(f"{child}\n" for child in children), **attributes)


class _Document:
    def __init__(self, model: Model) -> None:
        self._model = model
        self._classes = model.schema.classes
        columns = used_columns(model)
        self._inputs = [column.name for column in columns]
        self._taken = set(self._inputs)
        self._label = self._free_name("label")
        self._probabilities = [self._free_name(f"p_{name}") for name in self._classes]
        self._target = self._free_name(model.schema.label)
        self._language = PmmlLanguage(self._taken)
        self._features, self._readable = read_features(self._language, columns)

    def text(self) -> str:
        fields: list[str] = [element("DataField", name=name, **_TEXT) for name in self._inputs]
        values = (element("Value", value=name) for name in self._classes)
        fields.append(element("DataField", *values, name=self._target, **_TEXT))
        parts = [
            element("Header", element("Application", name="mrtool", version=__version__)),
            _block("DataDictionary", fields, numberOfFields=len(fields)),
            self._tree() if shares.is_first_match(self._model) else self._regression(),
        ]
        root = _block("PMML", parts, xmlns=_NAMESPACE, version="4.4")
        return f'<?xml version="1.0" encoding="UTF-8"?>\n{root}\n'

    def _free_name(self, name: str) -> str:
        """Return a name that no field has yet, since inputs and outputs share one set of names."""
        while name in self._taken:
            name += "_"
        self._taken.add(name)
        return name

    def _preamble(self, derived: list[str], label_fields: list[str]) -> list[str]:
        """Return what both kinds of model start with."""
        schema: list[str] = [element("MiningField", name=name) for name in self._inputs]
        schema.append(element("MiningField", name=self._target, usageType="target"))
        number = {"optype": "continuous", "dataType": "double"}
        outputs = [
            element("OutputField", name=field, feature="probability", value=name, **number)
            for field, name in zip(self._probabilities, self._classes, strict=True)
        ]
        return [
            _block("MiningSchema", schema),
            _block("Output", [*outputs, *label_fields]),
            _block("LocalTransformations", derived),
        ]

    def _tree(self) -> str:
        model = self._model
        labels, probabilities = Predictor(model, explains=False).rule_outcomes()
        readable = self._language.field_names[self._readable]
        nodes: list[str] = [element("SimplePredicate", field=readable, operator="isNotMissing")]
        outcomes = zip(model.rules, labels.tolist(), probabilities.tolist(), strict=True)
        for number, (rule, label, chances) in enumerate(outcomes, 1):
            distribution = (
                element("ScoreDistribution", value=name, recordCount=count, probability=chance)
                for name, count, chance in zip(self._classes, rule.counts, chances, strict=True)
            )
            note = element("Extension", name="rule", value=if_then_text(model, rule))
            children = (note, self._predicate(rule), *distribution)
            nodes.append(element("Node", *children, id=number, score=self._classes[label]))
        label_field = element("OutputField", name=self._label, feature="predictedValue", **_TEXT)
        # Not every scorer tests the root's predicate, so the rules are a level further down.
        root = _block("Node", [element("True"), _block("Node", nodes, id="readable")], id="root")
        parts = [*self._preamble(self._language.fields, [label_field]), root]
        return _block("TreeModel", parts, functionName="classification")

    def _predicate(self, rule: Rule) -> str:
        tests = (as_test(condition, self._model.schema) for condition in rule.antecedent)
        parts = [part for test in tests for part in self._simple_predicates(test)]
        if len(parts) > 1:
            return element("CompoundPredicate", *parts, booleanOperator="and")
        return parts[0] if parts else element("True")

    def _simple_predicates(self, test: ValueTest) -> list[Expression]:
        field = self._language.field_names[self._features[test.feature]]
        if test.codes is not None:
            codes = element("Array", " ".join(map(str, test.codes)), type="real")
            return [element("SimpleSetPredicate", codes, field=field, booleanOperator="isIn")]
        compared = [
            element("SimplePredicate", field=field, operator=operator, value=cut)
            for operator, cut in {"greaterThan": test.above, "lessOrEqual": test.at_most}.items()
            if cut is not None
        ]
        operator = "isMissing" if test.is_missing else "isNotMissing"
        return compared or [element("SimplePredicate", field=field, operator=operator)]

    def _regression(self) -> str:
        model, language = self._model, self._language
        scoring = RuleExpressions(language, model, self._features)
        weights = shares.rule_weights(model).copy()
        # The default rule's field is missing for a row that cannot be read, and so is the result.
        indicators = list(map(scoring.indicator, range(model.size)))
        default = self._readable
        if not model.is_additive:
            weights[-1] = shares.rule_probabilities(model)[-1]
            has_votes = language.call("max", *indicators, 0)
            default = language.define("default", language.call("-", self._readable, has_votes))
        names = [language.field_names[one] for one in [*indicators, default]]
        tables = []
        for label in tie_break_order(model.schema, model.class_counts).tolist():
            terms: list[str] = [
                element("NumericPredictor", name=name, coefficient=weight)
                for name, weight in zip(names, weights[:, label].tolist(), strict=True)
                if weight or name == names[-1]
            ]
            category = self._classes[label]
            tables.append(_block("RegressionTable", terms, intercept=0, targetCategory=category))

        derived = language.start_outputs(language.call("isNotMissing", self._readable))
        probabilities = list(map(language.reference, self._probabilities))
        position = scoring.label(scoring.likeliest(probabilities), probabilities)
        position = language.define("class", position)
        by_position = {str(label): name for label, name in enumerate(self._classes)}
        name = language.mapped(position, by_position, "string")
        label_field = element(
            "OutputField", name, name=self._label, feature="transformedValue", **_TEXT
        )
        return _block(
            "RegressionModel",
            [*self._preamble(derived, [*language.fields, label_field]), *tables],
            functionName="classification",
            normalizationMethod="softmax" if model.is_additive else "simplemax",
        )
