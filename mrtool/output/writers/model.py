"""A model's rules, for a person or for a program."""

from typing import Any

from mrtool.classifier import shares
from mrtool.classifier.model import Model
from mrtool.classifier.model_file import document_json, model_to_dict
from mrtool.classifier.text import (
    ChanceFormat,
    antecedent_text,
    class_text,
    consequent_text,
    if_then_text,
    subject_class,
)
from mrtool.escape import visible_json
from mrtool.output.phrases import format_count
from mrtool.output.writers.documents import FlatTable, json_lines, plain_lines, rows_text
from mrtool.output.writers.model_summary import model_summary, summary_to_dict


class RuleFigures:
    """The numbers behind each rule of a model, which is known by its position."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._positive = model.positive_class
        self._probabilities = shares.rule_probabilities(model).tolist()
        self.format = ChanceFormat.of(model)
        self.has_probabilities = shares.is_first_match(model)
        self.verb = "decided" if shares.counts_are_decided_rows(model) else "matched"
        """What a rule did to the training rows that it counts."""

    def counted_class(self, position: int) -> int:
        """Return the class to give figures for: the positive one, or the one that a rule names."""
        if self._positive is not None:
            return self._positive
        return subject_class(self._model, self._model.rules[position])

    def probabilities(self, position: int) -> list[float]:
        """Return what `predict` gives a row that a rule decides, or none if no rule ever does."""
        return list(self._probabilities[position]) if self.has_probabilities else []

    def prediction(self, position: int) -> str:
        """Return what a rule of a list predicts, with its label unless its own text names that."""
        rule = self._model.rules[position]
        chance = self._probabilities[position][self.counted_class(position)]
        text = f"predicts {self.format.chance(chance)}"
        if consequent_text(self._model, rule) != class_text(self._model, rule.label):
            text += f", label {self._model.schema.classes[rule.label]}"
        return text

    def evidence(self, position: int) -> str:
        """Return a rule's numbers in words, as in `80 rows decided, 9 with y = a; predicts 11%`."""
        model = self._model
        counts = model.rules[position].counts
        label = self.counted_class(position)
        verb = self.verb
        if position == model.size and verb == "matched":
            verb = "in all" if counts == model.class_counts else "left over"
        text = f"{format_count(sum(counts), 'rows')} {verb}"
        if sum(counts):
            text += f", {counts[label]:,} with {class_text(model, label)}"
        return f"{text}; {self.prediction(position)}" if self.has_probabilities else text


def model_text(model: Model, format_name: str) -> str:
    """Return a model in `table` or in a text format. `json` is its own file, with a summary."""
    if format_name == "table":
        return plain_lines(_report_lines(model))
    if format_name == "json":
        document = model_to_dict(model) | {"summary": summary_to_dict(model)}
        return visible_json(document_json(document))
    if format_name == "jsonl":
        return json_lines(_rule_records(model))
    return rows_text(*model_table(model), format_name)


def model_table(model: Model) -> FlatTable:
    """Return a row for each rule. The last cell of the first row has the model's summary."""
    classes = model.schema.classes
    figures = RuleFigures(model)
    prefixes = ["count_", *(["weight_"] if model.is_additive else [])]
    prefixes += ["p_"] if figures.has_probabilities else []
    names = ["rule", "if", "label", *(prefix + name for prefix in prefixes for name in classes)]
    summary = ". ".join(line.removesuffix(".") for line in model_summary(model)) + "."
    rows = [
        [
            position + 1,
            antecedent_text(model, rule),
            classes[rule.label],
            *rule.counts,
            *(rule.weights or figures.probabilities(position)),
            consequent_text(model, rule),
            None if position else summary,
        ]
        for position, rule in enumerate(model.rules)
    ]
    return [*names, "then", "summary"], rows


def _rule_records(model: Model) -> list[dict[str, Any]]:
    """Return each rule as the model's file has it, with what it predicts and says in words."""
    document = model_to_dict(model)
    figures = RuleFigures(model)
    records = []
    for position, members in enumerate([*document["rules"], {"if": []} | document["default"]]):
        record = {"rule": position + 1} | members
        if probabilities := figures.probabilities(position):
            record["probabilities"] = dict(zip(model.schema.classes, probabilities, strict=True))
        records.append(record | {"then": consequent_text(model, model.rules[position])})
    records[0]["summary"] = summary_to_dict(model)
    return records


def _report_lines(model: Model) -> list[str]:
    lines = [*model_summary(model), ""]
    width = len(str(len(model.rules)))
    figures = RuleFigures(model)
    for at, rule in enumerate(model.rules):
        lines.append(f"{at + 1:{width}}. {if_then_text(model, rule)}  ({figures.evidence(at)})")
    return lines
