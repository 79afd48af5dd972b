"""What one result means, in a sentence and as a 2x2 table."""

import numpy as np

from mrtool.escape import visible
from mrtool.mining.measures import measure
from mrtool.output.writers.table import shown_number
from mrtool.tui.state.result_table import ResultTable


class Meaning:
    def __init__(self, shelf: ResultTable, row: int) -> None:
        self._shelf, self._result = shelf, shelf.take(np.array([row]))
        self._counts = self._result.to_pylist()[0]
        self._sides = [_joined(side) for side in shelf.sides(row)]
        self._total = shelf.legend.totals.baskets
        self._is_default = bool(shelf.model) and row == len(shelf) - 1
        if model := shelf.model:
            label = model.heading.classes[model.rules[row].label]
            self._sides[1] = visible(f"{model.heading.label} = {label}")

    def measures(self) -> dict[str, str]:
        totals, names = self._shelf.legend.totals, () if self._is_default else self._shelf.measures
        return {
            name: shown_number(name, measure(name, self._result, totals)[0], max(1, self._total))
            for name in names
        }

    def table(self) -> list[list[int]] | None:
        """With and without the left side, by with and without the right, and the totals."""
        if not self._shelf.has_counts or self._is_default:
            return None
        n, (a, b, c) = self._total, self._abc()
        return [[c, a - c, a], [b - c, n - a - b + c, n - a], [b, n - b, n]]

    def sentence(self) -> str:
        shelf, n, count = self._shelf, self._total, self._counts.get("count", 0)
        if shelf.kind == "itemsets":
            share = f" of the {n:,} ({_percent(count, n)})" if n else ""
            return f"{count:,} baskets{share} have {self._sides[0]}."
        left, right = self._sides
        if not shelf.has_counts:
            return (
                f"{100 * self._counts['confidence']:.3g}% of the baskets with {left} also have "
                f"{right}. The file lacks the support or the lift, which the 2x2 table needs."
            )
        if self._is_default and shelf.model:
            if shelf.model.rules[-1].weights:
                return "Every row starts with these scores, to which the rules that match it add."
            return f"A row that no other rule matches is given {right}."
        a, b, c = self._abc()
        if not a or not b:
            return f"None of the {shelf.unit} bears on this rule."
        those = "training rows behind this rule" if shelf.model else f"baskets with {left}"
        lift = n * c / (a * b)
        often = (
            "about as often as"
            if 0.95 <= lift <= 1.05
            else f"{lift:,.{1 if lift < 20 else 0}f} times as often as"
            if lift > 1
            else "less often than"
        )
        return (
            f"Of the {a:,} {those}, {c:,} ({_percent(c, a)}) {'also ' * (not shelf.model)}have "
            f"{right}. That is {often} among all {n:,} {shelf.unit}, where {_percent(b, n)} do."
            + " These counts are rough, as the file's measures were rounded."
            * shelf.is_rounded
        )

    def _abc(self) -> tuple[int, int, int]:
        counts = self._counts
        return counts["antecedent_count"], counts["consequent_count"], counts["count"]


def _joined(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def _percent(part: int, whole: int) -> str:
    """Never 100% of what is less than all."""
    share = 100 * part / whole
    digits = 6 if 99.5 <= share < 100 else 2 if share < 99.5 else 3
    return np.format_float_positional(share, digits, fractional=False, trim="-") + "%"
