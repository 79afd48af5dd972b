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
_STYLES = ("page.css", "table.css", "network.css")
# The scripts share one scope, and only the last of them acts when it is loaded.
_SCRIPTS = (
    "elements.js",
    "search.js",
    "spreadsheet.js",
    "columns.js",
    "filters.js",
    "findings.js",
    "tables.js",
    "families.js",
    "network.js",
    "start.js",
)
# Plotly styles its elements inline, and saves a picture by way of a blob.
_CONTENT_SECURITY_POLICY = (
    "default-src 'none'; script-src {}; style-src 'unsafe-inline'; img-src data: blob:; "
    "base-uri 'none'; form-action 'none'"
)


def render(page: Page) -> bytes:
    """Return a page as HTML. Plotly's script is large, so it is included only with a chart."""
    scripts = list(map(_read_asset, _SCRIPTS))
    if any(section.chart for section in page.sections):
        scripts += [_read_plotly_script(), _read_asset("charts.js")]
    template = _environment().get_template("page.html")
    pieces = template.generate(
        page=page,
        command=page.provenance.command,
        facts=page.provenance.facts() + page.facts,
        style="\n".join(map(_read_asset, _STYLES)),
        scripts=scripts,
        policy=_CONTENT_SECURITY_POLICY.format(" ".join(map(_script_hash, scripts))),
    )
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
        finalize=_escape_control_codes,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return environment


def _escape_control_codes(value: object) -> object:
    """What the template marks as safe is of a subclass of `str`, and keeps its line ends."""
    return visible(value) if type(value) is str else value


def _read_asset(name: str) -> str:
    return (files(_PACKAGE) / "assets" / name).read_text("utf-8")


def _read_plotly_script() -> str:
    """Return the bundle in Plotly's package, which is found without importing it."""
    spec = find_spec("plotly")
    if spec is None or spec.origin is None:
        raise RunError("a report's charts need the package plotly; install it with pip")
    return (Path(spec.origin).parent / "package_data" / "plotly.min.js").read_text("utf-8")


def _script_hash(script: str) -> str:
    """Return the entry in the policy that lets this script run, and no other."""
    digest = hashlib.sha256(script.encode()).digest()
    return f"'sha256-{base64.b64encode(digest).decode()}'"
