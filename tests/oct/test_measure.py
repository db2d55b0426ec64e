"""Measuring from outlines whose figures can be worked out on paper."""

from math import pi

import numpy as np
import pytest

from coronaria.errors import InputError
from coronaria.oct.guide import in_guide
from coronaria.oct.masks import masks
from coronaria.oct.measure import measure
from coronaria.reports.conclusion import conclusions
from coronaria.results import corrections as fix
from coronaria.results.calibration import Calibration
from coronaria.results.marks import Marks
from coronaria.results.oct import Disc, FrameMarks, OctMarks
from coronaria.results.options import Options
from coronaria.scans.scan import Scan

SCALE = Calibration(mm_per_pixel=0.01, mm_per_frame=0.5)


def arc(radius, start=0, end=360, count=180):
    angles = np.radians(np.linspace(start, end, count, endpoint=end - start < 360))
    return tuple(
        zip((300 + radius * np.cos(angles)).tolist(), (300 + radius * np.sin(angles)).tolist(), strict=True)
    )


def frame(radius=150, *, cap=None, start=20, degrees=100, flags=()):
    if cap is None:
        return FrameMarks(lumen=arc(radius), flags=flags)
    inner, edge, outer = (arc(radius + depth, start, start + degrees) for depth in (0, cap, cap + 60))
    return FrameMarks(
        lumen=arc(radius),
        fibrous_cap=(inner + edge[::-1],),
        cap_edges=(edge,),
        lipid_core=(edge + outer[::-1],),
        flags=flags,
    )


def marks_of(frames, *corrections, **options):
    found = OctMarks(shape=(600, 600), disc=Disc((300, 300), 300), frames=tuple(frames))
    return Marks(modality="oct", oct=found, corrections=corrections, options=Options(**options))


def measured(frames, *corrections, scale=SCALE, **options):
    return measure(Scan(frames=[], calibration=scale), marks_of(frames, *corrections, **options))


def stenosis():
    return [frame(radius) for radius in (150,) * 10 + (120, 90, 60, 90, 120) + (140,) * 10]


@pytest.mark.parametrize("start", [20, 310])
def test_one_frame(start):
    (found,) = measured([frame(cap=8, start=start)]).frames
    assert found.lumen_area_mm2 == pytest.approx(pi * 1.5**2, rel=1e-3)
    assert found.minimal_diameter_mm == pytest.approx(3, abs=0.01)
    assert found.lipid_arc_deg == pytest.approx(100, abs=1)
    assert found.lipid_arcs[0].start_deg == pytest.approx(start, abs=1)
    assert found.minimal_cap_um == pytest.approx(80, abs=1)


def test_a_missing_reference_is_said_once():
    lone = measured([frame()])
    assert ("no other frame" in conclusions(lone)[0].text, lone.doubts) == (True, ())
    gap = [frame(flags=("guide_catheter",))] * 30
    beside_a_lesion = measured([*stenosis(), *gap, frame(40)])
    assert "no other frame" not in conclusions(beside_a_lesion)[0].text
    assert "no other frame" in beside_a_lesion.doubts[-1]


def test_pixels_that_are_not_square():
    (found,) = measured([frame()], scale=Calibration(mm_per_pixel=0.01, pixel_aspect=1.2)).frames
    assert found.lumen_area_mm2 == pytest.approx(pi * 1.5 * 1.8, rel=1e-3)
    assert (found.minimal_diameter_mm, found.maximal_diameter_mm) == pytest.approx((3, 3.6), abs=0.01)


def test_a_stenosis_is_measured_against_the_largest_lumen_nearby():
    result = measured(stenosis())
    (lesion,) = result.lesions
    assert (lesion.frame, lesion.extent, lesion.references, lesion.length_mm) == (13, (11, 15), (16, 10), 2.5)
    assert lesion.diameter_stenosis_percent == pytest.approx(60)
    assert lesion.area_stenosis_percent == result.oct.area_stenosis_percent == pytest.approx(84)
    assert result.oct.minimal_lumen_area_mm2 == pytest.approx(pi * 0.36, rel=1e-3)
    assert result.oct.analysed_length_mm == 12.5


def test_a_lumen_more_than_10_mm_away_is_no_reference():
    result = measured([frame(200), *[frame(150)] * 20, frame(100), frame(110)])
    assert result.oct.reference_area_mm2 == pytest.approx(pi * 1.5**2, rel=1e-3)


@pytest.mark.parametrize("flag", ["guide_catheter", "blood", "unreadable"])
def test_flagged_frames_are_neither_minimum_nor_reference(flag):
    result = measured([frame(200, flags=(flag,)), *stenosis(), frame(50, flags=(flag,))])
    assert result.oct.minimal_lumen_frame == 14
    assert result.oct.diameter_stenosis_percent == pytest.approx(60)
    assert (len(result.frames), result.oct.analysed_frames) == (27, 25)


def test_a_side_branch_is_no_reference():
    frames = stenosis()
    frames[5] = FrameMarks(lumen=(*arc(150, 20, 340), (580, 260), (580, 340)))
    result = measured(frames)
    assert result.frames[5].flags == ("side_branch",)
    assert result.frames[5].lumen_area_mm2 > result.oct.reference_area_mm2
    assert result.oct.diameter_stenosis_percent == pytest.approx(60)


def test_plaque_along_a_pullback():
    plaque = [frame(cap=6, degrees=120), frame(cap=5, degrees=200), frame(cap=4, degrees=60), frame(cap=9)]
    result = measured([frame(), *plaque])
    assert not result.lesions
    assert result.oct.lipid_index_deg_mm == pytest.approx(480 * 0.5, abs=1)
    assert (result.oct.minimal_cap_frame, result.oct.maximal_lipid_frame) == (4, 3)
    (thin,) = result.oct.thin_caps
    assert (thin.first_frame, thin.last_frame, thin.length_mm) == (2, 3, 1)


def test_stented_frames_keep_their_lumen_and_give_no_plaque():
    result = measured([frame(100, cap=5), frame(cap=20)], stented_frames=((1, 1),))
    assert (result.frames[0].lipid_arc_deg, result.frames[0].minimal_cap_um) == (None, None)
    assert (result.oct.minimal_lumen_frame, result.oct.minimal_cap_frame) == (1, 2)
    with pytest.raises(InputError, match="use 1 to 2"):
        measured([frame(), frame()], stented_frames=((1, 9),))


def test_no_scale_gives_percentages_and_no_millimetres():
    result = measured([*stenosis(), frame(cap=5)], scale=Calibration())
    found = result.oct
    assert found.diameter_stenosis_percent == pytest.approx(60)
    assert found.reference_window_frames == 50
    assert found.maximal_lipid_arc_deg == pytest.approx(100, abs=1)
    unknown = (
        found.minimal_lumen_area_mm2,
        found.minimal_cap_um,
        found.lipid_index_deg_mm,
        found.analysed_length_mm,
    )
    assert {*unknown, found.reference_window_mm, result.lesions[0].length_mm} == {None}


def test_a_pullback_without_a_clear_frame_is_not_measurable():
    result = measured([frame(flags=("blood",)), FrameMarks(flags=("unreadable",))])
    assert (result.status, len(result.frames)) == ("not_measurable", 2)
    assert "1 spoiled by blood" in result.reason


def test_a_drawn_lumen_is_measured_as_drawn_even_in_blood():
    frames = [*stenosis(), frame(flags=("blood",))]
    square = ((250, 250), (350, 250), (350, 350), (250, 350))
    result = measured(frames, fix.DrawOutline(frame=26, target="lumen", outline_px=square))
    assert (result.oct.minimal_lumen_frame, result.oct.minimal_lumen_area_mm2) == (26, 1)


@pytest.mark.parametrize("thickness", [4, 12, 30])
def test_a_drawn_cap_reads_its_thickness_and_not_its_slanted_sides(thickness):
    drawn = arc(150, 15, 125) + arc(150 + thickness, 30, 110)[::-1]
    result = measured([frame(cap=20)], fix.DrawOutline(target="fibrous_cap", outline_px=drawn))
    assert result.oct.minimal_cap_um == pytest.approx(10 * thickness, abs=2)


@pytest.mark.parametrize(
    ("start", "degrees", "cap_um"), [(350, 170, 80), (200, 45, None), (0, 360, 80), (0, 0, None)]
)
def test_a_set_lipid_arc_reads_that_arc_and_invents_no_cap(start, degrees, cap_um):
    (found,) = measured([frame(cap=8)], fix.SetLipidArc(start_deg=start, arc_deg=degrees)).frames
    assert found.lipid_arc_deg == degrees
    assert found.minimal_cap_um == (cap_um and pytest.approx(cap_um, abs=1))


def test_excluding_frames_and_rejecting_a_lesion():
    excluded = measured(stenosis(), fix.MarkFrames(frame=13, last_frame=13, what="excluded"))
    assert excluded.lesions[0].diameter_stenosis_percent == pytest.approx(40)
    assert not measured(stenosis(), fix.RejectLesion(frame=13, position_px=(0, 0))).lesions


def test_a_readers_references_outlive_new_ends():
    result = measured(
        stenosis(),
        fix.SetLesionFrames(frame=13, what="references", first_frame=11, last_frame=15),
        fix.SetLesionFrames(frame=13, what="ends", first_frame=12, last_frame=14),
        fix.RenameSegment(frame=13, position_px=(0, 0), name="6"),
    )
    (lesion,) = result.lesions
    assert (lesion.diameter_stenosis_percent, lesion.length_mm, lesion.artery) == (
        pytest.approx(50),
        1.5,
        "LAD",
    )
    assert result.oct.area_stenosis_percent == pytest.approx(75)


def test_a_target_is_measured_however_mild():
    result = measured(
        [frame(150), frame(140), frame(135)], fix.MarkFrames(frame=1, last_frame=2, what="target")
    )
    assert result.targets[0].diameter_stenosis_percent == pytest.approx(100 / 15, abs=0.1)


def test_masks_hold_the_outlines():
    ((_, labels),) = masks(Scan(frames=[]), marks_of([frame(cap=20)]))
    assert (labels == 1).sum() == pytest.approx(pi * 150**2, rel=0.002)
    assert (labels == 2).sum() == pytest.approx(pi * (170**2 - 150**2) * 100 / 360, rel=0.01)


@pytest.mark.parametrize(
    ("radii", "probability", "expected"),
    [
        ([160] * 6 + [90] * 6, [0] * 9 + [0.9] * 3, range(6, 12)),
        ([160] * 6 + [90] * 6, [0] * 12, range(6, 12)),
        ([90] * 12, [0] * 12, ()),
        ([160] * 6 + [90] + [160] * 6, [0] * 6 + [0.7] + [0] * 6, ()),
        ([160, 150, 135, 120, 110, 100, 95, 90], [0] * 8, ()),
    ],
    ids=["begun before the model saw it", "by its shape alone", "a small artery", "a stenosis", "a taper"],
)
def test_the_guide_catheter_is_a_tube_at_the_end(radii, probability, expected):
    found = in_guide([frame(radius) for radius in radii], np.array(probability, float), 0.01)
    assert np.flatnonzero(found).tolist() == [*expected]
