"""Reading cells in SQL or PMML as `predict` reads them: into numbers, and codes of values."""

import unicodedata
from string import ascii_lowercase, digits
from typing import NamedTuple

from mrtool.classifier.data.schema import MISSING_CODE
from mrtool.classifier.export.columns import UsedColumn
from mrtool.classifier.export.language import Expression, Language, Operand
from mrtool.classifier.export.runtime import FIRST_SHORT_YEAR, MONTHS, UNSEEN
from mrtool.dataset.plan import Kind
from mrtool.dataset.values import ABSENT_WORDS
from mrtool.readers.cells.missing import MissingWords

_COLUMNS_AT_ONCE = 100
"""Reading a column takes several values at a time, and a database limits how many there are."""
_MINUS_SIGN, _NO_BREAK_SPACE = "\N{MINUS SIGN}", "\N{NO-BREAK SPACE}"
_GROUP_SPACES = f"' {_NO_BREAK_SPACE}\N{NARROW NO-BREAK SPACE}"
_NUMBER_STARTS = ("[0-9]*", "[.][0-9]*")
_NUMBER_FAULTS = (
    "*[^0-9.eE+-]*",
    "*[.]*[.]*",
    "*[eE]*[.eE]*",
    "*[^eE][+-]*",
    "*[eE+-]",
    "*[eE]*[0-9][0-9][0-9][0-9]",  # which, like the next, would overflow
    "*[eE]*[3-9][0-9][0-9]",
)
_TRUTH_WORDS = {0.0: "false", 1.0: "true"}
_BETWEEN_NUMBERS = ascii_lowercase + " -/.,"


class Features(NamedTuple):
    """The features of a row, by their positions in the schema."""

    values: dict[int, Expression]
    readable: Expression
    """It is 1, or is missing if a cell has a word where training had only numbers."""


def read_features(language: Language, columns: list[UsedColumn]) -> Features:
    """Define the number or the code of each feature of some columns."""
    call = language.call
    values = {}
    readable: Operand = 1
    for start in range(0, max(1, len(columns)), _COLUMNS_AT_ONCE):
        checks = []
        for column in columns[start : start + _COLUMNS_AT_ONCE]:
            reader = _ColumnReader(language, column)
            is_no_word = reader.is_missing
            if column.number_feature is not None:
                number = values[column.number_feature] = reader.number()
                is_no_word = call("or", is_no_word, call("isNotMissing", number))
            if column.value_feature is None:
                checks.append(is_no_word)
            else:
                values[column.value_feature] = reader.code(is_no_word)
        if checks:
            readable = language.choose([(call("and", *checks), readable)])
        readable = defined = language.define("readable", readable)
        language.pause()
    return Features(values, defined)


class _ColumnReader:
    def __init__(self, language: Language, column: UsedColumn) -> None:
        self._language = language
        self._column = column
        self._call = language.call
        text, self._typed = language.cell(column.name, wants_number=column.kind == Kind.NUMBER)
        words = {"", *column.missing}
        if self._typed is None:  # then a number such as -999 may have been spelt as -999.0
            words.update(map(repr, MissingWords(frozenset(column.missing)).numbers()))
        tests = [self._call("isIn", text, *map(language.text, sorted(words)))]
        if column.had_numbers:
            lower = self._call("lowercase", text)
            tests.append(self._call("isIn", lower, *map(language.text, ABSENT_WORDS)))
        blanked = language.choose([(self._call("or", *tests), language.text(""))], text)
        self._text = self._define_text("text", blanked)
        self.is_missing = self._call("equal", self._text, language.text(""))

    def number(self) -> Expression:
        """Define the cell's number, date or time, which is missing if it is none."""
        kind = self._column.kind
        value = self._amount() if kind == Kind.NUMBER else self._time(has_date=kind == Kind.TIME)
        return self._language.define(self._column.name, value)

    def code(self, is_missing: Expression) -> Expression:
        """Define the code of the cell's value, in its own spelling or else in another."""
        language, column = self._language, self._column
        by_number, by_text = column.numbers, _caseless_spellings(column)
        exact = {form: code for value, code in column.values.items() for form in _forms(value)}
        found: list[Operand] = [language.look_up(self._text, exact)] if exact else []
        if by_text:
            spaced = self._define_text("spaced", language.replace(self._text, _NO_BREAK_SPACE, " "))
            found.append(language.look_up(spaced, by_text, ignores_case=True))
        if by_number:
            plain = self._define_text("plain", language.replace(self._text, ",", "."))
            is_code = language.is_like(plain, "0[0-9]*")  # 007 is not 7
            unsigned = language.cut("trim_start", plain, "+-")
            size = self._parse("size", language.choose([(is_code, language.text(""))], unsigned))
            number = self._signed(size, language.is_like(plain, "-*"))
            cases = [(self._call("equal", number, key), code) for key, code in by_number.items()]
            found.append(language.choose_class(cases, UNSEEN))
        code = language.choose([(is_missing, MISSING_CODE)], self._call("coalesce", *found, UNSEEN))
        return language.define(column.name, code)

    def _define_text(self, role: str, expression: Expression) -> Expression:
        return self._language.define(f"{role} {self._column.name}", expression, is_text=True)

    def _parse(self, role: str, text: Expression) -> Expression:
        """Define the value of a text such as `1.5e3`, which is missing for any other text."""
        language = self._language
        text = self._define_text(role, text)
        is_sound = self._call("not", language.is_like(text, *_NUMBER_FAULTS))
        is_number = self._call("and", language.is_like(text, *_NUMBER_STARTS), is_sound)
        return language.define_parsed(role, language.choose([(is_number, text)]))

    def _signed(self, size: Expression, is_negative: Expression) -> Expression:
        return self._language.choose([(is_negative, self._call("-", 0, size))], size)

    def _amount(self) -> Expression:
        """Return a number such as `$1,200.50` or `(3)`, under the model's mark if that fits."""
        language = self._language
        body = language.cut("trim_start", self._text, f"-+({_MINUS_SIGN}$€£¥ ")
        body = language.cut("trim_end", body, f"-)%€ {_NO_BREAK_SPACE}")
        for space in _GROUP_SPACES:
            body = language.replace(body, space, "")
        body = self._define_text("digits", body)
        mark, other = ".," if self._column.decimal == "point" else ",."
        # The other mark groups thousands only as it does in 1,234,567.8.
        is_other_mark = language.is_like(
            body,
            f"*[{mark}]*[{other}]*",
            f"0*[{other}]*",
            f"[{other}]*",
            f"[0-9][0-9][0-9][0-9]*[{other}]*",
            *(f"*[{other}]{'[0-9]' * count}" for count in (0, 1, 2)),
            f"*[{other}][0-9][0-9][0-9][0-9]*",
        )

        def under(decimal: str, thousands: str) -> Expression:
            ungrouped = language.replace(body, thousands, "")
            return ungrouped if decimal == "." else language.replace(ungrouped, decimal, ".")

        plain = language.choose([(is_other_mark, under(other, mark))], under(mark, other))
        is_negative = language.is_like(self._text, f"[-({_MINUS_SIGN}]*", "*-")
        number = self._signed(self._parse("size", plain), is_negative)
        if self._typed is None:
            return number
        typed = self._typed
        if missing := MissingWords(frozenset(self._column.missing)).numbers():
            typed = language.choose(
                [(self._call("not", self._call("isIn", typed, *missing)), typed)]
            )
        return self._call("coalesce", typed, number)

    def _time(self, *, has_date: bool) -> Expression:
        """Return a date's `moment`, or a time of day in seconds. Any zone is ignored."""
        language, call, cut = self._language, self._call, self._language.cut
        text = self._define_text("lower", call("lowercase", self._text))
        head = self._define_text("head", cut("before", text, ":"))
        tail = self._define_text("tail", language.replace(cut("after", text, ":"), ",", "."))
        has_time = language.is_like(text, "*[0-9]:[0-9][0-9]*")
        hour = self._parse("hour", cut("trailing", head, digits))
        minute = self._parse("minute", cut("leading", tail, digits))
        second = self._parse("second", cut("leading", cut("after", tail, ":"), digits + "."))
        is_am, is_pm = (language.is_like(tail, f"*{half}m*", f"*{half}[.]m*") for half in "ap")
        is_twelve = call("equal", hour, 12)
        shift = language.choose(
            [
                (call("and", is_am, is_twelve), -12),
                (call("and", is_pm, call("lessThan", hour, 12)), 12),
            ],
            0,
        )
        has_seconds = language.is_like(tail, "[0-9][0-9]:[0-9]*")
        hours = call("*", call("+", hour, shift), 3600)
        seconds = call(
            "+", hours, call("*", minute, 60), language.choose([(has_seconds, second)], 0)
        )
        if not has_date:
            return language.choose([(language.is_like(head, "[0-9]", "[0-9][0-9]"), seconds)])
        date = language.choose([(has_time, cut("trim_end", head, digits))], text)
        days = self._days(self._define_text("date", date))
        clock = language.define("clock", language.choose([(has_time, seconds)], 0))
        return call("+", call("*", days, 86400), clock)

    def _days(self, date: Expression) -> Expression:
        """Return the days since 1970, if months had 31 days, or a missing value for no date."""
        language, call, choose = self._language, self._call, self._language.choose
        rest = self._define_text("rest", language.cut("trim_start", date, _BETWEEN_NUMBERS))
        is_year_first = language.is_like(rest, "[0-9][0-9][0-9][0-9]*")
        numbers = [self._parse("part", language.cut("leading", rest, digits))]
        for _ in range(2):
            rest = language.cut("trim_start", rest, digits)
            rest = self._define_text("rest", language.cut("trim_start", rest, _BETWEEN_NUMBERS))
            numbers.append(self._parse("part", language.cut("leading", rest, digits)))
        first, second, third = numbers
        names = [
            (language.is_like(date, f"*{name[:3]}", f"*{name[:3]}[^a-z]*", f"*{name[:4]}*"), month)
            for month, name in enumerate(MONTHS, 1)
        ]
        named = language.define("named month", choose(names))
        is_named = call("isNotMissing", named)
        # The month is first where the model says so and it can be, or where it cannot be second.
        may_swap = call("not", language.is_like(date, "*[.]*"))
        if self._column.is_month_first:
            is_swapped = call("and", may_swap, call("lessOrEqual", first, 12))
        else:
            is_swapped = call("and", may_swap, call("greaterThan", second, 12))
        year = language.define("year", choose([(is_year_first, first), (is_named, second)], third))
        month = choose([(is_named, named), (is_year_first, second), (is_swapped, first)], second)
        last = call("coalesce", choose([(is_named, second)], third), 1)
        day = choose([(is_year_first, last), (is_named, first), (is_swapped, second)], first)
        month, day = language.define("month", month), language.define("day", day)
        centuries = [
            (call("lessThan", year, FIRST_SHORT_YEAR), 2000),
            (call("lessThan", year, 100), 1900),
        ]
        years = call("-", call("+", year, choose(centuries, 0)), 1970)
        days = call(
            "+", call("*", years, 372), call("*", call("-", month, 1), 31), call("-", day, 1)
        )
        limits = [(month, 12), (day, 31)]
        checks = [call("lessOrEqual", value, limit) for value, limit in limits]
        checks += [call("greaterThan", value, 0) for value, _ in limits]
        return choose([(call("and", *checks), days)])


def _forms(value: str) -> list[str]:
    """Return a text, and its form in which accents are characters of their own."""
    return [value, unicodedata.normalize("NFD", value)]


def _caseless_spellings(column: UsedColumn) -> dict[str, int]:
    """Return the codes of the texts that are to be compared in lower case.

    SQLite knows the case of only ASCII letters, so other values are listed in their usual cases.
    """
    codes = {
        word: column.numbers[key] for key, word in _TRUTH_WORDS.items() if key in column.numbers
    }
    values = {code: value for value, code in column.values.items()}
    for folded, code in column.folded.items():
        value = values[code].replace(_NO_BREAK_SPACE, " ")
        if not value.isascii():
            cased = (folded, value, value.lower(), value.upper(), value.title(), value.capitalize())
            codes |= {form: code for one in cased for form in _forms(one)}
        elif code not in column.numbers.values() or value.lower() != value.upper():
            codes[folded] = code
    return codes
