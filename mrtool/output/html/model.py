"""The report of a classifier's rules."""

import math

from mrtool.classifier.model import Model, Rule
from mrtool.classifier.text import conditions, sentence
from mrtool.output.html import charts
from mrtool.output.html.page import Chart, HtmlTable, Page, Section
from mrtool.output.html.tables import number_column, text_column
from mrtool.output.html.writer import USUAL_ROWS
from mrtool.output.phrases import many, settings_text
from mrtool.output.provenance import Provenance
from mrtool.output.writers.model import how_it_decides

_MOST_BARS = 15


def model_page(model: Model, origin: Provenance) -> Page:
    heading, training = model.heading, model.training
    rules = dict(enumerate(model.rules[:USUAL_ROWS], 1)) | {len(model.rules): model.rules[-1]}
    lead = how_it_decides(model)
    if len(rules) < len(model.rules):
        lead += f" Shown here are the first {USUAL_ROWS:,} of {model.size:,} rules, and the last."
    tiles = {
        "Rules": f"{model.size:,}",
        "Training rows": f"{sum(model.class_counts):,}",
        "Classes": f"{len(heading.classes):,}",
        "Learner": training.learner,
    }
    caption = "In the model's order. “Right” is the share of a rule's rows that have its label."
    sections = [
        _reach(model, rules),
        _classes(model),
        Section("results", "Rules", caption, table=_table(model, rules)),
    ]
    facts = [("Learner", f"{training.learner}: {settings_text(training.to_json())}")]
    facts += [("Training", note) for note in model.notes]
    return Page(f"Rules that predict “{heading.label}”", lead, tiles, sections, origin, facts)


def _right(rule: Rule) -> float:
    return rule.counts[rule.label] / rows if (rows := sum(rule.counts)) else math.nan


def _reach(model: Model, rules: dict[int, Rule]) -> Section:
    drawn = {number: rule for number, rule in rules.items() if any(rule.counts)}
    rows = [sum(rule.counts) for rule in drawn.values()]
    trace = {
        "mode": "markers",
        "x": rows,
        "y": charts.rounded(map(_right, drawn.values())),
        "marker": {"color": charts.COLOURS[0], "size": 9, "opacity": 0.7},
        "hovertext": [
            charts.hover(
                f"{number}. {sentence(model, rule)}",
                f"{many(sum(rule.counts), 'rows')}, {_right(rule):.1%} right",
            )
            for number, rule in drawn.items()
        ],
        "hoverinfo": "text",
    }
    layout = {
        "xaxis": charts.amount_axis("Training rows", rows or [1]),
        "yaxis": charts.axis("Share that has the rule's label", tickformat=".0%", range=[0, 1.05]),
    }
    caption = "A dot for each rule that has training rows behind it."
    return Section("scatter", "Reach and accuracy", caption, Chart([trace], layout), is_half=True)


def _classes(model: Model) -> Section:
    pairs = zip(model.heading.classes, model.class_counts, strict=True)
    ranked = sorted(pairs, key=lambda pair: -pair[1])
    names, counts = zip(*ranked[:_MOST_BARS], strict=True)
    chart = charts.bars(names, counts, [f"{n:,}" for n in counts], charts.axis("Training rows"))
    caption = "The training rows of each class."
    caption += f" These are the commonest {_MOST_BARS}." * (len(ranked) > _MOST_BARS)
    return Section("classes", "Classes", caption, chart, is_half=True)


def _table(model: Model, rules: dict[int, Rule]) -> HtmlTable:
    tests = [conditions(model, rule) for rule in rules.values()]
    outcomes = (
        sentence(model, rule).removeprefix(test).removeprefix(" THEN").lstrip()
        for rule, test in zip(rules.values(), tests, strict=True)
    )
    rows, right = [sum(rule.counts) for rule in rules.values()], list(map(_right, rules.values()))
    return HtmlTable(
        [
            number_column("rule", map(str, rules), list(rules)),
            text_column("if", (test.removeprefix("IF ") for test in tests)),
            text_column("then", outcomes),
            number_column("rows", (f"{count:,}" for count in rows), rows),
            number_column("right", ("-" if math.isnan(x) else f"{x:.1%}" for x in right), right),
        ]
    )
