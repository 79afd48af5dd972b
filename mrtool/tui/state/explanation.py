"""What one result means, in a sentence and as a 2x2 contingency table."""

import numpy as np

from mrtool.classifier.model import Model
from mrtool.classifier.text import class_text, subject_class
from mrtool.escape import visible
from mrtool.mining.measures import compute_measure
from mrtool.output.phrases import format_count
from mrtool.output.writers.display import format_measure
from mrtool.output.writers.model import RuleFigures
from mrtool.tui.state.result_table import ResultTable


class ResultExplanation:
    """Explains one row of a table, which is an itemset, an association rule or a model's rule."""

    def __init__(self, table: ResultTable, row: int) -> None:
        self._table = table
        self._result = table.take(np.array([row]))
        self._record = self._result.to_pylist()[0]
        self._total = table.result_schema.totals.baskets
        self._sides = [_join_with_and(names) for names in table.side_names(row)]
        self._is_default_rule = False
        self._prediction = ""
        if model := table.model:
            self._is_default_rule = row == len(table) - 1
            self._sides[1] = class_text(model, subject_class(model, model.rules[row]))
            self._prediction = _prediction_sentence(model, row)

    def measures(self) -> dict[str, str]:
        """Return the text of every measure that is known. A model's default rule has none."""
        if self._is_default_rule:
            return {}
        totals = self._table.result_schema.totals
        return {
            name: format_measure(
                name, compute_measure(name, self._result, totals)[0], max(1, self._total)
            )
            for name in self._table.measures
        }

    def contingency_table(self) -> list[list[int]] | None:
        """Return the 2x2 table and its totals, or None if the counts are not known.

        Rows are with and without the antecedent, and columns with and without the consequent.
        """
        if not self._table.has_side_counts or self._is_default_rule:
            return None
        total = self._total
        antecedent, consequent, both = self._counts()
        neither = total - antecedent - consequent + both
        return [
            [both, antecedent - both, antecedent],
            [consequent - both, neither, total - antecedent],
            [consequent, total - consequent, total],
        ]

    def sentence(self) -> str:
        """Return what the result says, in words that need no knowledge of the measures."""
        table = self._table
        if table.kind == "itemsets":
            return self._itemset_sentence()
        left, right = self._sides
        if not table.has_side_counts:
            return (
                f"{100 * self._record['confidence']:.3g}% of the baskets with {left} also have "
                f"{right}. The file lacks the support or the lift, which the 2x2 table needs."
            )
        if table.model and self._is_default_rule:
            if table.model.rules[-1].weights:
                return "Every row starts with these scores, to which the rules that match it add."
            model = table.model
            label = class_text(model, model.rules[-1].label)
            return f"A row that no other rule matches is given {label}.{self._prediction}"
        return self._rule_sentence() + self._prediction

    def _itemset_sentence(self) -> str:
        count = self._record.get("count", 0)
        share = f" of the {self._total:,} ({_percent(count, self._total)})" if self._total else ""
        if not self._table.are_negative:
            return f"{count:,} baskets{share} have {self._sides[0]}."
        if count == 0:
            together = f"No basket{f' of the {self._total:,}' if self._total else ''} has"
        else:
            together = (
                f"Only {format_count(count, 'baskets')}{share} {'has' if count == 1 else 'have'}"
            )
        expected = self._record["expected"]
        return f"{together} both {self._sides[0]}, where chance would give about {expected:,.0f}."

    def _rule_sentence(self) -> str:
        table = self._table
        total = self._total
        left, right = self._sides
        antecedent, consequent, both = self._counts()
        if not antecedent or not consequent:
            return f"None of the {table.unit} bears on this rule."
        covered = "training rows behind this rule" if table.model else f"baskets with {left}"
        verb = "have" if table.model else "also have"
        if not table.model and (table.result_schema.is_next or left == right):
            verb = "are followed by one with"
        comparison = _lift_in_words(total * both / (antecedent * consequent))
        sentence = (
            f"Of the {antecedent:,} {covered}, {both:,} ({_percent(both, antecedent)}) {verb} "
            f"{right}. That is {comparison} among all {total:,} {table.unit}, "
            f"where {_percent(consequent, total)} do."
        )
        if table.is_rounded:
            sentence += " These counts are rough, as the file's measures were rounded."
        return sentence

    def _counts(self) -> tuple[int, int, int]:
        """Return the counts of the antecedent, of the consequent, and of both together."""
        record = self._record
        return record["antecedent_count"], record["consequent_count"], record["count"]


def _prediction_sentence(model: Model, position: int) -> str:
    """Return a space and a sentence on what a rule of a decision list predicts, or else nothing."""
    figures = RuleFigures(model)
    if not figures.has_probabilities:
        return ""
    label = figures.counted_class(position)
    chance = figures.format.chance(figures.probabilities(position)[label])
    answer = visible(model.schema.classes[model.rules[position].label])
    return f" The chance of {class_text(model, label)} is put at {chance}, with the label {answer}."


def _lift_in_words(lift: float) -> str:
    if lift < 0.95:
        return "less often than"
    if lift <= 1.05:
        return "about as often as"
    decimals = 1 if lift < 20 else 0
    return f"{lift:,.{decimals}f} times as often as"


def _join_with_and(names: list[str]) -> str:
    """Return names as a list in words.

    >>> _join_with_and(["tea"]), _join_with_and(["tea", "jam", "bread"])
    ('tea', 'tea, jam and bread')
    """
    *others, last = names
    return f"{', '.join(others)} and {last}" if others else last


def _percent(part: int, whole: int) -> str:
    """Return a share to two digits, but never 100% for less than all.

    >>> _percent(1, 3), _percent(999, 1000), _percent(5, 5)
    ('33%', '99.9%', '100%')
    """
    percent = 100 * part / whole
    if percent < 99.5:
        digits = 2
    elif percent < 100:
        digits = 6
    else:
        digits = 3
    return np.format_float_positional(percent, digits, fractional=False, trim="-") + "%"
