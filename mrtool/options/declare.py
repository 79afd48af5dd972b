"""Declaring options as the fields of a dataclass.

>>> from mrtool.options.values import whole_number
>>> @dataclass(frozen=True)
... class TeaOptions(OptionGroup):
...     max_cups: int = option(whole_number(1), "The most cups to pour.", default=2)
>>> [one.flag for one in TeaOptions.options()]
['--max-cups']
>>> TeaOptions.from_options(max_cups=0)
Traceback (most recent call last):
mrtool.errors.UsageError: --max-cups must be a whole number of 1 or more, not 0
"""

import functools
import inspect
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, ClassVar, Self, TypeVar, cast

_Function = TypeVar("_Function", bound=Callable[..., Any])
_METADATA_KEY = "option"


def flag_of(name: str) -> str:
    """Return the command line's spelling of a keyword, such as `--min-count` for `min_count`."""
    return "--" + name.replace("_", "-")


def _unchanged(value: Any, flag: str) -> Any:
    return value


@dataclass(frozen=True)
class ValueType:
    """How an option's value is typed on the command line, and how it is checked."""

    metavar: str
    """The placeholder in the help, such as `N`. It is empty if the option takes no value."""
    parse: Callable[[Any, str], Any] = _unchanged
    """It gets the user's value and the flag, and returns the field's value or raises UsageError."""
    word_type: type = str
    """The command line converts its word to this type before `parse` sees it."""
    choices: tuple[str, ...] = ()
    """The words that shell completion offers."""
    is_path: bool = False
    is_repeatable: bool = False
    is_python_only: bool = False
    is_negatable: bool = False
    """Whether there is also a flag that starts with `--no-`."""


@dataclass(frozen=True)
class Option:
    """One option. Its `name` is the Python keyword, and `section` is its heading in the help."""

    name: str
    type: ValueType
    help: str
    default: Any = None
    section: str | None = None
    short_flag: str = ""
    is_required: bool = False

    @property
    def flag(self) -> str:
        return flag_of(self.name)

    @property
    def negated_flag(self) -> str:
        return flag_of(f"no_{self.name}")


def option(
    value_type: ValueType,
    help: str,
    *,
    default: Any = None,
    section: str | None = None,
    short_flag: str = "",
) -> Any:
    """Return a dataclass field that is an option. Its section is by default that of its group."""
    declared = Option("", value_type, help, default, section, short_flag)
    return field(default=default, metadata={_METADATA_KEY: declared})


@dataclass(frozen=True)
class OptionGroup:
    """The base of a dataclass of options. An instance holds values that have been checked.

    A field that is not made by `option` is no option, and only mrtool's own code sets it.
    """

    SECTION: ClassVar[str] = ""

    @classmethod
    def options(cls, *only: str, without: Collection[str] = ()) -> list[Option]:
        """Return the group's options in order: all of them, or `only` those with some names."""
        found = []
        for one in fields(cls):
            declared = one.metadata.get(_METADATA_KEY)
            if declared is None or one.name in without or (only and one.name not in only):
                continue
            section = cls.SECTION if declared.section is None else declared.section
            found.append(replace(declared, name=one.name, section=section))
        return found

    @classmethod
    def from_options(cls, **keywords: Any) -> Self:
        """Check values as a user gives them. None stands for an option's default."""
        options = {one.name: one for one in cls.options()}
        _refuse_unknown(keywords, options)
        values = {
            name: one.type.parse(keywords[name], one.flag)
            for name, one in options.items()
            if keywords.get(name) is not None
        }
        group = cls(**values)
        group.check()
        return group

    @classmethod
    def select(cls, keywords: Mapping[str, Any]) -> dict[str, Any]:
        """Return those of a command's keywords that belong to this group, still unchecked."""
        return {one.name: keywords[one.name] for one in cls.options() if one.name in keywords}

    @classmethod
    def from_keywords(cls, keywords: Mapping[str, Any]) -> Self:
        """Check this group's share of a command's keywords."""
        return cls.from_options(**cls.select(keywords))

    def is_set(self, name: str) -> bool:
        """Tell whether an option has a value other than its default."""
        return bool(getattr(self, name) != getattr(type(self), name))

    def check(self) -> None:
        """Raise UsageError if options that are each valid do not go together."""


def takes_options(*groups: type[OptionGroup]) -> Callable[[_Function], _Function]:
    """Say which options a function's `**keywords` are.

    Any other keyword is then a TypeError, and `help` and notebooks list the options.
    """

    def decorate(function: _Function) -> _Function:
        signature = inspect.signature(function)
        *own, _ = signature.parameters.values()
        parameters = {one.name: one for one in own}
        for one in (one for group in groups for one in group.options()):
            parameters.setdefault(
                one.name, inspect.Parameter(one.name, inspect.Parameter.KEYWORD_ONLY, default=None)
            )

        @functools.wraps(function)
        def checked(*arguments: Any, **keywords: Any) -> Any:
            _refuse_unknown(keywords, parameters)
            return function(*arguments, **keywords)

        checked.__signature__ = signature.replace(parameters=[*parameters.values()])  # type: ignore[attr-defined]
        return cast(_Function, checked)

    return decorate


def _refuse_unknown(keywords: Iterable[str], known: Collection[str]) -> None:
    unknown = [name for name in keywords if name not in known]
    if unknown:
        raise TypeError(f"{min(unknown)} is not an option; options keep their command-line names")
