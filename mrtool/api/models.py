"""What the commands that take a saved model share."""

import hashlib
import os

from mrtool.classifier.model import STORE_SUFFIX, Model
from mrtool.classifier.model_file import model_json, read_model
from mrtool.engine.storage.files import FileSystem
from mrtool.readers.inputs import PathLike


def load_model(model: PathLike | Model, files: FileSystem | None = None) -> Model:
    """Read the file that `train` wrote. A Model is returned as it is."""
    return model if isinstance(model, Model) else read_model(os.fspath(model), files)


def paths_with_stores(*inputs: object) -> list[str]:
    """Return the paths among some inputs, and that of the store which may lie beside each."""
    paths = [os.fspath(one) for one in inputs if isinstance(one, str | os.PathLike)]
    return paths + [path + STORE_SUFFIX for path in paths]


def model_digest(model: Model) -> str:
    """Return a hash by which a checkpoint can tell that it has the same model."""
    return hashlib.sha256(model_json(model)).hexdigest()
