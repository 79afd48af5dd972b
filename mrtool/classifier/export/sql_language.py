"""The operations of an export in SQLite, DuckDB and PostgreSQL.

Definitions become the columns of a chain of common table expressions, the steps. Each is put in the
first step after those that it uses, and is carried on for as long as it is needed. So no expression
is deep, and no step is wider than it must be.
"""

import re
from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from mrtool.classifier.export.language import Case, Expression, Language, Operand, as_regex
from mrtool.dataset.values import BLANKS
from mrtool.errors import LimitError
from mrtool.readers.formats.connections import quote_name

MAX_CHAIN = 250
"""The most operands in a row, as in `a + b + c`. SQLite and DuckDB allow a depth of 1,000."""
_MAX_ARGUMENTS = 100  # SQLite allows 127
_NAME_OR_OTHER_TEXT = re.compile(r"""'[^']*'|"[^"]*"|--.*|(\w+)""")
_OPERATORS = {"+": "+", "and": "AND", "or": "OR"}
_TEMPLATES = {
    "-": "({} - {})",
    "*": "{} * {}",
    "/": "{} / {}",
    "equal": "{} = {}",
    "lessThan": "{} < {}",
    "lessOrEqual": "{} <= {}",
    "greaterThan": "{} > {}",
    "greaterOrEqual": "{} >= {}",
    "not": "NOT ({})",
    "isMissing": "{} IS NULL",
    "isNotMissing": "{} IS NOT NULL",
    "lowercase": "lower({})",
    "abs": "abs({})",
    "exp": "exp({})",
}
_CUTS = {
    "trim_start": "ltrim({text}, {characters})",
    "trim_end": "rtrim({text}, {characters})",
    "leading": "substr({text}, 1, length({text}) - length(ltrim({text}, {characters})))",
    "trailing": "substr({text}, length(rtrim({text}, {characters})) + 1)",
    "before": "substr({text}, 1, {find}({text} || {characters}, {characters}) - 1)",
    "after": "substr({text}, {find}({text} || {characters}, {characters}) + 1)",
}


class Dialect(NamedTuple):
    """How one database spells things."""

    max_columns: int
    fence: str
    """It ends a step, and keeps the planner from copying its expressions into all their uses."""
    double: str
    greatest: str
    character: str
    find: str
    is_text: str
    regex: str
    """It is empty where GLOB stands in for regular expressions."""


DIALECTS = {
    "sqlite": Dialect(
        2000, "LIMIT -1 OFFSET 0", "REAL", "max", "char", "instr", "typeof({}) = 'text'", ""
    ),
    "duckdb": Dialect(
        100_000,
        "",
        "DOUBLE",
        "greatest",
        "chr",
        "strpos",
        "(typeof({0}) = 'VARCHAR' OR typeof({0}) LIKE 'ENUM%')",
        "regexp_matches({}, {})",
    ),
    "postgres": Dialect(
        1600,
        "OFFSET 0",
        "float8",
        "greatest",
        "chr",
        "strpos",
        "pg_typeof({}) NOT IN ('int2', 'int4', 'int8', 'float4', 'float8', 'numeric', 'bool')",
        "{} ~ {}",
    ),
}


class _Definition(NamedTuple):
    step: int
    sql: str
    note: str


class SqlLanguage(Language):
    """A query that is being written. Its table has the alias `source`."""

    def __init__(self, dialect: str) -> None:
        super().__init__()
        self._dialect_name = dialect
        self._dialect = DIALECTS[dialect]
        self._definitions: dict[str, _Definition] = {}
        self._first_free_step = 1
        self._last_step = 0
        self._blanks: Expression | None = None

    def column(self, name: str) -> Expression:
        """Return a reference to a column of the table."""
        # Without the alias, SQLite would take the name of a column that is not there for a text.
        alias = self.new_name(name)
        self._definitions[alias] = _Definition(0, f"source.{quote_name(name)}", "")
        return Expression(alias)

    def query(self, table: str, results: Sequence[tuple[str, Expression]]) -> str:
        """Return the SELECT that gives some named results for each row of a table."""
        self._require_width(len(results))
        lines = ",\n  ".join(f"{sql} AS {quote_name(name)}" for name, sql in results)
        by_step: list[list[str]] = [[] for _ in range(self._last_step + 1)]
        for name, definition in self._definitions.items():
            by_step[definition.step].append(name)
        prefix = "stage" if "step" in table.lower() else "step"  # so that no step hides the table
        needed = self._names_in(lines)
        steps = []
        for step in reversed(range(len(by_step))):
            self._require_width(len(needed))
            own = [name for name in by_step[step] if name in needed]
            needed.difference_update(own)
            carried = [name for name in self._definitions if name in needed]
            source = f"{prefix}{step - 1}" if step else f"{table} AS source"
            steps.append(f"{prefix}{step} AS (\n{self._select(carried, own, source)}\n)")
            needed.update(*(self._names_in(self._definitions[name].sql) for name in own if step))
        chain = ", ".join(reversed(steps))
        last = f"{prefix}{self._last_step}"
        return f"SELECT\n  {lines}\nFROM (\nWITH {chain}\nSELECT * FROM {last}\n) AS scored\n"

    def define(
        self, hint: str, expression: Operand, *, is_text: bool = False, note: str = ""
    ) -> Expression:
        sql = self._sql(expression)
        steps = (self._definitions[name].step + 1 for name in self._names_in(sql))
        step = max([self._first_free_step, *steps])
        self._last_step = max(self._last_step, step)
        name = self.new_name(hint)
        self._definitions[name] = _Definition(step, sql, note)
        return Expression(name)

    def define_parsed(self, hint: str, digits: Expression) -> Expression:
        return self.define(hint, self.as_double(digits))

    def as_double(self, value: Operand) -> Expression:
        return Expression(f"CAST({self._sql(value)} AS {self._dialect.double})")

    def pause(self) -> None:
        self._first_free_step = max(1, self._last_step)

    def cell(self, column: str, *, wants_number: bool) -> tuple[Expression, Expression | None]:
        if self._blanks is None:
            self._blanks = Expression(self.new_name("blanks"))
            self._definitions[self._blanks] = _Definition(0, self.text(BLANKS + "\r"), "")
        cell = self.column(column)
        as_text = f"CAST({cell} AS TEXT)"
        trimmed = Expression(
            f"coalesce(rtrim(ltrim({as_text}, {self._blanks}), {self._blanks}), '')"
        )
        if not wants_number:
            return self.define(f"cell {column}", trimmed), None
        is_text = self._dialect.is_text.format(cell)
        number = f"CAST({cell} AS REAL)"
        if self._dialect_name != "sqlite":  # by way of text, a single-precision 0.1 stays 0.1
            number = (
                f"CAST(CASE lower({as_text}) WHEN 'nan' THEN NULL WHEN 'true' THEN '1' "
                f"WHEN 'false' THEN '0' ELSE {as_text} END AS {self._dialect.double})"
            )
        text = Expression(f"CASE WHEN {is_text} THEN {trimmed} ELSE '' END")
        typed = Expression(f"CASE WHEN {is_text} THEN NULL ELSE {number} END")
        return self.define(f"cell {column}", text), self.define(f"typed {column}", typed)

    def text(self, value: str) -> Expression:
        """Spell backslashes and unseen characters by number, so that no setting alters them."""
        pieces = []
        for is_plain, run in groupby(value, lambda one: one.isprintable() and one != "\\"):
            if is_plain:
                pieces.append("'{}'".format("".join(run).replace("'", "''")))
            else:
                pieces += [f"{self._dialect.character}({ord(one)})" for one in run]
        return _chain("||", pieces or ["''"])

    def call(self, function: str, *operands: Operand) -> Expression:
        parts = list(map(self._sql, operands))
        if function in _OPERATORS:
            return _chain(_OPERATORS[function], parts)
        if function == "isIn":
            return Expression(f"{parts[0]} IN ({', '.join(parts[1:])})")
        if function in ("max", "coalesce"):
            return _nested(self._dialect.greatest if function == "max" else function, parts)
        return Expression(_TEMPLATES[function].format(*parts))

    def choose(self, cases: Sequence[Case], otherwise: Operand | None = None) -> Expression:
        last = "NULL" if otherwise is None else self._sql(otherwise)
        if not cases:
            return Expression(last)
        parts = [f"WHEN {condition} THEN {self._sql(result)}" for condition, result in cases]
        return _case("CASE", parts + ([] if otherwise is None else [f"ELSE {last}"]))

    def choose_class(self, cases: Sequence[tuple[Expression, int]], otherwise: int) -> Expression:
        return self.choose(cases, otherwise)

    def pick(self, position: Expression, results: Sequence[Operand], first: int = 0) -> Expression:
        """Return the result at a position, which is counted from `first`."""
        parts = [f"WHEN {at} THEN {self._sql(one)}" for at, one in enumerate(results, first)]
        return _case(f"CASE {position}", parts)

    def look_up(
        self, key: Expression, codes: Mapping[str, int], *, ignores_case: bool = False
    ) -> Expression:
        form = "lower({})" if ignores_case else "{}"
        parts = [f"WHEN {form.format(self.text(text))} THEN {code}" for text, code in codes.items()]
        return _case(f"CASE {form.format(key)}", parts)

    def is_like(self, text: Expression, *patterns: str) -> Expression:
        if self._dialect.regex:
            return Expression(self._dialect.regex.format(text, self.text(as_regex(patterns))))
        return _chain("OR", [f"{text} GLOB {self.text(pattern)}" for pattern in patterns])

    def replace(self, text: Expression, old: str, new: str) -> Expression:
        return Expression(f"replace({text}, {self.text(old)}, {self.text(new)})")

    def cut(self, how: str, text: Expression, characters: str) -> Expression:
        template, find = _CUTS[how], self._dialect.find
        return Expression(template.format(text=text, characters=self.text(characters), find=find))

    def _sql(self, operand: Operand) -> str:
        """Spell a float so that it is a double, where DuckDB and PostgreSQL would see a decimal."""
        if not isinstance(operand, float):
            return str(operand)
        text = repr(operand)
        if self._dialect_name == "postgres":
            return f"{text}::float8"
        return text if self._dialect_name == "sqlite" or "e" in text else f"{text}e0"

    def _names_in(self, sql: str) -> set[str]:
        return {name for name in _NAME_OR_OTHER_TEXT.findall(sql) if name in self._definitions}

    def _select(self, carried: list[str], own: list[str], source: str) -> str:
        columns = [", ".join(carried)] if carried else []
        for name in own:
            _, sql, note = self._definitions[name]
            columns.append((f"-- {note}\n    " if note else "") + f"{sql} AS {name}")
        listed = ",\n    ".join(columns or ["1 AS one"])
        return f"  SELECT\n    {listed}\n  FROM {source} {self._dialect.fence}".rstrip()

    def _require_width(self, columns: int) -> None:
        if columns > self._dialect.max_columns:
            raise LimitError(
                f"the query would need over {self._dialect.max_columns:,} columns at once, "
                f"too many for {self._dialect_name}; give --dialect duckdb, or --format python"
            )


def _chain(operator: str, parts: Sequence[str]) -> Expression:
    """Join operands with an operator, in groups if they are many."""
    if len(parts) > MAX_CHAIN:
        groups = [parts[start : start + MAX_CHAIN] for start in range(0, len(parts), MAX_CHAIN)]
        return _chain(operator, [_chain(operator, group) for group in groups])
    return Expression(parts[0] if len(parts) == 1 else f"({f' {operator} '.join(parts)})")


def _nested(function: str, parts: Sequence[str]) -> Expression:
    """Apply a function such as `max`, in groups if the arguments are many."""
    if len(parts) > _MAX_ARGUMENTS:
        starts = range(0, len(parts), _MAX_ARGUMENTS)
        return _nested(
            function, [_nested(function, parts[at : at + _MAX_ARGUMENTS]) for at in starts]
        )
    return Expression(parts[0] if len(parts) == 1 else f"{function}({', '.join(parts)})")


def _case(start: str, parts: list[str]) -> Expression:
    """Return a CASE on one line if it is short, and else with a line for each part."""
    separator = " " if len(parts) <= 3 else "\n      "
    return Expression(separator.join([start, *parts]) + " END")
