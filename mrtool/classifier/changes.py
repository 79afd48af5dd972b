"""Which rules an update has added to a model, and which it has dropped."""

from mrtool.classifier.events import RulesChanged
from mrtool.classifier.model import Model, Rule
from mrtool.classifier.text import antecedent_text
from mrtool.escape import visible


def rule_changes(old: Model, new: Model) -> RulesChanged:
    """Compare two models' rules by their conditions and their labels, in each model's order.

    New counts, weights or places do not make a rule another one.
    """
    before, after = _rule_texts(old), _rule_texts(new)
    came = [text for text in after if text not in before]
    went = [text for text in before if text not in after]
    return RulesChanged(came, went)


def _rule_texts(model: Model) -> dict[str, None]:
    """Return the rules in words, as a set that keeps their order."""
    return dict.fromkeys(_rule_text(model, rule) for rule in model.rules)


def _rule_text(model: Model, rule: Rule) -> str:
    """Return a rule without any of its figures, which every update changes."""
    antecedent = antecedent_text(model, rule)
    if model.is_additive:
        return antecedent
    label = visible(f"{model.schema.label} = {model.schema.classes[rule.label]}")
    return f"{antecedent} THEN {label}" if rule.antecedent else f"{antecedent} {label}"
