"""From a page to the bytes of one file, which holds its own scripts and may load nothing else."""

import base64
import hashlib
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from mrtool.errors import RunError
from mrtool.escape import visible
from mrtool.output.html.page import Page

_PACKAGE = "mrtool.output.html"
# Plotly styles its elements inline, and saves a picture by way of a blob.
_POLICY = (
    "default-src 'none'; script-src {}; style-src 'unsafe-inline'; img-src data: blob:; "
    "base-uri 'none'; form-action 'none'"
)


def render(page: Page) -> bytes:
    scripts = [_asset("tables.js")]
    if any(section.chart for section in page.sections):
        scripts += [_plotly(), _asset("charts.js")]
    template = _environment().get_template("page.html")
    policy = _POLICY.format(" ".join(map(_permit, scripts)))
    pieces = template.generate(page=page, style=_asset("page.css"), scripts=scripts, policy=policy)
    # Joined as text, one wide character would make all of it take four bytes a character.
    return b"".join(piece.encode() for piece in pieces)


def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(_PACKAGE, "assets"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        # What the template marks as safe is of a subclass, and keeps its line ends.
        finalize=lambda value: visible(value) if type(value) is str else value,
    )
    as_json = {"separators": (",", ":"), "allow_nan": False, "default": vars}
    environment.policies["json.dumps_kwargs"] = as_json
    return environment


def _asset(name: str) -> str:
    return (files(_PACKAGE) / "assets" / name).read_text("utf-8")


def _plotly() -> str:
    """The bundle in Plotly's package, which is found without importing it."""
    spec = find_spec("plotly")
    if spec is None or spec.origin is None:
        raise RunError("a report's charts need the package plotly; install it with pip")
    return (Path(spec.origin).parent / "package_data" / "plotly.min.js").read_text("utf-8")


def _permit(script: str) -> str:
    """What lets this script run, and no other."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}'"
