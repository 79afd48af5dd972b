"""From rows to models: discretize the numeric features, encode the rows, and call a learner.

To add a learner:

1. Write a module in `learners`, whose docstring says what a model must hold. It needs one function,
   `fit_NAME(rows: EncodedRows, training: TrainingOptions) -> Model`.
2. Add `"NAME": Learner(one_at_a_time(fit_NAME), cuts_at_quantiles=...)` to `LEARNER_TABLE` below.
3. Add its name to `LEARNERS` in `mrtool.options.learners`.
"""

from collections.abc import Callable
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple, TypeAlias

from mrtool.classifier.data.discretize import CutPoints, find_cuts
from mrtool.classifier.data.encoded_rows import EncodedRows
from mrtool.classifier.data.identifiers import left_out_notes, with_private_values
from mrtool.classifier.data.rows import TrainingRows
from mrtool.classifier.data.schema import FeatureSchema
from mrtool.classifier.learners.boosted import fit_boosted
from mrtool.classifier.learners.compact.learner import fit_compact
from mrtool.classifier.learners.mrmcar.learner import fit_mrmcar
from mrtool.classifier.learners.mrmcar.search import AntecedentCounter, LevelReporter, SearchHooks
from mrtool.classifier.model import Model
from mrtool.classifier.shares import with_condition_rows
from mrtool.options.learners import TrainingOptions

FitMany: TypeAlias = Callable[[EncodedRows, list[TrainingOptions], SearchHooks], list[Model]]
"""It returns a model for each of several settings, and may share work among them."""


class Learner(NamedTuple):
    """How to fit one learner's models, and how it wants numeric features discretized."""

    fit: FitMany
    cuts_at_quantiles: bool
    """Whether it gets cut points at quantiles, as well as Fayyad and Irani's."""
    has_fine_cuts: bool = False
    """Whether those quantiles grow in number with the rows."""


def one_at_a_time(fit: Callable[[EncodedRows, TrainingOptions], Model]) -> FitMany:
    """Adapt a learner that shares nothing among settings, and has no use for hooks."""
    return lambda rows, trainings, hooks: [fit(rows, training) for training in trainings]


LEARNER_TABLE = {
    "mrmcar": Learner(fit_mrmcar, cuts_at_quantiles=True),
    "boosted": Learner(one_at_a_time(fit_boosted), cuts_at_quantiles=True, has_fine_cuts=True),
    "compact": Learner(one_at_a_time(fit_compact), cuts_at_quantiles=True),
}


def train_models(
    rows: TrainingRows, schema: FeatureSchema, trainings: list[TrainingOptions]
) -> list[Model]:
    """Return a model for each setting, from rows that are not yet discretized.

    The cut points are found once, and learners that want the same ones share the encoded rows.
    """
    cuts = find_cuts_for(rows, schema, trainings)
    models: dict[TrainingOptions, Model] = {}
    for _, alike in groupby(sorted(trainings, key=_cut_choice), _cut_choice):
        group = list(alike)
        encoded = encode_rows(rows, discretized_schema(schema, cuts, group[0]))
        models.update(zip(group, fit_models(encoded, group), strict=True))
    return [models[training] for training in trainings]


def find_cuts_for(
    rows: TrainingRows, schema: FeatureSchema, trainings: list[TrainingOptions]
) -> CutPoints:
    """Return the cut points that some settings' learners choose from."""
    return find_cuts(rows, schema, fine=any(_learner(one).has_fine_cuts for one in trainings))


def discretized_schema(
    schema: FeatureSchema, cuts: CutPoints, training: TrainingOptions
) -> FeatureSchema:
    """Return the schema with the cut points that a setting's learner wants."""
    return schema.with_cuts(getattr(cuts, _cut_choice(training)))


def _cut_choice(training: TrainingOptions) -> str:
    """Return the field of `CutPoints` that a setting learns from."""
    if training.learner == "mrmcar" and not training.is_by_likelihood:
        return "mdl" if training.is_guided else "midpoints"
    if _learner(training).has_fine_cuts:
        return "mdl_and_fine_quantiles"
    return "mdl_and_quantiles" if _learner(training).cuts_at_quantiles else "mdl"


def encode_rows(rows: TrainingRows, schema: FeatureSchema) -> EncodedRows:
    """Encode rows under a schema that has its cut points. The thesis calls this initialization."""
    return EncodedRows(rows.map_blocks("initialize", schema.encode_by_class), schema)


def fit_models(
    rows: EncodedRows,
    trainings: list[TrainingOptions],
    counter: AntecedentCounter | None = None,
    report: LevelReporter | None = None,
) -> list[Model]:
    """Return a model for each setting. `SearchHooks` explains `counter` and `report`."""
    hooks = SearchHooks(counter, report)
    models: dict[TrainingOptions, Model] = {}
    for name, learner in LEARNER_TABLE.items():
        group = [training for training in trainings if training.learner == name]
        if group:
            models.update(zip(group, learner.fit(rows, group, hooks), strict=True))
    models = {one: with_condition_rows(model, rows.code_counts) for one, model in models.items()}
    schema = with_private_values(rows.schema, rows.code_counts)
    notes = left_out_notes(schema)
    fitted = (models[training] for training in trainings)
    return [replace(model, schema=schema, notes=(*model.notes, *notes)) for model in fitted]


def _learner(training: TrainingOptions) -> Learner:
    return LEARNER_TABLE[training.learner]
