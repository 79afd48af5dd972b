"""Reading `--names FILE`, a table of products that has a name for each item's code."""

from mrtool.dataset.transactions import Dataset
from mrtool.engine import Runner
from mrtool.readers.request import ReadRequest


def describe_by_table(
    dataset: Dataset, request: ReadRequest, runner: Runner
) -> tuple[Dataset, str]:
    """Return the dataset with the table's names as its descriptions, and a note for the user."""
    raise NotImplementedError
