import pickle
import random
import sqlite3
import subprocess
import sys
from datetime import datetime, timedelta

import pyarrow as pa
import pytest

from mrtool.dataset.plan import Kind
from mrtool.errors import UsageError
from mrtool.readers.row_filter import RowFilter

TEXT, NUMBER, TIME, CLOCK = Kind.TEXT, Kind.NUMBER, Kind.TIME, Kind.CLOCK
WORDS = ["tea", "Tea", " jam ", "", "a.b", "a\\b", "50%", "x\ny", "NA"]
START = datetime(1969, 12, 25)
PARSERS = {
    NUMBER: lambda cell: float({"true": 1, "false": 0}.get(cell, cell)),
    TIME: lambda cell: (datetime.fromisoformat(cell) - datetime(1970, 1, 1)).total_seconds(),
    CLOCK: lambda cell: 3600.0 * int(cell[:-3]) + 60 * int(cell[-2:]),
}
SHOP = {
    "Unit Price": (NUMBER, ["1.5", "0", None, "12"]),
    "lines.sku": (TEXT, ["7", "A1", "10", None]),
    "id": (NUMBER, ["9007199254740992", "9007199254740993", "95", None]),
    "debt": (NUMBER, ["-9007199254740992", "-9007199254740993", "-95", None]),
    "day": (TIME, ["2024-05-01", "2024-05-01 10:00", "2024-04-13", None]),
    "at": (CLOCK, ["8:30", "12:00", None, "23:59"]),
    "paid": (Kind.FLAG, ["true", "false", None, "true"]),
    "tags": (Kind.LIST, [None] * 4),
}


class Table:
    """Cells from columns of text. The column `s` is dictionary-encoded."""

    def __init__(self, columns):
        self.kinds = {name: kind for name, (kind, _) in columns.items()}
        self.cells = {name: cells for name, (_, cells) in columns.items()}

    def read(self, column, kind):
        def parse(cell):
            try:
                return None if cell is None else PARSERS[kind](cell)
            except ValueError:
                return None

        if kind != TEXT:
            return pa.array(map(parse, self.cells[column]), pa.float64())
        text = pa.array(self.cells[column], pa.large_string())
        return text.dictionary_encode() if column == "s" else text

    def select(self, condition):
        row_filter = pickle.loads(pickle.dumps(RowFilter.parse(condition, "a.csv", self.kinds)))
        rows = len(next(iter(self.cells.values())))
        return row_filter.matches(self, rows).nonzero()[0].tolist()


GRAMMAR = {
    "condition": [
        *("{test}", "{test}", "{test}", "not {condition}", "({condition})"),
        *("{condition} and {condition}", "{condition} or {condition}"),
        *("({condition}) is {not}true", "({condition}) is {not}false", "({test}) = ({test})"),
    ],
    "test": [
        *("{number} {sign} {number}", "{text} {sign} {text}", "{time} {sign} {instant}", "a"),
        *("{number} {not}in ({number}, {whole}, {whole})", "{text} {not}in ({text}, {word})"),
        *("{number} {not}between {number} and {number}", "{text} {not}like {pattern}"),
        *("{number} is {not}null", "{text} is {not}null", "d {not}in ({instant}, null)"),
    ],
    "number": [
        *("a", "b", "a", "b", "{whole}", "null", "({number} + {number})", "{number} - {number}"),
        *("{number} * {number}", "(1.0 * {number} / b)", "(a % b)", "- {number}", "abs({number})"),
        *("length({text})", "coalesce({number}, {whole})", "year(d)", "month(d)", "day(d)"),
        *("hour(d)", "dayofweek(d)"),
    ],
    "text": [
        *("s", "t", "s", "{word}", "lower({text})", "upper({text})", "trim({text})"),
        "coalesce({text}, {text})",
    ],
    "time": ["d", "coalesce(d, {instant})"],
    "instant": ["'1969-12-31 00:00:00'", "'1970-01-02 12:00:00'"],
    "whole": ["0", "1", "2", "-3"],
    "word": [f"'{word}'" for word in WORDS],
    "pattern": ["'t%'", "'%a%'", "'_e_'", "'a.b'", "'%\\%'", "'x_y'", "''", "'% '", "'...'"],
    "sign": ["=", "==", "<>", "!=", "<", "<=", ">", ">="],
    "not": ["", "not "],
}


class RandomText:
    def __init__(self, generator):
        self.generator = generator

    def __getitem__(self, symbol):
        return self.generator.choice(GRAMMAR[symbol]).format_map(self)


@pytest.mark.parametrize("seed", range(4))
def test_random_conditions_match_sqlite(seed):
    generator = random.Random(seed)
    numbers = [str(number) for number in range(-3, 5)]
    times = [str(START + timedelta(hours=12 * step)) for step in range(20)]
    choices = {"a": numbers, "b": numbers, "s": WORDS, "t": WORDS, "d": times}
    kinds = {"a": NUMBER, "b": NUMBER, "s": TEXT, "t": TEXT, "d": TIME}
    table = Table(
        {
            name: (kinds[name], generator.choices([*cells, None, None], k=60))
            for name, cells in choices.items()
        }
    )
    database = sqlite3.connect(":memory:")
    database.execute("pragma case_sensitive_like = on")
    database.execute("create table sales (a real, b real, s text, t text, d text)")
    rows = zip(*table.cells.values(), strict=True)
    database.executemany("insert into sales values (?, ?, ?, ?, ?)", rows)
    codes = {"year": "%Y", "month": "%m", "day": "%d", "hour": "%H", "dayofweek": "%w"}
    for _ in range(150):
        sql = condition = RandomText(generator)["condition"]
        for name, code in codes.items():
            sql = sql.replace(f"{name}(d)", f"(strftime('{code}', d) + 0)")
        expected = [row for (row,) in database.execute(f"select rowid - 1 from sales where {sql}")]
        assert table.select(condition) == expected, condition
    database.close()


@pytest.mark.parametrize(
    ("condition", "rows"),
    [
        ('WHERE "unit price" > 1 and [Unit Price] > 1 and `Unit Price` < unit_price + 1;', [0, 3]),
        ("unit_price = '1.50'", [0]),
        ("unit_price / 8 = 1.5 or unit_price % 1 = .5", [0, 3]),
        ("lines.sku > 8", [2]),
        ("lines.sku > '8'", [1]),
        ("lines.sku in (7.0, 'A1')", [0, 1]),
        ("lines.sku ilike 'a_'", [1]),
        ("lines.sku not ilike 'a_'", [0, 2]),
        ("coalesce(lines.sku, 0) < 8", [0, 1, 3]),
        ("id = 9007199254740993", [1]),
        ("id in ('9007199254740993', 95)", [1, 2]),
        ("id < 9007199254740993", [0, 2]),
        ("debt < -9007199254740992", [1]),
        ("trim(id) = id", [0, 1, 2]),
        ("day = '2024-05-01'", [0]),
        ("day <= '13/04/2024' or day > timestamp '2024-05-01 09:00'", [1, 2]),
        ("date(day) = date '2024-05-01' and cast(day as date) = '1 May 2024'", [0, 1]),
        ("extract(month from day) = '4' and extract(dow from day) = 6", [2]),
        ("day like '%10:00'", [1]),
        ("at between '8:30' and '1:00 pm'", [0, 1]),
        ("hour(at) = 23", [3]),
        ("paid", [0, 3]),
        ("paid = false or paid is null", [1, 2]),
        ("paid = 'true'", [0, 3]),
        ("paid is not true", [1, 2]),
        ("true", [0, 1, 2, 3]),
        ("null", []),
        pytest.param(" or ".join(f"id = {one}" for one in range(1200)), [2], id="many terms"),
    ],
)
def test_columns_are_read_as_their_use_asks(condition, rows):
    assert Table(SHOP).select(condition) == rows


def test_it_tells_what_it_reads_and_its_strings():
    condition = "id > 0 and id is not null and day > '2024-05-01' and paid and lines.sku <> 'NA'"
    row_filter = RowFilter.parse(condition, "a.csv", Table(SHOP).kinds)
    expected = {"id": {NUMBER, TEXT}, "day": {TIME}, "paid": {NUMBER}, "lines.sku": {TEXT}}
    assert row_filter.columns == expected
    assert row_filter.strings == {"2024-05-01", "NA"}


@pytest.mark.parametrize(
    ("condition", "message"),
    [
        ("", "--rows"),
        ("id >", "not valid SQL near >"),
        ("id = 'a", "not closed"),
        ("show tables", "not valid SQL"),
        ("id = 1; id = 2", "one condition"),
        ("cost > 1", "a.csv has no column cost"),
        ('lines.sku = "France"', "single quotes: 'France'"),
        ('id = "2"', "single quotes: '2'"),
        ("tags = 'a'", "holds lists"),
        ("day > '1/5/2024'", "day from month.*2024-05-01"),
        ("day > 'soon'", "soon as a date.*2024-05-01"),
        ("day > 2024-05-01", "day as a number.*single quotes"),
        ("at > 'noon'", "08:30"),
        ("id + 'a' > 1", "a as a number"),
        ("sqrt(id) > 1", r"support SQRT\(id\)"),
        ("id in (select 1)", "support .*SELECT 1"),
        ("id in paid", "support"),
        ("ltrim(id) = 'a'", "support LTRIM"),
        ("trim(id, '9') = 'a'", "support TRIM"),
        ("date(day, '+1 day') > day", "support DATE"),
        ("id -> '$[' = 1", "support"),
        ("id like lines.sku", "support"),
        pytest.param("(" * 500 + "id" + ")" * 500, "too deeply", id="parentheses"),
        pytest.param("id" + " + 1" * 2000, "too deeply", id="sum"),
    ],
)
def test_a_bad_condition_gets_one_line(condition, message, caplog):
    with pytest.raises(UsageError, match=message) as caught:
        Table(SHOP).select(condition)
    assert "x1b" not in repr(str(caught.value))
    assert not caplog.records


def test_a_worker_imports_neither_sqlglot_nor_pandas():
    condition = "s in ('a') or s like 'a%' or year(d) / 2 in (1, null) or coalesce(s, 'a') is null"
    row_filter = RowFilter.parse(condition, "a.csv", {"s": TEXT, "d": TIME})
    script = """if True:
        import pickle, sys, pyarrow as pa
        class Cells:
            def read(column, kind):
                text = pa.nulls(2, pa.large_string()).dictionary_encode()
                return text if kind == "text" else pa.nulls(2, pa.float64())
        assert not pickle.load(sys.stdin.buffer).matches(Cells, 2).any()
        assert not {"sqlglot", "pandas"} & set(sys.modules)
    """
    subprocess.run([sys.executable, "-c", script], input=pickle.dumps(row_filter), check=True)
