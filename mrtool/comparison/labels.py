"""What `--by` means: the label that each basket gets, such as `Germany` or `2024-05`."""

import calendar
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np
import pyarrow as pa

from mrtool.dataset.baskets import CUSTOMER_COLUMN, KEPT_COLUMN_PREFIX, TIME_COLUMN, list_lengths
from mrtool.dataset.items import Names, NameTable
from mrtool.dataset.parts import BasketPart, with_weights
from mrtool.dataset.plan import Kind
from mrtool.dataset.table import Attributes
from mrtool.dataset.transactions import Dataset
from mrtool.dataset.values import SECONDS_PER_DAY, value_text
from mrtool.engine import Split, Task
from mrtool.engine.arrays import from_numpy, to_lists, to_numpy
from mrtool.errors import UsageError
from mrtool.jit import Ints
from mrtool.options.compare import TIME_PARTS
from mrtool.readers.sniff.roles import NoColumnError, find_column, join_names

NO_LABEL = ""
_EPOCH = datetime(1970, 1, 1)
_SECONDS_PER_HOUR = 3600
_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")


@dataclass(frozen=True)
class DetailLabels:
    """Labels from one of the baskets' details."""

    detail: str
    kind: Kind
    time_part: str | None

    def __call__(self, batch: pa.RecordBatch) -> tuple[list[str], Ints]:
        """Return some labels, and the position among them of each basket's."""
        cells = batch[self.detail]
        if not pa.types.is_floating(cells.type):
            table = NameTable()
            codes = table.add(Names.from_arrow(cells))
            return [name.decode() for name in table.names()], codes
        values = to_numpy(cells)
        if self.time_part:
            step = _SECONDS_PER_HOUR if self.time_part == "hour" else SECONDS_PER_DAY
            values = np.floor(values / step) * step
        distinct, positions = np.unique(values, return_inverse=True)
        return list(map(self._spell, distinct.tolist())), positions.astype(np.int32)

    def _spell(self, value: float) -> str:
        if self.time_part and np.isfinite(value):
            return time_label(value, self.time_part)
        return value_text(value, self.kind)


@dataclass(frozen=True)
class ItemLabels:
    """Labels from a table's column, each of whose values is an item."""

    values: dict[int, str]

    def __call__(self, batch: pa.RecordBatch) -> tuple[list[str], Ints]:
        offsets, items = to_lists(batch["items"])
        items = items[offsets[0] : offsets[-1]]
        own_items = np.fromiter(self.values, np.int32)
        is_own = np.isin(items, own_items)
        rows = np.arange(len(batch)).repeat(list_lengths(batch["items"]))
        codes = np.full(len(batch), len(own_items), np.int32)
        codes[rows[is_own]] = own_items.searchsorted(items[is_own])
        return [*self.values.values(), NO_LABEL], codes


@dataclass(frozen=True)
class InputLabel:
    """The label of all baskets of one input."""

    label: str

    def __call__(self, batch: pa.RecordBatch) -> tuple[list[str], Ints]:
        return [self.label], np.zeros(len(batch), np.int32)


Labeller = DetailLabels | ItemLabels | InputLabel


@dataclass(frozen=True)
class LabelledPart:
    """A split of weighted baskets, with the way to label them."""

    part: Split
    labeller: Labeller

    def __str__(self) -> str:
        return str(self.part)

    @property
    def size_bytes(self) -> int:
        return self.part.size_bytes

    def read(self, task: Task) -> Iterator[pa.RecordBatch]:
        return self.part.read(task)


@dataclass(frozen=True)
class Division:
    """A dataset's baskets as `--by` divides them."""

    title: str
    """What a label is the value of, such as `Country` or `month`."""
    parts: list[LabelledPart]
    hidden_items: tuple[int, ...] = ()
    """The items of a table's own column, which would of course differ."""
    is_by_customer: bool = False


def time_label(seconds: float, part: str) -> str:
    """Return a part of a time. Weeks are those of ISO 8601.

    >>> [time_label(1714552200, part) for part in TIME_PARTS]
    ['2024', '2024-Q2', '2024-05', '2024-W18', '2024-05-01', 'Wednesday', '8']
    """
    try:
        moment = _EPOCH + timedelta(seconds=seconds)
    except OverflowError:
        return NO_LABEL
    week = moment.isocalendar()
    return {
        "year": f"{moment.year}",
        "quarter": f"{moment.year}-Q{(moment.month + 2) // 3}",
        "month": f"{moment.year}-{moment.month:02}",
        "week": f"{week.year}-W{week.week:02}",
        "day": moment.date().isoformat(),
        "weekday": _WEEKDAYS[moment.weekday()],
        "hour": f"{moment.hour}",
    }[part]


def find_label(wanted: str, labels: list[str], title: str, flag: str) -> str:
    """Return the label that the user means. Case is ignored, and a month needs no year.

    >>> [find_label(one, ["2024-05", "2024-06"], "month", "--baseline") for one in ("may", "6")]
    ['2024-05', '2024-06']
    """
    if wanted in labels:
        return wanted
    found = [label for label in labels if wanted.casefold() in _spellings(label, title)]
    if len(found) == 1:
        return found[0]
    problem = "could be several values" if found else "is not a value"
    choices = join_names(sorted(found) or labels)
    raise UsageError(f"{flag} {wanted} {problem} of {title}; choose from {choices}")


def _spellings(label: str, title: str) -> set[str]:
    spellings = [label, label.removesuffix(".0")]
    if title == "month" and label[4:5] == "-" and label[5:] in [f"{n:02}" for n in range(1, 13)]:
        month = int(label[5:])
        spellings += [label[5:], str(month), calendar.month_name[month], calendar.month_abbr[month]]
    elif title == "weekday":
        spellings.append(label[:3])
    elif title == "hour":
        spellings.append(label.zfill(2))
    return {spelling.casefold() for spelling in spellings}


def divide(dataset: Dataset, by: str, source: str) -> Division:
    """Return the division that `--by` asks for, or raise an error that says what is lacking."""
    plan = dataset.plan
    columns = list(dict.fromkeys(plan.id_columns + plan.item_columns + plan.other_columns))
    if not columns:
        raise UsageError(f"{source} has no columns for --by; give two inputs, OLD and NEW")
    column, time_part = _parse_by(by, columns, source)
    kind = plan.type_of(column).kind
    if time_part and kind != Kind.TIME and (kind, time_part) != (Kind.CLOCK, "hour"):
        raise UsageError(
            f"{column} was not read as dates, so it has no {time_part}; give --by {column}, "
            "or name a column of dates in both --by and --time-column"
        )
    if dataset.table:
        return _divide_table(dataset, column, time_part)
    if column in plan.time_columns:
        if not time_part:
            raise UsageError(f"{column} holds times; name a part, as in --by {column}:month")
        detail = TIME_COLUMN
    elif column == plan.customer_column:
        detail = CUSTOMER_COLUMN
    elif column in plan.kept_columns:
        detail = KEPT_COLUMN_PREFIX + column
    else:
        usable = [*plan.kept_columns, *filter(None, [plan.customer_column])]
        usable += [f"{name}:month" for name in plan.time_columns[:1]]
        remedy = f"give --by one of {join_names(usable)}" if usable else "give two inputs"
        raise UsageError(f"{column} is not one value that describes a whole basket; {remedy}")
    labeller = DetailLabels(detail, kind, time_part)
    parts = with_weights(dataset.with_details(*dict.fromkeys([detail, CUSTOMER_COLUMN])).parts)
    labelled = [LabelledPart(part, labeller) for part in parts]
    return Division(time_part or column, labelled, is_by_customer=detail == CUSTOMER_COLUMN)


def _parse_by(by: str, columns: list[str], source: str) -> tuple[str, str | None]:
    name, colon, part = by.rpartition(":")
    if not colon or by in columns:
        return find_column(source, columns, by, "--by"), None
    try:
        column = find_column(source, columns, name, "--by")
    except NoColumnError:
        if part.lower() in TIME_PARTS:
            raise
        return find_column(source, columns, by, "--by"), None
    if part.lower() not in TIME_PARTS:
        raise UsageError(f"--by {by} names no part of a time; choose from {', '.join(TIME_PARTS)}")
    return column, part.lower()


def _divide_table(dataset: Dataset, column: str, time_part: str | None) -> Division:
    assert dataset.table
    prefix = f"{column}="
    names = enumerate(name.decode() for name in dataset.names)
    values = {item: name.removeprefix(prefix) for item, name in names if name.startswith(prefix)}
    if not values:
        raise UsageError(f"the table was read without {column}; add --keep-column {column}")
    if dataset.plan.type_of(column).separator:
        raise UsageError(f"{column} has several answers in a cell; add --item-separator none")
    parts = with_weights(dataset.parts)
    if not time_part:
        labelled = [LabelledPart(part, ItemLabels(values)) for part in parts]
        return Division(column, labelled, tuple(values))
    labeller = DetailLabels(TIME_COLUMN, Kind.TIME, time_part)
    labelled = [
        LabelledPart(_WithTableTimes(part, rows, dataset.table.attributes, column), labeller)
        for part, rows in zip(parts, with_weights(dataset.table.parts), strict=True)
    ]
    return Division(time_part, labelled, tuple(values))


@dataclass(frozen=True)
class _WithTableTimes:
    """A split that gives baskets the times of the table's rows that they were made from."""

    baskets: BasketPart
    rows: BasketPart
    attributes: Attributes
    column: str

    @property
    def size_bytes(self) -> int:
        return self.baskets.size_bytes

    def read(self, task: Task) -> Iterator[pa.RecordBatch]:
        position = [column.name for column in self.attributes.numeric].index(self.column)
        pieces = (self.attributes.cells(rows).numbers[:, position] for rows in self.rows.read(task))
        times = np.empty(0)
        for batch in self.baskets.read(task):
            while len(times) < len(batch):
                times = np.append(times, next(pieces))
            yield batch.append_column(TIME_COLUMN, from_numpy(times[: len(batch)]))
            times = times[len(batch) :]
