"""The report of a classifier's rules."""

import math

from mrtool.classifier.importance import ranked_columns
from mrtool.classifier.model import Model, Rule
from mrtool.classifier.shares import base_rates
from mrtool.classifier.text import antecedent_text, class_text, consequent_text, if_then_text
from mrtool.output.html import charts
from mrtool.output.html.page import DEFAULT_TABLE_ROWS, Chart, HtmlTable, Page, Section
from mrtool.output.html.tables import number_column, shortened_note, text_column
from mrtool.output.provenance import Provenance
from mrtool.output.writers.model import RuleFigures
from mrtool.output.writers.model_summary import (
    how_it_decides,
    importance_text,
    learner_text,
    model_facts,
    trained_on,
)

_MAX_BARS = 15


def model_page(model: Model, provenance: Provenance) -> Page:
    """Return the report. Of a long model it shows the first rules, and the default rule."""
    figures = RuleFigures(model)
    rules_by_number = dict(enumerate(model.rules[:DEFAULT_TABLE_ROWS], 1))
    rules_by_number[len(model.rules)] = model.rules[-1]
    lead = f"Learnt from {trained_on(model)}. {how_it_decides(model)}"
    if len(rules_by_number) < len(model.rules):
        lead += (
            f" Shown here are the first {DEFAULT_TABLE_ROWS:,} of {model.size:,} rules, "
            "and the last."
        )
    tiles = {
        "Rules": f"{model.size:,}",
        "Training rows": f"{sum(model.class_counts):,}",
        "Classes": f"{len(model.schema.classes):,}",
        "Learner": model.training.learner,
    }
    if model.positive_class is not None:
        tiles["Base rate"] = figures.format.chance(base_rates(model)[model.positive_class])
    sections = [
        *_importance_sections(model),
        _classes_section(model),
        _scatter_section(model, figures, rules_by_number),
        _rules_section(model, figures, rules_by_number),
    ]
    facts = [*model_facts(model), ("Learner", learner_text(model))]
    facts += [("Training", note) for note in model.notes]
    return Page(
        title=f"Rules that predict “{model.schema.label}”",
        lead=lead,
        tiles=tiles,
        sections=sections,
        provenance=provenance,
        facts=facts,
    )


def _counted_name(model: Model) -> str:
    """Return what headings call the class that each rule's figures are for."""
    positive = model.positive_class
    return "its class" if positive is None else class_text(model, positive)


def _counted_share(figures: RuleFigures, number: int, rule: Rule) -> float:
    """Return the share of a rule's training rows that have that class, or NaN if it has none."""
    rows = sum(rule.counts)
    return rule.counts[figures.counted_class(number - 1)] / rows if rows else math.nan


def _importance_sections(model: Model) -> list[Section]:
    """Return the chart of the columns, unless none matters."""
    importances = ranked_columns(model)
    if not importances:
        return []
    names = list(importances)[:_MAX_BARS]
    values = [importances[name] for name in names]
    axis = charts.axis("Importance", tickformat=".0%")
    chart = charts.bar_chart(names, values, list(map(importance_text, values)), axis)
    caption = "Each column's share of what the rules do to tell the classes apart."
    if len(importances) > _MAX_BARS:
        caption += f" These are the first {_MAX_BARS}."
    return [Section("columns", "Columns that matter most", caption, chart, is_half=True)]


def _scatter_section(
    model: Model, figures: RuleFigures, rules_by_number: dict[int, Rule]
) -> Section:
    drawn = {number: rule for number, rule in rules_by_number.items() if any(rule.counts)}
    rows = [sum(rule.counts) for rule in drawn.values()]
    tooltips = [
        charts.tooltip(f"{number}. {if_then_text(model, rule)}", figures.evidence(number - 1))
        for number, rule in drawn.items()
    ]
    trace = {
        "mode": "markers",
        "x": rows,
        "y": charts.round_values(_counted_share(figures, *pair) for pair in drawn.items()),
        "marker": {"color": charts.BLUE, "size": 9, "opacity": 0.7},
        "hovertext": tooltips,
        "hoverinfo": "text",
    }
    layout = {
        "xaxis": charts.amount_axis("Training rows", rows or [1]),
        "yaxis": charts.axis("Share with the class", tickformat=".0%", rangemode="tozero"),
    }
    caption = (
        f"A dot for each rule: its training rows, and their share with {_counted_name(model)}."
    )
    return Section("scatter", "Reach and risk", caption, Chart([trace], layout))


def _classes_section(model: Model) -> Section:
    classes = model.schema.classes
    commonest_first = sorted(range(len(classes)), key=lambda label: -model.class_counts[label])
    names = [classes[label] for label in commonest_first[:_MAX_BARS]]
    counts = [model.class_counts[label] for label in commonest_first[:_MAX_BARS]]
    texts = [f"{count:,}" for count in counts]
    chart = charts.bar_chart(names, counts, texts, charts.axis("Training rows"))
    caption = "The training rows of each class."
    if len(classes) > _MAX_BARS:
        caption += f" These are the commonest {_MAX_BARS}."
    return Section("classes", "Classes", caption, chart, is_half=True)


def _rules_section(model: Model, figures: RuleFigures, rules_by_number: dict[int, Rule]) -> Section:
    numbers = list(rules_by_number)
    rules = list(rules_by_number.values())
    antecedents = [antecedent_text(model, rule).removeprefix("IF ") for rule in rules]
    rows = [sum(rule.counts) for rule in rules]
    classes = [figures.counted_class(number - 1) for number in numbers]
    counts = [rule.counts[label] for rule, label in zip(rules, classes, strict=True)]
    columns = [
        number_column("rule", map(str, numbers), numbers),
        text_column("if", antecedents, "side", separator=" AND "),
        text_column("then", [consequent_text(model, rule) for rule in rules], "side"),
        number_column("rows", (f"{count:,}" for count in rows), rows),
        number_column("cases", (f"{count:,}" for count in counts), counts),
    ]
    caption = (
        f"In the model's order. “Rows” are the training rows that a rule {figures.verb}, "
        f"and “cases” are those with {_counted_name(model)}."
    )
    if figures.has_probabilities:
        pairs = zip(numbers, classes, strict=True)
        chances = [figures.probabilities(number - 1)[label] for number, label in pairs]
        texts = map(figures.format.chance, chances)
        columns.append(number_column("chance", texts, chances, is_share=True))
        labels = [model.schema.classes[rule.label] for rule in rules]
        columns.append(text_column("label", labels))
        caption += " “Chance” is the probability that it predicts for that."
    note = ""
    if len(rules) < len(model.rules):
        note = shortened_note(DEFAULT_TABLE_ROWS, model.size, "rules", "first")
    return Section("results", "Rules", caption, table=HtmlTable(columns, shortened_note=note))
