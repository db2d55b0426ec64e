import numpy as np
import pytest

from coronaria.errors import InputError
from coronaria.lumen.calibrate import corrected_calibration
from coronaria.lumen.lesions import grade
from coronaria.lumen.profile import Profile
from coronaria.lumen.reading import read_vessels
from coronaria.lumen.reference import flanking_medians, tapering
from coronaria.results import corrections as fix
from coronaria.results.calibration import Calibration
from coronaria.results.findings import Stretch

X = np.arange(400.0)
SCALE = Calibration(mm_per_pixel=0.25)


def dip(middle, length, percent):
    share = np.clip(np.abs(X - middle) / (length / 2), 0, 1)
    return 1 - percent / 100 * np.minimum(1, 0.75 * (1 + np.cos(np.pi * share)))


def profile(diameter, **rest):
    """A vessel along the line y = 50."""
    return Profile.from_offsets(np.column_stack([X, X * 0 + 50]), -diameter / 2, diameter / 2, **rest)


def read(diameter, *corrections, rule=tapering, options=None, **rest):
    return read_vessels(
        [profile(diameter, **rest)], corrections, rule=rule, calibration=SCALE, **options or {}
    )


def percents(lesions):
    return [lesion.diameter_stenosis_percent for lesion in lesions]


TAPER = np.linspace(14, 9, 400)
FOCAL = TAPER * dip(200, 40, 60)


@pytest.mark.parametrize("rule", [tapering, flanking_medians])
def test_a_focal_lesion_on_a_tapering_vessel(rule):
    (lesion,) = read(FOCAL, rule=rule).lesions
    assert lesion.diameter_stenosis_percent == pytest.approx(60, abs=1)
    assert lesion.reference_diameter_mm == pytest.approx(11.5 / 4, abs=0.05)
    assert lesion.length_mm == pytest.approx(10, abs=1.5)
    assert (lesion.grade, lesion.kinds, lesion.segment) == ("moderate", (), "unnamed")


@pytest.mark.parametrize(
    ("diameter", "kind", "expected"),
    [
        (TAPER * dip(0, 50, 70), "ostial", [70]),
        (TAPER * dip(200, 220, 55), "diffuse", [55]),
        (TAPER * dip(170, 40, 70) * dip(215, 40, 50), "tandem", [70, 50]),
        (TAPER * dip(200, 40, 60) * np.where(X > 200, 0.88, 1), "bifurcation", [60]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_awkward_lesions_do_not_vanish_into_the_reference(diameter, kind, expected):
    lesions = read(diameter, forks=(200,) if kind == "bifurcation" else ()).lesions
    assert percents(lesions) == pytest.approx(expected, abs=6)
    assert all(kind in lesion.kinds for lesion in lesions)


@pytest.mark.parametrize(
    "diameter",
    [TAPER, np.where(X > 150, 8.0, 13.0), np.minimum(TAPER, (405 - X) / 5), TAPER / dip(300, 30, 40)],
    ids=["taper", "step at a fork", "dwindling tip", "bulge"],
)
def test_healthy_shapes_are_no_lesions(diameter):
    assert read(diameter, forks=(150,)).lesions == ()


def test_unmeasured_and_small_stretches_are_not_graded():
    assert read(FOCAL, unmeasured=(Stretch(175, 225, "overlap"),)).lesions == ()
    reading = read(FOCAL, options={"min_reference_px": 13})
    assert reading.lesions == ()
    assert reading.vessels[0].unmeasured[-1].label == "too small to grade"


def test_a_dropped_lesion_is_not_left_looking_normal_and_a_reader_can_restore_it():
    options = {"appraise": lambda lesion, profile: "doubtful"}
    reading = read(FOCAL, options=options)
    assert (reading.lesions, reading.vessels[0].unmeasured[0].label) == ((), "doubtful")
    (lesion,) = read(FOCAL, fix.AddLesion(start_px=(175, 50), end_px=(225, 51)), options=options).lesions
    assert (lesion.diameter_stenosis_percent, lesion.flags) == (pytest.approx(60, abs=1), ())


@pytest.mark.parametrize(
    ("percent", "name"), [(24.9, "minimal"), (25, "mild"), (50, "moderate"), (70, "severe")]
)
def test_grades(percent, name):
    assert grade(percent) == name


@pytest.mark.parametrize("width", [0.5, 3, 7.25])
def test_a_dragged_contour_reads_exactly_that_width(width):
    edge = tuple((x, 50 - 6 + width) for x in range(100, 111))
    drag = fix.MoveContour(position_px=(105, 50), side="right", edge_px=edge)
    reading = read(X * 0 + 12, drag, options={"appraise": lambda lesion, profile: None})
    assert reading.vessels[0].diameter_px[99:112] == (12, *[width] * 11, 12)
    assert reading.lesions[0].minimal_diameter_px == pytest.approx(width)


def test_a_readers_reference_and_ends_hold_in_either_order():
    reference = fix.SetReference(position_px=(200, 50), proximal_px=(0, 50), distal_px=(100, 50))
    ends = fix.SetLesionEnds(position_px=(200, 50), start_px=(230, 50), end_px=(150, 50))
    for order in ((reference, ends), (ends, reference)):
        (lesion,) = read(FOCAL, *order).lesions
        assert (lesion.extent, lesion.references) == ((150, 230), (0, 100))
        assert lesion.reference_diameter_px == pytest.approx(TAPER[100])


def test_reject_rename_and_unreadable():
    assert read(FOCAL, fix.RejectLesion(position_px=(203, 52))).lesions == ()
    assert read(FOCAL, fix.RejectLesion(position_px=(203, 52), frame=2)).lesions
    assert read(FOCAL, fix.MarkStretch(what="unreadable", start_px=(170, 50), end_px=(230, 50))).lesions == ()
    (lesion,) = read(FOCAL, fix.RenameSegment(position_px=(200, 50), name="7")).lesions
    assert (lesion.segment, lesion.artery) == ("7", "LAD")


def test_a_target_is_measured_however_mild():
    mild = TAPER * dip(100, 40, 20)
    named = read(
        mild, segments=(Stretch(0, 150, "1"), Stretch(151, 399, "2")), options={"target_segment": "1"}
    )
    added = read(mild, fix.AddLesion(start_px=(70, 50), end_px=(130, 50)))
    for reading in (named, added):
        assert reading.lesions == ()
        assert percents(reading.targets) == pytest.approx([20], abs=2)


def test_a_stump_is_possible_until_a_reader_confirms_or_rejects_it():
    assert [each.evidence for each in read(TAPER, stump=True).occlusions] == ["untested"]
    confirmed = read(TAPER, fix.MarkPoint(what="occlusion", position_px=(396, 50)), stump=True)
    assert [each.evidence for each in confirmed.occlusions] == ["confirmed"]
    assert read(TAPER, fix.RejectLesion(position_px=(399, 50)), stump=True).occlusions == ()


def test_a_correction_off_every_vessel_is_refused():
    with pytest.raises(InputError, match="no measured vessel"):
        read(TAPER, fix.RenameSegment(position_px=(200, 150), name="7"))


def test_calibration_on_a_known_length_allows_for_oblong_pixels():
    clicks = fix.CalibrateOnLength(start_px=(0, 0), end_px=(30, 20), length_mm=10)
    assert corrected_calibration(Calibration(pixel_aspect=2), [clicks]).mm_per_pixel == pytest.approx(0.2)
    with pytest.raises(InputError, match="two separate points"):
        corrected_calibration(SCALE, [fix.CalibrateOnLength(start_px=(3, 3), end_px=(3, 3), length_mm=10)])


@pytest.mark.parametrize(("upstream", "artery"), [("6", "LAD"), ("5", None)])
def test_an_unnamed_stretch_keeps_the_artery_from_which_it_goes_on(upstream, artery):
    (lesion,) = read(FOCAL, segments=(Stretch(0, 100, upstream),)).lesions
    assert (lesion.segment, lesion.artery) == ("unnamed", artery)


def test_the_reference_does_not_hang_on_the_last_digit_of_the_diameters():
    """With exactly a quarter of the points wide, every level between the two widths is their quantile."""
    diameter = np.where(X < 300, 7.0, 9.0)
    first, *others = (tapering(profile(diameter * (1 + step * 1e-13))) for step in range(20))
    assert np.array(others) / first == pytest.approx(1, abs=1e-6)
