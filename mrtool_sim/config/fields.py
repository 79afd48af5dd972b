"""The base class and the types of numbers that the models of clusters and jobs share."""

import difflib
from typing import Annotated, Any, ClassVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator
from pydantic.alias_generators import to_camel

MAX_AMOUNT = 1e24


def _refuse_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("it should be a number")
    return value


_NOT_BOOLEAN = BeforeValidator(_refuse_boolean)
Amount = Annotated[float, _NOT_BOOLEAN, Field(ge=0, le=MAX_AMOUNT)]
PositiveAmount = Annotated[float, _NOT_BOOLEAN, Field(ge=1e-6, le=MAX_AMOUNT)]
Share = Annotated[float, _NOT_BOOLEAN, Field(ge=0, le=1)]
PositiveShare = Annotated[float, _NOT_BOOLEAN, Field(gt=0, le=1)]
Duration = Annotated[float, _NOT_BOOLEAN, Field(ge=0, le=1e9)]
Count = Annotated[int, _NOT_BOOLEAN, Field(ge=0, le=10**9)]
PositiveCount = Annotated[int, _NOT_BOOLEAN, Field(ge=1, le=10**9)]


class ConfigModel(BaseModel):
    """This is the base of every object in a cluster's or a job's file.

    A field's name, in camel case, is its key in the file, so renaming one changes the format.
    docs/reference/simulator-files.md describes the keys. An unknown key is refused.
    """

    model_config = ConfigDict(alias_generator=to_camel, frozen=True, allow_inf_nan=False)
    IGNORED_KEYS: ClassVar[tuple[str, ...]] = ()
    """These keys of the original MRSim are accepted, and mean nothing here."""

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        if isinstance(given, dict):
            known = [*map(to_camel, cls.model_fields), *cls.IGNORED_KEYS]
            for key in given:
                if key not in known:
                    nearest = nearest_key(str(key), known)
                    raise ValueError(f"the key {key} is not known; the nearest is {nearest}")
        return given


def nearest_key(key: str, known: list[str]) -> str:
    """Return the known key that is spelt most like `key`, whatever the case.

    >>> nearest_key("iosortmg", ["ioSortFactor", "ioSortMb"])
    'ioSortMb'
    """
    # Of keys that differ only in case, the first is the one to suggest.
    spellings = {name.lower(): name for name in reversed(known)}
    (nearest,) = difflib.get_close_matches(key.lower(), spellings, n=1, cutoff=0)
    return spellings[nearest]
