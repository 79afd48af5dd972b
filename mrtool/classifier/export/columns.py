"""What an export must know of the columns that a model's rules use.

An export holds only the values that rules name. Any other meets no condition, as an unseen one.
"""

import datetime
import math
from collections import defaultdict
from typing import NamedTuple

from mrtool.classifier.data.plans import later_plan
from mrtool.classifier.data.schema import MISSING_CODE, FeatureSchema
from mrtool.classifier.data.vocabulary import Vocabulary, any_spelling
from mrtool.classifier.export.runtime import moment
from mrtool.classifier.model import FeatureCondition, Model
from mrtool.dataset.plan import Kind
from mrtool.dataset.values import SECONDS_PER_DAY
from mrtool.readers.cells.missing import NA, MissingWords
from mrtool.readers.sniff.words import fold_case

_EPOCH = datetime.date(1970, 1, 1)


class UsedColumn(NamedTuple):
    """How one of the input's columns is read. Among numbers, its `values` are the words."""

    name: str
    kind: Kind
    """TEXT, NUMBER, TIME or CLOCK."""
    missing: tuple[str, ...]
    """The texts that mean a missing cell, besides the empty one."""
    had_numbers: bool
    """If so, ABSENT_WORDS mean a missing cell too, in any case."""
    decimal: str
    is_month_first: bool
    number_feature: int | None
    value_feature: int | None
    values: dict[str, int]
    """The code of each value that a rule names."""
    folded: dict[str, int]
    """The same codes by the values' folded case, except where two known values would be one."""
    numbers: dict[float, int]
    """Likewise, those of the values that are numbers or truth values, by number."""


class ValueTest(NamedTuple):
    """A condition as an export tests it. A number with neither bound must be there."""

    feature: int
    codes: tuple[int, ...] | None = None
    """For a nominal feature, the codes that pass."""
    is_missing: bool = False
    above: float | None = None
    at_most: float | None = None


def used_columns(model: Model) -> list[UsedColumn]:
    """Return the columns that some rule tests, in the model's order."""
    schema = model.schema
    named: dict[int, set[int]] = defaultdict(set)
    for condition in {one for rule in model.rules for one in rule.antecedent}:
        named[condition.feature].update(as_test(condition, schema).codes or ())
    plan = later_plan(schema, is_labelled=False)
    missing = MissingWords.from_option(plan.options.get("missing_values"))
    positions = {feature.name: position for position, feature in enumerate(schema.features)}
    words = {one.name: positions.get(name) for name, one in schema.words_columns.items()}
    columns = []
    for position, feature in enumerate(schema.features):
        number, value = (
            (position, words.get(feature.name)) if feature.is_numeric else (None, position)
        )
        if feature.name in schema.words_columns or not (number in named or value in named):
            continue
        column_type = schema.type_of(feature)
        keeps_na = column_type.keeps_na and missing.are_default
        known = () if value is None else schema.features[value].values or ()
        codes = set() if value is None else named.get(value, set())
        vocabulary = Vocabulary(known)
        folded, spelt = (
            {text: code for text, code in vocabulary.codes_by(key).items() if code in codes}
            for key in (fold_case, any_spelling)
        )
        columns.append(
            UsedColumn(
                name=feature.name,
                kind=schema.kind_of(feature) if feature.is_numeric else Kind.TEXT,
                missing=tuple(sorted(missing.words - ({"", NA} if keeps_na else {""}))),
                had_numbers=feature.is_numeric or column_type.kind == Kind.NUMBER,
                decimal=column_type.decimal,
                is_month_first=column_type.date_order == "mdy",
                number_feature=number,
                value_feature=value,
                values={known[code - 1]: code for code in sorted(codes - {MISSING_CODE})},
                folded=folded,
                numbers={float(key): code for key, code in spelt.items() if _is_number(key)},
            )
        )
    return columns


def as_test(condition: FeatureCondition, schema: FeatureSchema) -> ValueTest:
    """Return a condition with cut points in place of intervals. Dates are as `moment` counts."""
    feature = schema.features[condition.feature]
    if not feature.is_numeric:
        codes = condition.members or tuple(range(condition.low, condition.high + 1))
        return ValueTest(condition.feature, codes)
    if condition.high == MISSING_CODE:
        return ValueTest(condition.feature, is_missing=True)

    def cut(position: int) -> float | None:
        if not 0 <= position < len(feature.cuts):
            return None
        value = float(feature.cuts[position])
        return _as_moment(value) if schema.kind_of(feature) == Kind.TIME else value

    return ValueTest(
        condition.feature, above=cut(condition.low - 2), at_most=cut(condition.high - 1)
    )


def _is_number(key: str) -> bool:
    """Tell whether a result of `any_spelling` is that of a number."""
    try:
        return repr(float(key)) == key and math.isfinite(float(key))
    except ValueError:
        return False


def _as_moment(seconds: float) -> float:
    """Return the `moment` of a time that is given in seconds since 1970."""
    days = int(seconds // SECONDS_PER_DAY)
    days = min(max(days, (datetime.date.min - _EPOCH).days), (datetime.date.max - _EPOCH).days)
    day = _EPOCH + datetime.timedelta(days)
    return moment(day.year, day.month, day.day, seconds - days * SECONDS_PER_DAY)
