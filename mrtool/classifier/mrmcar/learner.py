"""The learner `mrmcar`: discovery, then pruning by coverage (thesis Figure 5-5)."""

import math
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

import numpy as np

from mrtool.classifier.items import equalities, tests
from mrtool.classifier.kernels.bitsets import Items
from mrtool.classifier.lines import Lines
from mrtool.classifier.model import Model, bodies_as_tests, listed_rules, preference
from mrtool.classifier.mrmcar.discovery import Search, discover
from mrtool.classifier.mrmcar.guided import discover_guided
from mrtool.classifier.mrmcar.ruleitems import Ruleitems
from mrtool.classifier.settings import Training, percent
from mrtool.classifier.space import bodies_of
from mrtool.native import Ints, Longs

GUIDED_LENGTH = 6
CONFIDENCE = Fraction(2, 5)
FEWEST_ROWS = 2
_LOWEST_SUPPORT = Fraction(1, 1000)
_SUPPORT_LADDER = [
    Fraction(percent) / 100 for percent in ("40", "20", "10", "5", "2", "1", "0.5", "0.1")
]


def learn_mrmcar(search: Search, trainings: list[Training]) -> list[Model]:
    """Complete searches to one length share a discovery, and so do guided ones at one support."""
    settled = [_with_thresholds(one, search) for one in trainings]
    groups: dict[object, list[Training]] = {}
    for one in settled:
        guide = (one.support, one.class_support) if one.is_guided else None
        groups.setdefault((guide, one.max_length), []).append(one)
    models = dict(pair for alike in groups.values() for pair in _learn_alike(search, alike))
    return [
        models[one].with_notes(*_choices(asked, one))
        for asked, one in zip(trainings, settled, strict=True)
    ]


def _learn_alike(search: Search, alike: list[Training]) -> Iterator[tuple[Training, Model]]:
    lines, first = search.lines, alike[0]
    least = np.min([_min_counts(one, lines) for one in alike], axis=0)
    longest = first.max_length or len(lines.heading.features)
    if first.is_guided:
        items, notes = tests(lines, int(least.min()))
        found = discover_guided(search, items, least, longest)
        notes.append(f"Extended only each row's best rules, to at most {longest} conditions")
    else:
        items, notes = equalities(lines, int(least[0])), []
        found = discover(search, items, int(least[0]), [one.rank for one in alike], longest)
    for rank in dict.fromkeys(one.rank for one in alike):
        ranked = found.ranked(rank)
        for one in (one for one in alike if one.rank == rank):
            yield one, _build(lines, items, ranked, one).with_notes(*notes)


def _with_thresholds(training: Training, search: Search) -> Training:
    """Noise in a share of n rows falls as 1 / sqrt(n), and so does the support that is chosen."""
    if not training.is_guided:
        return training
    confidence = CONFIDENCE if training.confidence is None else training.confidence
    training = replace(
        training, confidence=confidence, max_length=training.max_length or GUIDED_LENGTH
    )
    if training.support is not None or training.class_support is not None:
        return training
    if not training.rules:
        share = Fraction(f"{search.lines.class_counts.sum() ** -0.5:.2g}")
        return replace(training, class_support=max(share, _LOWEST_SUPPORT))
    for share in _SUPPORT_LADDER:
        ((_, model),) = _learn_alike(search.quiet(), [replace(training, class_support=share)])
        if model.size >= training.rules:
            break
    return replace(training, class_support=share)


def _choices(asked: Training, settled: Training) -> list[str]:
    chosen = []
    if settled.class_support is not None and asked.class_support is None:
        chosen.append(f"a support of {percent(settled.class_support)} of each class's rows")
    if settled.confidence is not None and asked.confidence is None:
        chosen.append(f"a confidence of {percent(settled.confidence)}")
    return [f"Chose {' and '.join(chosen)}"] * bool(chosen)


def _min_counts(training: Training, lines: Lines) -> Longs:
    counts = lines.class_counts.tolist()
    if training.class_support is not None:
        return np.array(
            [max(FEWEST_ROWS, math.ceil(training.class_support * count)) for count in counts]
        )
    assert training.support is not None
    return np.full(len(counts), max(1, math.ceil(training.support * sum(counts))))


def _build(lines: Lines, items: Items, ranked: Ruleitems, training: Training) -> Model:
    assert training.confidence is not None
    is_frequent = ranked.hits >= _min_counts(training, lines)[ranked.labels]
    rules = ranked.take(is_frequent & ranked.are_confident(training.confidence))
    is_exact = training.match == "exact"

    def claimed(some: Ruleitems) -> Ints:
        return some.labels if is_exact else np.full_like(some.labels, -1)

    wins = lines.wins("cover", items, rules.bodies, claimed(rules))
    winners, notes = np.count_nonzero(wins), []
    if training.rules and winners > training.rules:
        notes.append(f"Kept the {training.rules:,} of {winners:,} rules that win most rows")
    elif training.rules and winners < training.rules:
        notes.append(f"Only {winners:,} rules win a row, which is fewer than --rules")
    most = min(winners, training.rules or winners)
    rules = rules.take(np.sort(np.argsort(-wins, kind="stable")[:most]))
    bodies = bodies_of(np.vstack([rules.bodies, np.full(rules.bodies.shape[1], -1, np.int32)]))
    matched, won = lines.describe(items, bodies, np.append(claimed(rules), np.int32(-1)))
    counts = (matched if is_exact else won).copy()
    counts[-1] = won[-1] if won[-1].any() else lines.class_counts
    preferred = preference(lines.heading, lines.class_counts)
    listed = listed_rules(bodies_as_tests(items, bodies), counts, preferred)
    return Model(lines.heading, training, tuple(lines.class_counts.tolist()), listed, tuple(notes))
