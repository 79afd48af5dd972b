"""A model's rules, for a person or for a program."""

from mrtool.classifier.model import Model, Rule
from mrtool.classifier.model_file import model_json, model_to_dict
from mrtool.classifier.text import antecedent_text, if_then_text
from mrtool.escape import visible_json
from mrtool.output.phrases import format_count, settings_text
from mrtool.output.writers.documents import FlatTable, json_lines, plain_lines, rows_text

_HOW_IT_DECIDES = {
    "single": "The first rule that matches a row decides.",
    "group": "Every rule that matches a row votes for its label.",
    "additive": "Every rule that matches a row adds to the scores, and the highest score wins.",
}
_MAX_CLASSES_SHOWN = 3


def model_text(model: Model, format_name: str) -> str:
    """Return a model's rules in `table` or in a text format. `json` is the model's own file."""
    if format_name == "table":
        return plain_lines(_report_lines(model))
    if format_name == "json":
        return visible_json(model_json(model))
    if format_name == "jsonl":
        document = model_to_dict(model)
        rules = [*document["rules"], {"if": []} | document["default"]]
        return json_lines({"rule": number} | rule for number, rule in enumerate(rules, 1))
    return rows_text(*model_table(model), format_name)


def how_it_decides(model: Model) -> str:
    """Return a sentence on how the rules that match a row give its label."""
    return _HOW_IT_DECIDES["additive" if model.is_additive else model.training.predict]


def model_table(model: Model) -> FlatTable:
    """Return a row for each rule, with its count of each class, and any weight for each."""
    classes = model.schema.classes
    names = ["rule", "if", "label", *(f"count_{name}" for name in classes)]
    if model.rules[-1].weights:
        names += [f"weight_{name}" for name in classes]
    rows = [
        [
            number,
            antecedent_text(model, rule),
            classes[rule.label],
            *rule.counts,
            *(rule.weights or ()),
        ]
        for number, rule in enumerate(model.rules, 1)
    ]
    return names, rows


def model_summary(model: Model) -> list[str]:
    """Return some lines on what a model predicts, how it was learnt and how it decides."""
    training = model.training
    return [
        f"{model.size:,} rules for {model.schema.label}, from {sum(model.class_counts):,} rows",
        f"Learner {training.learner}: {settings_text(training.to_json())}",
        *model.notes,
        how_it_decides(model),
    ]


def _report_lines(model: Model) -> list[str]:
    lines = [*model_summary(model), ""]
    width = len(str(len(model.rules)))
    for number, rule in enumerate(model.rules, 1):
        lines.append(f"{number:{width}}. {if_then_text(model, rule)}  ({_evidence(model, rule)})")
    return lines


def _evidence(model: Model, rule: Rule) -> str:
    """Return how many real rows are behind a rule, and the shares of their commonest classes."""
    counts = rule.counts
    rows = sum(counts)
    if not rows:
        return "no rows"
    # Among classes of equal count, the rule's own label comes first.
    labels = sorted(range(len(counts)), key=lambda label: (-counts[label], label != rule.label))
    shares = [
        f"{model.schema.classes[label]} {counts[label] / rows:.0%}"
        for label in labels[:_MAX_CLASSES_SHOWN]
        if counts[label]
    ]
    return f"{format_count(rows, 'rows')}: {', '.join(shares)}"
