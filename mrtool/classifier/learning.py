"""From rows to models: cut the numbers, make line space, and call the learners."""

from functools import partial

from mrtool.classifier.boosting import learn_boosted
from mrtool.classifier.compact import learn_compact
from mrtool.classifier.cuts import Cuts, find_cuts
from mrtool.classifier.heading import Heading
from mrtool.classifier.lines import Lines
from mrtool.classifier.model import Model
from mrtool.classifier.mrmcar.discovery import Counter, Report, Search, count_on
from mrtool.classifier.mrmcar.learner import learn_mrmcar
from mrtool.classifier.rows import Rows
from mrtool.classifier.settings import Training


def learn_all(rows: Rows, heading: Heading, trainings: list[Training]) -> list[Model]:
    """A model for each training, from as few passes over the rows as they can share."""
    cuts = find_cuts(rows, heading)
    models: dict[Training, Model] = {}
    of_mrmcar = [one for one in trainings if one.learner == "mrmcar"]
    for alike in filter(None, (of_mrmcar, [one for one in trainings if one not in of_mrmcar])):
        lines = line_space(rows, cut_heading(heading, cuts, alike[0]))
        models.update(zip(alike, learn(lines, alike), strict=True))
    return [models[one] for one in trainings]


def cut_heading(heading: Heading, cuts: Cuts, training: Training) -> Heading:
    return heading.with_cuts(
        cuts.by_entropy if training.learner == "mrmcar" else cuts.with_quantiles
    )


def line_space(rows: Rows, heading: Heading) -> Lines:
    return Lines(rows.rewritten("initialize", heading.line_space), heading)


def learn(
    lines: Lines,
    trainings: list[Training],
    counter: Counter | None = None,
    report: Report = lambda *level: None,
) -> list[Model]:
    """Either all of the trainings are of `mrmcar`, or none is."""
    if trainings[0].learner == "mrmcar":
        return learn_mrmcar(Search(lines, counter or partial(count_on, lines), report), trainings)
    learners = {"boosted": learn_boosted, "compact": learn_compact}
    return [learners[one.learner](lines, one) for one in trainings]
