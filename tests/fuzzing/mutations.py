"""Ways to damage bytes, JSON, Arrow streams and stores. Each takes its choices from `chance`."""

import io
import json
import re
import sqlite3
import zlib
from contextlib import closing

import numpy as np
import pyarrow as pa

TOKENS = [
    *(bytes([byte]) for byte in b"\0\t\n\r \"#%',-.:;=?@[\\]{|}\x1b\x1f\x85\xa0\xff"),
    *b"\r\n \xef\xbb\xbf \xff\xfe \xed\xa0\x80 \xe2\x80\xa8 \xd9\xa3 \xc2\xb2 e\xcc\x81".split(
        b" "
    ),
    *b"NaN inf -1 0 1e999 1e308 -1e308 1e-320 2147483648 9223372036854775808 null".split(),
    *b'"" \\n \\ud800 \\u0000 NA Total sep= @data @attribute @ITEM= ==> {1}'.split(),
    b"9" * 5000,
]
NUMBERS = [-1, 0, 1, 2, 255, 4096, 2**31 - 1, 2**31, 2**53 - 1, 2**63, 2**64 - 1, -(2**63)]
NUMBERS += [10**400, 0.5, -0.5, 1e-320, 1e-9, 1e9, 1e24, 1e308, -1e308, float("nan"), float("inf")]
_DEEP = "<deep>"
VALUES = [None, True, False, "", "x", "7", "a\nb", "\0", "\ud800", "../x", "1e999999999", "1/0"]
VALUES += [[], {}, [[]], [None], [1, 2], ["x"], {"x": 1}, _DEEP]


def of_bytes(data, chance):
    data = bytearray(data)
    for _ in range(chance.choice([1, 1, 2, 4])):
        at = chance.randint(0, len(data))
        stop = at + chance.choice([1, 1, 2, 8, 60])
        match chance.randrange(9):
            case 0:
                data[at : at + 1] = chance.randbytes(1)
            case 1:
                del data[at:stop]
            case 2:
                del data[at:]
            case 3:
                data[at:at] = data[at:stop] * chance.choice([1, 3, 500])
            case 4:
                data[at:at] = chance.choice(TOKENS)
            case 5:  # a long run finds patterns that backtrack
                data[at:at] = chance.choice(TOKENS)[:4] * chance.choice([40, 40_000])
            case 6:
                lines = data.split(b"\n")
                moved = lines.pop(chance.randrange(len(lines)))
                lines.insert(chance.randint(0, len(lines)), moved)
                data = bytearray(b"\n".join(lines))
            case _:
                if words := [word.span() for word in re.finditer(rb"[\w.]+", data)]:
                    data[slice(*chance.choice(words))] = chance.choice(TOKENS)
    return bytes(data)


def in_place(data, chance):
    """The length stays, as do the offsets of a binary file."""
    data = bytearray(data)
    for _ in range(chance.choice([1, 1, 3])):
        filled = [at for at, byte in enumerate(data) if byte]
        at = chance.choice(filled) if chance.random() < 0.6 else chance.randrange(len(data))
        data[at] = chance.choice([0, 1, 127, 255, data[at] ^ 1 << chance.randrange(8)])
    return bytes(data)


def of_json(data, chance):
    if chance.random() < 0.15:
        return of_bytes(data, chance)
    root = [json.loads(data)]
    for _ in range(chance.choice([1, 1, 1, 2, 3])):
        places = list(_places(root))
        numbers = [(holder, key) for holder, key in places if type(holder[key]) in (int, float)]
        way = chance.randrange(12)
        holder, key = chance.choice(numbers if numbers and way > 5 else places)
        old = holder[key]
        if way == 0 and holder is not root:
            del holder[key]
        elif way == 1 and isinstance(holder, dict):
            holder[chance.choice(["", "x\ny", key.upper()])] = holder.pop(key)
        elif way == 2 and isinstance(old, list):
            holder[key] = _copy(old * 2 if chance.random() < 0.5 else old[::-1])
        elif way == 3:
            other, name = chance.choice(places)
            holder[key] = _copy(other[name])
        elif way > 5 and type(old) in (int, float):
            holder[key] = chance.choice([*NUMBERS, old + 1, old - 1, -old, old * 1000])
        else:
            holder[key] = _copy(chance.choice(VALUES + NUMBERS[::3]))
    depth = chance.choice([300, 900, 100_000])
    return json.dumps(root[0]).replace(f'"{_DEEP}"', "[" * depth + "]" * depth).encode()


def of_json_lines(data, chance):
    lines = data.splitlines()
    at = chance.randrange(len(lines))
    if chance.random() < 0.15:
        lines.insert(chance.randrange(len(lines)), lines.pop(at))
        del lines[chance.randrange(len(lines))]
    else:
        lines[at] = of_json(lines[at], chance)
    return b"\n".join(lines) + b"\n"


def of_arrow(data, chance):
    """Either damaged bytes, or a sound stream of the wrong content."""
    if chance.random() < 0.5:
        return in_place(data, chance)
    table = pa.ipc.open_stream(data).read_all()
    position = chance.randrange(table.num_columns)
    name, column = table.schema.names[position], table.column(position)
    cells, at = column.to_pylist(), chance.randrange(len(column))
    match chance.randrange(8):
        case 0:
            table = table.remove_column(position)
        case 1:
            table = pa.concat_tables([table, table]) if at else table.slice(0, 0)
        case 2:
            table = table.select(table.schema.names[::-1])
        case 3:
            other = chance.choice([1, 0.5, "x", [1], [0.5], ["x"], None])
            table = table.set_column(position, name, pa.array([other] * len(cells)))
        case _:
            cells[at] = _changed_cell(cells[at], chance)
            table = table.set_column(position, name, pa.array(cells, column.type))
    return stream_of(table)


def stream_of(table):
    sink = io.BytesIO()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        for batch in table.to_batches():
            writer.write_batch(batch)
    return sink.getvalue()


def of_store(data, chance):
    """Damaged pages, a cell of the wrong kind, or arrays that are wrong under a right checksum."""
    if chance.random() < 0.3:
        return chance.choice([in_place, in_place, of_bytes])(data, chance)
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as store:
        store.deserialize(data)
        rows = store.execute("SELECT rowid, kind, data FROM arrays").fetchall()
        row, kind, blob = chance.choice(rows)
        if (way := chance.randrange(6)) == 0:
            store.execute("DELETE FROM arrays WHERE rowid = ?", [row])
        elif way == 1:
            column = chance.choice(["kind", "generation", "names", "crc32", "data"])
            value = chance.choice([None, 0, -1, "", "x", b"x", "lines", "codes labels"])
            store.execute(f"UPDATE arrays SET {column} = ? WHERE rowid = ?", [value, row])
        else:
            blob = in_place(blob, chance) if way == 2 else _of_arrays(blob, kind, chance)
            change = "UPDATE arrays SET data = ?, crc32 = ? WHERE rowid = ?"
            store.execute(change, [blob, zlib.crc32(blob), row])
        return store.serialize()


def _of_arrays(blob, kind, chance):
    file, arrays = io.BytesIO(blob), []
    while file.tell() < len(blob):
        arrays.append(np.load(file))
    at = chance.randrange(len(arrays))
    old = arrays[at]
    if kind == "values":
        arrays[at] = np.frombuffer(of_json(old.tobytes(), chance), np.uint8)
    elif old.size and chance.random() < 0.5:
        old.flat[chance.randrange(old.size)] = np.array(chance.choice([-1, 9, 30_000])).astype(
            old.dtype
        )
    else:
        arrays[at] = chance.choice([old[1:], old.T, old.ravel(), old.astype(float), old[..., 1:]])
    file = io.BytesIO()
    for array in arrays:
        np.save(file, array)
    return file.getvalue()


def _changed_cell(cell, chance):
    if isinstance(cell, list):
        others = [None, [], cell * 2, cell[::-1], cell[1:]]
        return chance.choice(others + [[*cell[1:], _changed_cell(one, chance)] for one in cell[:3]])
    if isinstance(cell, str):
        return chance.choice([None, "", "\0", "a\nb", "tea", cell * 50_000])
    if isinstance(cell, float):
        return chance.choice([None, float("inf"), float("nan"), -1e308])
    return chance.choice([None, -1, 0, cell + 1, 2**31 - 1])


def _places(holder):
    for key in list(holder) if isinstance(holder, dict) else range(len(holder)):
        yield holder, key
        if isinstance(holder[key], dict | list):
            yield from _places(holder[key])


def _copy(value):
    return json.loads(json.dumps(value))
