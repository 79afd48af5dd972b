"""`classify explain`: what raised and lowered each row's probability."""

from functools import partial
from typing import Any

import pyarrow as pa

from mrtool.api.predict import start_applying
from mrtool.api.rows import Explanations
from mrtool.classifier.explain_job import explain_table
from mrtool.classifier.model import Model
from mrtool.options.classify import LaterDecisionOptions
from mrtool.options.declare import takes_options
from mrtool.options.output import EXPLANATIONS, OutputOptions
from mrtool.options.read import ReadOptions
from mrtool.options.run import RunOptions
from mrtool.output.writers.explanations import ExplanationColumns, explanation_writer
from mrtool.readers.inputs import Data, PathLike


@takes_options(OutputOptions, LaterDecisionOptions, ReadOptions, RunOptions)
def explain(model: PathLike | Model, data: Data, **keywords: Any) -> Explanations | None:
    """Give each column's contribution to each row's probability.

    With the base rate, they add up to the probability that `predict` gives the positive class, or
    if there is none the row's label. They are returned or written as predictions are.

    >>> from mrtool import train
    >>> rows = [{"sky": sky, "walk": walk} for sky, walk in [("sun", "yes"), ("rain", "no")] * 3]
    >>> first = explain(train(rows, support="10%", confidence="90%"), rows, positive="yes")[0]
    >>> first["base_rate"], round(first["contributions"]["sky"], 6), first["probability"]
    (0.5, 0.5, 1.0)
    """
    with start_applying("explain", EXPLANATIONS, model, data, keywords) as run:
        loaded, examples, has_ids, provenance, delivery = run
        if delivery is None:
            columns = ExplanationColumns(loaded, has_ids)
            batches = explain_table(loaded, examples, columns.encode, examples.runner.stream)
            return Explanations(pa.Table.from_batches(batches, columns.schema))
        writer = explanation_writer(delivery.format, loaded, has_ids, provenance, delivery.scratch)
        delivery.deliver(partial(explain_table, loaded, examples, writer.encode), writer.chunks)
    return None
