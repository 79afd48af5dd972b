"""Making the explorer's table from saved results, or from a model."""

import numpy as np

from mrtool.classifier.model import Model
from mrtool.classifier.text import antecedent_text, condition_text, consequent_text, subject_class
from mrtool.dataset.items import Names
from mrtool.engine.arrays import Array, batch_of, from_lists, from_numpy, offsets_of, to_lists
from mrtool.jit import Floats, Longs
from mrtool.mining.measures import DEFAULT_MEASURES, BasketTotals, is_count
from mrtool.mining.results.schema import NEXT_EVIDENCE_OPENING, ResultSchema
from mrtool.mining.saved.load import SavedResults
from mrtool.output.writers.columns import string_array
from mrtool.tui.state.result_table import ResultTable


def table_from_saved(saved: SavedResults) -> ResultTable:
    """Return the table of a file of results, in batches like those that they were written from.

    A file has no counts of a rule's sides. They are worked out from the count, support, confidence
    and lift, where it has those, and then every other measure follows.
    """
    rules_behind = saved.rules_behind
    sorted_names = sorted({*saved.names, *(rules_behind.names if rules_behind else ())})
    name_indices = {name: index for index, name in enumerate(sorted_names)}
    baskets = _infer_baskets(saved)
    columns = _result_columns(saved, name_indices, baskets)
    if saved.evidence is not None:
        columns["evidence"] = string_array(saved.evidence)
        columns["rules"] = _nest_rules(saved, name_indices, baskets)
    result_schema = ResultSchema(
        saved.kind,
        Names.from_iterable(name.encode(errors="replace") for name in sorted_names),
        BasketTotals(baskets),
        tuple(name for name in saved.measures if name != "count"),
        has_groups=saved.evidence is not None,
        is_next=any(text.startswith(NEXT_EVIDENCE_OPENING) for text in saved.evidence or ()),
    )
    return ResultTable(saved.source, result_schema, batch_of(**columns))


def table_from_model(source: str, model: Model) -> ResultTable:
    """Return a model's rules as association rules, whose items are conditions and outcomes."""
    rules = model.rules
    tests = {test for rule in rules for test in rule.antecedent}
    texts = {test: condition_text(model, test) for test in tests}
    # A rule with no conditions gets one item, which is the word that introduces it.
    antecedents = [
        [texts[test] for test in rule.antecedent] or [antecedent_text(model, rule)]
        for rule in rules
    ]
    consequents = [[consequent_text(model, rule)] for rule in rules]
    subjects = [subject_class(model, rule) for rule in rules]
    name_indices: dict[str, int] = {}
    results = batch_of(
        antecedent=_index_names(antecedents, name_indices),
        consequent=_index_names(consequents, name_indices),
        count=np.array([rule.counts[at] for rule, at in zip(rules, subjects, strict=True)]),
        antecedent_count=np.array([sum(rule.counts) for rule in rules]),
        consequent_count=np.array([model.class_counts[label] for label in subjects]),
    )
    names = Names.from_iterable(map(str.encode, name_indices))
    totals = BasketTotals(sum(model.class_counts))
    result_schema = ResultSchema("rules", names, totals, DEFAULT_MEASURES["rules"])
    return ResultTable(source, result_schema, results, model)


def _result_columns(
    saved: SavedResults, name_indices: dict[str, int], baskets: int
) -> dict[str, Array]:
    """Return the lists of items, the measures and, if they follow, the counts of the sides."""
    columns = {}
    new_indices = np.array([name_indices[name] for name in saved.names], np.int32)
    for side, lists in saved.sides.items():
        offsets, items = to_lists(lists)
        columns[side] = from_lists(offsets, new_indices[items])
    measures = saved.measures
    for name, values in measures.items():
        columns[name] = from_numpy(_round_counts(values) if is_count(name) else values)
    if baskets and saved.kind == "rules" and {"count", "confidence", "lift"} <= measures.keys():
        with np.errstate(all="ignore"):
            antecedent_counts = measures["count"] / measures["confidence"]
            consequent_counts = baskets * measures["confidence"] / measures["lift"]
        columns["antecedent_count"] = from_numpy(_round_counts(antecedent_counts))
        columns["consequent_count"] = from_numpy(_round_counts(consequent_counts))
    return columns


def _nest_rules(saved: SavedResults, name_indices: dict[str, int], baskets: int) -> Array:
    """Return the list of the rules behind each finding, which is empty if the file has none."""
    if saved.rules_behind:
        offsets = saved.rule_offsets
        rules = batch_of(**_result_columns(saved.rules_behind, name_indices, baskets))
    else:
        offsets = np.zeros(len(saved) + 1, np.int64)
        no_items = from_lists(np.zeros(1, np.int32), np.empty(0, np.int32))
        no_counts = np.empty(0, np.int64)
        rules = batch_of(
            antecedent=no_items,
            consequent=no_items,
            count=no_counts,
            antecedent_count=no_counts,
            consequent_count=no_counts,
        )
    return from_lists(offsets.astype(np.int32), rules.to_struct_array())


def _infer_baskets(saved: SavedResults) -> int:
    """Return how many baskets were mined, or 0 if the file cannot tell."""
    measures = saved.measures
    if not len(saved) or not {"count", "support"} <= measures.keys():
        return 0
    commonest = np.argmax(measures["count"])  # whose support any rounding has harmed least
    with np.errstate(all="ignore"):
        return int(_round_counts(measures["count"] / measures["support"])[commonest])


def _round_counts(values: Floats) -> Longs:
    """Return whole numbers that are not negative, whatever a damaged file holds."""
    return np.asarray(np.rint(np.nan_to_num(values).clip(0, 2**53)), np.int64)


def _index_names(lists: list[list[str]], name_indices: dict[str, int]) -> Array:
    """Return lists of names as lists of their indexes, adding new names to `name_indices`."""
    items = [name_indices.setdefault(name, len(name_indices)) for names in lists for name in names]
    offsets = offsets_of(list(map(len, lists))).astype(np.int32)
    return from_lists(offsets, np.array(items, np.int32))
