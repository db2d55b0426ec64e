"""A result as a notebook shows it."""

from coronaria.reports.markup import tag
from coronaria.reports.report import report_page
from coronaria.reports.shown import Shown
from coronaria.results.marks import Marks
from coronaria.results.result import Result
from coronaria.scans.scan import Scan


def notebook_html(scan: Scan, marks: Marks, result: Result) -> str:
    """Return the report in a frame of its own, which keeps its styles and the notebook's apart."""
    shown = Shown(scan, marks, result)
    return str(
        tag(
            "iframe",
            srcdoc=report_page(shown, result),
            sandbox="allow-scripts",
            title="coronaria report",
            style=f"width:100%;height:{860 if shown.is_measured else 320}px;border:0",
        )
    )
