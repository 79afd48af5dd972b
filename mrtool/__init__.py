"""Exact association rules and readable rule classifiers, on a file-streaming MapReduce engine.

Each command is a function here. `mrtool.RuleClassifier` is an estimator for scikit-learn.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from mrtool.errors import GateError, InputError, LimitError, MrtoolError, RunError, UsageError
from mrtool.version import __version__

if TYPE_CHECKING:
    from mrtool.api.calibrate import calibrate
    from mrtool.api.estimator import RuleClassifier as RuleClassifier
    from mrtool.api.evaluate import Evaluation, evaluate
    from mrtool.api.init import generate, init
    from mrtool.api.mine import estimate, mine
    from mrtool.api.predict import Model, load_model, predict, show
    from mrtool.api.recommend import recommend
    from mrtool.api.result import Result
    from mrtool.api.simulate import simulate
    from mrtool.api.train import train, update
    from mrtool.mining.mrapriori.intersection import intersect

__all__ = [
    "Evaluation",
    "GateError",
    "InputError",
    "LimitError",
    "Model",
    "MrtoolError",
    "Result",
    "RunError",
    "UsageError",
    "__version__",
    "calibrate",
    "estimate",
    "evaluate",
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


_MODULES = {
    "calibrate": "mrtool.api.calibrate",
    "Evaluation": "mrtool.api.evaluate",
    "evaluate": "mrtool.api.evaluate",
    "generate": "mrtool.api.init",
    "init": "mrtool.api.init",
    "estimate": "mrtool.api.mine",
    "mine": "mrtool.api.mine",
    "Model": "mrtool.api.predict",
    "load_model": "mrtool.api.predict",
    "predict": "mrtool.api.predict",
    "show": "mrtool.api.predict",
    "recommend": "mrtool.api.recommend",
    "Result": "mrtool.api.result",
    "simulate": "mrtool.api.simulate",
    "train": "mrtool.api.train",
    "update": "mrtool.api.train",
    "intersect": "mrtool.mining.mrapriori.intersection",
}


def __getattr__(name: str) -> object:
    # The API loads NumPy and PyArrow, which `mrtool --help` has no use for.
    if name == "RuleClassifier":  # not in __all__, since it needs scikit-learn
        return import_module("mrtool.api.estimator").RuleClassifier
    if name in __all__:
        return getattr(import_module(_MODULES[name]), name)
    raise AttributeError(f"module 'mrtool' has no attribute {name!r}")


def __dir__() -> list[str]:
    # help() gets every name that is listed, and RuleClassifier would import scikit-learn.
    return list(__all__)
