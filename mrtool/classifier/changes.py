"""Which rules an update has added to a model, and which it has dropped."""

from mrtool.classifier.events import RulesChanged
from mrtool.classifier.model import Model
from mrtool.classifier.text import antecedent_texts, class_text, joined_sides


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
    texts = antecedent_texts(model, model.rules)
    if not model.is_additive:  # the label is named, since a rule's risk changes with every update
        classes = [class_text(model, label) for label in range(len(model.class_counts))]
        labels = (classes[rule.label] for rule in model.rules)
        texts = list(map(joined_sides, texts, labels))
    return dict.fromkeys(texts)
