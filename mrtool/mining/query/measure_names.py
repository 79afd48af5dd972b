"""Checking the names of measures in a query against the catalogue in `mining.measures`."""

from dataclasses import replace

from mrtool.errors import UsageError
from mrtool.mining.measures import (
    CONSEQUENT_GROUPS,
    DEFAULT_MEASURES,
    DEFAULT_SORT_MEASURE,
    HOLDOUT_PREFIX,
    MEASURES,
    STORED_MEASURES,
    VALUE_MEASURES,
    WEIGHT,
)
from mrtool.options.conditions import Condition, normalize_measure_name
from mrtool.options.query import TESTED_TARGETS, QueryOptions


def resolve_measures(query: QueryOptions) -> QueryOptions:
    """Return the query with its measures checked, and with `--measures all` spelt out."""
    unprefixed = MEASURES[query.kind]
    known = (*unprefixed, *_stored_measures(query), "value")
    if query.target == "recommendations":
        known = known[:-1]
    if query.holdout:
        known += tuple(HOLDOUT_PREFIX + name for name in (*unprefixed, "value"))
    measures: list[str] = []
    for name in query.measures:
        if name.lower() == "all":
            measures.extend(unprefixed)
        else:
            measures.append(find_measure(name, known, "--measures"))
    where = tuple(
        condition._replace(measure=find_measure(condition.measure, known, "--where"))
        for condition in query.where
    )
    sort = None if query.sort is None else find_measure(query.sort, known, "--sort")
    return replace(query, measures=tuple(measures), where=where, sort=sort)


def _stored_measures(query: QueryOptions) -> tuple[str, ...]:
    if query.target == "recommendations":
        return (WEIGHT,)
    return STORED_MEASURES if query.target in TESTED_TARGETS else ()


def sort_measure(query: QueryOptions) -> str:
    """Return the measure that says which results are best, whether or not they are to be sorted."""
    default = WEIGHT if query.target == "recommendations" else DEFAULT_SORT_MEASURE[query.kind]
    return query.sort or default


def find_measure(text: str, known: tuple[str, ...], option: str) -> str:
    """Return the known measure that a user means, such as `odds_ratio` for "Odds ratio"."""
    name = normalize_measure_name(text)
    if name in known:
        return name
    if name.removeprefix(HOLDOUT_PREFIX) in known:
        raise UsageError(f"{option} {text} needs baskets that are held out; add --holdout 20%")
    choices = ", ".join(choice for choice in known if not choice.startswith(HOLDOUT_PREFIX))
    raise UsageError(f"{option} {text} is not a measure of these results; choose from {choices}")


def shown_measures(query: QueryOptions) -> tuple[str, ...]:
    """Return the columns after `count`: the default measures, and any that an option names."""
    defaults = DEFAULT_MEASURES[query.kind]
    names = [*defaults, *_stored_measures(query), *query.measures]
    names += [condition.measure for condition in query.where]
    if query.sort:
        names.append(query.sort)
    if query.significant and query.target == "rules":
        names.append("fisher_p")
    if query.holdout:
        names += [HOLDOUT_PREFIX + name for name in ("count", *defaults)]
    if query.taxonomy is not None and query.kind == "rules":
        names.append(CONSEQUENT_GROUPS)
    return tuple(name for name in dict.fromkeys(names) if name != "count")


def shown_values(query: QueryOptions) -> tuple[str, ...]:
    """Return those of `value` and `holdout_value` that an option names."""
    return tuple(name for name in shown_measures(query) if name in VALUE_MEASURES)


def value_conditions(query: QueryOptions) -> tuple[Condition, ...]:
    """Return the conditions of `--where` that are on a value."""
    return tuple(one for one in query.where if one.measure in VALUE_MEASURES)
