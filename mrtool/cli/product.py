"""What a command writes to its output, which decides what can be shown while and after it runs."""

from enum import Enum, auto


class Product(Enum):
    RESULTS = auto()
    """Rules or itemsets in one of the formats. The explorer can open them."""
    MODEL = auto()
    """A model's JSON. The explorer can open it."""
    DOCUMENT = auto()
    """Anything else that `--format` applies to."""
    BASKETS = auto()
    """Basket text."""
    FILES = auto()
    """Files that cannot go to standard output, such as a dataset."""

    @property
    def has_formats(self) -> bool:
        return self in (Product.RESULTS, Product.DOCUMENT)
