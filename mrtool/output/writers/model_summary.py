"""What a model was trained on, which columns matter to it, and how it decides."""

from typing import Any

from mrtool.classifier import shares
from mrtool.classifier.importance import column_names, ranked_columns
from mrtool.classifier.model import Model
from mrtool.classifier.text import ChanceFormat, class_text
from mrtool.output.phrases import format_count, settings_text

_HOW_IT_DECIDES = {
    "single": "The first rule that matches a row decides.",
    "group": "Every rule that matches a row votes for its label.",
    "scores": "Every rule that matches a row adds to the scores, which give the probabilities.",
    "odds": "Every rule that matches a row multiplies its odds.",
}
_MAX_LISTED = 8


def model_summary(model: Model) -> list[str]:
    """Return some lines on what a model predicts, how it was learnt and how it decides."""
    facts = (f"{title}: {text}" for title, text in model_facts(model))
    return [
        f"{format_count(model.size, 'rules')} for {model.schema.label}, from {trained_on(model)}",
        *facts,
        f"Learner {learner_text(model)}",
        *model.notes,
        how_it_decides(model),
    ]


def summary_to_dict(model: Model) -> dict[str, Any]:
    """Return the summary for a program."""
    classes = model.schema.classes
    importances = ranked_columns(model)
    unimportant = [name for name in column_names(model.schema) if name not in importances]
    return {
        "source": model.source,
        "rows": sum(model.class_counts),
        "label": model.schema.label,
        "base_rates": dict(zip(classes, shares.base_rates(model).tolist(), strict=True)),
        "positive": None if model.positive_class is None else classes[model.positive_class],
        "threshold": model.threshold,
        "costs": model.costs_by_name,
        "importances": importances | dict.fromkeys(unimportant, 0.0),
    }


def trained_on(model: Model) -> str:
    """Return the number of training rows, and the input's name if the model has it."""
    rows = format_count(sum(model.class_counts), "rows")
    return f"{rows} of {model.source}" if model.source else rows


def learner_text(model: Model) -> str:
    """Return the learner, with its settings."""
    return f"{model.training.learner}: {settings_text(model.training.to_json())}"


def model_facts(model: Model) -> list[tuple[str, str]]:
    """Return the classes, the columns and any threshold or costs, each under a title."""
    chance = ChanceFormat.of(model).chance
    names = model.schema.classes
    counts = model.class_counts
    base_rates = shares.base_rates(model).tolist()
    classes = [
        f"{names[at]} in {format_count(counts[at], 'rows')} ({chance(base_rates[at])})"
        for at in sorted(range(len(counts)), key=lambda label: -counts[label])
    ]
    facts = [("Classes", _listed(classes))]
    if (positive := model.positive_class) is not None:
        text = f"{class_text(model, positive)}, with a base rate of {chance(base_rates[positive])}"
        facts.append(("Positive class", text))
    facts += _decision_facts(model)
    facts.append(("Columns", _columns_text(model)))
    if importances := ranked_columns(model):
        texts = [f"{name} {importance_text(share)}" for name, share in importances.items()]
        facts.append(("Most important", _listed(texts)))
    return facts


def importance_text(share: float) -> str:
    """Return a column's importance as a whole percentage."""
    text = f"{share:.0%}"
    return "<1%" if text == "0%" else text


def how_it_decides(model: Model) -> str:
    """Return a sentence on how the rules that match a row give its label."""
    if model.is_additive:
        return _HOW_IT_DECIDES["odds" if len(model.class_counts) == 2 else "scores"]
    return _HOW_IT_DECIDES[model.training.predict]


def _decision_facts(model: Model) -> list[tuple[str, str]]:
    if model.threshold is not None and model.positive_class is not None:
        threshold = ChanceFormat.of(model).chance(model.threshold)
        text = f"{class_text(model, model.positive_class)} from a chance of {threshold}"
        if model.target_recall is not None:
            text += f", chosen to find {100 * model.target_recall:g}% of those rows"
        return [("Threshold", f"the label is {text}")]
    if isinstance(model.class_weight, dict):
        weights = [f"{weight:g} for {name}" for name, weight in model.class_weight.items()]
        return [("Class weights", f"{_listed(weights)}; they change only the labels")]
    if model.class_weight:
        return [("Class weights", f"{model.class_weight}; they change only the labels")]
    errors = [
        f"{cost:g} if {actual} is labelled {predicted}"
        for actual, costs in (model.costs_by_name or {}).items()
        for predicted, cost in costs.items()
        if cost
    ]
    return [("Costs", f"{_listed(errors)}; the cheapest label wins")] if errors else []


def _columns_text(model: Model) -> str:
    names = column_names(model.schema)
    schema = model.schema
    features = (schema.features[at] for at in set(model.packed_rules[0].features.tolist()))
    used = {schema.words_columns.get(feature.name, feature).name for feature in features}
    if unused := [name for name in names if name not in used]:
        return f"{len(names):,}, of which no rule uses {_listed(unused)}"
    return f"{len(names):,}, all in use"


def _listed(texts: list[str]) -> str:
    text = ", ".join(texts[:_MAX_LISTED])
    return f"{text} and {len(texts) - _MAX_LISTED:,} more" if len(texts) > _MAX_LISTED else text
