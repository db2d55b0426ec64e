"""One scan to its result: pick the modality, detect, measure, then add evidence and provenance."""

from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from msgspec.structs import asdict, replace

from coronaria import __version__
from coronaria.arrays import ByteArray
from coronaria.errors import InputError
from coronaria.files import Paths, several
from coronaria.models.model import Model
from coronaria.pipeline.choice import identify, model_for
from coronaria.results.base import Evidence
from coronaria.results.findings import Lesion, LesionEvidence
from coronaria.results.marks import Marks
from coronaria.results.options import Options
from coronaria.results.result import Result
from coronaria.scans.read import Source, read_scan
from coronaria.scans.scan import Scan

_LUMEN = {"angio": "vessel", "oct": "lumen", "ct": "lumen"}
"""The target on which a modality's widths rest."""


class ShownResult(Result, frozen=True, dict=True):
    """A result that keeps its scan and marks, outside its JSON form, to show its picture in a notebook."""

    def _repr_html_(self) -> str | None:
        from coronaria.reports.notebook import notebook_html

        if not vars(self):  # A copy or a pickle has no scan, and is shown as text.
            return None
        scan, marks = vars(self)["shown"]
        return notebook_html(scan, marks, self)

    def __repr__(self) -> str:
        from coronaria.reports.summary import summary

        return summary(self)


def user_options(
    *,
    pixel_size: float | None = None,
    frame_spacing: float | None = None,
    mask: str | Path | None = None,
    **fields: Any,
) -> Options:
    """Take the names of the command's options, and those of the fields of `Options`."""
    named = {"pixel_size_mm": pixel_size, "frame_spacing_mm": frame_spacing, "mask": mask and str(mask)}
    return Options(**{name: _builtin(value) for name, value in (named | fields).items()})


def _builtin(value: Any) -> Any:
    """NumPy's numbers, as a data frame gives them, and pydicom's decimals have no JSON form."""
    if isinstance(value, np.generic):
        return value.item()
    return float(value) if isinstance(value, float) else value


def analyze(source: Source, *, model: Paths = (), **options: Any) -> Result:
    """Measure a file, an array, or a folder or list of files joined as one stack. Nothing is written.

    The keywords are the command's options: `modality`, `pixel_size` and `frame_spacing` in millimetres,
    `frame`, `artery`, `mask`, `features`, and any other field of `Options`.
    """
    chosen = user_options(**options)
    scan, modality = identify(read_scan(source, chosen), source, chosen)
    joined = model_for(modality, several(model))
    marks = find_marks(scan, joined, chosen)
    result = measure_marks(scan, marks, joined)
    shown = ShownResult(**asdict(result))
    vars(shown)["shown"] = (scan, marks)
    return shown


def find_marks(scan: Scan, model: Model, options: Options) -> Marks:
    if options.frame and options.frame > len(scan.frames):
        count = len(scan.frames)
        raise InputError(f"{scan.source}: it has no frame {options.frame}; choose one from 1 to {count}")
    marks: Marks = _step(scan.modality, "detect")(scan, model, options)
    return marks


def measure_marks(scan: Scan, marks: Marks, model: Model) -> Result:
    """Measure, and add what needs the model: its evidence, its hashes and any classifier's verdict."""
    result = replace(_measure(scan, marks, _evidence(model, marks)), models=model.uses())
    if not any("abnormal" in use.targets for use in result.models):
        return result
    from coronaria.pipeline.features import classify_scan

    return replace(result, verdict=classify_scan(scan, marks, result, model))


def remeasure(scan: Scan, marks: Marks, automatic: Result) -> Result:
    """Measure corrected marks without a model, under the evidence and provenance of `automatic`."""
    result = _measure(scan, marks, automatic.evidence)
    verdict = automatic.verdict if result.frame == automatic.frame else None
    return replace(result, source=automatic.source, models=automatic.models, verdict=verdict)


def mask_pictures(scan: Scan, marks: Marks) -> Iterator[tuple[str, ByteArray]]:
    yield from _step(marks.modality, "masks")(scan, marks)


def _step(modality: str | None, name: str) -> Any:
    """Import only the modality at hand."""
    return getattr(import_module(f"coronaria.{modality}.{name}"), name)


def _measure(scan: Scan, marks: Marks, evidence: dict[str, Evidence]) -> Result:
    result: Result = _step(marks.modality, "measure")(scan, marks)

    def backed(lesion: Lesion) -> Lesion:
        finding = _unless_confirmed(lesion.evidence.finding, evidence.get("lesion_finding"))
        sizing = _unless_confirmed(lesion.evidence.sizing, evidence.get("lesion_sizing"))
        return replace(lesion, evidence=LesionEvidence(finding, sizing))

    result = replace(
        result,
        source=scan.source,
        lesions=tuple(map(backed, result.lesions)),
        targets=tuple(map(backed, result.targets)),
        possible_occlusions=tuple(
            replace(each, evidence=_unless_confirmed(each.evidence, evidence.get("occlusion")))
            for each in result.possible_occlusions
        ),
        evidence={**evidence, **result.evidence},
        version=__version__,
        options=marks.options,
    )
    if not marks.options.features:
        return result
    from coronaria.pipeline.features import artery_features

    return replace(result, features=artery_features(scan, marks, result))


def _unless_confirmed(own: Evidence, card: Evidence | None) -> Evidence:
    return own if own == "confirmed" else card or own


def _evidence(model: Model, marks: Marks) -> dict[str, Evidence]:
    lumen = _LUMEN[marks.modality]
    evidence = {target: model.evidence(target) for target in model.targets}
    finder = "stenosis" if "stenosis" in evidence else lumen
    evidence["lesion_finding"] = model.evidence("lesion_finding", output=finder)
    evidence["lesion_sizing"] = model.evidence("lesion_sizing", output=lumen)
    evidence["occlusion"] = model.evidence("occlusion", output=lumen)
    if marks.options.mask:
        # A card says nothing about another tool's mask. Widths read from grey values keep their evidence.
        unknown = evidence if marks.modality == "oct" else (lumen, "lesion_finding", "occlusion")
        evidence |= dict.fromkeys(unknown, "untested")
    return evidence
