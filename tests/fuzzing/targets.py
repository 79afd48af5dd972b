"""For each parser: its sound inputs, how they are damaged, and the calls that read them.

A case is a dict of files, which `use` finds in the working folder.
"""

import gzip
import io
import json
import zlib
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import pyarrow as pa
from pyarrow import parquet

import mrtool
from mrtool.dataset.store import MANIFEST
from mrtool.tui.load import load
from tests.fuzzing import mutations, samples

FIXTURES = Path(__file__).parents[2] / "fixtures"
MODELS = FIXTURES / "models-v1"
RUN = {"workers": 1, "memory": "256M"}
_ROWS = MODELS / "rows.csv"
_BASKETS = [["tea", "jam"], ["tea", "jam", "a b"], ["tea"], ["jam", "a b"]]


class Target(NamedTuple):
    make: Callable
    """From a `random.Random` to a case."""
    use: Callable


def _text(texts, chance):
    return {chance.choice(["in.csv", "in.txt"]): mutations.of_bytes(chance.choice(texts), chance)}


def _mine(path=None, min_count=2, **options):
    path = path or next(Path().iterdir())
    mrtool.mine(path, min_count=min_count, max_length=2, **options, **RUN).to_arrow().validate(
        full=True
    )


def _mine_and_train():
    _mine()
    mrtool.show(mrtool.train(next(Path().iterdir()), support="20%", confidence="50%", **RUN))


def _columnar(chance):
    columns = {"id": [1, 2, 3], "items": [["tea", "jam"], ["tea"], ["jam", "tea"]]}
    table, sink = pa.table(columns | {"note": ["ab", "c", None]}), io.BytesIO()
    if chance.random() < 0.5:
        parquet.write_table(table, sink, compression="none")
    else:
        with pa.ipc.new_file(sink, table.schema) as writer:
            writer.write_table(table)
    return {"in": mutations.in_place(sink.getvalue(), chance)}


def files_of(folder):
    return {path.name: path.read_bytes() for path in sorted(folder.iterdir())}


def resealed(files, name, data):
    """A dataset with one file replaced, under a manifest that vouches for the new one."""

    def vouch(entry):
        if entry.get("file") == name:
            return entry | {"crc32": zlib.crc32(data), "bytes": len(data) - 8}
        return entry

    manifest = json.loads(files[MANIFEST], object_hook=vouch)
    return files | {name: data, MANIFEST: json.dumps(manifest).encode()}


@cache
def datasets():
    found = [files_of(FIXTURES / name) for name in ("dataset-v1", "dataset-v2")]
    for text in (samples.ORDER_LINES[0], samples.TABLES[0], samples.SPMF[0]):
        with TemporaryDirectory() as folder:
            Path(folder, "in").write_bytes(text)
            mrtool.init(Path(folder, "in"), Path(folder, "out"), **RUN)
            found.append(files_of(Path(folder, "out")))
    return found


def _dataset(chance):
    files = chance.choice(datasets())
    if chance.random() < 0.4:
        return files | {MANIFEST: mutations.of_json(files[MANIFEST], chance)}
    name = chance.choice([name for name in files if name != MANIFEST])
    return resealed(files, name, mutations.of_arrow(files[name], chance))


def _use_dataset():
    here = Path.cwd()
    _mine(here, min_count=1)
    mrtool.recommend(mrtool.mine(_BASKETS, min_count=1, **RUN), here, **RUN).validate(full=True)
    _mine([here, here])
    if b'"table": {' in Path(MANIFEST).read_bytes():
        _mine(here, bins=2)
        mrtool.train(here, support="20%", confidence="50%", **RUN)


def _model(chance):
    name = chance.choice(["mrmcar", "boosted", "compact", "labels"])
    return {"model.json": mutations.of_json((MODELS / f"{name}.json").read_bytes(), chance)}


def _use_model():
    for format in ("table", "csv", "json"):
        mrtool.show("model.json", format=format)
    load("model.json")
    mrtool.predict("model.json", _ROWS, **RUN).validate(full=True)
    mrtool.evaluate(_ROWS, model="model.json", **RUN)


def updatable():
    return {
        f"model{end}": (MODELS / f"mrmcar{end}").read_bytes() for end in (".json", ".json.store")
    }


def _store(chance):
    files = updatable()
    if chance.random() < 0.2:
        return files | {"model.json": mutations.of_json(files["model.json"], chance)}
    return files | {"model.json.store": mutations.of_store(files["model.json.store"], chance)}


def _update():
    mrtool.update("model.json", _ROWS, **RUN)


def _simulated(damaged, chance):
    chosen = {"cluster": chance.choice(samples.CLUSTERS), "job": chance.choice(samples.JOBS)}
    files = {name: json.dumps(content).encode() for name, content in chosen.items()}
    return files | {damaged: mutations.of_json(files[damaged], chance)}


def _simulate():
    mrtool.simulate("job", cluster="cluster", workers=1, output="out.txt", format="table")


def _history(chance):
    trace, topology = (json.dumps(one).encode() for one in (samples.TRACE, samples.TOPOLOGY))
    match chance.randrange(8):
        case 0:
            topology = mutations.of_json(topology, chance)
        case 1:
            trace = mutations.of_bytes(gzip.compress(trace, mtime=0), chance)
        case way:
            trace = mutations.of_json(trace, chance) + trace * (way % 2)
    return {"trace": trace, "topology": topology}


def _replay():
    mrtool.simulate(rumen="trace", topology="topology", workers=1, output="out", format="table")


@cache
def _saved(format):
    with TemporaryDirectory() as folder:
        mrtool.mine(_BASKETS, min_count=2, output=Path(folder, "out"), format=format, **RUN)
        return Path(folder, "out").read_bytes()


def _rules(chance):
    ways = {"json": mutations.of_json, "jsonl": mutations.of_json_lines}
    ways |= {"parquet": mutations.in_place} | dict.fromkeys(
        ["csv", "tsv", "fimi"], mutations.of_bytes
    )
    format = chance.choice(list(ways))
    return {"rules": ways[format](_saved(format), chance)}


def _recommend():
    mrtool.recommend("rules", _BASKETS, **RUN).validate(full=True)


def _view_rules():
    shelf = load("rules")
    shelf.take(shelf.matching_rows(shelf.initial_view(None)))


@cache
def _logs():
    """Times and sizes differ from run to run, so a defect's files are kept as well as its seed."""
    with TemporaryDirectory() as folder:
        logs = [Path(folder, name) for name in "abcd"]
        mrtool.mine(_BASKETS, min_count=2, algorithm="mrapriori", trace=True, events=logs[0], **RUN)
        mrtool.evaluate(_ROWS, folds=2, support="20%", confidence="50%", events=logs[1], **RUN)
        mrtool.simulate(samples.JOBS[0], cluster=samples.CLUSTERS[0], events=logs[2], workers=1)
        mrtool.mine(FIXTURES / "customers.csv", max_length=2, events=logs[3], **RUN)
        return [log.read_bytes() for log in logs]


def _log(chance):
    """Each kind of event is as likely to be hit as any other."""
    lines = chance.choice(_logs()).splitlines(keepends=True)
    kind = chance.choice(sorted({line.partition(b",")[0] for line in lines}))
    at = chance.choice([at for at, line in enumerate(lines) if line.startswith(kind)])
    if chance.random() < 0.1:
        return {"log": mutations.of_json_lines(b"".join(lines), chance)}
    lines[at] = mutations.of_json(lines[at], chance) + b"\n"
    return {"log": b"".join(lines)}


TARGETS = {
    "baskets": Target(partial(_text, samples.BASKETS), _mine),
    "orders": Target(partial(_text, samples.ORDER_LINES), _mine),
    "tables": Target(partial(_text, samples.TABLES), _mine_and_train),
    "arff": Target(partial(_text, samples.ARFF), _mine_and_train),
    "spmf": Target(partial(_text, samples.SPMF), _mine),
    "columnar": Target(_columnar, _mine),
    "dataset": Target(_dataset, _use_dataset),
    "model": Target(_model, _use_model),
    "store": Target(_store, _update),
    "cluster": Target(partial(_simulated, "cluster"), _simulate),
    "job": Target(partial(_simulated, "job"), _simulate),
    "rumen": Target(_history, _replay),
    "rules": Target(_rules, _recommend),
    "view": Target(_rules, _view_rules),
    "log": Target(_log, partial(load, "log")),
}
