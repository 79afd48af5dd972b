"""Results as the Arrow columns that users see: names in place of labels, and the measures."""

import pyarrow as pa

from mrtool.engine.arrays import Array, batch_of, from_lists, from_numpy, to_lists
from mrtool.mining.measures import MEASURES, SIDES, measure
from mrtool.mining.miner import Legend


class Columns:
    """With `as_dictionary`, names are dictionary-encoded, which costs no copy of them."""

    def __init__(self, legend: Legend, *, as_dictionary: bool = False) -> None:
        self._legend, self._as_dictionary = legend, as_dictionary
        self._names = legend.names.to_arrow().cast(pa.string())
        name = pa.dictionary(pa.int32(), pa.string()) if as_dictionary else pa.string()
        self.schema = pa.schema(
            [(side, pa.list_(name)) for side in SIDES[legend.target]]
            + [("count", pa.int64())]
            + [(name, pa.float64()) for name in MEASURES[legend.target]]
        )

    def __call__(self, results: pa.RecordBatch) -> pa.RecordBatch:
        target, baskets = self._legend.target, self._legend.baskets
        return batch_of(
            **{side: self._named(results[side]) for side in SIDES[target]},
            count=results["count"],
            **{name: measure(name, results, baskets) for name in MEASURES[target]},
        )

    def _named(self, lists: Array) -> Array:
        offsets, items = to_lists(lists)
        labels = from_numpy(items[offsets[0] : offsets[-1]])
        if self._as_dictionary:
            names = pa.DictionaryArray.from_arrays(labels, self._names, safe=False)
        else:
            names = self._names.take(labels)
        return from_lists(offsets - offsets[0], names)
