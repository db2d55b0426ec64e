"""The CT paper's statistics, by artery and by patient, as a hook of `evaluate`."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from msgspec.structs import replace

from coronaria.arrays import Array, BoolArray, ByteArray
from coronaria.ct.cadrads import OBSTRUCTIVE_PERCENT
from coronaria.ct.measure import measure
from coronaria.ct.names import artery_named
from coronaria.ct.plaque import VESSEL_RADII, calcium_threshold
from coronaria.ct.strips import grey_values
from coronaria.ct.tracing import cleaned_masks, from_proximal, trace_view
from coronaria.datasets.ct import STENOSIS_PERCENT
from coronaria.datasets.samples import UNKNOWN, LabelledSet, Sample
from coronaria.evaluation.statistics import Estimate, bland_altman, bootstrap, correlation, diagnostic
from coronaria.lumen.path import sample as look_up
from coronaria.lumen.profile import Profile
from coronaria.lumen.reference import flanking_medians
from coronaria.models.model import Model
from coronaria.models.prediction import Prediction
from coronaria.reports.charts import Series, chart
from coronaria.reports.page import Section
from coronaria.results.calibration import Calibration
from coronaria.results.ct import CtMarks, ViewMarks
from coronaria.results.marks import Marks
from coronaria.scans.scan import Scan

FAT_OR_AIR_HU = -50
"""A picture with lower values is taken to be in Hounsfield units."""
_WORDS = {"sensitivity": "sensitivity", "specificity": "specificity", "ppv": "PPV", "npv": "NPV"}


@dataclass(frozen=True, slots=True)
class Read:
    """One artery, by its labels or by the model. NaN is a figure that they do not give."""

    stenosis_percent: float
    vulnerable: float
    calcium_percent: float


@dataclass(slots=True)
class Observation:
    found: ViewMarks
    true: Read
    vessel_px: int
    artery: tuple[Read, Read] | None = None
    """Kept with the first view of each artery, once its views are joined."""


def applies(model: Model, labelled: LabelledSet) -> bool:
    is_ct = model.folders[0].card.modality == "ct" and "lumen" in model.targets
    return is_ct and any("lumen" in sample.targets for sample in labelled.samples)


def observe(
    sample: Sample, image: Array, labels: Mapping[str, ByteArray], prediction: Prediction
) -> Observation | None:
    true = {name: (each > 0) & (each != UNKNOWN) for name, each in labels.items()}
    if "lumen" not in true or not true["lumen"].any():
        return None
    probabilities = {name: each.probability() for name, each in prediction.maps.items()}
    masks = cleaned_masks(probabilities, {name: each.target for name, each in prediction.maps.items()})
    traced = trace_view(1, image, true)
    rim = max(1, round((VESSEL_RADII - 1) * float(np.median(traced.radius_px or 0))))
    vessel = cv2.dilate(np.any([*true.values()], axis=0).astype(np.uint8), np.ones((2 * rim + 1,) * 2)) > 0
    stated = sample.picture_labels.get(STENOSIS_PERCENT)
    read = Read(
        _labelled_stenosis(traced, true) if stated is None else stated,
        float(true["plaque"].any()) if "plaque" in true else np.nan,
        _labelled_calcium(image, true["lumen"], vessel),
    )
    return Observation(trace_view(1, image, masks), read, int(vessel.sum()))


def _labelled_stenosis(traced: ViewMarks, true: Mapping[str, BoolArray]) -> float:
    """The labelled lumen's narrowest width, inside a labelled stenosis, against the medians beside it."""
    if not traced.centreline_px:
        return np.nan
    points, radius = np.array(traced.centreline_px), np.array(traced.radius_px)
    loss = 1 - 2 * radius / flanking_medians(Profile.from_offsets(points, -radius, radius))
    inside = look_up(true["stenosis"], points) > 0.5 if "stenosis" in true else np.arange(len(points)) >= 0
    return 100 * float(loss[inside].max(initial=0))


def _labelled_calcium(image: Array, lumen: BoolArray, vessel: BoolArray) -> float:
    if not _in_hounsfield(image):
        return np.nan
    low, blood, high = np.quantile(image[lumen], [0.5, 0.75, 0.9]).tolist()
    return 100 * float((image[vessel] > calcium_threshold(blood, min(high - blood, blood - low))).mean())


def _in_hounsfield(image: Array) -> bool:
    return image.ndim == 2 and bool(image.min() < FAT_OR_AIR_HU)


def _arteries(
    samples: Sequence[Sample], observations: Sequence[Observation | None]
) -> list[tuple[Sample, Read, Read]]:
    """Views join when they share a patient and their names give one artery; any other stands alone."""
    groups: dict[Hashable, list[tuple[Sample, Observation]]] = defaultdict(list)
    for sample, seen in zip(samples, observations, strict=True):
        if seen:
            name = artery_named(sample.name)
            groups[(sample.patient, name) if sample.patient and name else sample.name].append((sample, seen))
    reads = []
    for views in groups.values():
        sample, first = views[0]
        first.artery = first.artery or (_labelled(views), _measured(views))
        reads.append((sample, *first.artery))
    return reads


def _labelled(views: Sequence[tuple[Sample, Observation]]) -> Read:
    stenoses = [seen.true.stenosis_percent for _, seen in views if np.isfinite(seen.true.stenosis_percent)]
    return Read(
        float(np.median(stenoses)) if stenoses else np.nan,
        float(np.max([seen.true.vulnerable for _, seen in views])),
        float(
            np.average(
                [seen.true.calcium_percent for _, seen in views],
                weights=[seen.vessel_px for _, seen in views],
            )
        ),
    )


def _measured(views: Sequence[tuple[Sample, Observation]]) -> Read:
    """An artery that the model misses reads 0 %, so that a miss counts against it."""
    found = [replace(seen.found, frame=frame) for frame, (_, seen) in enumerate(views, 1)]
    if not any(view.centreline_px for view in found):
        return Read(0, 0, np.nan)
    images = [sample.read_image() for sample, _ in views]
    scan = Scan(
        frames=[grey_values(image) for image in images],
        calibration=Calibration(mm_per_pixel=views[0][0].mm_per_pixel),
        in_hounsfield=all(map(_in_hounsfield, images)),
    )
    result = measure(scan, Marks(modality="ct", ct=CtMarks(views=from_proximal(found))))
    if result.ct is None or not result.ct.arteries:
        return Read(0, 0, np.nan)
    (artery,) = result.ct.arteries
    return Read(
        max([artery.worst_stenosis_percent, *(plaque.stenosis_percent for plaque in artery.plaques)]),
        np.nan if artery.model_plaque is None else artery.model_plaque,
        np.nan if artery.calcium_percent is None else artery.calcium_percent,
    )


def _pairs(reads: Sequence[tuple[Sample, Read, Read]], name: str) -> tuple[list[Sample], Array, Array]:
    """Return the arteries for which both sides give a figure, with the true and the found ones."""
    rows = [(sample, getattr(true, name), getattr(found, name)) for sample, true, found in reads]
    rows = [row for row in rows if np.isfinite(row[1:]).all()]
    figures = np.reshape([row[1:] for row in rows], (-1, 2))
    return [row[0] for row in rows], figures[:, 0], figures[:, 1]


def summarise(samples: Sequence[Sample], observations: Sequence[Observation | None]) -> dict[str, Estimate]:
    reads = _arteries(samples, observations)
    arteries, true, found = _pairs(reads, "stenosis_percent")
    patients = [sample.patient for sample in arteries]
    agreement = bland_altman(found, true)
    figures = {
        "stenosis, mean absolute error by artery, points": bootstrap(np.abs(found - true), patients),
        "stenosis, correlation": correlation(found, true),
        "stenosis, Bland-Altman bias, points": agreement.bias,
        "stenosis, lower limit of agreement": agreement.lower_limit,
        "stenosis, upper limit of agreement": agreement.upper_limit,
    }
    worst: dict[str, Array] = {}
    for patient, pair in zip(patients, np.column_stack([true, found]), strict=True):
        if patient:
            worst[patient] = np.maximum(worst.get(patient, pair), pair)
    for unit, sides in (("artery", (true, found)), ("patient", np.reshape([*worst.values()], (-1, 2)).T)):
        figures |= _calls(
            f"stenosis of 50 % or more, by {unit}",
            sides[0] >= OBSTRUCTIVE_PERCENT,
            sides[1] >= OBSTRUCTIVE_PERCENT,
        )
    plaque = _pairs(reads, "vulnerable")
    figures |= _calls("vulnerable plaque, by artery", *plaque[1:])
    for name in filter(None, dict.fromkeys(artery_named(sample.name) for sample in plaque[0])):
        own = np.array([artery_named(sample.name) == name for sample in plaque[0]])
        figures |= _calls(
            f"vulnerable plaque, {name}", plaque[1][own], plaque[2][own], ("sensitivity", "specificity")
        )
    arteries, true, found = _pairs(reads, "calcium_percent")
    error = bootstrap(np.abs(found - true), [sample.patient for sample in arteries])
    figures |= {
        "calcium percentage, mean absolute error": error,
        "calcium percentage, correlation": correlation(found, true),
    }
    return {name: figure for name, figure in figures.items() if figure.value is not None}


def _calls(title: str, truth: Array, called: Array, names: Sequence[str] = (*_WORDS,)) -> dict[str, Estimate]:
    figures = diagnostic(truth, called)
    return {f"{title}: {_WORDS[name]}": figures[name] for name in names}


def sections(samples: Sequence[Sample], observations: Sequence[Observation | None]) -> list[Section]:
    _, true, found = _pairs(_arteries(samples, observations), "stenosis_percent")
    agreement = bland_altman(found, true)
    lines = {
        "bias": agreement.bias,
        "lower limit": agreement.lower_limit,
        "upper limit": agreement.upper_limit,
    }
    levels = [(line.value, name) for name, line in lines.items() if line.value is not None]
    if not levels:
        return []
    plot = chart(
        [Series((found + true) / 2, found - true, style="dots")],
        x_label="mean of model and label, %",
        y_label="model minus label, points",
        levels=levels,
        from_zero=False,
    )
    return [Section("Stenosis by artery: Bland-Altman", plot)]
