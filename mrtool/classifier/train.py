"""From rows to models: cut the numbers, make line space, and call the learners."""

from functools import partial

from mrtool.classifier.data.discretize import Cuts, find_cuts
from mrtool.classifier.data.line_space import Lines
from mrtool.classifier.data.rows import TrainingRows
from mrtool.classifier.data.schema import FeatureSchema
from mrtool.classifier.learners.boosted import learn_boosted
from mrtool.classifier.learners.compact import learn_compact
from mrtool.classifier.learners.mrmcar.discovery import Counter, Report, RuleitemSearch, count_on
from mrtool.classifier.learners.mrmcar.learner import learn_mrmcar
from mrtool.classifier.model import Model
from mrtool.options.training import TrainingOptions


def learn_all(
    rows: TrainingRows, heading: FeatureSchema, trainings: list[TrainingOptions]
) -> list[Model]:
    """A model for each training, from as few passes over the rows as they can share."""
    cuts = find_cuts(rows, heading)
    models: dict[TrainingOptions, Model] = {}
    of_mrmcar = [one for one in trainings if one.learner == "mrmcar"]
    for alike in filter(None, (of_mrmcar, [one for one in trainings if one not in of_mrmcar])):
        lines = line_space(rows, cut_heading(heading, cuts, alike[0]))
        models.update(zip(alike, learn(lines, alike), strict=True))
    return [models[one] for one in trainings]


def cut_heading(heading: FeatureSchema, cuts: Cuts, training: TrainingOptions) -> FeatureSchema:
    return heading.with_cuts(
        cuts.by_entropy if training.learner == "mrmcar" else cuts.with_quantiles
    )


def line_space(rows: TrainingRows, heading: FeatureSchema) -> Lines:
    return Lines(rows.rewritten("initialize", heading.line_space), heading)


def learn(
    lines: Lines,
    trainings: list[TrainingOptions],
    counter: Counter | None = None,
    report: Report = lambda *level: None,
) -> list[Model]:
    """Either all of the trainings are of `mrmcar`, or none is."""
    if trainings[0].learner == "mrmcar":
        return learn_mrmcar(
            RuleitemSearch(lines, counter or partial(count_on, lines), report), trainings
        )
    learners = {"boosted": learn_boosted, "compact": learn_compact}
    return [learners[one.learner](lines, one) for one in trainings]
