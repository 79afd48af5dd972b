"""The commands as Python functions. Options keep their command-line names."""

from importlib import import_module
from typing import TYPE_CHECKING

from mrtool.api.datasets import generate, init
from mrtool.api.mining import estimate, mine
from mrtool.api.recommending import recommend
from mrtool.api.result import Result
from mrtool.mining.levelwise.intersection import intersect

if TYPE_CHECKING:
    from mrtool.api.calibrating import calibrate
    from mrtool.api.evaluating import Evaluation, evaluate
    from mrtool.api.predicting import Model, load_model, predict, show
    from mrtool.api.simulating import simulate
    from mrtool.api.training import train, update

__all__ = [
    "Evaluation",
    "Model",
    "Result",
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
# Loading these would add to the start of every run of `mine`.
_LAZY = {
    "calibrating": ("calibrate",),
    "evaluating": ("Evaluation", "evaluate"),
    "predicting": ("Model", "load_model", "predict", "show"),
    "simulating": ("simulate",),
    "training": ("train", "update"),
}


def __getattr__(name: str) -> object:
    for module, names in _LAZY.items():
        if name in names:
            return getattr(import_module(f"mrtool.api.{module}"), name)
    raise AttributeError(f"module 'mrtool.api' has no attribute {name!r}")
