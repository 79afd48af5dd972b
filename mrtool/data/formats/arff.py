"""Weka's ARFF, dense and sparse. Each line gives one line, so errors can name it."""

import re
from collections.abc import Container, Iterator
from operator import contains
from typing import NamedTuple

import pyarrow as pa

from mrtool.data.formats.rewriting import Original, Rewritten, write_rows
from mrtool.data.sources import Schema
from mrtool.errors import InputError

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_CODE = re.compile(rf"(?:(?<![^\s,{{])(?:{_QUOTED})|[^%])*")
_ATTRIBUTE = re.compile(rf"(?i)@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\S.*)")
_VALUE = re.compile(rf" *({_QUOTED}|[^,\t]*) *(\t*,\t*|\t+|$)")
_ENTRY = re.compile(rf"\s*(\d{{1,18}})\s+({_QUOTED}|[^,]*)\s*(?:,|$)")
_WEIGHT = re.compile(r",\s*\{\s*([\d.]+)\s*\}$")
_PLAIN_WORD = re.compile(r"[\w.+<=>()-]+")
_MOST_PLAIN_WORDS = 200  # of attributes or values: past that, a pattern is no quicker
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
_NUMBER = re.compile(r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?|\??|NaN")


class _FaultError(Exception):
    """What is wrong with a line, and the remedy."""


class _Numbers:
    def __contains__(self, value: object) -> bool:
        return _NUMBER.fullmatch(str(value)) is not None


class _Anything:
    def __contains__(self, value: object) -> bool:
        return True


class _Attribute(NamedTuple):
    name: str
    values: list[str]
    allowed: Container[str]
    omitted: str
    """What a sparse row means by leaving it out."""


def rewrite(original: Original, out: pa.NativeFile) -> Rewritten:
    attributes: list[_Attribute] = []
    write_rows(_rows(original, attributes), out)
    names = original.decoded(one.name for one in attributes)
    numeric, nominal = [], {}
    for name, one in zip(names, attributes, strict=True):
        if isinstance(one.allowed, _Numbers):
            numeric.append(name)
        else:
            nominal[name] = [value for value in original.decoded(one.values) if value != "?"]
    return Rewritten("ARFF", Schema(names, [], numeric, nominal))


def _rows(original: Original, attributes: list[_Attribute]) -> Iterator[list[str]]:
    """The cells of each line, which are none until the attributes have all been declared."""
    source = original.source
    allowed: list[Container[str]] = []
    omitted: list[str] = []
    plain = re.compile("(?!)")
    for number, line in enumerate(source.lines(original.files), 1):
        if plain.fullmatch(line):
            yield line.rstrip("\n").split(",")
            continue
        code = _CODE.match(line) if "%" in line else None
        line, cells = (code[0] if code else line).strip(), []
        try:
            if allowed and line.strip(","):
                cells = _cells(line, omitted)
                if not all(map(contains, allowed, cells)):
                    raise _undeclared(attributes, cells)
            elif line.lower().startswith("@attribute"):
                attributes.append(_attribute(line))
            elif line.lower() == "@data" and attributes:
                allowed = [one.allowed for one in attributes]
                omitted = [one.omitted for one in attributes]
                plain = _plain_row(attributes)
            elif line.strip(",") and not line.lower().startswith("@relation"):
                raise _FaultError("this is neither @attribute nor @data; correct or remove it")
        except _FaultError as fault:
            raise InputError(f"{source.place(number)}: {fault}") from None
        yield cells
    if not allowed:
        raise InputError(f"{source.name} has no @data line, so it may be cut short; check the file")


def _plain_row(attributes: list[_Attribute]) -> re.Pattern[str]:
    """Most rows are only commas and sound values with no quotes. One match tells, at C's speed."""

    def pattern(attribute: _Attribute) -> str:
        if isinstance(attribute.allowed, _Numbers):
            return r"-?+[0-9]++(?:\.[0-9]++)?+|\?"
        words = filter(_PLAIN_WORD.fullmatch, attribute.values[:_MOST_PLAIN_WORDS])
        return "|".join([*map(re.escape, words), r"\?"])

    cells = (rf"(?>(?:{pattern(one)})(?![^,\n]))" for one in attributes[:_MOST_PLAIN_WORDS])
    return re.compile(",".join(cells) + "\n?" if len(attributes) <= _MOST_PLAIN_WORDS else "(?!)")


def _attribute(line: str) -> _Attribute:
    declared = _ATTRIBUTE.fullmatch(line)
    name, kind = (_unquoted(declared[1]), declared[2]) if declared else ("", "")
    if kind.startswith("{") and kind.endswith("}"):
        values = list(dict.fromkeys(filter(None, _values(kind[1:-1].strip()))))
        # With one value, as in {t}, a sparse row lists only the attributes that have it.
        return _Attribute(name, values, {*values, "?", ""}, values[0] if values[1:] else "?")
    if re.match(r"(?i)(?:numeric|real|integer)\b", kind):
        return _Attribute(name, [], _Numbers(), "0")
    if re.match(r"(?i)(?:string|date)\b", kind):
        return _Attribute(name, [], _Anything(), "?")
    raise _FaultError(
        "the attribute's type cannot be read; make it numeric, string, date or a list in braces"
    )


def _cells(line: str, omitted: list[str]) -> list[str]:
    if line.endswith("}") and (weight := _WEIGHT.search(line)):
        if not re.fullmatch(r"1(\.0*)?", weight[1]):
            raise _FaultError("the row has a weight, which cannot be used; repeat the row instead")
        line = line[: weight.start()].rstrip()
    if line.startswith("{"):
        return _sparse_cells(line, omitted)
    cells = _values(line)
    if len(cells) != len(omitted) and " " in line and "," not in line:
        cells = list(map(_unquoted, re.findall(rf"{_QUOTED}|\S+", line)))
    if len(cells) < len(omitted) or any(cells[len(omitted) :]):
        raise _FaultError(
            f"the row has {len(cells)} values for {len(omitted)} attributes; correct or remove it"
        )
    return cells[: len(omitted)]


def _sparse_cells(line: str, omitted: list[str]) -> list[str]:
    cells, inside, at = list(omitted), line[1:-1].strip(), 0
    while (entry := _ENTRY.match(inside, at)) and int(entry[1]) < len(cells):
        cells[int(entry[1])], at = _unquoted(entry[2].rstrip()), entry.end()
    if at < len(inside) or not line.endswith("}"):
        raise _FaultError(
            f"a sparse row is pairs of an index under {len(cells)} and a value, in braces; "
            "correct or remove it"
        )
    return cells


def _values(text: str) -> list[str]:
    if not re.search(r"""['"\s]""", text):
        return text.split(",")
    values = []
    for value in _VALUE.finditer(text):
        values.append(_unquoted(value[1].rstrip(" ")))
        if not value[2]:
            break
    return values


def _unquoted(text: str) -> str:
    if len(text) < 2 or text[0] not in "'\"" or text[-1] != text[0]:
        return text
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), text[1:-1]).strip()


def _undeclared(attributes: list[_Attribute], cells: list[str]) -> _FaultError:
    pairs = zip(attributes, cells, strict=True)
    one, cell = next((one, cell) for one, cell in pairs if cell not in one.allowed)
    kind = "a declared value of" if one.values else "a number, for the numeric attribute"
    return _FaultError(
        f"{cell[:40]!r} is not {kind} {one.name}; correct it, or write ? for missing"
    )
