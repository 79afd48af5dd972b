"""Exact association rules and readable rule classifiers, on a file-streaming MapReduce engine.

Each command is a function here. `mrtool.RuleClassifier` is an estimator for scikit-learn.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from mrtool.errors import GateError, InputError, LimitError, MrtoolError, RunError, UsageError
from mrtool.version import __version__

if TYPE_CHECKING:
    from mrtool.api.calibrate import calibrate
    from mrtool.api.compare import compare
    from mrtool.api.estimator import RuleClassifier as RuleClassifier
    from mrtool.api.evaluate import evaluate
    from mrtool.api.explain import explain
    from mrtool.api.export import export
    from mrtool.api.generate import generate
    from mrtool.api.init import init
    from mrtool.api.mine import estimate, mine
    from mrtool.api.models import load_model
    from mrtool.api.predict import predict
    from mrtool.api.recommend import recommend
    from mrtool.api.result import Result
    from mrtool.api.rows import Changes, Explanations, Predictions, Suggestions
    from mrtool.api.show import show
    from mrtool.api.simulate import simulate
    from mrtool.api.train import train
    from mrtool.api.update import update
    from mrtool.classifier.model import Model
    from mrtool.evaluation.metrics import Evaluation
    from mrtool.mining.mrapriori.intersection import intersect
    from mrtool.mining.recommend.backtest import Backtest

# RuleClassifier is left out, since `import *` and help() would then need scikit-learn.
__all__ = [
    "Backtest",
    "Changes",
    "Evaluation",
    "Explanations",
    "GateError",
    "InputError",
    "LimitError",
    "Model",
    "MrtoolError",
    "Predictions",
    "Result",
    "RunError",
    "Suggestions",
    "UsageError",
    "__version__",
    "calibrate",
    "compare",
    "estimate",
    "evaluate",
    "explain",
    "export",
    "generate",
    "init",
    "intersect",
    "load_model",
    "mine",
    "predict",
    "recommend",
    "show",
    "simulate",
    "train",
    "update",
]

# Each module is imported when one of its names is first used. They load NumPy and PyArrow, which
# `mrtool --help` has no use for, and no command should wait for the code of the others.
_MODULES = {
    "Backtest": "mrtool.mining.recommend.backtest",
    "Changes": "mrtool.api.rows",
    "Evaluation": "mrtool.evaluation.metrics",
    "Explanations": "mrtool.api.rows",
    "Model": "mrtool.classifier.model",
    "Predictions": "mrtool.api.rows",
    "Result": "mrtool.api.result",
    "RuleClassifier": "mrtool.api.estimator",
    "Suggestions": "mrtool.api.rows",
    "calibrate": "mrtool.api.calibrate",
    "compare": "mrtool.api.compare",
    "estimate": "mrtool.api.mine",
    "evaluate": "mrtool.api.evaluate",
    "explain": "mrtool.api.explain",
    "export": "mrtool.api.export",
    "generate": "mrtool.api.generate",
    "init": "mrtool.api.init",
    "intersect": "mrtool.mining.mrapriori.intersection",
    "load_model": "mrtool.api.models",
    "mine": "mrtool.api.mine",
    "predict": "mrtool.api.predict",
    "recommend": "mrtool.api.recommend",
    "show": "mrtool.api.show",
    "simulate": "mrtool.api.simulate",
    "train": "mrtool.api.train",
    "update": "mrtool.api.update",
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module 'mrtool' has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)


def __dir__() -> list[str]:
    return list(__all__)
