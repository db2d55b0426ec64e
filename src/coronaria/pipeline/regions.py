"""Labelled samples as a classifier learns from them and is scored on them."""

from dataclasses import dataclass

from coronaria.datasets.crops import TOLERANCE, paired_crops
from coronaria.datasets.samples import Sample
from coronaria.filters.crops import Box
from coronaria.models.model import Model
from coronaria.pipeline.classifier import ABNORMAL, Segmented, segment_vessels

LESIONS = "stenosis"


@dataclass(frozen=True, slots=True)
class LabelledRegion:
    region: Segmented
    abnormal: bool
    box: Box | None = None
    """Of a crop, within its frame."""


def classifiable(samples: list[Sample]) -> tuple[list[Sample], bool]:
    """Return the samples that are normal or abnormal or, failing any, those with marked lesions to crop.

    The flag says which: it is true for crops.
    """
    whole = [sample for sample in samples if ABNORMAL in sample.picture_labels]
    return (whole, False) if whole else ([sample for sample in samples if LESIONS in sample.targets], True)


def labelled_regions(
    sample: Sample, segmenter: Model, *, repeats: int = 1, tolerance: float = TOLERANCE
) -> list[LabelledRegion]:
    """Segment one of the `classifiable` samples. Each lesion gives `repeats` pairs of crops."""
    frame = segment_vessels(sample.read_image(), segmenter)
    if ABNORMAL in sample.picture_labels:
        return [LabelledRegion(frame, sample.picture_labels[ABNORMAL] > 0.5)]
    crops = paired_crops(
        sample.read_labels()[LESIONS], frame.vessel, name=sample.name, repeats=repeats, tolerance=tolerance
    )
    return [LabelledRegion(frame.crop(box), abnormal, box) for box, abnormal in crops]
