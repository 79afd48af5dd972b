"""The condition of `--rows`, which is SQL's WHERE, evaluated on whole columns.

sqlglot parses it, and `_Translator` turns the syntax tree into terms. They are plain data, so a
worker needs no sqlglot. A column is read as its use asks: as numbers in `code > 5`, and as text in
`code like '5%'`. Arrow's nulls give SQL's three-valued logic.
"""

import functools
import logging
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from mrtool.dataset.items import Names
from mrtool.dataset.plan import Kind
from mrtool.engine.arrays import Array, from_numpy, to_numpy
from mrtool.errors import UsageError
from mrtool.readers.cells.dates import parse_dates
from mrtool.readers.sniff.roles import NoColumnError, find_column, join_names

TEXT, NUMBER, TIME, CLOCK, FLAG = Kind.TEXT, Kind.NUMBER, Kind.TIME, Kind.CLOCK, Kind.FLAG

_MAX_DEPTH = 100
_MAX_QUOTED = 80  # characters of the condition in an error
_MAX_PATTERN_LENGTH = 1000  # Arrow cannot compile a huge pattern
_MAX_EXACT_WHOLE = 2**53
_NUMBER = r" *[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)? *"
_ZERO, _SECONDS_PER_DAY = from_numpy(np.array([0.0, 86_400.0]))
_NULL_NUMBER = pa.nulls(1, pa.float64())[0]
_TOO_DEEP = "--rows is nested too deeply; write a simpler condition"
_EXAMPLE = "write a condition such as price > 0 and country = 'France'"
_SPELLINGS = {
    TEXT: "text; write text in single quotes",
    NUMBER: "a number; write a number as 1234.5, and a date in single quotes as '2024-05-01'",
    TIME: "a date; write a date as '2024-05-01' or '2024-05-01 08:30'",
    CLOCK: "a time of day; write a time as '08:30'",
}


def _divide(left: Any, right: Any) -> Any:
    return pc.divide(left, pc.if_else(pc.equal(right, _ZERO), _NULL_NUMBER, right))


def _remainder(left: Any, right: Any) -> Any:
    return pc.subtract(left, pc.multiply(pc.trunc(_divide(left, right)), right))


def _midnight(seconds: Any) -> Any:
    return pc.multiply(pc.floor(pc.divide(seconds, _SECONDS_PER_DAY)), _SECONDS_PER_DAY)


def _date_part(function: Callable[..., Any], **options: Any) -> Callable[[Any], Any]:
    return lambda time: function(pc.floor(time).cast("int64").cast("timestamp[s]"), **options)


def _is_in(values: Any, choices: Array) -> Any:
    if values.type == pa.float64():
        values = pc.add(values, _ZERO)  # this makes 0 of -0, which Arrow's sets tell apart
    return pc.if_else(pc.is_valid(values), pc.is_in(values, choices), pa.nulls(1, pa.bool_())[0])


# By sqlglot's name: the kinds of the arguments, the kind of the result, and the function.
_FUNCTIONS: dict[str, tuple[list[Kind], Kind, Callable[..., Any]]] = {
    "not": ([FLAG], FLAG, pc.invert),
    "add": ([NUMBER, NUMBER], NUMBER, pc.add),
    "sub": ([NUMBER, NUMBER], NUMBER, pc.subtract),
    "mul": ([NUMBER, NUMBER], NUMBER, pc.multiply),
    "div": ([NUMBER, NUMBER], NUMBER, _divide),
    "mod": ([NUMBER, NUMBER], NUMBER, _remainder),
    "neg": ([NUMBER], NUMBER, pc.negate),
    "abs": ([NUMBER], NUMBER, pc.abs),
    "lower": ([TEXT], TEXT, pc.utf8_lower),
    "upper": ([TEXT], TEXT, pc.utf8_upper),
    "trim": ([TEXT], TEXT, pc.utf8_trim_whitespace),
    "length": ([TEXT], NUMBER, pc.utf8_length),
    "date": ([TIME], TIME, _midnight),
    "timestamp": ([TIME], TIME, lambda time: time),
    "year": ([TIME], NUMBER, _date_part(pc.year)),
    "month": ([TIME], NUMBER, _date_part(pc.month)),
    "day": ([TIME], NUMBER, _date_part(pc.day)),
    "hour": ([TIME], NUMBER, _date_part(pc.hour)),
    "dayofweek": ([TIME], NUMBER, _date_part(pc.day_of_week, week_start=7)),  # Sunday is 0
}
_COMPARISONS = {
    "eq": pc.equal,
    "neq": pc.not_equal,
    "lt": pc.less,
    "lte": pc.less_equal,
    "gt": pc.greater,
    "gte": pc.greater_equal,
}
_OPERATIONS: dict[str, Callable[..., Any]] = {
    **{name: function for name, (_, _, function) in _FUNCTIONS.items()},
    **_COMPARISONS,
    "and": lambda *flags: functools.reduce(pc.and_kleene, flags),
    "or": lambda *flags: functools.reduce(pc.or_kleene, flags),
    "in": _is_in,
    "is null": pc.is_null,
    "like": lambda text, pattern: pc.match_substring_regex(text, pattern.as_py()),
    "coalesce": pc.coalesce,
    "if": pc.if_else,
    "number": lambda flag: flag,  # `_evaluate` casts each result to its kind
}


class FilterColumns(Protocol):
    """The cells of some rows."""

    def read(self, column: str, kind: Kind) -> Array:
        """Return a column, with null for each cell that is missing or not of that kind.

        TEXT is large_string, which may be dictionary-encoded. The other kinds are float64.
        """


@dataclass(frozen=True)
class _Term:
    """A column, a literal, a list of literals, or one of `_OPERATIONS` on other terms."""

    name: str
    kind: Kind
    arguments: tuple["_Term", ...] = ()
    value: Any = None
    """A column's name, a literal as it was written, a date's seconds, or a tuple of literals."""

    @functools.cached_property
    def reads(self) -> frozenset[tuple[str, Kind]]:
        """Return the columns in this term, each with the kind that it is read as."""
        if self.name == "column":
            return frozenset([(self.value, self.kind)])
        return frozenset(read for argument in self.arguments for read in argument.reads)


@dataclass(frozen=True)
class RowFilter:
    """A condition on rows, which has been checked against the columns of an input."""

    term: _Term
    strings: frozenset[str]
    """The condition's string literals."""

    @classmethod
    def parse(cls, condition: str, source: str, kinds: Mapping[str, Kind]) -> "RowFilter":
        """Return the filter for an input with these columns. `source` names it in errors."""
        tree = _parse_sql(condition)
        term = _convert(_Translator(source, kinds).translate(tree, 0), FLAG)
        return cls(term, frozenset(node.name for node in tree.walk() if node.is_string))

    @property
    def columns(self) -> Mapping[str, frozenset[Kind]]:
        """Return the columns that it reads, each with the kinds that it is read as."""
        reads = sorted(self.term.reads)
        return {name: frozenset(kind for one, kind in reads if one == name) for name, _ in reads}

    def matches(self, cells: FilterColumns, rows: int) -> NDArray[np.bool_]:
        """Tell for each row whether the condition is true, rather than false or unknown."""
        result = _evaluate(self.term, {read: cells.read(*read) for read in self.term.reads})
        if isinstance(result, pa.Scalar):
            return np.full(rows, bool(result.as_py()))
        return to_numpy(pc.and_kleene(result, result.is_valid()).cast(pa.uint8())).astype(bool)


def _evaluate(term: _Term, columns: Mapping[tuple[str, Kind], Array]) -> Any:
    """Return a term's values as an Arrow array, or as a scalar if it has no column."""
    if len(term.reads) == 1:
        (read,) = term.reads
        column = columns[read]
        if pa.types.is_dictionary(column.type):
            words = pa.concat_arrays([column.dictionary, pa.nulls(1, column.dictionary.type)])
            missing = from_numpy(np.array([len(words) - 1], np.int64))[0]
            positions = pc.coalesce(column.indices.cast(pa.int64()), missing)
            return _evaluate(term, {read: words}).take(positions)
    if term.name == "column":
        return columns[term.value, term.kind]
    if term.name == "null":
        return pa.nulls(1, pa.large_string())[0] if term.kind == TEXT else _NULL_NUMBER
    if term.name == "literal":
        return _to_array([term.value], term.kind)[0]
    if term.name == "list":
        return _to_array(term.value, term.kind)
    result = _OPERATIONS[term.name](*[_evaluate(one, columns) for one in term.arguments])
    return result.cast(pa.float64()) if term.kind == NUMBER else result


def _to_array(values: Sequence[Any], kind: Kind) -> Array:
    if kind == TEXT:
        return Names.from_iterable(value.encode() for value in values).to_arrow()
    return from_numpy(np.array([float(value) for value in values]) + 0.0)


def _parse_sql(condition: str) -> Any:
    """Return sqlglot's tree. SQLite's dialect has all three ways to quote a name."""
    import sqlglot

    text = re.sub(r"(?i)^\s*where\b", "", condition).encode(errors="replace").decode()
    logger = logging.getLogger("sqlglot")
    was_disabled, logger.disabled = logger.disabled, True
    try:
        trees = sqlglot.Dialect.get_or_raise("sqlite").parse_into(sqlglot.exp.Condition, text)
    except Exception as error:  # a function with the wrong arguments can raise any type
        if RecursionError in (type(error), type(error.__cause__)):
            raise UsageError(_TOO_DEEP) from None
        places = [
            f" near {one['highlight'][:_MAX_QUOTED]}" for one in getattr(error, "errors", [])[:1]
        ]
        cause = "".join(places) or ", perhaps for a quote that is not closed"
        raise UsageError(f"--rows is not valid SQL{cause}; {_EXAMPLE}") from None
    finally:
        logger.disabled = was_disabled
    trees = [tree for tree in trees if tree is not None]
    if len(trees) != 1:
        raise UsageError(f"--rows takes one condition, with no semicolon; {_EXAMPLE}")
    return trees[0]


@dataclass(frozen=True)
class _Translator:
    """This turns sqlglot's nodes into terms, for an input with the given columns."""

    source: str
    kinds: Mapping[str, Kind]

    def translate(self, node: Any, depth: int) -> _Term:
        if depth > _MAX_DEPTH:
            raise UsageError(_TOO_DEEP)
        name, children = node.key, list(node.iter_expressions())
        match name:
            case "column":
                return self._column(".".join(part.name for part in node.parts))
            case "literal":
                term = _Term("literal", TEXT, value=node.name)
                return term if node.is_string else _convert(term, NUMBER)
            case "neg" if node.this.key == "literal" and node.this.is_number:
                return _convert(_Term("literal", TEXT, value=f"-{node.this.name}"), NUMBER)
            case "boolean":
                return _Term("literal", NUMBER, value="1" if node.this else "0")
            case "null":
                return _Term("null", TEXT)
            case "and" | "or":
                children = list(node.flatten())
            case "cast" if node.is_type("date", "timestamp", "datetime"):
                name, children = "date" if node.is_type("date") else "timestamp", [node.this]
            case "extract" if node.name.lower() in ("year", "month", "day", "hour", "dow"):
                name, children = node.name.lower().replace("dow", "dayofweek"), [node.expression]
        is_known = name in _OPERATIONS or name in ("paren", "between", "is", "ilike")
        if is_known and not any(map(node.args.get, ("position", "symmetric", "field"))):
            result = _apply(name, [self.translate(child, depth + 1) for child in children])
            if result:
                return _Term("not", FLAG, (result,)) if node.args.get("negate") else result
        raise UsageError(f"--rows does not support {_describe(node)}; {_EXAMPLE}")

    def _column(self, wanted: str) -> _Term:
        names = list(self.kinds)
        try:
            if wanted.isdecimal() and wanted not in names:  # "2" is not meant as a position
                raise NoColumnError(self.source, wanted, "--rows", join_names(names))
            name = find_column(self.source, names, wanted, "--rows")
        except NoColumnError as error:
            raise UsageError(f"{error}, or put text in single quotes: '{wanted}'") from None
        if self.kinds[name] == Kind.LIST:
            raise UsageError(f"--rows cannot test {name}, which holds lists; test another column")
        return _Term("column", self.kinds[name], value=name)


def _describe(node: Any) -> str:
    try:
        return str(node.sql(unsupported_level="IGNORE")[:_MAX_QUOTED])
    except RecursionError:
        return str(node.key.upper())


def _apply(name: str, terms: list[_Term]) -> _Term | None:
    """Return the term for an operator or function, or None if it cannot take these arguments."""
    match name, terms:
        case "paren", [term]:
            return term
        case (("and" | "or"), _):
            return _Term(name, FLAG, tuple(_convert(term, FLAG) for term in terms))
        case _, [left, right] if name in _COMPARISONS:
            return _compare(name, left, right)
        case "between", [term, low, high]:
            return _Term("and", FLAG, (_compare("gte", term, low), _compare("lte", term, high)))
        case "in", [term, *choices] if choices:
            return _membership(term, choices)
        case "is", [term, _Term("null")]:
            is_column = term.name == "column"
            return _Term("is null", FLAG, (_convert(term, TEXT) if is_column else term,))
        case "is", [term, _Term("literal", Kind.NUMBER, value="0" | "1") as truth]:
            is_same = _compare("eq", _convert(term, FLAG), truth)
            return _Term("coalesce", FLAG, (is_same, _convert(replace(truth, value="0"), FLAG)))
        case (("like" | "ilike"), [term, _Term("literal", value=str(pattern))]):
            flags = "(?si)" if name == "ilike" else "(?s)"
            regex = re.escape(pattern).replace("%", ".*").replace("_", ".")
            arguments = (_convert(term, TEXT), _Term("literal", TEXT, value=f"{flags}^{regex}$"))
            return _Term("like", FLAG, arguments) if len(pattern) <= _MAX_PATTERN_LENGTH else None
        case "coalesce", [_, *_]:
            return _convert(_Term(name, TEXT, tuple(terms)), _common_kind(terms))
        case "hour", [_Term(kind=Kind.CLOCK)]:
            return _Term(name, NUMBER, tuple(terms))
    if name in _FUNCTIONS and len(terms) == len(_FUNCTIONS[name][0]):
        kinds, result, _ = _FUNCTIONS[name]
        return _Term(name, result, tuple(map(_convert, terms, kinds)))
    return None


def _compare(name: str, left: _Term, right: _Term) -> _Term:
    kind = _common_kind([left, right])
    if kind == TEXT and name not in ("eq", "neq") and (_is_date(left) or _is_date(right)):
        kind = TIME  # since an order of texts would look right, and be wrong
        if number := next((one for one in (left, right) if one.kind == NUMBER), None):
            raise UsageError(
                f"--rows compares a date with {number.value}, which holds numbers; "
                "write the date as such a number, or export that column as dates"
            )
    test = _Term(name, FLAG, (_convert(left, kind), _convert(right, kind)))
    if kind == NUMBER and (_needs_digits(left, right) or _needs_digits(right, left)):
        is_negative = any(one.name == "literal" and float(one.value) < 0 for one in (left, right))
        sides = (right, left) if is_negative else (left, right)
        by_digits = _Term(name, FLAG, tuple(_convert(side, TEXT) for side in sides))
        return _Term("if", FLAG, (replace(test, name="eq"), by_digits, test))
    return test


def _is_date(term: _Term) -> bool:
    return term.name == "literal" and bool(re.match(r"\d{4}-\d\d-\d\d", str(term.value)))


def _needs_digits(column: _Term, number: _Term) -> bool:
    """Tell whether a column meets a whole number so large that only its text can break a tie."""
    is_whole = number.name == "literal" and re.fullmatch("-?[0-9]+", str(number.value))
    return bool(
        column.name == "column" and is_whole and abs(float(number.value)) >= _MAX_EXACT_WHOLE
    )


def _membership(term: _Term, choices: list[_Term]) -> _Term:
    """Return the term for IN. Literals are looked up in one list for each kind."""
    tests = []
    lists: dict[Kind, list[Any]] = {}
    for choice in choices:
        if choice.name == "literal":
            kind = TEXT if _needs_digits(term, choice) else _common_kind([term, choice])
            lists.setdefault(kind, []).append(_convert(choice, kind).value)
        else:
            tests.append(_compare("eq", term, choice))
    for kind, values in lists.items():
        listed = _Term("list", kind, value=tuple(values))
        tests.append(_Term("in", FLAG, (_convert(term, kind), listed)))
    return _Term("or", FLAG, tuple(tests))


def _common_kind(terms: list[_Term]) -> Kind:
    """Return the kind that terms are compared as. Columns and strings give way to other terms."""
    strings = [term.value for term in terms if term.name == "literal" and term.kind == TEXT]
    kinds = {term.kind for term in terms if term.name not in ("literal", "null")}
    for term in terms:
        if term.name != "column" and term.kind != TEXT:
            return NUMBER if term.kind == FLAG else term.kind
    if kinds and kinds <= {NUMBER, FLAG}:
        return NUMBER if all(re.fullmatch(_NUMBER, string) for string in strings) else TEXT
    return kinds.pop() if len(kinds) == 1 else TEXT


def _convert(term: _Term, kind: Kind) -> _Term:
    """Return a term that gives the values of another as some kind."""
    is_computed_flag = term.kind == FLAG and term.name != "column"
    if is_computed_flag and kind in (FLAG, NUMBER):
        return term if kind == FLAG else _Term("number", NUMBER, (term,))
    if kind == FLAG:
        return _Term("neq", FLAG, (_convert(term, NUMBER), _Term("literal", NUMBER, value="0")))
    if term.name == "coalesce":
        return _Term(term.name, kind, tuple(_convert(one, kind) for one in term.arguments))
    if term.kind == kind or term.name == "null":
        return replace(term, kind=kind)
    if term.name == "column" and (kind != NUMBER or term.kind not in (TIME, CLOCK)):
        return replace(term, kind=kind)
    if term.name == "literal" and isinstance(term.value, str):
        if kind == TEXT or (kind == NUMBER and re.fullmatch(_NUMBER, term.value)):
            return replace(term, kind=kind)
        dates = parse_dates(Names.from_iterable([term.value.encode()]))
        readings = {TIME: [dates.day_first, dates.month_first], CLOCK: [dates.clock]}.get(kind, [])
        seconds = {float(reading[0]) for reading in readings if not np.isnan(reading[0])}
        if len(seconds) == 1:
            return _Term("literal", kind, value=seconds.pop())
        if seconds:
            raise UsageError(f"--rows cannot tell day from month in {term.value}; write 2024-05-01")
    what = term.value[:_MAX_QUOTED] if isinstance(term.value, str) else f"a {term.kind} value"
    raise UsageError(f"--rows cannot use {what or 'empty text'} as {_SPELLINGS[kind]}")
