"""The report of a classifier's rules."""

import math

from mrtool.classifier.model import Model, Rule
from mrtool.classifier.text import antecedent_text, if_then_text
from mrtool.output.html import charts
from mrtool.output.html.page import DEFAULT_TABLE_ROWS, Chart, HtmlTable, Page, Section
from mrtool.output.html.tables import number_column, shortened_note, text_column
from mrtool.output.phrases import format_count, settings_text
from mrtool.output.provenance import Provenance
from mrtool.output.writers.display import format_measure
from mrtool.output.writers.model import how_it_decides

_MAX_BARS = 15


def model_page(model: Model, provenance: Provenance) -> Page:
    """Return the report. Of a long model it shows the first rules, and the default rule."""
    training = model.training
    rules_by_number = dict(enumerate(model.rules[:DEFAULT_TABLE_ROWS], 1))
    rules_by_number[len(model.rules)] = model.rules[-1]
    lead = how_it_decides(model)
    if len(rules_by_number) < len(model.rules):
        lead += (
            f" Shown here are the first {DEFAULT_TABLE_ROWS:,} of {model.size:,} rules, "
            "and the last."
        )
    tiles = {
        "Rules": f"{model.size:,}",
        "Training rows": f"{sum(model.class_counts):,}",
        "Classes": f"{len(model.schema.classes):,}",
        "Learner": training.learner,
    }
    sections = [
        _scatter_section(model, rules_by_number),
        _classes_section(model),
        _rules_section(model, rules_by_number),
    ]
    facts = [("Learner", f"{training.learner}: {settings_text(training.to_json())}")]
    facts += [("Training", note) for note in model.notes]
    return Page(
        title=f"Rules that predict “{model.schema.label}”",
        lead=lead,
        tiles=tiles,
        sections=sections,
        provenance=provenance,
        facts=facts,
    )


def _confidence(rule: Rule) -> float:
    """Return the share of a rule's training rows that have its label, or NaN if it has none."""
    rows = sum(rule.counts)
    return rule.counts[rule.label] / rows if rows else math.nan


def _scatter_section(model: Model, rules_by_number: dict[int, Rule]) -> Section:
    drawn = {number: rule for number, rule in rules_by_number.items() if any(rule.counts)}
    rows = [sum(rule.counts) for rule in drawn.values()]
    tooltips = [
        charts.tooltip(
            f"{number}. {if_then_text(model, rule)}",
            f"{format_count(sum(rule.counts), 'rows')}, {_confidence(rule):.1%} right",
        )
        for number, rule in drawn.items()
    ]
    trace = {
        "mode": "markers",
        "x": rows,
        "y": charts.round_values(map(_confidence, drawn.values())),
        "marker": {"color": charts.BLUE, "size": 9, "opacity": 0.7},
        "hovertext": tooltips,
        "hoverinfo": "text",
    }
    layout = {
        "xaxis": charts.amount_axis("Training rows", rows or [1]),
        "yaxis": charts.axis("Share that has the rule's label", tickformat=".0%", range=[0, 1.05]),
    }
    caption = "A dot for each rule that has training rows behind it."
    return Section("scatter", "Reach and accuracy", caption, Chart([trace], layout), is_half=True)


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


def _rules_section(model: Model, rules_by_number: dict[int, Rule]) -> Section:
    numbers = list(rules_by_number)
    rules = list(rules_by_number.values())
    antecedents = []
    consequents = []
    for rule in rules:
        if_part = antecedent_text(model, rule)
        then_part = if_then_text(model, rule).removeprefix(if_part)
        antecedents.append(if_part.removeprefix("IF "))
        consequents.append(then_part.removeprefix(" THEN").lstrip())
    rows = [sum(rule.counts) for rule in rules]
    confidences = [_confidence(rule) for rule in rules]
    confidence_texts = (format_measure("confidence", value) for value in confidences)
    columns = [
        number_column("rule", map(str, numbers), numbers),
        text_column("if", antecedents, "side", separator=" AND "),
        text_column("then", consequents, "side"),
        number_column("rows", (f"{count:,}" for count in rows), rows),
        number_column("right", confidence_texts, confidences, is_share=True),
    ]
    caption = "In the model's order. “Right” is the share of a rule's rows that have its label."
    note = ""
    if len(rules) < len(model.rules):
        note = shortened_note(DEFAULT_TABLE_ROWS, model.size, "rules", "first")
    return Section("results", "Rules", caption, table=HtmlTable(columns, shortened_note=note))
