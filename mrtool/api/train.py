"""Training a classifier, and teaching it more rows."""

import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from dataclasses import replace
from typing import Unpack

from mrtool.api.predict import load_model
from mrtool.api.run import Options, options_among, running, split_options
from mrtool.classifier.data.discretize import find_cuts
from mrtool.classifier.data.examples import Examples
from mrtool.classifier.data.read import read_examples, read_under
from mrtool.classifier.data.schema import FeatureSchema
from mrtool.classifier.events import ModelTrained
from mrtool.classifier.learners.mrmcar.trace import RuleitemTracer
from mrtool.classifier.model import STORE_SUFFIX, Model
from mrtool.classifier.model_file import model_json, read_model
from mrtool.classifier.store import ModelStore, new_store, open_store
from mrtool.classifier.train import cut_heading, learn, line_space
from mrtool.classifier.update import learn_more, whole_heading
from mrtool.engine import Runner
from mrtool.engine.storage.locations import is_uri
from mrtool.errors import UsageError
from mrtool.mining.levels import LevelFinished
from mrtool.options.training import Learning, TrainingOptions
from mrtool.output.destination import STDOUT, Destination, compression_suffix, format_suffix
from mrtool.readers.prepare import Data, PathLike, input_paths


class _Keywords(Learning, Options, total=False):
    """What to learn, how to read the input, and how to run."""


def train(
    data: Data,
    output: PathLike | None = None,
    *,
    label: str | int | None = None,
    updatable: bool = False,
    like: PathLike | Model | None = None,
    trace: bool = False,
    **options: Unpack[_Keywords],
) -> Model:
    """Learn rules that predict a table's `label`, by default its last column.

    The model is returned, and saved to `output` if that is given. With `like` it has the columns,
    cuts and settings of another model.

    >>> rows = [{"sky": sky, "walk": walk} for sky, walk in [("sun", "yes"), ("rain", "no")] * 3]
    >>> train(rows).size
    2
    """
    learning, others = options_among(options, Learning)
    reading, run_options = split_options(others, data)
    path, pattern = _model_path(output), None if like is None else load_model(like)
    if pattern and (label is not None or any(one is not None for one in learning.values())):
        raise UsageError("--like takes the label and the settings from its model; leave them out")
    training = pattern.training if pattern else TrainingOptions.from_options(**learning)
    if updatable and (path is None or path == STDOUT or is_uri(path)):
        raise UsageError(
            "--updatable keeps a store beside the model; give -o a file on this machine"
        )
    if trace and (training.learner != "mrmcar" or training.is_guided):
        raise UsageError("--trace shows the thesis's algorithm; give --support and --confidence")
    with (
        running(input_paths(data) or [], path, **run_options) as runner,
        nullcontext() if path is None else Destination(path, runner.files) as destination,
        ExitStack() as stack,
    ):
        runner.pin(
            "the settings", lambda: (training, label, updatable, pattern and pattern.heading)
        )
        if pattern:
            examples = read_under(
                data,
                _without_values(pattern.heading),
                reading,
                runner,
                is_labelled=True,
                learns_values=True,
            )
            heading = examples.heading
        else:
            examples = read_examples(data, None if label is None else str(label), reading, runner)
            heading = cut_heading(
                examples.heading, find_cuts(examples.rows(), examples.heading), training
            )
        partial = stack.enter_context(_beside(f"{path}{STORE_SUFFIX}")) if updatable else None
        with new_store(partial) if partial else nullcontext() as store:
            model = _learn(examples, heading, training, store, trace)
            if store:
                store.commit()
                store.forget_old()
        if destination:
            destination.write([model_json(model)])
            if partial:
                os.replace(partial, f"{path}{STORE_SUFFIX}")
            destination.finish()
        _announce(model, runner)
    return model


def update(
    model: PathLike, data: Data, output: PathLike | None = None, **options: Unpack[Options]
) -> Model:
    """Teach more rows to a model that was trained as `updatable`, in place or at `output`."""
    reading, run_options = split_options(options, data)
    source = os.fspath(model)
    old = read_model(source, with_rules=False)
    path = _model_path(output) or source
    if old.store is None:
        raise UsageError(f"{source} holds no rows to update; train again with --updatable")
    if path == STDOUT or is_uri(path) or is_uri(source):
        raise UsageError("an update keeps a store beside the model; give -o a file on this machine")
    with (
        running(input_paths(data) or [], path, **run_options) as runner,
        Destination(path) as destination,
        ExitStack() as stack,
    ):
        runner.pin("the model", lambda: old.store)
        store, partial = stack.enter_context(open_store(source + STORE_SUFFIX, old.store)), None
        if os.path.abspath(path) != os.path.abspath(source):
            partial = stack.enter_context(_beside(path + STORE_SUFFIX))
            shutil.copyfile(source + STORE_SUFFIX, partial)
            store = stack.enter_context(open_store(partial, old.store))
        examples = read_under(
            data, whole_heading(store), reading, runner, is_labelled=True, learns_values=True
        )
        new = _learn(examples, examples.heading, old.training, store, trace=False)
        destination.write([model_json(new)])
        store.commit()
        if partial:
            store.forget_old()
            os.replace(partial, path + STORE_SUFFIX)
        destination.finish()
        if not partial:
            store.forget_old()
        _announce(new, runner)
    return new


def _learn(
    examples: Examples,
    heading: FeatureSchema,
    training: TrainingOptions,
    store: ModelStore | None,
    trace: bool,
) -> Model:
    runner, lines = examples.runner, line_space(examples.rows(), heading)

    def report(level: int, rows: int, candidates: int, frequent: int, seconds: float) -> None:
        runner.emit(LevelFinished(level, rows, candidates, frequent, seconds))

    if store:
        return learn_more(lines, training, store, runner, report)
    counter = RuleitemTracer(examples, lines, training) if trace else None
    return learn(lines, [training], counter, report)[0]


def _announce(model: Model, runner: Runner) -> None:
    heading, rows = model.heading, sum(model.class_counts)
    runner.emit(
        ModelTrained(
            model.training.learner,
            heading.label,
            len(heading.classes),
            rows,
            model.size,
            list(model.notes),
        )
    )


def _model_path(output: PathLike | None) -> str | None:
    path = None if output is None else os.fspath(output)
    if path and compression_suffix(path):
        raise UsageError(f"a model is plain JSON, and is not compressed; end -o {path} in .json")
    if path and format_suffix(path) in (".html", ".htm"):
        raise UsageError(f"a model is JSON; save it as that, and give -o {path} to classify show")
    return path


def _without_values(heading: FeatureSchema) -> FeatureSchema:
    features = (
        one._replace(values=None if one.values is None else (), is_complete=True)
        for one in heading.features
    )
    return replace(heading, features=tuple(features))


@contextmanager
def _beside(path: str) -> Iterator[str]:
    """A name in the same folder, for a file that is gone at the end unless it was renamed."""
    partial = os.path.join(os.path.dirname(path), f".mrtool-{os.urandom(6).hex()}.partial")
    try:
        yield partial
    finally:
        with suppress(FileNotFoundError):
            os.remove(partial)
