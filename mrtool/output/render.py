"""A model, an evaluation or a simulation as the bytes of a file, in any of its formats.

Each function imports only the writer that it needs, since the one for HTML loads Jinja and Plotly.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING

from mrtool.output.provenance import Provenance

if TYPE_CHECKING:
    from mrtool.classifier.model import Model
    from mrtool.evaluation.metrics import Evaluation, RocCurve
    from mrtool_sim import Sweep


def render_model(model: "Model", format_name: str, provenance: Provenance) -> bytes:
    if format_name == "html":
        from mrtool.output.html.model import model_page
        from mrtool.output.html.render import render

        return render(model_page(model, provenance))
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
    from mrtool.output.writers.evaluation import evaluation_text

    return evaluation_text(evaluation, format_name).encode()


def render_simulation(sweep: "Sweep", format_name: str, provenance: Provenance) -> bytes:
    if format_name == "html":
        from mrtool.output.html.render import render
        from mrtool.output.html.simulation import simulation_page

        return render(simulation_page(sweep, provenance))
    from mrtool.output.writers.simulation import simulation_text

    return simulation_text(sweep, format_name).encode()
