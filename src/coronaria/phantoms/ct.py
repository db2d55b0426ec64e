"""Simulated coronary CT with exact truth. What is here needs no outside data."""

from collections.abc import Mapping, Sequence

import numpy as np

from coronaria.phantoms.ct_anatomy import draw_chest, draw_tree
from coronaria.phantoms.ct_artery import CtLesion, Scanner
from coronaria.phantoms.ct_patient import Patient, make_patient
from coronaria.phantoms.ct_views import View, Workstation, render_view
from coronaria.results.calibration import Calibration
from coronaria.scans.scan import Scan

PAPER_VIEWS = 13


def drawn_patient(
    lesions: Mapping[str, Sequence[CtLesion | float]], *, seed: int = 0, scanner: Scanner | None = None
) -> Patient:
    rng = np.random.default_rng(seed)
    return make_patient(rng, draw_tree(rng), draw_chest(rng), scanner or Scanner(), lesions)


def render_views(
    patient: Patient, artery: str, station: Workstation, count: int = PAPER_VIEWS, first_rad: float = 0
) -> list[View]:
    """Return views turned evenly through half a circle."""
    return [render_view(patient, artery, station, first_rad + np.pi * k / count) for k in range(count)]


def as_scan(views: Sequence[View], artery: str, station: Workstation) -> Scan:
    return Scan(
        frames=[np.rint(view.hu).astype(np.int16) for view in views],
        modality="ct",
        header_modality="CT",
        calibration=Calibration(mm_per_pixel=station.mm_per_pixel, source="simulation"),
        in_hounsfield=True,
        description=f"{artery} curved reformat",
    )


def demo_scan() -> Scan:
    """An LAD in views of one size, with a vulnerable plaque that narrows it by 62 %, and a calcified one."""
    lesions = [
        CtLesion(at_mm=46, percent=62, length_mm=15, remodelling_index=1.35, plaque_hu=0, eccentricity=0.3),
        CtLesion(at_mm=74, percent=35, calcium="calcified", eccentricity=0.6),
    ]
    station = Workstation(mm_per_pixel=0.3, side_mm=35)
    views = render_views(drawn_patient({"LAD": lesions}), "LAD", station)
    rows, columns = np.max([view.hu.shape for view in views], axis=0)
    padded = [
        View(
            np.pad(
                view.hu, ((0, rows - len(view.hu)), (0, columns - view.hu.shape[1])), constant_values=-1000
            ),
            {},
            view.centreline_px,
        )
        for view in views
    ]
    return as_scan(padded, "LAD", station)
