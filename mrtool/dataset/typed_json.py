"""Reading JSON that is not trusted into records, by the annotations of their fields.

>>> parse(dict[str, tuple[int, ...] | None], {"sizes": [2, 3], "bins": None})
{'sizes': (2, 3), 'bins': None}
"""

from collections.abc import Mapping
from enum import Enum
from types import NoneType, UnionType
from typing import Any, get_args, get_origin, get_type_hints

_MAX_COUNT = 2**53 - 1


def parse(annotation: Any, value: Any) -> Any:
    """Return a JSON value as the annotated type, or raise TypeError or ValueError.

    A record is a dataclass or a named tuple, and its fields with defaults may be left out. Every
    `int` is a count, and so cannot be negative.
    """
    container, members = get_origin(annotation), get_args(annotation)
    if annotation is Any:
        return value
    if container is UnionType:
        (required,) = set(members) - {NoneType}
        return None if value is None else parse(required, value)
    if container in (tuple, frozenset):
        return container(parse(members[0], member) for member in parse(list, value))
    if container in (dict, Mapping):
        return {key: parse(members[1], member) for key, member in parse(dict, value).items()}
    if issubclass(annotation, Enum):
        return annotation(value)
    if types := get_type_hints(annotation):
        # The constructor refuses a field that is unknown.
        fields = parse(dict, value).items()
        return annotation(**{name: parse(types.get(name, Any), field) for name, field in fields})
    if type(value) is not annotation or (annotation is int and not 0 <= value <= _MAX_COUNT):
        raise TypeError(f"{value!r} is not a valid {annotation.__name__}")
    return value
