"""Incremental learning (thesis 5.7): teaching a model new rows, with the help of its store.

The store has all of the earlier rows, encoded, and the learner runs on those and the new ones. So
the model is that of all the rows. What is saved is MRMCAR's counting: an antecedent that was
counted last time needs counting only in the new rows, and only the few that have just become
candidates go back to the old ones.
"""

from dataclasses import replace

import numpy as np

from mrtool.classifier.audit import with_warnings
from mrtool.classifier.data.encoded_rows import EncodedRows
from mrtool.classifier.data.plans import VERSION_1_PLAN
from mrtool.classifier.data.rows import StoredRows
from mrtool.classifier.data.schema import FeatureSchema
from mrtool.classifier.decision import with_decision
from mrtool.classifier.kernels.bitsets import ConditionTable
from mrtool.classifier.learners.mrmcar.ruleitems import AntecedentIndex
from mrtool.classifier.learners.mrmcar.search import LevelReporter, count_level
from mrtool.classifier.model import Model
from mrtool.classifier.store import ModelStore, StoredCounts
from mrtool.classifier.train import fit_models
from mrtool.engine import Part, Runner
from mrtool.engine.parts import PartWriter
from mrtool.jit import Ints
from mrtool.options.classify import DecisionOptions
from mrtool.options.learners import TrainingOptions


def stored_schema(store: ModelStore, model: Model) -> FeatureSchema:
    """Return the schema to read new rows with: the store's codes, and the model's read plan.

    A model of version 1 gets the plan that reads as that version did, and so becomes version 2.
    """
    plan = model.schema.plan or VERSION_1_PLAN
    return replace(store.schema, plan=plan, left_out=model.schema.left_out)


def fit_incrementally(
    new_rows: EncodedRows,
    training: TrainingOptions,
    decision: DecisionOptions,
    store: ModelStore,
    runner: Runner,
    report: LevelReporter,
) -> Model:
    """Learn from the store's rows and some new ones, and write the store's next generation.

    The store may be new, and so empty. The caller commits it.
    """
    assert isinstance(new_rows.source, StoredRows)
    parts = [*_copy_to_scratch(store, runner), *new_rows.source.splits]
    all_rows = EncodedRows(StoredRows(parts, runner), new_rows.schema)
    store.add_schema(new_rows.schema)
    for block in new_rows.source.blocks():
        store.add_block(block)
    counter = _IncrementalCounter(store, all_rows, new_rows)
    (model,) = fit_models(all_rows, [training], counter, report)
    model = with_warnings(with_decision(model, decision, all_rows), all_rows)
    return replace(model, store=store.link)


def _copy_to_scratch(store: ModelStore, runner: Runner) -> list[Part]:
    """Copy the store's rows to parts, which tasks can read. A part has codes of only one type."""
    max_part_bytes = runner.settings.split_bytes // 2
    parts = []
    writer: PartWriter | None = None
    code_type = None
    for block in store.read_blocks():
        record = block.to_record()
        has_new_type = code_type != block.codes.dtype
        if writer is not None and (has_new_type or writer.position > max_part_bytes):
            parts.append(writer.commit())
            writer = None
        if writer is None:
            writer = PartWriter(runner.files, runner.new_path("lines.arrow"), record.schema)
        writer.write(record)
        code_type = block.codes.dtype
    if writer is not None:
        parts.append(writer.commit())
    return parts


class _IncrementalCounter:
    """An `AntecedentCounter` that starts from the store's counts, and saves its own there."""

    def __init__(self, store: ModelStore, all_rows: EncodedRows, new_rows: EncodedRows) -> None:
        self._store = store
        self._all_rows = all_rows
        self._new_rows = new_rows
        # The old counts of one level are held at a time. The key says which level, and of which
        # conditions.
        self._loaded_key: tuple[int, bytes] | None = None
        self._old_antecedents = AntecedentIndex(np.empty((0, 1), np.int32))
        self._old_counts = np.empty((0, 0), np.int32)

    def __call__(self, conditions: ConditionTable, antecedents: Ints) -> Ints:
        length = antecedents.shape[1]
        if len(conditions.members):  # the store's counts are only those of ranges
            return count_level(self._all_rows, conditions, antecedents)
        triples = np.column_stack([conditions.features, conditions.lows, conditions.highs])
        key = (length, triples.tobytes())
        if key != self._loaded_key:
            self._load_level(triples, length)
            self._loaded_key = key
        old_rows = self._old_antecedents.find(antecedents)
        is_known = old_rows >= 0
        counts = np.empty((len(antecedents), self._all_rows.classes), np.int32)
        if is_known.any():
            new_counts = count_level(self._new_rows, conditions, antecedents[is_known])
            counts[is_known] = self._old_counts[old_rows[is_known]] + new_counts
        if not is_known.all():
            counts[~is_known] = count_level(self._all_rows, conditions, antecedents[~is_known])
        self._store.add_counts(StoredCounts(triples, antecedents, counts))
        return counts

    def _load_level(self, triples: Ints, length: int) -> None:
        """Load as many of a level's old counts as fit. The rest are simply counted again.

        Condition ids change from one update to the next, so they are matched by their triples.
        """
        new_ids = {tuple(triple): number for number, triple in enumerate(triples.tolist())}
        classes = self._all_rows.classes
        free_bytes = self._all_rows.memory_bytes // 8
        antecedents = [np.empty((0, length), np.int32)]
        counts = [np.empty((0, classes), np.int32)]
        for old in self._store.read_counts(length):
            id_map = [new_ids.get(tuple(triple), -1) for triple in old.conditions.tolist()]
            renumbered = np.array(id_map, np.int32)[old.antecedents]
            is_usable = (renumbered >= 0).all(axis=1)
            new_classes = classes - old.counts.shape[1]
            antecedents.append(renumbered[is_usable])
            counts.append(np.pad(old.counts[is_usable], [(0, 0), (0, new_classes)]))
            free_bytes -= antecedents[-1].nbytes + counts[-1].nbytes
            if free_bytes < 0:
                break
        self._old_antecedents = AntecedentIndex(np.concatenate(antecedents))
        self._old_counts = np.concatenate(counts)
