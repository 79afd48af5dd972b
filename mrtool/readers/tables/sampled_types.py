"""The types of the columns that a filter or the details need, which the sample can settle."""

from collections.abc import Mapping
from dataclasses import replace

from mrtool.dataset.plan import ColumnType, Kind, ReadPlan
from mrtool.engine import Runner
from mrtool.readers.cells.kinds import Trait, is_na_a_code
from mrtool.readers.cells.missing import NA, MissingWords
from mrtool.readers.rows import RowSource
from mrtool.readers.selection import Selection
from mrtool.readers.sniff.sample import ColumnSample
from mrtool.readers.tables.spellings import (
    UnclearDatesError,
    choose_spellings,
)
from mrtool.readers.tables.survey import Survey, count_in_sample
from mrtool.readers.tables.types import infer_kind


def sampled_kinds(sample: ColumnSample, missing: MissingWords) -> dict[str, Kind]:
    """Return the kind of every column, as it is declared or as the sample suggests."""
    counts = count_in_sample(sample, sample.names, missing)
    kinds = {name: infer_kind(name, counts[name], sample) for name in sample.names}
    return kinds | {name: kind for name, kind in sample.kinds.items() if kind != Kind.TEXT}


def plan_types(
    needed: Mapping[str, Kind | None],
    selection: Selection,
    sources: list[RowSource],
    sample: ColumnSample,
    runner: Runner,
) -> ReadPlan:
    """Return the plan with the types of the columns that a filter or the details need.

    `needed` has the kind of each, or None if that is to be inferred. The sample settles this,
    unless its dates could have either order. Then all rows are surveyed. If they leave it open
    too, a filter has to ask, but a detail is kept as text, since the baskets do not depend on it.
    """
    plan = selection.plan
    earlier = sample.options.earlier.types if sample.options.earlier else {}
    counts = count_in_sample(sample, list(needed), selection.missing)
    unfiltered = replace(selection, row_filter=None)
    # Later rows must show the order of such a column's dates, or whether its NA is a code.
    unseen = tuple(
        name
        for name, kind in needed.items()
        if not counts[name][Trait.PRESENT] and (kind == Kind.TIME or NA in sample.cells[name])
    )
    if unseen:
        counts |= dict(zip(unseen, Survey(sources, unfiltered, unseen, runner).counts, strict=True))
    types = {}
    for name, kind in needed.items():
        if kind is None and name in earlier:
            kind = earlier[name].kind
        if kind is None and name in plan.time_columns:
            kind = (Kind.TIME, Kind.CLOCK)[plan.time_columns.index(name)]
        keeps_na = is_na_a_code(*counts[name][[Trait.PEER_OF_NA, Trait.PRESENT]])
        types[name] = ColumnType(kind or infer_kind(name, counts[name], sample), keeps_na=keeps_na)
        if kind is None and types[name].kind == Kind.NUMBER and name not in sample.kinds:
            # Words may follow the sample, and as text such a column loses nothing.
            has_commas = counts[name][Trait.COMMA] > counts[name][Trait.POINT]
            types[name] = ColumnType(decimal="comma" if has_commas else "point")
    try:
        types = choose_spellings(types, counts, sample)
    except UnclearDatesError:
        dated = tuple(name for name in types if types[name].kind == Kind.TIME)
        survey = Survey(sources, unfiltered, dated, runner)
        counts |= dict(zip(dated, survey.counts, strict=True))
        try:
            types = choose_spellings(types, counts, sample)
        except UnclearDatesError:
            if any(needed[name] for name in dated):
                raise
            kept = tuple(dict.fromkeys(plan.time_columns + plan.kept_columns))
            plan = replace(plan, time_columns=(), kept_columns=kept)
            as_text = {name: ColumnType() for name in dated}
            types = choose_spellings(types | as_text, counts, sample)
    return replace(plan, types={**plan.types, **types})
