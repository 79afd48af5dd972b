"""Limits on the number of results, which stop a run with an error and never cut it short."""

from dataclasses import dataclass

from mrtool.errors import LimitError
from mrtool.options.query import QueryOptions

NO_RESULT_LIMIT = 2**62
TARGET_NOUNS = {
    "recommendations": "weighted rules",
    "closed": "closed itemsets",
    "maximal": "maximal itemsets",
    "negative": "negative pairs",
    "repeats": "repeat rates",
}
"""What messages call the results of a target, where the target's own name will not do."""

_REMEDIES = {
    "itemsets": "try --target closed, raise --support, set --max-length",
    "rules": "raise --support or --confidence, set --max-length or --max-consequent",
    "findings": "give --top",
    "negative pairs": "narrow the question with --include",
}


class TooManyResultsError(LimitError):
    """The answer itself is too large."""


class TooMuchWorkError(LimitError):
    """There are too many itemsets or rules to choose the answer from."""


@dataclass(frozen=True)
class ResultLimit:
    """The greatest number of itemsets or rules that one step of a run may give."""

    noun: str
    """What is counted, in the plural."""
    maximum: int
    is_final: bool
    """Whether what is counted is the answer itself, and not what the answer is chosen from."""

    @classmethod
    def from_query(cls, query: QueryOptions) -> "ResultLimit":
        """Return the limit that `--max-results` puts on the answer."""
        return cls(TARGET_NOUNS.get(query.target, query.target), query.max_results, is_final=True)

    def check(self, total: int) -> None:
        """Raise the limit's error if `total` is above the maximum."""
        if total > self.maximum:
            raise self.error()

    def error(self) -> LimitError:
        """Return the error to raise when the maximum is certain to be passed."""
        remedy = _REMEDIES.get(self.noun, "raise --support")
        message = (
            f"there are more than {self.maximum:,} {self.noun}; {remedy}, or raise --max-results"
        )
        return TooManyResultsError(message) if self.is_final else TooMuchWorkError(message)
