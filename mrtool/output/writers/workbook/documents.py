"""The workbooks of the small outputs. The first sheet of each has the rows of its CSV."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from mrtool.output.phrases import settings_text
from mrtool.output.provenance import Provenance
from mrtool.output.writers.workbook import book
from mrtool.output.writers.workbook.book import Cell, Facts, Sheet
from mrtool.output.writers.workbook.limits import check_rows

if TYPE_CHECKING:
    from mrtool.classifier.model import Model
    from mrtool.evaluation.metrics import Evaluation
    from mrtool.mining.estimate import SupportEstimate
    from mrtool.mining.recommend.backtest import Backtest
    from mrtool_sim import Run, Sweep

_COUNT = ",.0f"
_SECONDS = ",.2f"
_RATE = ".3f"
_PERCENTAGE = ".2%"
_OPTIMISM_NOTE = (
    "This is the best setting, which the sheets after the first describe. Its figures are "
    "optimistic, as it was chosen on the rows that score it."
)


def estimate_workbook(
    estimates: "list[SupportEstimate]", target: str, provenance: Provenance
) -> bytes:
    """Return a row for each support."""
    from mrtool.output.writers.estimate import estimate_table

    names, rows = estimate_table(estimates, target)
    formats = dict.fromkeys(names, _COUNT) | {"support": ".4%"}
    facts = [
        ("Quality", "An estimate is exact, good (within a factor of 2) or rough."),
        ("Empty cells", "There were too many to count."),
    ]
    return _workbook([Sheet("Estimates", names, rows, formats)], provenance, facts)


def backtest_workbook(backtest: "Backtest", provenance: Provenance) -> bytes:
    """Return a row for the rules, and one for the best-sellers."""
    from mrtool.output.writers.backtest import backtest_table

    names, rows = backtest_table(backtest)
    shares = dict.fromkeys(("hit_rate", "served", "coverage"), _PERCENTAGE)
    sheet = Sheet("Backtest", names, rows, dict.fromkeys(names, _COUNT) | shares)
    return _workbook([sheet], provenance, [])


def model_workbook(model: "Model", provenance: Provenance) -> bytes:
    """Return a row for each rule, and then one for each column with its importance."""
    from mrtool.output.writers.model import model_table
    from mrtool.output.writers.model_summary import model_summary, summary_to_dict

    names, rows = model_table(model)
    by_prefix = {"rule": _COUNT, "count": _COUNT, "weight": _RATE, "p": _PERCENTAGE}
    prefixes = {name: name.partition("_")[0] for name in names}
    formats = {name: by_prefix[prefix] for name, prefix in prefixes.items() if prefix in by_prefix}
    importances = list(summary_to_dict(model)["importances"].items())
    sheets = [
        Sheet("Model", names, rows, formats),
        Sheet("Columns", ["column", "importance"], importances, {"importance": _PERCENTAGE}),
    ]
    return _workbook(sheets, provenance, _titled("Model", model_summary(model)))


def evaluation_workbook(evaluation: "Evaluation", provenance: Provenance) -> bytes:
    """Return a row for each setting, and then sheets that describe the best."""
    from mrtool.evaluation.metrics import CLASS_METRICS
    from mrtool.output.writers.evaluation import (
        METRIC_FORMATS,
        evaluation_table,
        figures_table,
        subject_text,
    )

    rates = dict.fromkeys(CLASS_METRICS, _RATE)
    totals = {"predictions": _COUNT, "accuracy": _PERCENTAGE, "error_rate": _PERCENTAGE}
    class_rows: list[list[Cell]] = [
        [name, *metrics.values()] for name, metrics in evaluation.by_class.items()
    ]
    predicted = [f"predicted {name}" for name in evaluation.classes]
    confusion_rows: list[list[Cell]] = [
        [name, *counts]
        for name, counts in zip(evaluation.classes, evaluation.confusion, strict=True)
    ]
    names, rows = evaluation_table(evaluation)
    formats = dict.fromkeys(names[names.index("predictions") :], ".4f")
    formats |= rates | totals | METRIC_FORMATS | {"baseline_accuracy": _PERCENTAGE}
    figure_names, figure_rows = figures_table(evaluation)
    band_formats = {"rows": _COUNT, "predicted": _PERCENTAGE, "observed": _PERCENTAGE}
    bands: list[list[Cell]] = [list(band.values()) for band in evaluation.calibration]
    sheets = [
        Sheet("Evaluation", names, rows, formats),
        Sheet("Figures", figure_names, figure_rows, dict.fromkeys(figure_names[1:], ".4f")),
        Sheet("Calibration", list(band_formats), bands, band_formats),
        Sheet("Classes", ["class", *CLASS_METRICS], class_rows, rates),
        Sheet(
            "Confusion", ["actual", *predicted], confusion_rows, dict.fromkeys(predicted, _COUNT)
        ),
    ]
    learner = [f"{evaluation.learner}: {settings_text(evaluation.settings)}", *evaluation.notes]
    if evaluation.optimistic:
        learner.append(_OPTIMISM_NOTE)
    facts = [("Label", evaluation.label), ("Method", evaluation.method)]
    facts += [("Figures", subject_text(evaluation)), *_titled("Warnings", evaluation.warnings)]
    return _workbook(sheets, provenance, [*facts, *_titled("Learner", learner)])


def simulation_workbook(sweep: "Sweep", provenance: Provenance) -> bytes:
    """Return a row for each job of each run."""
    from mrtool.output.writers.simulation import simulation_table, sweep_advice

    counters = {name for run in sweep.runs for job in run.jobs for name in job.counters}
    formats = dict.fromkeys(counters, _COUNT) | {"nodes": _COUNT, "cost": ",.4f"}
    formats |= dict.fromkeys(("total_seconds", "submitted", "seconds"), _SECONDS)
    advice = sweep_advice(sweep)
    warnings = dict.fromkeys(warning for run in sweep.runs for warning in run.warnings)
    facts = [*_titled("Advice", [advice] if advice else []), *_titled("Warnings", list(warnings))]
    return _workbook([Sheet("Simulation", *simulation_table(sweep), formats)], provenance, facts)


def timeline_workbook(run: "Run", provenance: Provenance) -> Iterator[bytes]:
    """Return the pieces of a workbook with a row for each attempt."""
    from mrtool_sim import AttemptRecord

    check_rows(len(run.timeline), "attempts in the timeline")
    formats = dict.fromkeys(("started", "shuffled", "sorted", "ended"), _SECONDS)
    sheet = Sheet("Timeline", AttemptRecord._fields, run.timeline, formats)
    facts = [*provenance.command_and_facts(), ("Times", "Seconds since the simulation began.")]
    return book.workbook_chunks([sheet], facts)


def _workbook(sheets: list[Sheet], provenance: Provenance, facts: Facts) -> bytes:
    return b"".join(book.workbook_chunks(sheets, [*provenance.command_and_facts(), *facts]))


def _titled(title: str, lines: Sequence[str]) -> Facts:
    """Return some lines as facts, of which only the first has the title."""
    return [("" if position else title, line) for position, line in enumerate(lines)]
