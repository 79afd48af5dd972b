"""A comparison in a manager's words: a sentence for each change, and a table of them."""

import textwrap
from collections import Counter, defaultdict
from collections.abc import Iterator

from mrtool.comparison.result import Change, ChangeReport, SegmentSummary
from mrtool.escape import visible
from mrtool.mining.findings.results import BASKET_NOUNS, join_words, percent
from mrtool.output.phrases import format_count
from mrtool.output.writers.display import UNDEFINED
from mrtool.readers.sniff.roles import join_names

_MIN_LINES_PER_SEGMENT = 3
_LINES_AROUND_SEGMENT = 3
_FAMILY_NAMES = 3
_FIGURE_WIDTH = 8
_FLAG_WORDS = ("true", "false", "yes", "no")


class ChangeWords:
    """Puts the changes of one report into words."""

    def __init__(self, report: ChangeReport) -> None:
        self._report = report
        self.noun = BASKET_NOUNS.get(report.layout, "baskets")

    def name(self, label: str | None) -> str:
        """Return a segment's name. A number or a flag says little, so its column comes first."""
        if label is None:
            return "the rest"
        is_word = label[0].isalpha() and len(label) > 1 and label.lower() not in _FLAG_WORDS
        is_date = self._report.title in ("year", "quarter", "month", "day") and len(label) >= 4
        return label if is_word or is_date else f"{self._report.title} {label}".lstrip()

    def figures(self, change: Change) -> tuple[str, str]:
        """Return what is compared, in the segment and in its baseline."""
        if not change.consequent:
            return f"{change.segment.size:.1f}", f"{change.segment.baseline_size:.1f}"
        return _share(change.hits, change.baskets), _share(
            change.baseline_hits, change.baseline_baskets
        )

    def claim(self, change: Change) -> str:
        """Return what differs, without its figures."""
        if not change.consequent:
            size = "larger" if change.sign > 0 else "smaller"
            return f"{self.noun.capitalize()} are {size} (items on average)"
        consequent = join_words(change.consequent)
        amount = "More" if change.sign > 0 else "Fewer"
        if not change.antecedent:
            return f"{amount} {self.noun} have {consequent}"
        antecedent = join_words(change.antecedent)
        if not change.baskets or not change.baseline_baskets:
            return f"{amount} {self.noun} have {antecedent}, of the rule for {consequent}"
        return f"{amount} of the {self.noun} with {antecedent} also have {consequent}"

    def evidence(self, change: Change) -> str:
        """Return one sentence that stands by itself."""
        here, there = self.name(change.segment.name), self.name(change.segment.baseline)
        figure, baseline_figure = self.figures(change)
        against = f"against {baseline_figure} in {there}"
        if not change.consequent:
            return f"{self.noun.capitalize()} in {here} have {figure} items on average, {against}"
        condition = f" with {join_words(change.antecedent)}" if change.antecedent else ""
        if not change.baskets or not change.baseline_baskets:
            baskets = format_count(change.baskets, self.noun)
            return (
                f"{here} has {baskets}{condition}, against {change.baseline_baskets:,} in {there}"
            )
        verb = "also have" if change.antecedent else "have"
        return (
            f"In {here}, {figure} of the {change.baskets:,} {self.noun}{condition} {verb} "
            f"{join_words(change.consequent)}, {against}{_cause_words(change)}"
        )

    def heading(self, segment: SegmentSummary) -> str:
        """Return what is compared with what."""
        return (
            f"{self.name(segment.name)} ({format_count(segment.baskets, self.noun)}) against "
            f"{self.name(segment.baseline)} ({segment.baseline_baskets:,})"
        )

    def verdict(self) -> str:
        """Return the sentence for a comparison that has found nothing."""
        report = self._report
        subject = f"between the values of {report.title}"
        if len(report.segments) == 1 or report.is_mirrored:
            subject = f"in {self.heading(report.segments[0])}"
        start = "No rule has moved" if report.summary.has_given_rules else "Nothing differs"
        return f"{start} {subject}, beyond what chance explains."

    def table_lines(self, max_lines: int | None = None, width: int | None = None) -> list[str]:
        """Return the table. With `max_lines`, the segments share about that many."""
        report = self._report
        if not report.summary.found:
            return _wrap(self.verdict(), width)
        by_segment: dict[SegmentSummary, list[Change]] = defaultdict(list)
        for change in report.shown:
            if change.sign:
                by_segment[change.segment].append(change)
        share = None
        if max_lines:
            share = max(
                _MIN_LINES_PER_SEGMENT, max_lines // len(by_segment) - _LINES_AROUND_SEGMENT
            )
        lines: list[str] = []
        left_out = 0
        for segment, changes in by_segment.items():
            if max_lines and lines and len(lines) + _MIN_LINES_PER_SEGMENT > max_lines:
                left_out += len(changes)
                continue
            lines += [*_wrap(self.heading(segment), width), _headings(segment)]
            end = len(lines) + share if share else None
            rows = _fold(changes) if report.summary.has_given_rules else [(x, 0) for x in changes]
            for change, repeats in rows:
                if end and len(lines) >= end:
                    left_out += 1 + repeats
                else:
                    lines += self._row(change, repeats, width)
            lines.append("")
        notes = [line for note in self._last_notes(left_out) for line in _wrap(note, width)]
        return lines + notes if notes else lines[:-1]

    def _row(self, change: Change, repeats: int, width: int | None) -> list[str]:
        text = self.claim(change) + _cause_words(change)
        if change.family:
            start = "Related:" if change.antecedent else "Likewise"
            text += f". {start} {join_names(change.family, _FAMILY_NAMES)}"
        if repeats:
            text += f". Likewise {format_count(repeats, 'more rules')}"
        figures = "".join(figure.rjust(_FIGURE_WIDTH + 1) for figure in self.figures(change))
        return _wrap(text, width, figures + "  ")

    def _last_notes(self, left_out: int) -> Iterator[str]:
        report = self._report
        moved = {change.segment for change in report.changes if change.sign}
        if not report.is_mirrored and (
            quiet := [x.name for x in report.segments if x not in moved]
        ):
            yield f"Nothing differs clearly in {report.title} {join_names(quiet, 5)}."
        if held := sum(not change.sign for change in report.changes):
            yield f"The other {held:,} of the {len(report.changes):,} rules tested have held."
        if left_out:
            narrow = (
                " --segment VALUE asks about one segment, and" if len(report.segments) > 2 else ""
            )
            yield f"{left_out:,} more did not fit.{narrow} -o report.html has them all."


def _share(hits: int, baskets: int) -> str:
    return percent(hits, baskets) if baskets else UNDEFINED


def _cause_words(change: Change) -> str:
    if not change.cause or not change.baskets or not change.baseline_baskets:
        return ""
    is_commoner = (change.sign > 0) == (change.cause == change.consequent)
    return f", as {join_words(change.cause)} is {'commoner' if is_commoner else 'rarer'} overall"


def _headings(segment: SegmentSummary) -> str:
    names = (visible(segment.name), visible(segment.baseline or "rest"))
    if max(map(len, names)) > _FIGURE_WIDTH:
        names = ("here", "there")
    return "".join(name.rjust(_FIGURE_WIDTH + 1) for name in names)


def _fold(changes: list[Change]) -> list[tuple[Change, int]]:
    """Return the given rules that lead a line, each with the number of those that repeat it.

    A rule repeats an earlier one that moved the same way, if it has that one's subject: the item
    that caused its change, or else its consequent.
    """
    leads: dict[tuple[str, int], int] = {}
    repeats: Counter[int] = Counter()
    for position, change in enumerate(changes):
        keys = [(item, change.sign) for item in change.antecedent + change.consequent]
        lead = min((leads[key] for key in keys if key in leads), default=position)
        repeats[lead] += lead != position
        if lead == position:
            leads |= {(item, change.sign): lead for item in change.cause or change.consequent}
    return [(changes[lead], count) for lead, count in repeats.items()]


def _wrap(text: str, width: int | None, start: str = "") -> list[str]:
    text = visible(text)
    if not width:
        return [start + text]
    width = max(width, 2 * len(start))
    return textwrap.wrap(text, width, initial_indent=start, subsequent_indent=" " * len(start))
