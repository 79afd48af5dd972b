"""Converting Weka's ARFF, dense or sparse. Each line gives one line, so that errors can name it.

The header is read here, and the rows by `kernels.arff`.
"""

import re
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from mrtool.dataset.items import Names, NameTable
from mrtool.dataset.table import TAG_BYTES
from mrtool.errors import InputError
from mrtool.jit import BLOCK
from mrtool.readers.formats.converter import ConversionInput, ConvertedText
from mrtool.readers.kernels.arff import (
    BAD_COUNT,
    BAD_SPARSE,
    DONE,
    FREE_TEXT,
    NOMINAL,
    NUMERIC,
    OUTPUT_FULL,
    WEIGHTED,
    WRITTEN,
    DeclaredAttributes,
    StagedValues,
    find_comment,
    rewrite_rows,
    stage_values,
)
from mrtool.readers.kernels.cells import FAULT, POSITION, STATE_FIELDS
from mrtool.readers.sources import DeclaredSchema

_ATTRIBUTE_LINE = re.compile(
    rb"""(?i)@attribute\s+(?P<name>'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[^\s{]+)\s*(?P<type>\S.*)"""
)
_CHARACTERS_IN_MESSAGE = 40


class ArffAttribute(NamedTuple):
    """A column that the header declares, in the file's own encoding."""

    name: bytes
    type: int
    """It is NOMINAL, NUMERIC or FREE_TEXT."""
    values: list[bytes]

    @property
    def omitted_value(self) -> bytes:
        """The value in a sparse row that omits this attribute: 0, or the first declared value.

        With only one value, as in {t}, omitting it means that it is missing.
        """
        if self.type == NUMERIC:
            return b"0"
        return self.values[0] if len(self.values) > 1 else b"?"


def convert_arff(original: ConversionInput, out: pa.NativeFile) -> ConvertedText:
    """Write the rows of a span, and return the schema that the header declares."""
    attributes, data_start = _read_header(original, out)
    _convert_rows(original, attributes, data_start, out)
    names = original.decode(attribute.name for attribute in attributes)
    numeric = []
    nominal = {}
    for name, attribute in zip(names, attributes, strict=True):
        if attribute.type == NUMERIC:
            numeric.append(name)
        else:
            nominal[name] = [value for value in original.decode(attribute.values) if value != "?"]
    return ConvertedText("ARFF", DeclaredSchema(names, lists=[], numeric=numeric, nominal=nominal))


def _error_at(original: ConversionInput, offset: int, cause: str) -> InputError:
    return InputError(f"{original.source.describe_offset(offset, original.files)}: {cause}")


def _read_header(original: ConversionInput, out: pa.NativeFile) -> tuple[list[ArffAttribute], int]:
    """Return the attributes, and the offset at which the rows start.

    Every task reads the whole header, and writes an empty line for each line of it in its span.
    """
    source = original.source
    attributes: list[ArffAttribute] = []
    for offset, block in original.read_blocks(range(original.files.size(source.path))):
        for line in block.splitlines(keepends=True):
            if offset in original.span:
                out.write(b"\n")
            content = line[: find_comment(np.frombuffer(line, np.uint8))].strip()
            lowered = content.lower()
            if lowered.startswith(b"@attribute"):
                attributes.append(_parse_attribute(content, original, offset))
            elif lowered == b"@data" and attributes:
                return attributes, offset + len(line)
            elif content.strip(b",") and not lowered.startswith(b"@relation"):
                cause = "this is neither @attribute nor @data; correct or remove it"
                raise _error_at(original, offset, cause)
            offset += len(line)
    raise InputError(f"{source.name} has no @data line, so it may be cut short; check the file")


def _parse_attribute(line: bytes, original: ConversionInput, offset: int) -> ArffAttribute:
    if declaration := _ATTRIBUTE_LINE.fullmatch(line):
        # This removes the name's quotes. A name without quotes keeps any commas.
        name = b",".join(_split_values(declaration["name"]))
        type_text = declaration["type"]
        if type_text.startswith(b"{") and type_text.endswith(b"}"):
            values = dict.fromkeys(value for value in _split_values(type_text[1:-1]) if value)
            return ArffAttribute(name, NOMINAL, list(values))
        if re.match(rb"(?i)(?:numeric|real|integer)\b", type_text):
            return ArffAttribute(name, NUMERIC, [])
        if re.match(rb"(?i)(?:string|date)\b", type_text):
            return ArffAttribute(name, FREE_TEXT, [])
    cause = "the attribute's type cannot be read; make it numeric, string, date or a list in braces"
    raise _error_at(original, offset, cause)


def _split_values(text: bytes) -> list[bytes]:
    """Return the values of a list such as `tea, 'red jam'`, without their quotes."""
    staged = allocate_staging(b"", len(text), slots=len(text) + 1)
    count = stage_values(np.frombuffer(text, np.uint8), staged)
    return [staged_value(staged, slot) for slot in range(count)]


def allocate_staging(omitted_values: bytes, text_bytes: int, slots: int) -> StagedValues:
    """Return buffers for any line of a text of some size, even if each byte ends a value."""
    start = len(omitted_values)
    data = np.empty(start + (TAG_BYTES + 1) * (text_bytes + 1) + BLOCK, np.uint8)
    data[:start] = np.frombuffer(omitted_values, np.uint8)
    spans = np.empty(2 * (slots + 1), np.int32)
    return StagedValues(data, spans, start, TAG_BYTES)


def staged_value(staged: StagedValues, slot: int) -> bytes:
    """Return one of the values that a kernel has staged."""
    start, length = staged.spans[2 * slot], staged.spans[2 * slot + 1]
    return staged.data[start : start + length].tobytes()


def declare_attributes(attributes: list[ArffAttribute]) -> tuple[DeclaredAttributes, bytes]:
    """Return the attributes as the kernel takes them, and their omitted values end to end."""
    omitted = Names.from_iterable(attribute.omitted_value for attribute in attributes)
    omitted_spans = np.column_stack([omitted.offsets[:-1], np.diff(omitted.offsets)])
    values = NameTable()
    values.add(
        Names.from_iterable(
            number.to_bytes(TAG_BYTES, "little") + value
            for number, attribute in enumerate(attributes)
            for value in attribute.values
        )
    )
    declared = DeclaredAttributes(
        types=np.array([attribute.type for attribute in attributes], np.int32),
        omitted_spans=omitted_spans.astype(np.int32).ravel(),
        values=values.table,
        value_count=len(values),
        # Every byte may be a doubled quote, and every cell may have two quotes and a comma.
        omitted_row_bytes=2 * len(omitted.data) + 3 * len(attributes) + BLOCK,
    )
    return declared, omitted.data.tobytes()


def _convert_rows(
    original: ConversionInput, attributes: list[ArffAttribute], data_start: int, out: pa.NativeFile
) -> None:
    declared, omitted_values = declare_attributes(attributes)
    span = range(max(data_start, original.span.start), original.span.stop)
    for offset, block in original.read_blocks(span):
        text = np.frombuffer(block, np.uint8)
        staged = allocate_staging(omitted_values, len(block), slots=len(attributes))
        output = np.empty(2 * len(block) + declared.omitted_row_bytes, np.uint8)
        state = np.zeros(STATE_FIELDS, np.int64)
        status = OUTPUT_FULL
        while status == OUTPUT_FULL:
            status = rewrite_rows(text, declared, staged, output, state)
            out.write(output[: state[WRITTEN]].data)
        if status != DONE:
            cause = _describe_fault(status, int(state[FAULT]), attributes, staged)
            raise _error_at(original, offset + int(state[POSITION]), cause)


def _describe_fault(
    status: int, detail: int, attributes: list[ArffAttribute], staged: StagedValues
) -> str:
    """Return the cause and the remedy for a status of the kernel, with its FAULT as `detail`."""
    if status == WEIGHTED:
        return "the row has a weight, which cannot be used; repeat the row instead"
    if status == BAD_COUNT:
        return f"the row has {detail} values for {len(attributes)} attributes; correct or remove it"
    if status == BAD_SPARSE:
        return (
            f"a sparse row is pairs of an index under {len(attributes)} and a value, in braces; "
            "correct or remove it"
        )
    attribute = attributes[detail]
    name = attribute.name.decode(errors="replace")
    cell = staged_value(staged, detail).decode(errors="replace")[:_CHARACTERS_IN_MESSAGE]
    if attribute.type == NOMINAL:
        expected = f"a declared value of {name}"
    else:
        expected = f"a number, for the numeric attribute {name}"
    return f"{cell!r} is not {expected}; correct it, or write ? for missing"
