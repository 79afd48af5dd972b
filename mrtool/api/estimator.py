"""The classifiers as a scikit-learn estimator. It works in memory, and starts no runner."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from mrtool.api.frames import FeatureFrame
from mrtool.api.sample_weights import checked_weights, ordered_if_repeated, repeats_for
from mrtool.classifier.data.rows import InMemoryRows
from mrtool.classifier.data.schema import MAX_CLASSES
from mrtool.classifier.decision import resolve_decision, with_decision
from mrtool.classifier.importance import column_importances
from mrtool.classifier.model import Model
from mrtool.classifier.model_file import model_json
from mrtool.classifier.predict import Predictor
from mrtool.classifier.train import train_models
from mrtool.dataset.values import cell_text
from mrtool.engine import Settings
from mrtool.errors import InputError
from mrtool.jit import Floats, Ints, Longs, compile_missing
from mrtool.options.classify import DecisionOptions
from mrtool.options.learners import TrainingOptions
from mrtool.output.destination import write_file
from mrtool.output.writers.model import model_text
from mrtool.readers.inputs import PathLike

try:
    from sklearn.base import BaseEstimator, ClassifierMixin
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import (
        check_consistent_length,
        check_is_fitted,
        column_or_1d,
        validate_data,
    )
except ModuleNotFoundError as error:
    raise ImportError("RuleClassifier needs scikit-learn; pip install 'mrtool[sklearn]'") from error

_PARAMETER_NAMES = {"predict": "prediction", "seed": "random_state"}
"""The options that scikit-learn needs to have other names."""
_BYTES_PER_CELL = 32  # for a row's copies, and for finding cut points
_MAX_REPEATED_ROWS = 2_000_000
"""Weights with a greater sum are scaled down, since training takes as long as on that many rows."""


class RuleClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A rule classifier that takes an array or a data frame with text, numbers, dates and gaps.

    The parameters are the options of `mrtool classify train`. `--predict` is `prediction`, and
    `--seed` is `random_state`. `costs` is `{actual: {predicted: cost}}`, and `class_weight` is
    "balanced" or `{class: weight}`. Like `threshold` and `target_recall`, those change the labels,
    and leave the probabilities as they are.

    >>> rules = RuleClassifier().fit([["sun"], ["rain"]] * 3, ["walk", "read"] * 3)
    >>> rules.predict([["rain"]]).tolist()
    ['read']
    """

    def __init__(
        self,
        learner: str = "mrmcar",
        *,
        support: float | str | None = None,
        confidence: float | str | None = None,
        rank: str | None = None,
        match: str | None = None,
        prediction: str | None = None,
        max_length: int | None = None,
        rules: int | None = None,
        min_rows: int | None = None,
        positive: Any = None,
        class_weight: str | dict[Any, float] | None = None,
        costs: dict[Any, dict[Any, float]] | None = None,
        threshold: float | str | None = None,
        target_recall: float | str | None = None,
        memory: int | str | None = None,
        random_state: int | None = 0,
    ) -> None:
        self.learner = learner
        self.support = support
        self.confidence = confidence
        self.rank = rank
        self.match = match
        self.prediction = prediction
        self.max_length = max_length
        self.rules = rules
        self.min_rows = min_rows
        self.positive = positive
        self.class_weight = class_weight
        self.costs = costs
        self.threshold = threshold
        self.target_recall = target_recall
        self.memory = memory
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:  # noqa: N803
        """Learn the rules. A row with a whole `sample_weight` counts as that many rows."""
        training = self._training_options()
        decision = DecisionOptions.from_keywords(self.get_params(deep=False))
        label = str(getattr(y, "name", None) or "class")
        validate_data(self, X, y, skip_check_array=True)
        frame = FeatureFrame(X, self)
        y = column_or_1d(y, warn=True)
        check_consistent_length(frame.columns[0], y)
        check_classification_targets(y)
        self.classes_, positions = np.unique(y, return_inverse=True)
        if len(self.classes_) > MAX_CLASSES:
            raise InputError(f"y has {len(self.classes_):,} classes; give up to {MAX_CLASSES:,}")
        compile_missing()
        names = getattr(self, "feature_names_in_", [f"x{n}" for n in range(len(frame.columns))])
        classes = tuple(map(cell_text, self.classes_.tolist()))
        decision = resolve_decision(decision, classes)
        labels = positions.astype(np.int32)
        if sample_weight is not None:
            repeated = self._repeated_rows(sample_weight, labels)
            frame.columns = [column[repeated] for column in frame.columns]
            labels = labels[repeated]
        schema = frame.schema(names, label, classes)
        rows = InMemoryRows(frame.block(schema)._replace(labels=labels), self._memory_bytes())
        ordered = replace(rows, block=ordered_if_repeated(rows.block))
        [model] = train_models(ordered, schema, [training])
        self.model_: Model = with_decision(model, decision, rows)
        return self

    @property
    def feature_importances_(self) -> Floats:
        """How much each column of X matters. They add up to 1, or are all 0 if none does."""
        check_is_fitted(self)
        return column_importances(self.model_)

    def predict(self, X: Any) -> NDArray[Any]:  # noqa: N803
        labels = self._predictions(X)[0]
        return np.asarray(self.classes_[labels])

    def predict_proba(self, X: Any) -> Floats:  # noqa: N803
        """Return each row's probabilities, with a column for each of `classes_`."""
        return self._predictions(X)[1]

    def show(self) -> str:
        """Return the rules, as `mrtool classify show` prints them."""
        check_is_fitted(self)
        return model_text(self.model_, "table")

    def save(self, path: PathLike) -> None:
        """Write the model file that the commands read."""
        check_is_fitted(self)
        write_file(str(path), model_json(self.model_))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def _memory_bytes(self) -> int:
        return Settings.from_options(memory=self.memory).memory_bytes

    def _training_options(self) -> TrainingOptions:
        keywords = {
            one.name: getattr(self, _PARAMETER_NAMES.get(one.name, one.name))
            for one in TrainingOptions.options()
        }
        if isinstance(self.random_state, np.random.RandomState):
            keywords["seed"] = self.random_state.randint(2**31)
        return TrainingOptions.from_options(**keywords)

    def _repeated_rows(self, sample_weight: Any, labels: Ints) -> Longs:
        """Return the rows' positions, each as often as its weight says and memory allows."""
        weights = checked_weights(sample_weight, len(labels))
        fitting_rows = self._memory_bytes() // (_BYTES_PER_CELL * (self.n_features_in_ + 1))
        max_rows = max(len(labels), min(fitting_rows, _MAX_REPEATED_ROWS))
        return np.repeat(np.arange(len(labels)), repeats_for(weights, labels, max_rows))

    def _predictions(self, data: Any) -> tuple[Ints, Floats]:
        """Return each row's class, as a position in `classes_`, and its probabilities."""
        check_is_fitted(self)
        frame = FeatureFrame(data, self)
        validate_data(self, data, reset=False, skip_check_array=True)
        predictor = Predictor(self.model_, explains=False)
        block = frame.block(self.model_.schema)
        slices = [one for _, one in predictor.predict(block, self._memory_bytes())]
        return (
            np.concatenate([one.labels[one.outcomes] for one in slices]),
            np.concatenate([one.probabilities[one.outcomes] for one in slices]),
        )
