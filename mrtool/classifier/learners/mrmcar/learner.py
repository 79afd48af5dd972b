"""The learner `mrmcar`: it chooses any thresholds that were left out, then discovers and prunes.

Discovery is the costly step, so settings share it where they can (thesis 5.4). It runs once, at the
lowest of their supports, and each setting then ranks and prunes the same ruleitems in its own way.
"""

from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from mrtool.classifier.data.conditions import (
    equality_conditions,
    split_conditions,
    unused_feature_notes,
)
from mrtool.classifier.data.encoded_rows import EncodedRows
from mrtool.classifier.learners.mrmcar.discovery import discover_complete
from mrtool.classifier.learners.mrmcar.guided import MAX_SEARCH_ROWS, discover_guided, sample_search
from mrtool.classifier.learners.mrmcar.likelihood import fit_by_likelihood
from mrtool.classifier.learners.mrmcar.prune import build_model, min_support_counts
from mrtool.classifier.learners.mrmcar.ruleitems import Ruleitems
from mrtool.classifier.learners.mrmcar.search import RuleitemSearch, SearchHooks
from mrtool.classifier.model import Model
from mrtool.jit import Longs
from mrtool.options.learners import TrainingOptions, format_percent

GUIDED_MAX_LENGTH = 6
DEFAULT_CONFIDENCE = Fraction(2, 5)
_MIN_CLASS_SUPPORT = Fraction(1, 1000)
_TRIAL_SUPPORTS = [Fraction(per_mille, 1000) for per_mille in (400, 200, 100, 50, 20, 10, 5, 1)]


class _Discovery(NamedTuple):
    """A finished search, with what it found and the notes that its models get."""

    search: RuleitemSearch
    ruleitems: Ruleitems
    notes: list[str]


def fit_mrmcar(
    rows: EncodedRows, trainings: list[TrainingOptions], hooks: SearchHooks
) -> list[Model]:
    """Return a decision list for each setting.

    Complete searches to one length share a discovery, and so do guided ones at one support.
    """
    completed = [_with_thresholds(training, rows) for training in trainings]
    groups: dict[object, list[TrainingOptions]] = {}
    for training in completed:
        supports = (training.support, training.class_support) if training.is_guided else None
        guide = training.match if training.is_by_likelihood else None
        groups.setdefault((supports, guide, training.max_length), []).append(training)
    models: dict[TrainingOptions, Model] = {}
    for group in groups.values():
        fit = fit_by_likelihood if group[0].is_by_likelihood else _fit_group
        models |= fit(rows, group, hooks)
    return [
        models[training].with_notes(*_threshold_notes(given, training))
        for given, training in zip(trainings, completed, strict=True)
    ]


def _fit_group(
    rows: EncodedRows, group: list[TrainingOptions], hooks: SearchHooks
) -> dict[TrainingOptions, Model]:
    """Return the models of some settings that have all their thresholds, from one discovery."""
    min_counts = np.min([min_support_counts(training, rows) for training in group], axis=0)
    max_length = group[0].max_length or len(rows.schema.features)
    ranks = list(dict.fromkeys(training.rank for training in group))
    if group[0].is_guided:
        discovery = _search_guided(rows, min_counts, max_length, hooks)
    else:
        min_count = int(min_counts[0])  # it is the same for every class
        discovery = _search_complete(rows, min_count, ranks, max_length, hooks)
    models = {}
    for rank in ranks:
        ranked = discovery.ruleitems.ranked(rank)
        for training in group:
            if training.rank == rank:
                model = build_model(rows, discovery.search, ranked, training)
                models[training] = model.with_notes(*discovery.notes)
    return models


def _search_complete(
    rows: EncodedRows,
    min_count: int,
    ranks: list[tuple[str, ...]],
    max_length: int,
    hooks: SearchHooks,
) -> _Discovery:
    search = RuleitemSearch(rows, equality_conditions(rows, min_count), hooks)
    ruleitems = discover_complete(search, min_count, ranks, max_length)
    return _Discovery(search, ruleitems, unused_feature_notes(rows, search.conditions))


def _search_guided(
    rows: EncodedRows, min_counts: Longs, max_length: int, hooks: SearchHooks
) -> _Discovery:
    conditions, notes = split_conditions(rows, int(min_counts.min()))
    notes.append(f"Extended only each row's best rules, to at most {max_length} conditions")
    sample = rows.sample(MAX_SEARCH_ROWS)
    search, min_counts, sample_notes = sample_search(rows, sample, conditions, min_counts, hooks)
    return _Discovery(search, discover_guided(search, min_counts, max_length), notes + sample_notes)


def _with_thresholds(training: TrainingOptions, rows: EncodedRows) -> TrainingOptions:
    """Return a setting with the thresholds and the length that it needs and left out."""
    if not training.is_guided:
        return training
    if training.confidence is None and not training.is_by_likelihood:
        training = replace(training, confidence=DEFAULT_CONFIDENCE)
    training = replace(training, max_length=training.max_length or GUIDED_MAX_LENGTH)
    if training.support is None and training.class_support is None:
        training = replace(training, class_support=_choose_class_support(training, rows))
    return training


def _choose_class_support(training: TrainingOptions, rows: EncodedRows) -> Fraction:
    """Return a minimum support, as a share of each class's own rows.

    Noise in a share of n rows falls as 1 / sqrt(n), and so does the support. With --rules, in a
    list that is ranked by confidence, it is the highest trial support that gives so many rules.
    """
    if training.is_by_likelihood or not training.rules:
        return max(Fraction(f"{rows.size**-0.5:.2g}"), _MIN_CLASS_SUPPORT)
    for support in _TRIAL_SUPPORTS:
        trial = replace(training, class_support=support)
        if _fit_group(rows, [trial], SearchHooks())[trial].size >= training.rules:
            return support
    return _TRIAL_SUPPORTS[-1]


def _threshold_notes(given: TrainingOptions, completed: TrainingOptions) -> list[str]:
    """Return a note on the thresholds that were chosen, if any were."""
    chosen = []
    if given.class_support is None and completed.class_support is not None:
        chosen.append(
            f"a support of {format_percent(completed.class_support)} of each class's rows"
        )
    if given.confidence is None and completed.confidence is not None:
        chosen.append(f"a confidence of {format_percent(completed.confidence)}")
    return [f"Chose {' and '.join(chosen)}"] if chosen else []
