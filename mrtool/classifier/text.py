"""Rules in words, with the user's own names."""

from mrtool.classifier.model import Model, Rule
from mrtool.classifier.modelfile import describe_test
from mrtool.data.formats.rewriting import cell_text
from mrtool.escaping import visible


def conditions(model: Model, rule: Rule) -> str:
    """Such as `IF outlook = sunny AND 70 < humidity <= 85`."""
    if not rule.body:
        return "ALWAYS" if rule.weights else "OTHERWISE"
    words = []
    for test in (describe_test(one, model.heading.features[one.column]) for one in rule.body):
        name = test["column"]
        above, at_most = (cell_text(test.get(key, "")) for key in ("above", "at_most"))
        if "is" in test or "missing" in test:
            words.append(f"{name} = {test['is']}" if "is" in test else f"{name} is missing")
        elif at_most:
            words.append(f"{above} < " * bool(above) + f"{name} <= {at_most}")
        else:
            words.append(f"{name} > {above}" if above else f"{name} is not missing")
    return visible(f"IF {' AND '.join(words)}")


def sentence(model: Model, rule: Rule) -> str:
    """The conditions, and the label or the weights."""
    heading, then = model.heading, " THEN" * bool(rule.body)
    if rule.weights is None:
        outcome = f"{heading.label} = {heading.classes[rule.label]}"
    else:
        outcome = ", ".join(
            f"{heading.classes[c]} {weight:+.2f}" for c, weight in _strongest(rule.weights)
        )
    return f"{conditions(model, rule)}{then} {visible(outcome)}"


def _strongest(weights: tuple[float, ...]) -> list[tuple[int, float]]:
    """Up to three, measured from the lower median, so that of two classes only one is named."""
    base = sorted(weights)[(len(weights) - 1) // 2]
    ranked = sorted(
        ((c, weight - base) for c, weight in enumerate(weights)), key=lambda x: -abs(x[1])
    )
    return [one for one in ranked[:3] if abs(one[1]) >= abs(ranked[0][1]) / 5]
