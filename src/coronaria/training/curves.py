"""The learning curves of one network, as a page."""

from pathlib import Path

from coronaria.files import write_whole
from coronaria.reports.charts import Series, chart
from coronaria.reports.page import Section, page
from coronaria.training.loop import History


def write_curves(out: Path, name: str, history: History, batch_size: int) -> None:
    curves = {
        "Training loss": dict(history.loss),
        "Validation score, before averaging": dict(history.validation),
    }
    sections = [
        Section(title, chart([Series(list(points), list(points.values()))], x_label="step", y_label=""))
        for title, points in curves.items()
        if points
    ]
    subtitle = f"{history.steps:,} steps of {batch_size} images"
    write_whole(out / f"{name}.curves.html", page(f"Learning curves: {name}", sections, subtitle=subtitle))
