"""Reading a table as examples: with a schema of its own to learn from, or with a model's schema."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from mrtool.classifier.data.examples import Examples
from mrtool.classifier.data.identifiers import without_identifiers
from mrtool.classifier.data.plans import for_test_data, later_plan, model_plan
from mrtool.classifier.data.schema import BINARY_VALUES, Feature, FeatureSchema
from mrtool.classifier.data.table_columns import MAX_SHOWN_VALUES, TableColumns
from mrtool.classifier.data.vocabulary import (
    SpellingKey,
    Vocabulary,
    any_spelling,
    exact_spelling,
    group_by_case,
)
from mrtool.classifier.events import ValuesKeptApart, WeightsAbsent
from mrtool.dataset.plan import Kind
from mrtool.dataset.table import Table
from mrtool.dataset.values import is_flag
from mrtool.engine import Runner
from mrtool.errors import InputError, UsageError
from mrtool.options.read import ReadOptions
from mrtool.readers.prepare import CaseVariantsFound, Data, prepare_table, source_name
from mrtool.readers.sniff.roles import NoColumnError, find_column, join_names
from mrtool.readers.sniff.words import fold_case


def read_examples(data: Data, label: str | None, options: ReadOptions, runner: Runner) -> Examples:
    """Read a table to learn from. Its features are all but the label and any identifiers.

    `label` is a column's name or its position from 1, and by default the last column.
    """
    table = prepare_table(data, options, runner, label=label or "")
    columns = TableColumns(source_name(data), table, runner)
    label_name = _label_column(label, columns, table)
    classes = columns.classes(label_name)
    binary = columns.find_binary()
    features = tuple(
        Feature(column.name, binary.get(column.name, column.values))
        for column in table.attributes.columns
        if column.name != label_name
    )
    schema = FeatureSchema(features, label_name, classes)
    plan = table.plan
    if options.ignore_case:  # which a dataset's plan may not have
        plan = replace(plan, options={**plan.options, "ignore_case": True})
    ignores_case = "ignore_case" in plan.options
    schema = replace(schema, plan=model_plan(schema, plan))
    if ignores_case:
        schema = _without_case_variants(schema)
    kept = [
        find_column(columns.source, columns.names, name, "--keep-column")
        for name in options.keep_column
    ]
    examples = without_identifiers(columns.as_examples(schema, is_labelled=True), kept)
    if not ignores_case:
        _report_case_variants(examples.schema, runner)
    return examples


def read_examples_with_schema(
    data: Data,
    schema: FeatureSchema,
    options: ReadOptions,
    runner: Runner,
    *,
    is_labelled: bool,
    learns_values: bool = False,
    is_test_data: bool = False,
    used: Collection[str] | None = None,
) -> Examples:
    """Read a table that has a model's features, which are matched to its columns by name.

    The schema of the result is extended with any new classes, and with any new nominal values if
    `learns_values`. Known classes and values keep their codes. With `is_test_data`, the options are
    those that the training data has just been read with. If only some features are `used`, the
    others are not read, and are missing in every row.
    """
    earlier = later_plan(schema, is_labelled=is_labelled, used=used)
    # The model has settled these.
    options = replace(options, item_column=(), text_column=(), keep_column=())
    if is_test_data:
        options, earlier = for_test_data(options, earlier)
    try:
        table = prepare_table(data, options, runner, earlier=earlier, keep_ids=not is_labelled)
        columns = TableColumns(source_name(data), table, runner, schema)
        if earlier.weight_column and not table.plan.weight_column:
            runner.emit(WeightsAbsent(columns.source, earlier.weight_column))
        if learns_values:
            ignores_case = options.ignore_case or "ignore_case" in earlier.options
            schema = _with_new_values(schema, columns, runner, ignores_case=ignores_case)
        elif is_labelled:
            schema = _with_scored_classes(schema, columns)
        return columns.as_examples(schema, is_labelled=is_labelled, used=used)
    except NoColumnError as error:
        source, wanted, _, present = error.args
        if wanted not in earlier.item_columns:
            raise
        raise InputError(
            f"{source} lacks the column {wanted}, which the model needs; "
            f"add it, even if it is empty, or check --header. It has {present}"
        ) from None


def _label_column(label: str | None, columns: TableColumns, table: Table) -> str:
    """Return the name of the column that --label means."""
    if not label:
        name = columns.names[-1]
    else:
        is_position = label.isdecimal() and label not in columns.names
        if is_position and (table.plan.other_columns or table.plan.id_columns):
            raise UsageError(f"some columns of {columns.source} are left out; give --label a name")
        name = find_column(columns.source, columns.names, label, "--label")
    columns.require_whole(name)
    if len(columns.names) < 2:
        raise InputError(f"{columns.source} has no column but {name} to learn from; add some")
    return name


def _without_case_variants(schema: FeatureSchema) -> FeatureSchema:
    """Return the schema with only the first spelling of each value and class."""

    def first_spellings(values: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(group[0] for group in group_by_case(values))

    features = []
    for feature in schema.features:
        if feature.values is not None:
            feature = feature._replace(values=first_spellings(feature.values))
        features.append(feature)
    return replace(schema, features=tuple(features), classes=first_spellings(schema.classes))


def _report_case_variants(schema: FeatureSchema, runner: Runner) -> None:
    """Emit an event if some values or classes differ only in case."""
    variants = []
    for feature in [*schema.nominal, Feature(schema.label, schema.classes)]:
        for group in group_by_case(feature.values or ()):
            if len(group) > 1:
                variants.append([f"{feature.name}={value}" for value in group])
    if variants:
        runner.emit(CaseVariantsFound(variants[:MAX_SHOWN_VALUES], len(variants)))


def _with_new_values(
    schema: FeatureSchema, columns: TableColumns, runner: Runner, *, ignores_case: bool
) -> FeatureSchema:
    """Add a table's values and classes, telling them apart just as the first training did."""

    def extended(feature: Feature, present: Sequence[str]) -> tuple[str, ...]:
        known = feature.values or ()
        are_flags = all(map(is_flag, (*known, *present)))  # the reader takes TRUE for true
        key: SpellingKey = fold_case if ignores_case or are_flags else exact_spelling
        if columns.holds_numbers(feature.name) or _is_binary(feature, schema):
            key = any_spelling
        values = Vocabulary(known).extended_with(present, key)
        _report_alike_values(feature.name, known, values[len(known) :], runner)
        return values

    features = []
    for feature in schema.features:
        if feature.values is not None:
            values = extended(feature, list(filter(None, columns.values(feature.name))))
            feature = feature._replace(values=values)
        features.append(feature)
    classes = extended(Feature(schema.label, schema.classes), columns.classes(schema.label))
    return replace(schema, features=tuple(features), classes=classes)


def _is_binary(feature: Feature, schema: FeatureSchema) -> bool:
    """Tell whether a nominal feature was read as numbers. Version 1 kept no types to show that."""
    if feature.name == schema.label:
        return False
    return schema.type_of(feature).kind == Kind.NUMBER or feature.values == BINARY_VALUES


def _report_alike_values(
    column: str, known: tuple[str, ...], new: tuple[str, ...], runner: Runner
) -> None:
    """Emit an event if some new values are ones that predicting would take for known ones."""
    vocabulary = Vocabulary(known)
    pairs = [[value, known[code - 1]] for value in new if (code := vocabulary.find(value))]
    if pairs:
        runner.emit(ValuesKeptApart(column, pairs[:MAX_SHOWN_VALUES], len(pairs)))


def _with_scored_classes(schema: FeatureSchema, columns: TableColumns) -> FeatureSchema:
    """Add the classes that a model does not know under any spelling."""
    known = Vocabulary(schema.classes)
    present = columns.classes(schema.label)
    unknown = [name for name in present if not known.find(name)]
    if len(unknown) == len(present):
        raise InputError(
            f"{columns.source} has labels such as {present[0][:40]}, and none of the classes "
            f"{join_names(schema.classes)}; spell them as in training"
        )
    return replace(schema, classes=(*schema.classes, *unknown))
