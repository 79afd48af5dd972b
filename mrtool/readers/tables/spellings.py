"""Choosing the decimal mark of a column of numbers, and the order of day and month in dates."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from mrtool.dataset.plan import ColumnType, Kind
from mrtool.jit import Longs
from mrtool.readers.ambiguity import AmbiguousInputError, Choices
from mrtool.readers.cells.kinds import Trait
from mrtool.readers.request import ReadRequest
from mrtool.readers.sniff.sample import ColumnSample

MARK_TRAITS = {"point": Trait.POINT, "comma": Trait.COMMA}
ORDER_TRAITS = {"dmy": Trait.DAY_FIRST, "mdy": Trait.MONTH_FIRST}


def choose_spellings(
    types: Mapping[str, ColumnType],
    counts: Mapping[str, Longs],
    sample: ColumnSample,
    wanted: Collection[str] | None = None,
) -> dict[str, ColumnType]:
    """Give numbers their decimal mark, and dates their order, or ask if nothing shows them.

    If only some columns are `wanted`, the others just show how the input is spelt.
    """
    numeric = [name for name in types if types[name].kind == Kind.NUMBER]
    dated = [name for name in types if types[name].kind == Kind.TIME]
    marks = _spellings_shown(numeric, counts, MARK_TRAITS)
    orders = _spellings_shown(dated, counts, ORDER_TRAITS)
    options = sample.options
    earlier = options.earlier.types if options.earlier else {}
    known_marks = {name: one.decimal for name, one in earlier.items() if one.knows_decimal}
    known_orders = {name: one.date_order for name, one in earlier.items() if one.date_order}
    left_out = set() if wanted is None else types.keys() - wanted
    chosen = {name: one for name, one in types.items() if name not in left_out}
    for name in (name for name in numeric if name in chosen):
        known = _inherited_spelling(name, known_marks, marks)
        mark = marks.get(name) or _preferred(options, "decimal", known) or _only_one(marks)
        is_settled = bool(mark or counts[name][[Trait.UNCLEAR_POINT, Trait.UNCLEAR_COMMA]].any())
        mark = mark or _usual_mark(name, counts[name], sample)
        chosen[name] = replace(types[name], decimal=mark, knows_decimal=is_settled)
    for name in (name for name in dated if name in chosen):
        known = _inherited_spelling(name, known_orders, orders)
        order = orders.get(name) or _preferred(options, "date_order", known) or _only_one(orders)
        if not order and counts[name][Trait.UNCLEAR_DATE]:
            raise UnclearDatesError(
                f"{sample.source}: in the column {name}, no date shows whether the day or the "
                "month comes first",
                {
                    "if the day comes first": ["--date-order", "dmy"],
                    "if the month comes first": ["--date-order", "mdy"],
                },
            )
        chosen[name] = replace(types[name], date_order=order)
    return chosen


class UnclearDatesError(AmbiguousInputError):
    """All of a column's dates can be read with either the day or the month first."""


def _spellings_shown(
    columns: Sequence[str], counts: Mapping[str, Longs], traits: dict[str, Trait]
) -> dict[str, str]:
    """Return the spelling of each column in which one of the two fits more cells."""
    shown = {}
    for name in columns:
        fitting = {spelling: counts[name][trait] for spelling, trait in traits.items()}
        if len(set(fitting.values())) > 1:
            shown[name] = max(fitting, key=lambda spelling: fitting[spelling])
    return shown


def _inherited_spelling(
    column: str, earlier: Mapping[str, str], shown: Mapping[str, str]
) -> str | None:
    """Return a column's earlier spelling, unless other columns show that the spelling changed."""
    changed = {name: now for name, now in shown.items() if earlier.get(name, now) != now}
    return _only_one(changed) or earlier.get(column)


def _preferred(options: ReadRequest, option: str, earlier: str | None) -> str:
    """Return an option as it is given now, or else what the column had earlier, if anything."""
    given: str | None = getattr(options, option)
    return (given if options.is_given(option) else earlier or given) or ""


def _only_one(spellings: Mapping[str, str]) -> str:
    distinct = set(spellings.values())
    return distinct.pop() if len(distinct) == 1 else ""


def _usual_mark(column: str, counts: Longs, sample: ColumnSample) -> str:
    """Return the mark of a column such as 12 and 1,234, which can be read under either.

    Commas between cells mean a point, and so does a typed format. Semicolons mean a comma, and
    other delimiters a point, unless some cell has the other mark.
    """
    if sample.delimiter in (None, ","):
        return "point"
    mark, other = ("comma", Trait.UNCLEAR_POINT)
    if sample.delimiter != ";":
        mark, other = ("point", Trait.UNCLEAR_COMMA)
    if not counts[other]:
        return mark
    example = next(
        (cell for cell in sample.cells[column] if "." in cell or "," in cell), "a number"
    )
    choices: Choices = {f"for a decimal {one}": ["--decimal", one] for one in MARK_TRAITS}
    raise AmbiguousInputError(
        f"{sample.source}: {example} in the column {column} can be read in two ways", choices
    )
