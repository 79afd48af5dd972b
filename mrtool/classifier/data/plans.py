"""What a model keeps of the way in which its table was read, and what a later input inherits.

A model keeps only what says how a file is written. It never keeps `--rows`, `--table` or `--query`,
which chose the rows of one run, nor the names of columns that it does not use.
"""

from collections.abc import Collection
from dataclasses import replace

from mrtool.classifier.data.schema import FeatureSchema
from mrtool.dataset.plan import ColumnType, ReadPlan
from mrtool.options.read import ReadOptions

_KEPT_OPTIONS = (
    "missing_values",
    "header",
    "sheet",
    "delimiter",
    "decimal",
    "date_order",
    "encoding",
    "ignore_case",
)
_FORMAT_OPTIONS = ("header", "sheet", "delimiter", "encoding", "table", "query")
"""A test file may be of another format than the training data, and have no use for these."""
VERSION_1_PLAN = ReadPlan("table", options={"missing_values": ("?",)})
"""It has no types, so dates are names, and each file shows its own decimal mark."""


def model_plan(schema: FeatureSchema, table_plan: ReadPlan) -> ReadPlan:
    """Return the plan for a model whose schema has been read from a table.

    If the schema is another model's, its columns keep their kinds, and take the table's spellings.
    """
    earlier = schema.plan or ReadPlan()
    types = {}
    for name in [*(feature.name for feature in schema.features), schema.label]:
        column_type = replace(table_plan.type_of(name), separator="")
        if schema.plan:
            known = earlier.type_of(name)
            is_alike = (known.kind, known.has_words) == (column_type.kind, column_type.has_words)
            column_type = column_type if is_alike else known
        if column_type != ColumnType():
            types[name] = column_type
    options = {**earlier.options, **table_plan.options}
    return ReadPlan(
        layout="table",
        id_columns=table_plan.id_columns or earlier.id_columns,
        weight_column=table_plan.weight_column or earlier.weight_column,
        types=types,
        options={name: options[name] for name in _KEPT_OPTIONS if name in options},
    )


def later_plan(
    schema: FeatureSchema, *, is_labelled: bool, used: Collection[str] | None = None
) -> ReadPlan:
    """Return the plan by which to read more rows for a model. Only labelled rows have weights.

    The schema says which columns there are, and which are numeric, whatever its plan says. If only
    some features are `used`, the columns of the others need not be there.
    """
    plan = schema.plan or VERSION_1_PLAN
    words_columns = schema.words_columns
    names = [feature.name for feature in schema.nominal if feature.name not in words_columns]
    if is_labelled:
        names.append(schema.label)
    types = {name: ColumnType(keeps_na=plan.type_of(name).keeps_na) for name in names}
    for feature in schema.numeric:
        types[feature.name] = replace(plan.type_of(feature.name), kind=schema.kind_of(feature))
    needed = set(types)
    if used is not None:
        needed = {words_columns[name].name if name in words_columns else name for name in used}
        needed.add(schema.label)
    others = [name for name in types if name not in needed]
    weight_column = plan.weight_column if is_labelled else None
    return ReadPlan(
        layout="table",
        id_columns=plan.id_columns,
        item_columns=tuple(name for name in types if name in needed),
        other_columns=(*others, weight_column) if weight_column else tuple(others),
        weight_column=weight_column,
        types=types,
        options={name: plan.options[name] for name in _KEPT_OPTIONS if name in plan.options},
    )


def for_test_data(options: ReadOptions, plan: ReadPlan) -> tuple[ReadOptions, ReadPlan]:
    """Turn the options that may suit only the training data into ones that test data inherits."""
    formats = {name: getattr(options, name) for name in _FORMAT_OPTIONS if options.is_set(name)}
    unset = {name: getattr(ReadOptions, name) for name in formats}
    shared = replace(options, **unset, weight_column=None, basket_column=(), exclude_column=())
    return shared, replace(plan, options={**plan.options, **formats})
