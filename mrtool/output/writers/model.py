"""A model's rules, for a person or for a program."""

from mrtool.classifier.model import Model, Rule
from mrtool.classifier.model_file import describe, model_json
from mrtool.classifier.text import conditions, sentence
from mrtool.escape import visible, visible_json
from mrtool.output.phrases import settings_text
from mrtool.output.writers.cells import delimited
from mrtool.output.writers.documents import json_lines

_HOW = {
    "single": "The first rule that matches a row decides.",
    "group": "Every rule that matches a row votes for its label.",
    "boosted": "Every rule that matches a row adds to the scores, and the highest score wins.",
}
_SHOWN_CLASSES = 3


def model_text(model: Model, format_name: str) -> str:
    if format_name == "table":
        return "".join(f"{line}\n" for line in _lines(model))
    if format_name == "json":
        return visible_json(model_json(model))
    if format_name == "jsonl":
        described = describe(model)
        rules = enumerate([*described["rules"], {"if": []} | described["default"]], 1)
        return json_lines({"rule": n} | one for n, one in rules)
    classes = model.heading.classes
    kinds = ["count", "weight"] if model.rules[-1].weights else ["count"]
    header = ["rule", "if", "label", *(f"{kind}_{name}" for kind in kinds for name in classes)]
    rows = (
        [number, conditions(model, rule), classes[rule.label], *rule.counts, *(rule.weights or ())]
        for number, rule in enumerate(model.rules, 1)
    )
    return delimited([header, *rows], format_name)


def how_it_decides(model: Model) -> str:
    return _HOW.get(model.training.learner, _HOW[model.training.predict])


def _lines(model: Model) -> list[str]:
    training, width = model.training, len(str(len(model.rules)))
    return [
        visible(
            f"{model.size:,} rules for {model.heading.label}, from {sum(model.class_counts):,} rows"
        ),
        f"Learner {training.learner}: {settings_text(training.to_json())}",
        *map(visible, model.notes),
        how_it_decides(model),
        "",
        *(
            f"{number:{width}}. {sentence(model, rule)}  ({_evidence(model, rule)})"
            for number, rule in enumerate(model.rules, 1)
        ),
    ]


def _evidence(model: Model, rule: Rule) -> str:
    """The real rows of the commonest classes."""
    rows = sum(rule.counts)
    ranked = sorted(enumerate(rule.counts), key=lambda one: (-one[1], one[0] != rule.label))
    shares = (f"{model.heading.classes[c]} {n / rows:.0%}" for c, n in ranked[:_SHOWN_CLASSES] if n)
    return visible(f"{rows:,} row{'s' * (rows > 1)}: {', '.join(shares)}" if rows else "no rows")
