"""The sentences that `predict` gives as reasons."""

from mrtool.classifier import shares
from mrtool.classifier.causes import main_failures
from mrtool.classifier.model import Model, Rule
from mrtool.classifier.text import antecedent_texts, class_text, consequent_text, joined_sides


def reason_texts(model: Model) -> list[str]:
    """Return the sentence for each number that `BlockPredictions.causes` may hold."""
    antecedents = antecedent_texts(model, model.rules)
    consequents = (consequent_text(model, rule) for rule in model.rules)
    matching = list(map(joined_sides, antecedents, consequents))
    failing = [f"NOT ({antecedent.removeprefix('IF ')})" for antecedent in antecedents]
    if shares.is_first_match(model):
        return [
            rule if failed is None else f"{failing[failed]}; {rule}"
            for rule, failed in zip(matching, main_failures(model), strict=True)
        ]
    pairs = zip(failing, model.rules, strict=True)
    return matching + [_failure_text(model, rule, failure) for failure, rule in pairs]


def _failure_text(model: Model, rule: Rule, failure: str) -> str:
    """Return what failing a rule does to a row, beside matching it."""
    if rule.weights is None:
        return f"{failure}, so one vote fewer for {class_text(model, rule.label)}"
    opposite = rule._replace(weights=tuple(-weight for weight in rule.weights))
    return f"IF {failure} THEN {consequent_text(model, opposite)}"
