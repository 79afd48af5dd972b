"""Weka's ARFF, dense and sparse. Each line gives one line, so errors can name it."""

import re
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from mrtool.dataset.items import Names, NameTable
from mrtool.errors import InputError
from mrtool.jit import BLOCK
from mrtool.readers.kernels import arff as kernels
from mrtool.readers.kernels.arff import ANYTHING, NOMINAL, NUMERIC, TAG_BYTES, WRITTEN, Staged
from mrtool.readers.kernels.baskets import FAULT, POSITION
from mrtool.readers.sources import Schema
from mrtool.readers.to_text import Original, Rewritten

_ATTRIBUTE = re.compile(
    rb"""(?i)@attribute\s+('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[^\s{]+)\s*(\S.*)"""
)


class _Attribute(NamedTuple):
    name: bytes
    kind: int
    values: list[bytes]

    @property
    def omitted(self) -> bytes:
        """What a sparse row means by leaving it out. With one value, as in {t}, that is missing."""
        return b"0" if self.kind == NUMERIC else self.values[0] if self.values[1:] else b"?"


def rewrite(original: Original, out: pa.NativeFile) -> Rewritten:
    attributes, start = _read_header(original, out)
    _rewrite_rows(original, attributes, start, out)
    names = original.decoded(one.name for one in attributes)
    numeric, nominal = [], {}
    for name, one in zip(names, attributes, strict=True):
        if one.kind == NUMERIC:
            numeric.append(name)
        else:
            nominal[name] = [value for value in original.decoded(one.values) if value != "?"]
    return Rewritten("ARFF", Schema(names, [], numeric, nominal))


def _fault(original: Original, offset: int, cause: str) -> InputError:
    return InputError(f"{original.source.place_of(offset, original.files)}: {cause}")


def _read_header(original: Original, out: pa.NativeFile) -> tuple[list[_Attribute], int]:
    """The attributes, and where the rows start. Every task reads it, and blanks its own lines."""
    source = original.source
    attributes: list[_Attribute] = []
    for offset, block in original.blocks(range(original.files.size(source.path))):
        for line in block.splitlines(keepends=True):
            out.write(b"\n" * (offset in original.share))
            code = line[: kernels.code_length(np.frombuffer(line, np.uint8))].strip()
            if code.lower().startswith(b"@attribute"):
                attributes.append(_attribute(code, original, offset))
            elif code.lower() == b"@data" and attributes:
                return attributes, offset + len(line)
            elif code.strip(b",") and not code.lower().startswith(b"@relation"):
                cause = "this is neither @attribute nor @data; correct or remove it"
                raise _fault(original, offset, cause)
            offset += len(line)
    raise InputError(f"{source.name} has no @data line, so it may be cut short; check the file")


def _attribute(line: bytes, original: Original, offset: int) -> _Attribute:
    declared = _ATTRIBUTE.fullmatch(line)
    name, kind = (b",".join(_values(declared[1])), declared[2]) if declared else (b"", b"")
    if kind.startswith(b"{") and kind.endswith(b"}"):
        return _Attribute(name, NOMINAL, list(dict.fromkeys(filter(None, _values(kind[1:-1])))))
    if re.match(rb"(?i)(?:numeric|real|integer)\b", kind):
        return _Attribute(name, NUMERIC, [])
    if re.match(rb"(?i)(?:string|date)\b", kind):
        return _Attribute(name, ANYTHING, [])
    cause = "the attribute's type cannot be read; make it numeric, string, date or a list in braces"
    raise _fault(original, offset, cause)


def _values(text: bytes) -> list[bytes]:
    staged = _staging(b"", text, len(text) + 1)
    count = kernels.split_values(np.frombuffer(text, np.uint8), staged)
    return [_staged_value(staged, place) for place in range(count)]


def _staging(omitted: bytes, text: bytes, places: int) -> Staged:
    """Room for any line of a text, even if each of its bytes ends a value."""
    data = np.empty(len(omitted) + (TAG_BYTES + 1) * (len(text) + 1) + BLOCK, np.uint8)
    data[: len(omitted)] = np.frombuffer(omitted, np.uint8)
    return Staged(data, np.empty(2 * places + 2, np.int32), len(omitted))


def _staged_value(staged: Staged, place: int) -> bytes:
    return staged.data[staged.spans[2 * place] :][: staged.spans[2 * place + 1]].tobytes()


def _rewrite_rows(
    original: Original, attributes: list[_Attribute], start: int, out: pa.NativeFile
) -> None:
    omitted, values = Names.of(one.omitted for one in attributes), NameTable()
    tags = (number.to_bytes(TAG_BYTES, "little") for number in range(len(attributes)))
    values.add(
        Names.of(tag + x for tag, one in zip(tags, attributes, strict=True) for x in one.values)
    )
    declared = kernels.Declared(
        np.array([one.kind for one in attributes], np.int32),
        np.column_stack([omitted.offsets[:-1], np.diff(omitted.offsets)]).astype(np.int32).ravel(),
        values.table,
        len(values),
        2 * len(omitted.data) + 3 * len(attributes) + BLOCK,
    )
    for offset, block in original.blocks(
        range(max(start, original.share.start), original.share.stop)
    ):
        staged = _staging(omitted.data.tobytes(), block, len(attributes))
        text, state = np.frombuffer(block, np.uint8), np.zeros(4, np.int64)
        rows, status = np.empty(2 * len(block) + declared.row_bytes, np.uint8), kernels.OUT_FULL
        while status == kernels.OUT_FULL:
            status = kernels.rewrite_rows(text, declared, staged, rows, state)
            out.write(rows[: state[WRITTEN]].data)
        if status != kernels.DONE:
            cause = _cause(status, int(state[FAULT]), attributes, staged)
            raise _fault(original, offset + int(state[POSITION]), cause)


def _cause(status: int, detail: int, attributes: list[_Attribute], staged: Staged) -> str:
    if status == kernels.WEIGHTED:
        return "the row has a weight, which cannot be used; repeat the row instead"
    if status == kernels.BAD_COUNT:
        return f"the row has {detail} values for {len(attributes)} attributes; correct or remove it"
    if status == kernels.BAD_SPARSE:
        return (
            f"a sparse row is pairs of an index under {len(attributes)} and a value, in braces; "
            "correct or remove it"
        )
    name, kind, _ = attributes[detail]
    cell = _staged_value(staged, detail).decode(errors="replace")
    what = "a declared value of" if kind == NOMINAL else "a number, for the numeric attribute"
    return (
        f"{cell[:40]!r} is not {what} {name.decode(errors='replace')}; "
        "correct it, or write ? for missing"
    )
