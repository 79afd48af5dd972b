"""What the commands of classifiers share."""

import hashlib
import os
from collections.abc import Mapping
from pathlib import PurePath
from typing import Any

from mrtool.classifier.model import STORE_SUFFIX, Model
from mrtool.classifier.model_file import model_json, read_model
from mrtool.engine.storage.files import FileSystem
from mrtool.errors import UsageError
from mrtool.options.declare import flag_of
from mrtool.options.read import ONLY_FOR_BASKETS, ReadOptions
from mrtool.readers.inputs import Data, PathLike, input_paths


def table_options(keywords: Mapping[str, Any]) -> ReadOptions:
    """Return the reading options among a command's keywords, and refuse those for baskets."""
    options = ReadOptions.from_keywords(keywords)
    refused = [flag_of(name) for name in ONLY_FOR_BASKETS if options.is_set(name)]
    if options.layout not in (None, "table", "onehot"):
        refused.append(f"--layout {options.layout}")
    if refused:
        raise UsageError(
            f"a classifier reads a table, and bins its numbers itself; leave out {refused[0]}"
        )
    return options


def load_model(model: PathLike | Model, files: FileSystem | None = None) -> Model:
    """Read the file that `train` wrote. A Model is returned as it is."""
    return model if isinstance(model, Model) else read_model(os.fspath(model), files)


def paths_with_stores(*inputs: object) -> list[str]:
    """Return the paths among some inputs, and that of the store which may lie beside each."""
    paths = [os.fspath(one) for one in inputs if isinstance(one, str | os.PathLike)]
    return paths + [path + STORE_SUFFIX for path in paths]


def bare_name(data: Data) -> str | None:
    """Return the input's name for a model to keep, if it is a file or a folder on this machine.

    A model is passed around, so it holds no path. Nor does it hold any part of a URI or of a
    database's address, which could have a password anywhere.
    """
    paths = input_paths(data)
    if not paths or not (os.path.isfile(paths[0]) or os.path.isdir(paths[0])):
        return None
    name = os.fsencode(PurePath(paths[0]).name).decode(errors="replace")
    if name in ("", os.pardir):
        return None
    return f"{name} and {len(paths) - 1} more" if len(paths) > 1 else name


def model_digest(model: Model) -> str:
    """Return a hash by which a checkpoint can tell that it has the same model."""
    return hashlib.sha256(model_json(model)).hexdigest()
