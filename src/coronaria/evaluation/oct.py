"""What an OCT model's masks are worth to a reader, and the OCT paper's scores, as a hook of `evaluate`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from coronaria.arrays import Array, BoolArray, ByteArray, FloatArray
from coronaria.datasets.samples import UNKNOWN, LabelledSet, Sample
from coronaria.evaluation.statistics import Estimate, bootstrap, proportion
from coronaria.models.model import Model
from coronaria.models.prediction import Prediction
from coronaria.oct.given import frame_from_masks
from coronaria.oct.section import measure_section
from coronaria.results.calibration import Calibration
from coronaria.results.oct import CAP, LIPID, LUMEN, TARGETS, Disc, OctFrame

Overlap = tuple[int, int, int]
"""The pixels that are both found and labelled, found, and labelled."""

SHARES: dict[str, Callable[[float, float, float], float]] = {
    "Dice": lambda both, found, true: 2 * both / (found + true),
    "precision": lambda both, found, true: both / found,
    "recall": lambda both, found, true: both / true,
}


@dataclass(frozen=True, slots=True)
class Observation:
    overlaps: dict[str, Overlap]
    found: OctFrame
    true: OctFrame


def overlap(found: BoolArray, labels: ByteArray) -> Overlap:
    found, true = found & (labels != UNKNOWN), (labels > 0) & (labels != UNKNOWN)
    return int((found & true).sum()), int(found.sum()), int(true.sum())


def pooled(share: str, overlaps: FloatArray) -> float:
    """Return a share over the pixels of all frames, so that false plaque on a healthy frame counts too."""
    with np.errstate(invalid="ignore"):
        return float(SHARES[share](*np.asarray(overlaps, float).reshape(-1, 3).sum(axis=0)))


def applies(model: Model, labelled: LabelledSet) -> bool:
    return {LUMEN, LIPID} <= model.targets.keys() and any(LUMEN in each.targets for each in labelled.samples)


def observe(
    sample: Sample, image: Array, labels: Mapping[str, ByteArray], prediction: Prediction
) -> Observation | None:
    if LUMEN not in labels:
        return None
    shared = [target for target in TARGETS if target in labels and target in prediction.maps]
    found = {target: prediction.maps[target].labels() > 0 for target in shared}
    true = {target: (labels[target] > 0) & (labels[target] != UNKNOWN) for target in shared}
    overlaps = {target: overlap(found[target], labels[target]) for target in shared}
    return Observation(overlaps, measured(found, sample), measured(true, sample))


def measured(masks: Mapping[str, Array], sample: Sample) -> OctFrame:
    everywhere = Disc((0, 0), np.inf)
    return measure_section(
        1, frame_from_masks(masks), everywhere, Calibration(mm_per_pixel=sample.mm_per_pixel)
    )


def summarise(samples: Sequence[Sample], observations: Sequence[Observation | None]) -> dict[str, Estimate]:
    seen = [(sample, each) for sample, each in zip(samples, observations, strict=True) if each]
    patients = [sample.patient for sample, _ in seen]

    def mean(value: Callable[[OctFrame, OctFrame], float | None]) -> Estimate:
        return bootstrap(np.array([value(each.found, each.true) for _, each in seen], float), patients)

    figures = {
        "lumen area error, % of the label's": mean(_area_error),
        "lipid arc error where lipid is labelled, degrees": mean(_arc_error),
        "thinnest cap minus the label's, um": mean(_cap_difference),
    }
    plaque = [[each.overlaps[name] for name in (CAP, LIPID) if name in each.overlaps] for _, each in seen]
    healthy = [any(row[1] for row in rows) for rows in plaque if rows and not any(row[2] for row in rows)]
    figures["frames without plaque on which some is marked"] = proportion(sum(healthy), len(healthy))
    for centre in (None, *sorted({sample.centre for sample, _ in seen if sample.centre})):
        for target in TARGETS:
            kept = [(s, each) for s, each in seen if target in each.overlaps and centre in (None, s.centre)]
            rows, groups = [each.overlaps[target] for _, each in kept], [s.patient for s, _ in kept]
            for share in SHARES if rows else ():
                name = f"{target} {share}, pixels of all frames" + (f", {centre}" if centre else "")
                figures[name] = bootstrap(rows, groups, partial(pooled, share))
    return {name: figure for name, figure in figures.items() if figure.value is not None}


def _area_error(found: OctFrame, true: OctFrame) -> float | None:
    return true.lumen_area_px2 and 100 * abs((found.lumen_area_px2 or 0) / true.lumen_area_px2 - 1)


def _arc_error(found: OctFrame, true: OctFrame) -> float | None:
    return abs((found.lipid_arc_deg or 0) - true.lipid_arc_deg) if true.lipid_arc_deg else None


def _cap_difference(found: OctFrame, true: OctFrame) -> float | None:
    if found.minimal_cap_um is None or true.minimal_cap_um is None:
        return None
    return found.minimal_cap_um - true.minimal_cap_um
