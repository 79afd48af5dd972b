"""Applying a model's rules in SQL or PMML: conditions, sums of weights, and labels."""

from collections.abc import Sequence

from mrtool.classifier.export.columns import as_test
from mrtool.classifier.export.language import Expression, Language, Operand
from mrtool.classifier.export.runtime import TIE_TOLERANCE
from mrtool.classifier.model import Model, Rule, tie_break_order
from mrtool.classifier.text import if_then_text


class RuleExpressions:
    """The expressions for a model, given those of its features."""

    def __init__(self, language: Language, model: Model, features: dict[int, Expression]) -> None:
        self._language = language
        self._model = model
        self._features = features
        self._tie_order: list[int] = tie_break_order(model.schema, model.class_counts).tolist()

    def matches(self, rule: Rule) -> Expression:
        """Return the condition that a row meets a rule's antecedent."""
        call = self._language.call
        parts = []
        for condition in rule.antecedent:
            test = as_test(condition, self._model.schema)
            value = self._features[test.feature]
            bounds = {"greaterThan": test.above, "lessOrEqual": test.at_most}
            compared = [call(how, value, cut) for how, cut in bounds.items() if cut is not None]
            if test.codes is not None:
                parts.append(call("isIn", value, *test.codes))
            else:
                parts += compared or [
                    call("isMissing" if test.is_missing else "isNotMissing", value)
                ]
        return call("and", *parts) if parts else call("equal", 1, 1)

    def indicator(self, position: int) -> Expression:
        """Define a value that is 1 where the rule at a position matches, and otherwise 0."""
        rule = self._model.rules[position]
        value = self._language.choose([(self.matches(rule), 1)], 0)
        note = f"{position + 1}. {if_then_text(self._model, rule)}"
        return self._language.define("rule", value, note=note)

    def likeliest(self, scores: Sequence[Expression]) -> Expression:
        """Define the class with the highest sum of weights or of votes, or the highest share."""
        if self._model.is_additive:
            return self._language.define("likeliest", self._best(scores, self._tie_order))
        return self._language.define("likeliest", self._elected(scores))

    def label(self, likeliest: Expression, probabilities: Sequence[Expression]) -> Expression:
        """Return a row's class after any threshold or costs."""
        language, model = self._language, self._model
        if model.costs is not None:
            return self._cheapest(likeliest, probabilities, model.costs)
        positive = model.positive_class
        if model.threshold is None or positive is None:
            return likeliest
        others = [label for label in self._tie_order if label != positive]
        is_positive = language.call("greaterOrEqual", probabilities[positive], model.threshold)
        best_other = self._best(probabilities, others or [positive])
        return language.choose([(is_positive, positive)], best_other)

    def _best(self, scores: Sequence[Expression], labels: list[int]) -> Expression:
        """Return the first of some classes that has the highest score among them."""
        language = self._language
        top = language.define("top", language.call("max", *(scores[label] for label in labels)))
        cases = [(language.call("equal", scores[label], top), label) for label in labels[:-1]]
        return language.choose_class(cases, labels[-1])

    def _elected(self, votes: Sequence[Expression]) -> Expression:
        """Return the class of the first matching rule whose class has the most votes."""
        language, call = self._language, self._language.call
        *rules, default = self._model.rules
        top = language.define("top", call("max", *votes))
        cases = [
            (call("and", call("equal", votes[rule.label], top), self.matches(rule)), rule.label)
            for rule in rules
        ]
        return language.choose_class(cases, default.label)

    def _cheapest(
        self,
        likeliest: Expression,
        probabilities: Sequence[Expression],
        costs: Sequence[Sequence[float]],
    ) -> Expression:
        """Return the class of least expected cost, which is the likeliest if none is cheaper."""
        language, call = self._language, self._language.call
        gains = []
        for column in zip(*costs, strict=True):
            pairs = zip(probabilities, column, strict=True)
            terms: list[Operand] = [call("*", chance, -cost) for chance, cost in pairs if cost]
            gains.append(language.define("gain", call("+", *terms or [0.0])))
        top = language.define("top", call("max", *gains))
        least = call("-", top, call("*", call("abs", top), TIE_TOLERANCE))
        kept = [
            (
                call("and", call("equal", likeliest, label), call("greaterOrEqual", gain, least)),
                label,
            )
            for label, gain in enumerate(gains)
        ]
        cheapest = [(call("equal", gains[label], top), label) for label in self._tie_order]
        return language.choose_class(kept + cheapest, self._tie_order[-1])
