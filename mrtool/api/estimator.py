"""The classifiers as a scikit-learn estimator. Its rows are in memory, so it starts no runner."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from mrtool.api.frames import FeatureFrame
from mrtool.classifier.costs import cost_matrix
from mrtool.classifier.data.rows import HeldRows
from mrtool.classifier.data.schema import MOST_CLASSES, FeatureSchema
from mrtool.classifier.model import Model
from mrtool.classifier.model_file import model_json
from mrtool.classifier.predict import Predictor
from mrtool.classifier.train import learn_all
from mrtool.engine import Settings
from mrtool.errors import InputError
from mrtool.jit import Floats, Ints, compile_missing
from mrtool.options.training import Learning, TrainingOptions
from mrtool.output.destination import Destination
from mrtool.output.writers.model import model_text
from mrtool.readers.prepare import PathLike
from mrtool.readers.to_text import cell_text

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

_RENAMED = {"predict": "prediction", "seed": "random_state"}


class RuleClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Readable rules, learnt from an array or a data frame as it is: text, numbers and gaps.

    The parameters are the options of `mrtool classify train`. `--predict` is `prediction`, and
    `--seed` is `random_state`. `costs` is `{actual: {predicted: cost}}`.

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
        costs: dict[Any, dict[Any, float]] | None = None,
        memory: int | str | None = None,
        random_state: int | None = 0,
    ) -> None:
        self.learner, self.support, self.confidence = learner, support, confidence
        self.rank, self.match, self.prediction = rank, match, prediction
        self.max_length, self.rules, self.costs = max_length, rules, costs
        self.memory, self.random_state = memory, random_state

    def fit(self, X: Any, y: Any) -> Self:  # noqa: N803
        options = {
            name: getattr(self, _RENAMED.get(name, name)) for name in Learning.__annotations__
        }
        if isinstance(options["seed"], np.random.RandomState):
            options["seed"] = options["seed"].randint(2**31)
        training, label = (
            TrainingOptions.from_options(**options),
            getattr(y, "name", None) or "class",
        )
        validate_data(self, X, y, skip_check_array=True)
        frame, y = FeatureFrame(X, self), column_or_1d(y, warn=True)
        check_consistent_length(frame.columns[0], y)
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        if len(self.classes_) > MOST_CLASSES:
            raise InputError(f"y has {len(self.classes_):,} classes; give up to {MOST_CLASSES:,}")
        compile_missing()
        names = getattr(self, "feature_names_in_", [f"x{n}" for n in range(len(frame.columns))])
        classes = tuple(map(cell_text, self.classes_.tolist()))
        heading = FeatureSchema(frame.features(names), str(label), classes)
        block = frame.block(heading)._replace(labels=labels.astype(np.int32))
        self.model_: Model = learn_all(HeldRows(block, self._memory_bytes()), heading, [training])[
            0
        ]
        return self

    def predict(self, X: Any) -> NDArray[Any]:  # noqa: N803
        labels = self._predictions(X)[0]
        return np.asarray(self.classes_[labels])

    def predict_proba(self, X: Any) -> Floats:  # noqa: N803
        """A column for each of `classes_`."""
        return self._predictions(X)[1]

    def show(self) -> str:
        """The rules, as `mrtool classify show` prints them."""
        check_is_fitted(self)
        return model_text(self.model_, "table")

    def save(self, path: PathLike) -> None:
        """Write the model file that the commands read."""
        check_is_fitted(self)
        with Destination(str(path)) as destination:
            destination.write([model_json(self.model_)])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def _memory_bytes(self) -> int:
        return Settings.from_options(memory=self.memory).memory_bytes

    def _predictions(self, data: Any) -> tuple[Ints, Floats]:
        check_is_fitted(self)
        frame, heading = FeatureFrame(data, self), self.model_.heading
        validate_data(self, data, reset=False, skip_check_array=True)
        costs = None
        if self.costs is not None:
            named = {
                cell_text(a): {cell_text(p): x for p, x in row.items()}
                for a, row in self.costs.items()
            }
            costs = cost_matrix(named, heading.classes)
        predictor = Predictor(self.model_, costs, explains=False)
        pieces = [
            found for _, found in predictor.predict(frame.block(heading), self._memory_bytes())
        ]
        return (
            np.concatenate([found.labels[found.outcomes] for found in pieces]),
            np.concatenate([found.probabilities[found.outcomes] for found in pieces]),
        )
