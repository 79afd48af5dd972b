"""The learner `mrmcar`: discovery, then pruning by coverage (thesis Figure 5-5)."""

import math
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

import numpy as np

from mrtool.classifier.data.item_space import bodies_of
from mrtool.classifier.data.items import equalities, tests, unused_columns
from mrtool.classifier.data.line_space import Lines
from mrtool.classifier.kernels.bitsets import Items
from mrtool.classifier.learners.mrmcar.discovery import RuleitemSearch, discover
from mrtool.classifier.learners.mrmcar.guided import discover_guided
from mrtool.classifier.learners.mrmcar.ruleitems import Ruleitems
from mrtool.classifier.learners.mrmcar.shorten import thinned
from mrtool.classifier.model import Model, bodies_as_tests, listed_rules, preference
from mrtool.jit import Ints, Longs
from mrtool.options.training import TrainingOptions, percent

GUIDED_LENGTH = 6
CONFIDENCE = Fraction(2, 5)
FEWEST_ROWS = 2
MOST_SCOUTED_ROWS = 100_000
MOST_GUIDED_RULES, RULES_FOR_A_CLASS = 100, 20
_LOWEST_SUPPORT = Fraction(1, 1000)
_SUPPORT_LADDER = [
    Fraction(percent) / 100 for percent in ("40", "20", "10", "5", "2", "1", "0.5", "0.1")
]


def learn_mrmcar(search: RuleitemSearch, trainings: list[TrainingOptions]) -> list[Model]:
    """Complete searches to one length share a discovery, and so do guided ones at one support."""
    settled = [_with_thresholds(one, search) for one in trainings]
    groups: dict[object, list[TrainingOptions]] = {}
    for one in settled:
        guide = (one.support, one.class_support) if one.is_guided else None
        groups.setdefault((guide, one.max_length), []).append(one)
    models = dict(pair for alike in groups.values() for pair in _learn_alike(search, alike))
    return [
        models[one].with_notes(*_choices(asked, one))
        for asked, one in zip(trainings, settled, strict=True)
    ]


def _learn_alike(
    search: RuleitemSearch, alike: list[TrainingOptions]
) -> Iterator[tuple[TrainingOptions, Model]]:
    lines, first = search.lines, alike[0]
    least = np.min([_min_counts(one, lines) for one in alike], axis=0)
    longest, scouts = first.max_length or len(lines.heading.features), lines
    if first.is_guided:
        scouts = lines.sample(MOST_SCOUTED_ROWS)
        items, notes = tests(lines, int(least.min()))
        notes.append(f"Extended only each row's best rules, to at most {longest} conditions")
        if scouts is not lines:
            notes.append(
                f"Sought rules in {scouts.class_counts.sum():,} rows, and counted them in all"
            )
            least = np.ceil(least * scouts.class_counts / np.maximum(lines.class_counts, 1))
            search = RuleitemSearch.over(scouts, search.report)
        found = discover_guided(search, items, np.maximum(least, 1), longest)
    else:
        items = equalities(lines, int(least[0]))
        notes = unused_columns(lines, items)
        found = discover(search, items, int(least[0]), [one.rank for one in alike], longest)
    for rank in dict.fromkeys(one.rank for one in alike):
        ranked = found.ranked(rank)
        for one in (one for one in alike if one.rank == rank):
            own = ranked
            if scouts is not lines:
                own = _recounted(lines, items, _winners(scouts, items, ranked, one)[0]).ranked(rank)
            yield one, _build(lines, scouts, items, own, one).with_notes(*notes)


def _with_thresholds(training: TrainingOptions, search: RuleitemSearch) -> TrainingOptions:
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
        ((_, model),) = _learn_alike(
            RuleitemSearch.over(search.lines), [replace(training, class_support=share)]
        )
        if model.size >= training.rules:
            break
    return replace(training, class_support=share)


def _choices(asked: TrainingOptions, settled: TrainingOptions) -> list[str]:
    chosen = []
    if settled.class_support is not None and asked.class_support is None:
        chosen.append(f"a support of {percent(settled.class_support)} of each class's rows")
    if settled.confidence is not None and asked.confidence is None:
        chosen.append(f"a confidence of {percent(settled.confidence)}")
    return [f"Chose {' and '.join(chosen)}"] * bool(chosen)


def _min_counts(training: TrainingOptions, lines: Lines) -> Longs:
    counts = lines.class_counts.tolist()
    if training.class_support is not None:
        return np.array(
            [max(FEWEST_ROWS, math.ceil(training.class_support * count)) for count in counts]
        )
    assert training.support is not None
    return np.full(len(counts), max(1, math.ceil(training.support * sum(counts))))


def _claimed(rules: Ruleitems, training: TrainingOptions) -> Ints:
    """The label of the rows that each rule may win, or -1 for any."""
    return rules.labels if training.match == "exact" else np.full_like(rules.labels, -1)


def _winners(
    lines: Lines, items: Items, ranked: Ruleitems, training: TrainingOptions
) -> tuple[Ruleitems, Longs]:
    """The confident rules that win a row, and the class counts of the rows that none wins."""
    assert training.confidence is not None
    rules = ranked.take(ranked.are_confident(training.confidence))
    wins, left = lines.wins("cover", items, rules.bodies, _claimed(rules, training))
    return rules.take(wins > 0), left


def _recounted(lines: Lines, items: Items, rules: Ruleitems) -> Ruleitems:
    counts = lines.count("recount", items, bodies_of(rules.bodies))
    return Ruleitems.of(rules.bodies, counts, preference(lines.heading, lines.class_counts))


def _build(
    lines: Lines, scouts: Lines, items: Items, ranked: Ruleitems, training: TrainingOptions
) -> Model:
    """Rules are chosen by the rows of `scouts`, and described by all `lines`."""
    is_frequent = ranked.hits >= _min_counts(training, lines)[ranked.labels]
    rules, left = _winners(scouts, items, ranked.take(is_frequent), training)
    winners, notes = len(rules.hits), []
    usual = max(MOST_GUIDED_RULES, RULES_FOR_A_CLASS * int(np.count_nonzero(lines.class_counts)))
    most = training.rules or (usual if training.is_guided else winners)
    if winners > most:
        rules = thinned(scouts, items, rules, most)
        notes.append(f"Kept the {most:,} of {winners:,} rules that do most good; see --rules")
    elif winners < (training.rules or 0):
        notes.append(f"Only {winners:,} rules win a row, which is fewer than --rules")
    bodies = bodies_of(np.vstack([rules.bodies, np.full(rules.bodies.shape[1], -1, np.int32)]))
    counts = np.vstack([rules.counts.reshape(-1, lines.classes), left])
    if training.match == "any" or winners > most or scouts is not lines:
        won = lines.won(items, bodies, np.append(_claimed(rules, training), np.int32(-1)))
        changed = slice(None if training.match == "any" else -1, None)
        counts[changed] = won[changed]
    if not counts[-1].any():
        counts[-1] = lines.class_counts
    preferred = preference(lines.heading, lines.class_counts)
    listed = listed_rules(bodies_as_tests(items, bodies), counts, preferred)
    return Model(lines.heading, training, tuple(lines.class_counts.tolist()), listed, tuple(notes))
