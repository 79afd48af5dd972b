"""The small outputs, such as a model or an evaluation, as the bytes of a file in any format.

Each function imports only the writer that it needs, since the one for HTML loads Jinja and Plotly.
"""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from mrtool.output.provenance import Provenance

if TYPE_CHECKING:
    from mrtool.classifier.model import Model
    from mrtool.evaluation.metrics import Evaluation, RocCurve
    from mrtool.mining.estimate import SupportEstimate
    from mrtool.mining.recommend.backtest import Backtest
    from mrtool_sim import Run, Sweep


def render_estimates(
    estimates: "list[SupportEstimate]", target: str, format_name: str, provenance: Provenance
) -> bytes:
    if format_name == "xlsx":
        from mrtool.output.writers.workbook.documents import estimate_workbook

        return estimate_workbook(estimates, target, provenance)
    from mrtool.output.writers.estimate import estimates_text

    return estimates_text(estimates, target, format_name)


def render_backtest(backtest: "Backtest", format_name: str, provenance: Provenance) -> bytes:
    if format_name == "xlsx":
        from mrtool.output.writers.workbook.documents import backtest_workbook

        return backtest_workbook(backtest, provenance)
    from mrtool.output.writers.backtest import backtest_text

    return backtest_text(backtest, format_name).encode()


def render_model(model: "Model", format_name: str, provenance: Provenance) -> bytes:
    if format_name == "html":
        from mrtool.output.html.model import model_page
        from mrtool.output.html.render import render

        return render(model_page(model, provenance))
    if format_name == "xlsx":
        from mrtool.output.writers.workbook.documents import model_workbook

        return model_workbook(model, provenance)
    from mrtool.output.writers.model import model_text

    return model_text(model, format_name).encode()


def render_evaluation(
    evaluation: "Evaluation",
    roc_curves: Callable[[], "list[RocCurve | None]"],
    format_name: str,
    provenance: Provenance,
) -> bytes:
    """Render an evaluation. `roc_curves` is called only for a format that draws them."""
    if format_name == "html":
        from mrtool.output.html.evaluation import evaluation_page
        from mrtool.output.html.render import render

        return render(evaluation_page(evaluation, roc_curves(), provenance))
    if format_name == "xlsx":
        from mrtool.output.writers.workbook.documents import evaluation_workbook

        return evaluation_workbook(evaluation, provenance)
    from mrtool.output.writers.evaluation import evaluation_text

    return evaluation_text(evaluation, format_name).encode()


def render_simulation(sweep: "Sweep", format_name: str, provenance: Provenance) -> bytes:
    if format_name == "html":
        from mrtool.output.html.render import render
        from mrtool.output.html.simulation import simulation_page

        return render(simulation_page(sweep, provenance))
    if format_name == "xlsx":
        from mrtool.output.writers.workbook.documents import simulation_workbook

        return simulation_workbook(sweep, provenance)
    from mrtool.output.writers.simulation import simulation_text

    return simulation_text(sweep, format_name).encode()


def render_timeline(run: "Run", format_name: str, provenance: Provenance) -> Iterator[bytes]:
    """Render a run's timeline, which may be long, in pieces."""
    if format_name == "xlsx":
        from mrtool.output.writers.workbook.documents import timeline_workbook

        return timeline_workbook(run, provenance)
    from mrtool.output.writers.simulation import timeline_chunks

    return timeline_chunks(run, format_name)
