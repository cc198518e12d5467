"""Fill the template, and keep the result where it replaces nothing of anyone else's."""

import base64
import hashlib
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

from jinja2 import Environment, StrictUndefined

from optbench import __version__
from optbench.report.charts import Chart
from optbench.report.comparison import Comparison
from optbench.report.display import WORD_COLUMNS
from optbench.report.page.contents import gather
from optbench.results.tables import Results

PAGE = "report.html"
_SIGNATURE = b'<meta name="generator" content="optbench '
_SCRIPTS = ("tables.js", "marks.js", "plot.js", "figure.js")


def write_page(results: Sequence[Results], comparison: Comparison, folder: Path, charts: Sequence[Chart] = ()) -> Path:
    """Raises `FileExistsError` rather than replace a file that optbench did not write."""
    path = folder / PAGE
    if path.exists():
        with path.open("rb") as stream:
            if _SIGNATURE not in stream.read(512):
                raise FileExistsError("optbench did not write the file that is there")
    page = render_page(results, comparison, folder, charts)
    folder.mkdir(parents=True, exist_ok=True)
    path.write_text(page, encoding="utf-8", errors="replace", newline="")
    return path


def render_page(
    results: Sequence[Results], comparison: Comparison, staging: Path | None = None, charts: Sequence[Chart] = ()
) -> str:
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, optimized=False)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    style, script = _asset("page.css"), "\n".join(map(_asset, _SCRIPTS))
    # Only this very style and script may run, and nothing may be fetched.
    policy = f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}; base-uri 'none'"
    return environment.from_string(_asset("page.html.jinja")).render(
        page=gather(results, comparison, staging, charts),
        word_columns=(*WORD_COLUMNS, "feature", "class"),
        version=__version__,
        policy=f"{policy}; form-action 'none'",
        style=style,
        script=script,
    )


def _asset(name: str) -> str:
    return files("optbench.report.page").joinpath(name).read_text(encoding="utf-8")


def _hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
