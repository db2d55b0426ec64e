"""The one viewer of reports and of the review app. Python draws; its scripts only show and link."""

from pathlib import Path

from markupsafe import Markup

from coronaria.reports.markup import read_assets

FOLDER = Path(__file__).parent
ASSETS = (FOLDER / "viewer.css", FOLDER / "stage.js", FOLDER / "curve.js", FOLDER / "viewer.js")


def viewer_markup(stage: Markup, curves: Markup) -> Markup:
    """Return the viewer's elements around what they show until its script runs."""
    return read_assets([FOLDER / "viewer.html"]).format(stage=stage, curves=curves)
