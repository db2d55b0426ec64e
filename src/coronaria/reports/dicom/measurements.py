"""A measurement report (PS3.16 TID 1500): a group for the scan, then one for each finding."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from highdicom import coding_schemes, sr
from msgspec.structs import asdict
from pydicom import Dataset
from pydicom.sr.codedict import codes
from pydicom.sr.coding import Code
from pydicom.uid import XRayAngiographicImageStorage

from coronaria import __version__
from coronaria.reports.conclusion import conclusions
from coronaria.reports.details import evidence_lines, labelled_lesions, review_words, scale
from coronaria.reports.dicom.layers import stretch_name
from coronaria.reports.dicom.source import MAKER, Source
from coronaria.reports.dicom.vocabulary import (
    ARTERIES,
    CORONARY_ARTERY,
    OWN_SCHEME,
    PROCEDURES,
    QUANTITIES,
    UNITS,
    own,
)
from coronaria.reports.page import RESEARCH_ONLY
from coronaria.reports.statement import EVIDENCE_WORDS, is_firm
from coronaria.reports.wording import place
from coronaria.results.base import Evidence, Point, Record
from coronaria.results.result import Result

SERIES_NUMBER = 9002
DEVICE_UID = "2.25.217153410637964325081237465412809517309"

_PLACE, _EVIDENCE = own("PLACE", "Coronary segment"), own("EVIDENCE", "Evidence")

Texts = Iterable[tuple[Code, str]]


def measurement_report(source: Source, result: Result, segmentations: Sequence[Dataset]) -> Dataset:
    device = sr.DeviceObserverIdentifyingAttributes(uid=DEVICE_UID, name=MAKER)
    content = sr.MeasurementReport(
        observation_context=sr.ObservationContext(
            observer_device_context=sr.ObserverContext(codes.DCM.Device, device)
        ),
        procedure_reported=PROCEDURES[result.modality],
        imaging_measurements=[_scan_group(source, result, segmentations), *_finding_groups(source, result)],
    )
    report: Dataset = sr.ComprehensiveSR(
        evidence=[source.stand_in(), *source.instances(), *segmentations],
        record_evidence=False,
        content=content[0],
        is_complete=True,
        is_final=bool(result.review and result.review.state == "accepted"),
        coding_schemes=[coding_schemes.CodingSchemeIdentificationItem(OWN_SCHEME, name=MAKER)],
        **source.instance("measurements", SERIES_NUMBER, "coronaria measurements"),
    )
    return report


def _scan_group(source: Source, result: Result, segmentations: Sequence[Dataset]) -> Any:
    """The report's conclusion, the figures of a whole pullback, and the link to the segmented lumen."""
    texts = [(codes.DCM.Conclusion, each.with_note) for each in conclusions(result)]
    if result.cad_rads:
        texts.append((codes.DCM.CoronaryArteryDiseaseAssessment, result.cad_rads))
    texts += [
        (codes.DCM.CalibrationMethod, scale(result.calibration)),
        (own("REVIEW", "Review"), review_words(result.review)),
        *((_EVIDENCE, text) for text in evidence_lines(result)),
        *((codes.DCM.Comment, text) for text in (*result.doubts, RESEARCH_ONLY)),
    ]
    measurements = _measurements(result.oct) if result.oct else []
    if not segmentations:
        return _group(source, "Scan", None, measurements, texts, frame=result.frame or 1)
    first = segmentations[0]
    segment = sr.ReferencedSegment(
        first.SOPClassUID,
        first.SOPInstanceUID,
        segment_number=1,
        source_series=sr.SourceSeriesForSegmentation(first.ReferencedSeriesSequence[0].SeriesInstanceUID),
    )
    return _group(source, first.SegmentSequence[0].SegmentLabel, None, measurements, texts, segment=segment)


def _finding_groups(source: Source, result: Result) -> Iterator[Any]:
    for number, occlusion in enumerate(result.possible_occlusions, 1):
        confirmed = occlusion.evidence == "confirmed"
        name = f"{'Occlusion' if confirmed else 'Possible occlusion'} {number}"
        total = [_measurement("diameter_stenosis", 100, "percent")] if confirmed else []
        texts = [
            (_PLACE, place(occlusion.segment, occlusion.artery)),
            *_grounds({"finding": occlusion.evidence}),
        ]
        kind = codes.SCT.Occlusion if confirmed else own("MAYBEOCCLUDED", "Possible occlusion")
        yield _group(
            source, name, occlusion.artery, total, texts, occlusion.frame, occlusion.position_px, kind
        )
    for label, lesion in labelled_lesions(result):
        texts = [
            (_PLACE, place(lesion.segment, lesion.artery)),
            (own("GRADE", "Grade"), lesion.grade),
            *_grounds(asdict(lesion.evidence)),
            *(
                (codes.DCM.Comment, text)
                for text in (*lesion.kinds, *(f"in doubt: {f}" for f in lesion.flags))
            ),
        ]
        name, figures = stretch_name(label), _measurements(lesion)
        kind = codes.SCT.Stenosis if label.isdecimal() else own("TARGET", "Target stretch")
        yield _group(source, name, lesion.artery, figures, texts, lesion.frame, lesion.position_px, kind)
    for number, artery in enumerate(result.ct.arteries if result.ct else (), 1):
        plaques = (
            ", ".join([f"{each.composition or 'unclassified'} plaque", place(each.segment), *each.features])
            for each in artery.plaques
        )
        texts = [(codes.DCM.Comment, text) for text in plaques]
        texts += _grounds({"plaque": result.evidence.get("plaque", "untested")}) if texts else []
        yield _group(source, f"Artery {number}", artery.artery, _measurements(artery), texts)


def _group(
    source: Source,
    name: str,
    artery: str | None,
    measurements: Sequence[sr.Measurement],
    texts: Texts,
    frame: int | None = None,
    position_px: Point | None = None,
    kind: Code | None = None,
    *,
    segment: sr.ReferencedSegment | None = None,
) -> Any:
    """Return TID 1411 for a segment, TID 1410 for a point on a frame, and else TID 1501."""
    shared: dict[str, Any] = {
        "tracking_identifier": sr.TrackingIdentifier(source.uid(name), name),
        "finding_type": kind,
        "finding_sites": [sr.FindingSite(ARTERIES.get(artery, CORONARY_ARTERY))],
        "algorithm_id": sr.AlgorithmIdentification(MAKER, __version__),
        "measurements": measurements,
    }
    group: Any
    if segment:
        group = sr.VolumetricROIMeasurementsAndQualitativeEvaluations(referenced_segment=segment, **shared)
    elif frame and position_px:
        point = _point(source, frame, position_px)
        group = sr.PlanarROIMeasurementsAndQualitativeEvaluations(referenced_region=point, **shared)
    else:
        images = [sr.SourceImageForMeasurementGroup(*source.image(frame))] if frame else None
        group = sr.MeasurementsAndQualitativeEvaluations(source_images=images, **shared)
    group[0].ContentSequence.extend(sr.TextContentItem(concept, text, "CONTAINS") for concept, text in texts)
    return group


def _point(source: Source, frame: int, position_px: Point) -> sr.ImageRegion:
    """DICOM counts from the corner of the first pixel, and we from its centre."""
    sop_class, instance, numbers = source.image(frame)
    # highdicom refuses the private and retired classes of older consoles, so the true one goes in afterwards.
    image = sr.SourceImageForRegion(XRayAngiographicImageStorage, instance, numbers)
    point = sr.ImageRegion("POINT", np.add([position_px], 0.5), image)
    point.ContentSequence[0].ReferencedSOPSequence[0].ReferencedSOPClassUID = sop_class
    return point


def _measurements(record: Record) -> list[sr.Measurement]:
    """Return the record's known `QUANTITIES`, each in the first of `UNITS` that it has: pixels come last."""
    values, found = asdict(record), []
    for quantity in QUANTITIES:
        if unit := next((unit for unit in UNITS if values.get(f"{quantity}_{unit}") is not None), None):
            found.append(_measurement(quantity, values[f"{quantity}_{unit}"], unit))
    return found


def _measurement(quantity: str, value: float, unit: str) -> sr.Measurement:
    name, derivation = QUANTITIES[quantity]
    return sr.Measurement(name, round(float(value), 6), UNITS[unit], derivation=derivation)


def _grounds(levels: Mapping[str, Evidence]) -> list[tuple[Code, str]]:
    return [
        (_EVIDENCE, f"{name}: {'' if is_firm(level) else 'provisional, '}{EVIDENCE_WORDS[level]}")
        for name, level in levels.items()
    ]
