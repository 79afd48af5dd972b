"""What the descriptions of clusters and of jobs share."""

import difflib
from typing import Annotated, Any, ClassVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator
from pydantic.alias_generators import to_camel

LARGEST = 1e24


def _no_flag(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("it should be a number")
    return value


_Number = BeforeValidator(_no_flag)
Amount = Annotated[float, _Number, Field(ge=0, le=LARGEST)]
Rate = Annotated[float, _Number, Field(ge=1e-6, le=LARGEST)]
Share = Annotated[float, _Number, Field(ge=0, le=1)]
Part = Annotated[float, _Number, Field(gt=0, le=1)]
Seconds = Annotated[float, _Number, Field(ge=0, le=1e9)]
Count = Annotated[int, _Number, Field(ge=1, le=10**9)]
Whole = Annotated[int, _Number, Field(ge=0, le=10**9)]


class Spec(BaseModel):
    """Fields are spelt in camel case in a file."""

    model_config = ConfigDict(alias_generator=to_camel, frozen=True, allow_inf_nan=False)
    IGNORED: ClassVar[tuple[str, ...]] = ()
    """Keys of the original program that mean nothing here."""

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        if isinstance(given, dict):
            known = [*map(to_camel, cls.model_fields), *cls.IGNORED]
            for key in (key for key in given if key not in known):
                raise ValueError(f"the key {key} is not known; {nearest(str(key), known)}")
        return given


def nearest(key: str, known: list[str]) -> str:
    spellings = {name.lower(): name for name in reversed(known)}
    (close,) = difflib.get_close_matches(key.lower(), spellings, 1, 0)
    return f"the nearest is {spellings[close]}"
