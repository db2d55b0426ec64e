"""Where the arteries are: in reformats, in a stack of cross-sections, or in a volume with its mask."""

import numpy as np
from msgspec.structs import replace

from coronaria.arrays import BoolArray, FloatArray
from coronaria.ct.names import artery_named
from coronaria.ct.sections import follow_sections, is_stack_of_sections
from coronaria.ct.straightening import VIEWS, Block
from coronaria.ct.strips import grey_values
from coronaria.ct.tracing import (
    find_masks,
    from_proximal,
    looks_like_artery,
    shows_another_artery,
    trace_view,
)
from coronaria.errors import InputError, UsageError
from coronaria.models.model import Model
from coronaria.results.ct import METHODS, CtMarks, ViewMarks
from coronaria.results.marks import Marks
from coronaria.results.mask import Mask
from coronaria.results.options import Options
from coronaria.scans.labels import read_mask
from coronaria.scans.scan import Scan

COARSEST_MM = 1.05
MAX_VIEWS = 72
"""Of a longer turn about the artery, this many are taken, evenly."""
SECOND_ARTERY = "Another artery shows beside the one that was measured; crop each into a picture of its own."
UNUSED_MASK = "The mask was not used: in cross-sections, the lumen in the middle of each is measured."
NO_ARTERY = "no contrast-filled coronary artery was found; give a curved or straightened reformat"


def detect(scan: Scan, model: Model, options: Options) -> Marks:
    if options.method not in (None, *METHODS):
        raise UsageError(f"the method is {options.method!r}; for CT give {' or '.join(METHODS)}")
    artery = artery_named(options.artery or scan.description)
    if options.artery and not artery:
        raise UsageError(f"the artery is {options.artery!r}; give LM, LAD, LCX, RCA or a branch such as D1")
    found = _find(scan, model, options, artery)
    if isinstance(found, str):
        return Marks(modality="ct", options=options, reason=found, ct=CtMarks(artery=artery))
    return Marks(modality="ct", options=options, ct=found)


def _find(scan: Scan, model: Model, options: Options, artery: str | None) -> CtMarks | str:
    """Return the marks, or the reason why there are none."""
    is_volume = scan.affine_mm is not None and len(scan.frames) > 1
    if not (is_volume and options.mask) and is_stack_of_sections(scan):
        course, step = follow_sections(scan, artery)
        unused = (UNUSED_MASK,) if options.mask else ()
        marks = CtMarks(kind="sections", artery=artery, courses=(course,), frame_step_px=step, notes=unused)
        return _too_coarse(scan.calibration.mm_per_pixel) or _with_model(scan, model, marks)
    if is_volume and scan.affine_mm is not None:
        return _in_volume(scan, scan.affine_mm, model, options, artery)
    if reason := _too_coarse(scan.calibration.mm_per_pixel):
        return reason
    count = len(scan.frames)
    frames = (
        [options.frame]
        if options.frame
        else np.linspace(1, count, min(count, MAX_VIEWS)).astype(int).tolist()
    )
    given = _given_masks(scan, options.mask) if options.mask else None
    views = []
    for frame in frames:
        picture = grey_values(scan.frames[frame - 1])
        masks = find_masks(picture, model, in_hounsfield=scan.in_hounsfield)
        if given is not None:
            masks["lumen"] = given[frame - 1]
        view = trace_view(frame, picture, masks)
        is_ct = scan.in_hounsfield or given is not None or looks_like_artery(view, picture)
        views.append(view if is_ct else replace(view, centreline_px=(), radius_px=()))
    traced = sum(bool(view.centreline_px) for view in views)
    if traced < max(1, len(views) / 4):
        return NO_ARTERY
    notes = (f"The artery was found in only {traced} of {len(views)} views.",) * (traced < 0.75 * len(views))
    notes += (SECOND_ARTERY,) * (sum(map(shows_another_artery, views)) > traced / 2)
    return CtMarks(artery=artery, views=from_proximal(views), notes=notes)


def _too_coarse(spacing_mm: float | None) -> str | None:
    if spacing_mm is None or spacing_mm <= COARSEST_MM:
        return None
    return (
        f"at {spacing_mm:.2g} mm the scan is too coarse to grade a coronary artery; "
        "give a reconstruction with pixels and slices of 1 mm or less"
    )


def _in_volume(
    scan: Scan, affine_mm: FloatArray, model: Model, options: Options, artery: str | None
) -> CtMarks | str:
    if reason := _too_coarse(float(np.linalg.norm(affine_mm[:3, :3], axis=0).max())):
        return reason
    if not options.mask:
        return "a CT volume needs a mask of its coronary arteries; give one with --mask, or give reformats"
    from coronaria.ct.given_mask import courses_from_mask

    courses, notes = courses_from_mask(scan, affine_mm, options.mask)
    if not courses:
        return "the mask holds no vessel of 12 mm or longer; give a mask of the coronary arteries"
    if artery and options.artery and sum(not course.is_branch for course in courses) == 1:
        keep = courses[0].artery == artery
        courses = [replace(each, artery=artery, segments=each.segments * keep) for each in courses]
    return _with_model(scan, model, CtMarks(kind="volume", courses=tuple(courses), notes=notes))


def _with_model(scan: Scan, model: Model, marks: CtMarks) -> CtMarks:
    """Ask the model about every second reformat of each main artery."""
    block = Block(scan, marks)
    views = []
    for number, course in enumerate(marks.courses):
        for index in range(0, 0 if course.is_branch else VIEWS, 2):
            masks = find_masks(block.view(course, index), model, in_hounsfield=scan.in_hounsfield)
            frame = number * VIEWS + index + 1
            views.append(ViewMarks(frame=frame, masks={name: Mask.of(mask) for name, mask in masks.items()}))
    return replace(marks, views=tuple(views))


def _given_masks(scan: Scan, path: str) -> BoolArray:
    masks = read_mask(path).voxels > 0
    if len(masks) != len(scan.frames) or any(frame.shape[:2] != masks.shape[1:] for frame in scan.frames):
        raise InputError(
            f"{path}: the mask does not match the views; give one of the same size for each view"
        )
    return np.asarray(masks)
