"""What ASCARIS adds to a measured scan: each artery's features, and a classifier's verdict."""

import numpy as np

from coronaria.filters.features import NAMES, region_features
from coronaria.filters.outline import lumen_mask
from coronaria.lumen.points import measured_points
from coronaria.models.model import Model
from coronaria.pipeline.classifier import ABNORMAL, THRESHOLD, Segmented, find_classifier
from coronaria.reports.parts import parts_of
from coronaria.results.calibration import Calibration
from coronaria.results.findings import Vessel
from coronaria.results.marks import Marks
from coronaria.results.result import Result, Verdict
from coronaria.scans.scan import Scan

Row = dict[str, str | float | None]

_IN_MILLIMETRES = {
    "diameter_mm": ("diameter_px", 1),
    "length_mm": ("length_px", 1),
    "area_mm2": ("area_px2", 2),
}


def artery_features(scan: Scan, marks: Marks, result: Result) -> tuple[Row, ...]:
    """Return Table 2 for each traced vessel. A pullback has no picture of an artery, and so no rows."""
    parts = parts_of(result.modality)
    pictures, shown = parts.pictures(scan, marks), parts.as_shown(result)
    rows = []
    for number, vessel in enumerate(shown.vessels, 1):
        picture = pictures[vessel.frame - 1]
        lumen = lumen_mask(vessel, picture.shape)
        features = region_features(picture, lumen) if lumen.any() else dict.fromkeys(NAMES)
        features |= {
            "diameter_px": _median_diameter_px(vessel),
            "length_px": float(np.ptp(vessel.distance_px)),
        }
        features |= _in_millimetres(features, shown.calibration)
        names: Row = {
            "vessel": number,
            "artery": vessel.artery,
            "segments": " ".join(dict.fromkeys(stretch.label for stretch in vessel.segments)),
            "frame": vessel.frame,
        }
        rows.append(names | {name: value and float(f"{value:.6g}") for name, value in features.items()})
    return tuple(rows)


def classify_scan(scan: Scan, marks: Marks, result: Result, model: Model) -> Verdict | None:
    """Return the verdict on the measured frame of an angiogram, where `model` has a classifier."""
    classifier = find_classifier(model)
    if not (classifier and marks.angio and result.angio and result.frame and result.status == "measured"):
        return None
    vessel = marks.angio.masks["vessel"].array() > 0
    region = Segmented.of(scan.frames[result.frame - 1], vessel, inverted=result.angio.inverted)
    probability = classifier.probability(region)
    return Verdict(
        label=ABNORMAL if probability >= THRESHOLD else "normal",
        probability=round(probability, 4),
        # Scores on crops say nothing about the worst of a frame's many crops.
        evidence="untested" if classifier.crop_level else model.evidence(ABNORMAL),
        crop_level=classifier.crop_level,
    )


def _median_diameter_px(vessel: Vessel) -> float | None:
    """Widths across a fork, a crossing or the catheter are no diameters."""
    measured = measured_points(vessel)
    return float(np.median(np.array(vessel.diameter_px)[measured])) if measured.any() else None


def _in_millimetres(features: dict[str, float | None], calibration: Calibration) -> dict[str, float | None]:
    scale = calibration.mm_per_pixel
    scales = {1: scale, 2: scale and scale**2 * calibration.pixel_aspect}
    return {
        name: None
        if (value := features[source]) is None or (factor := scales[power]) is None
        else value * factor
        for name, (source, power) in _IN_MILLIMETRES.items()
    }
