"""Results made without a model, whose every figure is known."""

import numpy as np

from coronaria.results.calibration import Calibration
from coronaria.results.case import Case
from coronaria.results.findings import Lesion, LesionEvidence, Stretch, Vessel
from coronaria.results.marks import Marks
from coronaria.results.result import Result
from coronaria.scans.scan import Scan

SIDE, POINTS, ROW, FIRST_COLUMN, WIDTH = 256, 160, 128, 48, 12.0
SCALE = Calibration(mm_per_pixel=0.25, source="user")
MARKS = Marks(modality="angio")


def vessel(percent=0.0, **fields):
    """A level tube of 12 px that narrows by `percent` at its point 80."""
    along = np.arange(POINTS, dtype=float)
    diameter = WIDTH * (1 - percent / 100 * np.exp(-(((along - 80) / 8) ** 2)))

    def line(offset):
        return tuple(zip((FIRST_COLUMN + along).tolist(), (ROW + offset * diameter).tolist(), strict=True))

    return Vessel(
        centreline_px=line(0),
        left_edge_px=line(-0.5),
        right_edge_px=line(0.5),
        distance_px=tuple(along.tolist()),
        diameter_px=tuple(diameter.tolist()),
        reference_px=(WIDTH,) * POINTS,
        **{"segments": (Stretch(0, POINTS - 1, "6"),), **fields},
    )


def lesion(percent=70.0, finding="tested", sizing="tested", calibration=SCALE, **fields):
    minimal = WIDTH * (1 - percent / 100)
    known = {
        "diameter_stenosis_percent": percent,
        "minimal_diameter_mm": calibration.to_mm(minimal),
        "reference_diameter_mm": calibration.to_mm(WIDTH),
        "length_mm": calibration.to_mm(32),
        "minimal_diameter_px": minimal,
        "reference_diameter_px": WIDTH,
        "length_px": 32,
        "position_px": (FIRST_COLUMN + 80.0, float(ROW)),
        "frame": 1,
        "segment": "6",
        "grade": "severe" if percent >= 70 else "moderate" if percent >= 50 else "mild",
        "score": 0.9,
        "evidence": LesionEvidence(finding, sizing),
        "vessel": 0,
        "extent": (64, 96),
        "references": (56, 104),
    }
    return Lesion(**known | fields)


def result(*lesions, search="tested", **fields):
    known = {
        "modality": "angio",
        "status": "measured",
        "calibration": SCALE,
        "frame": 1,
        "lesions": lesions,
        "vessels": (vessel(lesions[0].diameter_stenosis_percent if lesions else 0),),
        "evidence": {"lesion_finding": search, "lesion_sizing": "simulated"},
    }
    return Result(**known | fields)


def scan():
    picture = np.random.default_rng(0).normal(170, 6, (SIDE, SIDE)).astype(np.uint8)
    picture[ROW - 6 : ROW + 6] = 70
    return Scan(frames=[picture], modality="angio", calibration=SCALE)


def case(number=0, **fields):
    return Case(**{"name": f"run-{number:08x}", "id": f"{number:08x}", "source": f"run{number}.dcm"} | fields)
