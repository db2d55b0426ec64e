"""A binary Segmentation (PS3.3 A.51), with a frame for each segment on each source frame that it touches."""

from collections.abc import Sequence
from typing import NamedTuple

import highdicom
import numpy as np
from numpy.typing import ArrayLike
from pydicom import Dataset
from pydicom.sr.codedict import codes
from pydicom.sr.coding import Code

from coronaria import __version__
from coronaria.arrays import ByteArray
from coronaria.reports.dicom.layers import Layer
from coronaria.reports.dicom.source import MAKER, Source, item
from coronaria.reports.dicom.vocabulary import CORONARY_ARTERY, STRUCTURES
from coronaria.reports.page import RESEARCH_ONLY
from coronaria.scans.header import text
from coronaria.scans.polar import is_polar

SERIES_NUMBER = 9001


class _Plane(NamedTuple):
    frame: int
    bits: ByteArray


Segments = list[tuple[Layer, list[_Plane]]]


def segmentations(source: Source, layers: Sequence[Layer], *, corrected: bool) -> list[Dataset]:
    """Return an object for each size of frame on which something was outlined."""
    sizes: dict[tuple[int, ...], Segments] = {}
    for layer in layers:
        for frame, mask in layer.planes:
            if mask.any():
                segments = sizes.setdefault(mask.shape, [])
                if not segments or segments[-1][0] is not layer:
                    segments.append((layer, []))
                segments[-1][1].append(_Plane(frame, np.packbits(mask != 0, bitorder="little")))
    return [_segmentation(source, shape, segments, corrected) for shape, segments in sizes.items()]


def _segmentation(source: Source, shape: tuple[int, ...], segments: Segments, corrected: bool) -> Dataset:
    """highdicom takes several frames only with patient coordinates, so it builds all but the frames."""
    image = source.stand_in()
    in_space = _place_in_space(image, source)
    dataset: Dataset = highdicom.seg.Segmentation(
        source_images=[image],
        pixel_array=np.ones((1, 1, 1, len(segments)), bool),
        segmentation_type="BINARY",
        segment_descriptions=[
            _description(source, number, layer, corrected) for number, (layer, _) in enumerate(segments, 1)
        ],
        content_label="CORONARIA",
        content_description=RESEARCH_ONLY,
        **source.instance(f"segmentation {shape}", SERIES_NUMBER, "coronaria segmentation"),
    )
    planes = [(number, plane) for number, (_, own) in enumerate(segments, 1) for plane in own]
    frames = sorted({plane.frame for _, plane in planes})
    places = {frame: index for index, frame in enumerate(frames, 1)}
    dataset.Rows, dataset.Columns = shape
    dataset.NumberOfFrames = len(planes)
    dataset.SegmentsOverlap = "UNDEFINED" if len(segments) > 1 else "NO"
    dataset.PerFrameFunctionalGroupsSequence = [
        _frame_groups(source, number, plane.frame, places[plane.frame] if in_space else None)
        for number, plane in planes
    ]
    dataset.PixelData = _joined([plane.bits for _, plane in planes], shape[0] * shape[1])
    dataset.ReferencedSeriesSequence = _referenced_series(source, frames)
    for keyword in dataset.PerFrameFunctionalGroupsSequence[0].dir():
        dataset.SharedFunctionalGroupsSequence[0].pop(keyword, None)
    dataset.pop("SourceImageSequence", None)
    dataset.pop("DimensionOrganizationType", None)
    if not in_space:
        dataset.PatientOrientation = ""
    if text(source.scan.origins[0].header, "LossyImageCompression") == "01":
        dataset.LossyImageCompression = "01"
    return dataset


def _description(
    source: Source, number: int, layer: Layer, corrected: bool
) -> highdicom.seg.SegmentDescription:
    category, kind = STRUCTURES[layer.structure]
    return highdicom.seg.SegmentDescription(
        segment_number=number,
        segment_label=layer.label,
        segmented_property_category=category,
        segmented_property_type=kind,
        algorithm_type="SEMIAUTOMATIC" if corrected else "AUTOMATIC",
        algorithm_identification=highdicom.AlgorithmIdentificationSequence(
            name=MAKER, version=__version__, family=codes.DCM.ArtificialIntelligence
        ),
        tracking_id=layer.label,
        tracking_uid=source.uid(layer.label),
        anatomic_regions=[CORONARY_ARTERY],
    )


def _place_in_space(image: Dataset, source: Source) -> bool:
    """Give the stand-in a volume's geometry, where the source has it and a frame of reference."""
    affine, reference = source.scan.affine_mm, text(source.scan.origins[0].header, "FrameOfReferenceUID")
    if affine is None or not reference:
        return False
    step, down, across = np.linalg.norm(affine[:3, :3], axis=0)
    image.FrameOfReferenceUID = reference
    image.ImagePositionPatient = _decimals(affine[:3, 3])
    image.ImageOrientationPatient = _decimals([*affine[:3, 2] / across, *affine[:3, 1] / down])
    image.PixelSpacing = _decimals([down, across])
    image.SliceThickness = image.SpacingBetweenSlices = _decimals([step])[0]
    return True


def _frame_groups(source: Source, segment: int, frame: int, place: int | None) -> Dataset:
    sop_class, instance, numbers = source.image(frame)
    image = item(
        ReferencedSOPClassUID=sop_class,
        ReferencedSOPInstanceUID=instance,
        # Raw A-lines are outlined after they have been turned into a disc.
        SpatialLocationsPreserved="NO" if is_polar(source.scan.origins[frame - 1].header) else "YES",
        PurposeOfReferenceCodeSequence=_coded(codes.DCM.SourceImageForImageProcessingOperation),
        **({"ReferencedFrameNumber": numbers} if numbers else {}),
    )
    groups = item(
        DerivationImageSequence=[
            item(
                SourceImageSequence=[image],
                DerivationCodeSequence=_coded(codes.cid7203.SegmentationImageDerivation),
            )
        ],
        FrameContentSequence=[item(DimensionIndexValues=[segment, place] if place else segment)],
        SegmentIdentificationSequence=[item(ReferencedSegmentNumber=segment)],
    )
    if place and (affine := source.scan.affine_mm) is not None:
        groups.PlanePositionSequence = [
            item(ImagePositionPatient=_decimals(affine[:3] @ [frame - 1, 0, 0, 1]))
        ]
    return groups


def _referenced_series(source: Source, frames: Sequence[int]) -> list[Dataset]:
    used = {source.image(frame)[1] for frame in frames}
    series: dict[str, list[Dataset]] = {}
    for each in source.instances():
        if each.SOPInstanceUID in used:
            instance = item(
                ReferencedSOPClassUID=each.SOPClassUID, ReferencedSOPInstanceUID=each.SOPInstanceUID
            )
            series.setdefault(each.SeriesInstanceUID, []).append(instance)
    return [item(SeriesInstanceUID=uid, ReferencedInstanceSequence=items) for uid, items in series.items()]


def _joined(planes: Sequence[ByteArray], pixels: int) -> bytes:
    """Frames follow each other bit by bit (PS3.5 8.1.1), and eight of them always fill whole bytes."""
    eights = (planes[start : start + 8] for start in range(0, len(planes), 8))
    unpacked = (np.unpackbits(np.stack(each), axis=1, count=pixels, bitorder="little") for each in eights)
    content = b"".join(np.packbits(each, bitorder="little").tobytes() for each in unpacked)
    return content + b"\0" * (len(content) % 2)


def _coded(code: Code) -> list[Dataset]:
    return [highdicom.sr.CodedConcept.from_code(code)]


def _decimals(values: ArrayLike) -> list[str]:
    return [f"{value:.9g}" for value in np.ravel(values)]
