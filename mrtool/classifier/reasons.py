"""The sentences that `predict` gives as reasons."""

from mrtool.classifier import shares
from mrtool.classifier.causes import main_failures
from mrtool.classifier.model import Model
from mrtool.classifier.text import antecedent_text, consequent_text, joined_sides


def reason_texts(model: Model) -> list[str]:
    """Return the sentence for each number that `Predictions.causes` may hold."""
    sides = [(antecedent_text(model, rule), consequent_text(model, rule)) for rule in model.rules]
    matching = [joined_sides(*pair) for pair in sides]
    failing = [f"NOT ({antecedent.removeprefix('IF ')})" for antecedent, _ in sides]
    if shares.is_first_match(model):
        return [
            rule if failed is None else f"{failing[failed]}; {rule}"
            for rule, failed in zip(matching, main_failures(model), strict=True)
        ]
    return matching + [
        f"{failure}, which would give {consequent}"
        for failure, (_, consequent) in zip(failing, sides, strict=True)
    ]
