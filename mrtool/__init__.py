"""Exact association rules and readable rule classifiers, on a file-streaming MapReduce engine.

Each command is a function here. `mrtool.RuleClassifier` is an estimator for scikit-learn.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from mrtool.errors import GateError, InputError, LimitError, MrtoolError, RunError, UsageError
from mrtool.version import __version__

if TYPE_CHECKING:
    from mrtool.api import (
        Evaluation,
        Model,
        Result,
        calibrate,
        estimate,
        evaluate,
        generate,
        init,
        intersect,
        load_model,
        mine,
        predict,
        recommend,
        show,
        simulate,
        train,
        update,
    )
    from mrtool.api.estimator import RuleClassifier as RuleClassifier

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


def __getattr__(name: str) -> object:
    # The API loads NumPy and PyArrow, which `mrtool --help` has no use for.
    if name == "RuleClassifier":  # not in __all__, since it needs scikit-learn
        return import_module("mrtool.api.estimator").RuleClassifier
    if name in __all__:
        return getattr(import_module("mrtool.api"), name)
    raise AttributeError(f"module 'mrtool' has no attribute {name!r}")


def __dir__() -> list[str]:
    # help() gets every name that is listed, and RuleClassifier would import scikit-learn.
    return list(__all__)
