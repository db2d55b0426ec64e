"""A results folder as a labelled set. Only what a reader confirmed becomes a label."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache, partial
from pathlib import Path

from msgspec.structs import replace

from coronaria.arrays import Array, ByteArray
from coronaria.ct.tracing import TARGETS as CT_TARGETS
from coronaria.datasets.classes import NAMED_SEGMENTS, STENOSIS, VESSEL
from coronaria.datasets.reviewed_labels import section_labels, section_targets, vessel_labels, vessel_targets
from coronaria.datasets.samples import LabelledSet, Sample
from coronaria.errors import InputError
from coronaria.models.card import Target
from coronaria.reports.parts import parts_of
from coronaria.results.base import Modality
from coronaria.results.case import CASE_NAME, Case
from coronaria.results.marks import Marks
from coronaria.results.moved import located
from coronaria.results.oct import TARGETS
from coronaria.results.review import Review, leading_review
from coronaria.results.stored import read_record
from coronaria.scans.opening import digest_of
from coronaria.scans.read import read_scan

_NAME = "reviewed scans"
_TARGETS: dict[Modality, tuple[Target, ...]] = {
    "angio": (VESSEL, NAMED_SEGMENTS, STENOSIS),
    "oct": tuple(Target(name=name) for name in TARGETS),
    "ct": tuple(Target(name=name) for name in CT_TARGETS),
}


def is_reviewed_folder(path: Path) -> bool:
    return any(path.glob(f"*/{CASE_NAME}"))


def read_reviewed(path: Path, wanted: Sequence[Modality]) -> LabelledSet:
    """Return the confirmed frames of the one modality among `wanted` that has any.

    Where two readers read a scan, the read that the reports show counts.
    """
    found: dict[Modality, list[Sample]] = {each: [] for each in wanted}
    for file in sorted(path.glob(f"*/{CASE_NAME}")):
        case = located(file.parent, read_record(file, Case))
        review = leading_review(file.parent, case.digest)
        if review and review.result.modality in found and review.result.status == "measured":
            found[review.result.modality] += _samples(case, review)
    kinds = [each for each in wanted if found[each]]
    if not kinds:
        raise InputError(
            f"{path}: no {' or '.join(wanted)} scan is confirmed; accept some in `coronaria review`"
        )
    if len(kinds) > 1:
        raise InputError(f"{path}: it holds reviewed OCT and CT; analyse each into a folder of its own")
    samples = found[kinds[0]]
    labelled = {name for sample in samples for name in sample.targets}
    return LabelledSet(
        name=_NAME,
        samples=tuple(samples),
        targets=tuple(target for target in _TARGETS[kinds[0]] if target.name in labelled),
        labels="a model's outlines, as the user's readers corrected and confirmed them",
    )


def _samples(case: Case, review: Review) -> Iterator[Sample]:
    marks = review.marks
    result = parts_of(marks.modality).as_shown(review.result)
    frames = section_targets(marks, result) if result.frames else vessel_targets(result)
    if frames:
        _require_source(case)
    labels_of = section_labels if result.frames else vessel_labels
    source = _Source(case, marks)
    for frame, targets in frames.items():
        yield Sample(
            name=f"{case.id}/{frame}",
            source=_NAME,
            targets=targets,
            read_image=partial(source.picture, frame),
            read_labels=partial(source.labels, frame, partial(labels_of, marks, result, frame)),
            patient=case.subject or case.id,
            mm_per_pixel=result.calibration.mm_per_pixel,
            path=Path(case.files[0]),
            frame=frame,
        )


def _require_source(case: Case) -> None:
    try:
        is_there = digest_of(case.files) == case.digest
    except InputError:
        is_there = False
    if not is_there:
        raise InputError(
            f"{case.source}: it has moved or changed; open it in `coronaria review` and point to it"
        )


class _Source:
    """Opens a reviewed scan when a picture of it is asked for."""

    def __init__(self, case: Case, marks: Marks) -> None:
        self.case, self.marks = case, marks

    def picture(self, frame: int) -> Array:
        picture = _pictures(self)[frame - 1]
        return picture.max() - picture if self.marks.angio and self.marks.angio.inverted else picture

    def labels(
        self, frame: int, paint: Callable[[Array], Mapping[str, ByteArray]]
    ) -> Mapping[str, ByteArray]:
        return paint(self.picture(frame))


@lru_cache(maxsize=2)
def _pictures(source: _Source) -> Sequence[Array]:
    case, marks = source.case, source.marks
    scan = read_scan(case.files, replace(case.options, modality=marks.modality), name=case.source)
    return parts_of(marks.modality).pictures(scan, marks)
