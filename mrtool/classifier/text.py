"""Rules in words, with the user's own names."""

from mrtool.classifier.model import Model, Rule, Test
from mrtool.classifier.model_file import describe_test
from mrtool.escape import visible
from mrtool.readers.to_text import cell_text


def conditions(model: Model, rule: Rule) -> str:
    """Such as `IF outlook = sunny AND 70 < humidity <= 85`."""
    if not rule.body:
        return "ALWAYS" if rule.weights else "OTHERWISE"
    return f"IF {' AND '.join(condition(model, test) for test in rule.body)}"


def condition(model: Model, test: Test) -> str:
    described = describe_test(test, model.heading.features[test.column])
    name = described["column"]
    above, at_most = (cell_text(described.get(key, "")) for key in ("above", "at_most"))
    if "is" in described or "missing" in described:
        return visible(f"{name} = {described['is']}" if "is" in described else f"{name} is missing")
    if at_most:
        return visible(f"{above} < " * bool(above) + f"{name} <= {at_most}")
    return visible(f"{name} > {above}" if above else f"{name} is not missing")


def outcome(model: Model, rule: Rule) -> str:
    """The label, or the weights."""
    heading = model.heading
    if rule.weights is None:
        return visible(f"{heading.label} = {heading.classes[rule.label]}")
    weights = (f"{heading.classes[c]} {weight:+.2f}" for c, weight in _strongest(rule.weights))
    return visible(", ".join(weights))


def sentence(model: Model, rule: Rule) -> str:
    return f"{conditions(model, rule)}{' THEN' * bool(rule.body)} {outcome(model, rule)}"


def _strongest(weights: tuple[float, ...]) -> list[tuple[int, float]]:
    """Up to three, measured from the lower median, so that of two classes only one is named."""
    base = sorted(weights)[(len(weights) - 1) // 2]
    ranked = sorted(
        ((c, weight - base) for c, weight in enumerate(weights)), key=lambda x: -abs(x[1])
    )
    return [one for one in ranked[:3] if abs(one[1]) >= abs(ranked[0][1]) / 5]
