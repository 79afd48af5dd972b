"""Incremental learning (thesis 5.7). Discovery runs as ever, but remembers its counts.

A body that was counted last time needs counting only in the new rows. Only the few that have
just become candidates go back to the old ones. So the model is that of all the rows.
"""

from dataclasses import replace

import numpy as np
import orjson

from mrtool.classifier.data.line_space import Lines
from mrtool.classifier.data.rows import Block, StoredRows
from mrtool.classifier.data.schema import FeatureSchema
from mrtool.classifier.kernels.bitsets import Items
from mrtool.classifier.learners.mrmcar.discovery import Report, count_on
from mrtool.classifier.learners.mrmcar.ruleitems import BodyIndex
from mrtool.classifier.model import Model
from mrtool.classifier.store import LINES, VALUES, ModelStore
from mrtool.classifier.train import learn
from mrtool.engine import Part, Runner
from mrtool.engine.parts import PartWriter
from mrtool.jit import Ints
from mrtool.options.training import TrainingOptions


def whole_heading(store: ModelStore) -> FeatureSchema:
    """The model's heading, with every value in the order of the store's codes."""
    stored = orjson.loads(next(store.read(VALUES))["text"].tobytes())
    return FeatureSchema.from_json(stored)


def learn_more(
    new: Lines, training: TrainingOptions, store: ModelStore, runner: Runner, report: Report
) -> Model:
    """Learn from the store's lines and these, and put both in its next generation."""
    assert isinstance(new.rows, StoredRows)
    old = _old_lines(store, runner)
    every = Lines(StoredRows([*old, *new.rows.splits], runner), new.heading)
    store.add(VALUES, text=np.frombuffer(orjson.dumps(new.heading.to_json()), np.uint8))
    for block in new.rows.blocks():
        store.add(LINES, codes=block.codes, labels=block.labels.astype(np.int16))
    (model,) = learn(every, [training], _Memory(store, every, new), report)
    return replace(model, store=store.link)


def _old_lines(store: ModelStore, runner: Runner) -> list[Part]:
    """Copies in scratch, which tasks can read. A part has codes of one type."""
    parts, writer, kind = [], None, None
    for arrays in store.read(LINES):
        labels, codes = arrays["labels"].astype(np.int32), arrays["codes"]
        record = Block(np.empty((0, len(labels))), codes, labels).packed()
        if writer and (kind != codes.dtype or writer.position > runner.settings.split_bytes // 2):
            parts.append(writer.publish())
            writer = None
        writer = writer or PartWriter(runner.files, runner.new_path("lines.arrow"), record.schema)
        writer.write(record)
        kind = codes.dtype
    return parts + ([writer.publish()] if writer else [])


class _Memory:
    """A `Counter` that keeps its answers in the store, and starts from those of last time."""

    def __init__(self, store: ModelStore, every: Lines, new: Lines) -> None:
        self._store, self._every, self._new = store, every, new
        self._level: object = None
        self._index, self._counts = (
            BodyIndex(np.empty((0, 1), np.int32)),
            np.empty((0, 0), np.int32),
        )

    def __call__(self, items: Items, bodies: Ints) -> Ints:
        kind, table = f"counts of {bodies.shape[1]}", np.column_stack(items)
        if self._level != (kind, table.tobytes()):
            self._level = kind, table.tobytes()
            self._recall(kind, table, bodies.shape[1])
        rows = self._index.find(bodies)
        is_known, counts = rows >= 0, np.empty((len(bodies), self._every.classes), np.int32)
        if is_known.any():
            added = count_on(self._new, items, bodies[is_known])
            counts[is_known] = self._counts[rows[is_known]] + added
        if not is_known.all():
            counts[~is_known] = count_on(self._every, items, bodies[~is_known])
        narrow = bodies.astype(np.min_scalar_type(len(table)))
        self._store.add(kind, items=table, bodies=narrow, counts=counts)
        return counts

    def _recall(self, kind: str, table: Ints, length: int) -> None:
        """As many of a level's old counts as fit. The rest are simply counted again."""
        numbers = {item: number for number, item in enumerate(map(tuple, table.tolist()))}
        classes, room_bytes = self._every.classes, self._every.rows.memory_bytes // 8
        bodies, counts = [np.empty((0, length), np.int32)], [np.empty((0, classes), np.int32)]
        for old in self._store.read(kind):
            renumbered = np.array(
                [numbers.get(tuple(one), -1) for one in old["items"].tolist()], np.int32
            )
            own = renumbered[old["bodies"]]
            is_kept = (own >= 0).all(1)
            bodies.append(own[is_kept])
            counts.append(
                np.pad(old["counts"][is_kept], [(0, 0), (0, classes - old["counts"].shape[1])])
            )
            if (room_bytes := room_bytes - bodies[-1].nbytes - counts[-1].nbytes) < 0:
                break
        self._index, self._counts = BodyIndex(np.concatenate(bodies)), np.concatenate(counts)
