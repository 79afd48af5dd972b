"""A model as a Python module: the source of `runtime`, and then the model as plain data.

Users' text gets there only through `repr`, or in a comment with its control codes made visible.
"""

import inspect
import re
from typing import Any

from mrtool.classifier import shares
from mrtool.classifier.export import runtime
from mrtool.classifier.export.columns import as_test, used_columns
from mrtool.classifier.model import Model, tie_break_order
from mrtool.classifier.predict import Predictor
from mrtool.classifier.text import if_then_text
from mrtool.dataset.values import ABSENT_WORDS, BLANKS
from mrtool.readers.cells.numbers import NUMBER_PATTERNS

_PLACEHOLDER = "MODEL: dict[str, Any] = {}\n"
_RULES_COMMENT = """\
    # A rule is (conditions, label, weights or probabilities). A condition is
    # (feature, codes that pass, whether a number must be missing, above, at most)."""


def python_module(model: Model) -> str:
    """Return the source of a module whose `predict(row)` applies a model."""
    lines = [f"    {name!r}: {value!r}," for name, value in _settings(model).items()]
    lines.append("    'columns': [")
    for column in used_columns(model):
        lines.append(f"        {column._asdict() | {'kind': column.kind.value}!r},")
    lines += ["    ],", _RULES_COMMENT, "    'rules': ["]
    for rule, label, numbers in zip(model.rules, *_consequents(model), strict=True):
        tests = [tuple(as_test(condition, model.schema)) for condition in rule.antecedent]
        lines += [f"        # {if_then_text(model, rule)}", f"        {(tests, label, numbers)!r},"]
    code = inspect.getsource(runtime).removesuffix(_PLACEHOLDER)
    return "\n".join([code + "MODEL = {", *lines, "    ],", "}", ""])


def _settings(model: Model) -> dict[str, Any]:
    kind = "list" if shares.is_first_match(model) else "votes"
    # The reader's patterns are for RE2, which spells a character's number in another way.
    point, comma = (
        re.sub(r"\\x\{(\w{4})\}", r"\\u\1", NUMBER_PATTERNS[mark]) for mark in ("point", "comma")
    )
    return {
        "kind": "additive" if model.is_additive else kind,
        "classes": model.schema.classes,
        "tie_order": tie_break_order(model.schema, model.class_counts).tolist(),
        "positive": model.positive_class,
        "threshold": model.threshold,
        "costs": model.costs,
        "blanks": BLANKS,
        "absent_words": ABSENT_WORDS,
        "number_patterns": {".": point, ",": comma},
    }


def _consequents(model: Model) -> tuple[list[int], list[list[float]]]:
    """Return each rule's label, and its weights or probabilities."""
    labels, numbers = Predictor(model, explains=False).rule_outcomes()
    if shares.is_first_match(model):
        return labels.tolist(), numbers.tolist()
    numbers = shares.rule_weights(model) if model.is_additive else numbers
    return [rule.label for rule in model.rules], numbers.tolist()
