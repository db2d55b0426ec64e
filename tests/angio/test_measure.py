"""The measurement, with a phantom's true masks in the place of the network's."""

from dataclasses import replace
from math import dist

import cv2
import numpy as np
import pytest
from msgspec import json, structs

from coronaria.angio.masks import masks
from coronaria.angio.measure import measure
from coronaria.errors import InputError
from coronaria.phantoms.angio import FRAMES_PER_BEAT, LesionPlan, simulate
from coronaria.results import corrections as fix
from coronaria.results.calibration import Calibration
from coronaria.results.marks import Marks


def phantom(*plans, seed=11):
    made = simulate(seed, mm_per_pixel=0.27, side="right", lesions=plans)
    return replace(made, imaging=replace(made.imaging, attenuation_per_mm=0.16, noise=0.01))


@pytest.fixture(scope="module")
def case(true_marks):
    made = phantom(LesionPlan(65, eccentric=True))
    scan, truth = made.scan(), made.truth()
    return made, scan, truth, true_marks(scan, truth)


def corrected(scan, marks, *corrections):
    return measure(scan, structs.replace(marks, corrections=corrections))


def test_a_lesion_has_its_true_size_and_place(case):
    _, scan, truth, marks = case
    result = measure(scan, json.decode(json.encode(marks), type=Marks))
    (lesion,), (true,) = result.lesions, truth.lesions
    assert lesion.diameter_stenosis_percent == pytest.approx(65, abs=4)
    assert lesion.minimal_diameter_mm == pytest.approx(true.minimal_diameter_mm, abs=0.16)
    assert lesion.reference_diameter_mm == pytest.approx(true.reference_diameter_mm, abs=0.12)
    assert dist(lesion.position_px, true.position_px) < 8
    assert (result.possible_occlusions, lesion.flags) == ((), ())
    assert "bifurcation" in {each.label for each in result.vessels[0].unmeasured}


@pytest.mark.parametrize("kind", ["ostial", "bifurcation", "diffuse", "tandem"])
def test_each_kind_of_lesion_is_measured_and_called_so(true_marks, kind):
    made = phantom(LesionPlan(65, kind))
    worst = measure(made.scan(), true_marks(made.scan(), made.truth())).lesions[0]
    assert worst.diameter_stenosis_percent == pytest.approx(65, abs=8)
    assert kind in worst.kinds


@pytest.mark.parametrize("seed", range(3))
def test_a_healthy_tree_has_nothing_of_half_or_more(true_marks, seed):
    made = simulate(seed, lesions=[])
    result = measure(made.scan(), true_marks(made.scan(), made.truth()))
    assert result.status == "measured"
    assert all(lesion.diameter_stenosis_percent < 50 for lesion in result.lesions)
    assert result.possible_occlusions == ()


def test_a_tight_lesion_that_breaks_the_mask_is_bridged(true_marks):
    made = phantom(LesionPlan(90))
    truth = made.truth()
    gap = cv2.circle(
        np.zeros((512, 512), np.uint8), np.int32(truth.lesions[0].position_px).tolist(), 11, 1, -1
    )
    result = measure(made.scan(), true_marks(made.scan(), truth, vessel=truth.lumen & (gap == 0)))
    assert [lesion.diameter_stenosis_percent for lesion in result.lesions] == pytest.approx([90], abs=9)
    assert result.possible_occlusions == ()


def test_a_stump_is_a_possible_occlusion_and_a_mask_that_ends_early_is_not(true_marks):
    closed = phantom(LesionPlan(100, "occlusion"))
    marks = true_marks(closed.scan(), closed.truth())
    (stump,) = measure(closed.scan(), marks).possible_occlusions
    assert dist(stump.position_px, closed.truth().lesions[0].position_px) < 15
    assert measure(phantom().scan(), marks).possible_occlusions == ()


def test_oblong_pixels_give_the_same_millimetres(case, true_marks):
    _, scan, truth, marks = case
    squeezed = cv2.resize(scan.frames[0], (512, 384), interpolation=cv2.INTER_AREA)
    oblong = replace(scan, frames=[squeezed], calibration=Calibration(mm_per_pixel=0.27, pixel_aspect=4 / 3))
    one, other = measure(scan, marks).lesions[0], measure(oblong, true_marks(oblong, truth)).lesions[0]
    assert other.reference_diameter_mm == pytest.approx(one.reference_diameter_mm, abs=0.05)
    assert other.minimal_diameter_mm == pytest.approx(one.minimal_diameter_mm, abs=0.08)
    assert other.position_px[1] == pytest.approx(one.position_px[1] * 0.75, abs=5)


def test_without_a_scale_there_are_no_millimetres(case):
    _, scan, _, marks = case
    lesion = measure(replace(scan, calibration=Calibration()), marks).lesions[0]
    assert (lesion.minimal_diameter_mm, lesion.length_mm) == (None, None)
    assert lesion.diameter_stenosis_percent == pytest.approx(65, abs=4)


def test_a_mask_over_an_empty_frame_is_not_measurable(case):
    made, scan, _, marks = case
    result = measure(replace(scan, frames=[made.frame(filling=0)]), marks)
    assert (result.status, result.vessels) == ("not_measurable", ())
    assert "contrast" in result.reason


def test_a_full_frame_near_end_diastole_is_chosen_and_a_damaged_one_left_out(case, true_marks):
    made, _, truth, _ = case
    run = made.scan(frames=30)

    class OneDamaged(list):
        def __getitem__(self, index):
            if index == 4:
                raise InputError("frame 5 is damaged")
            return super().__getitem__(index)

    run = replace(run, frames=OneDamaged(run.frames))
    result = measure(run, true_marks(run, truth))
    assert result.angio.filling[0] < 0.15 < 0.9 < result.angio.filling[result.frame - 1]
    assert (result.frame - 1) % FRAMES_PER_BEAT in (9, 10, 11, 0, 1)
    assert "damaged frames were left out: 5" in result.doubts


def test_a_narrowing_must_hold_in_a_neighbouring_frame(case, true_marks):
    made, scan, truth, _ = case
    for neighbour, count in ((made, 1), (phantom(), 0)):
        run = replace(scan, frames=[neighbour.frame(0.7), made.frame(), neighbour.frame(0.1)])
        result = measure(run, true_marks(run, truth, frame=2))
        assert len(result.lesions) == count
        reasons = " ".join(each.label for each in result.vessels[0].unmeasured)
        assert ("neighbouring" in reasons) == (count == 0)


def test_two_clicks_measure_a_lesion_where_no_vessel_was_detected(case, true_marks):
    _, scan, truth, _ = case
    blind = true_marks(scan, truth, vessel=truth.lumen & False)
    assert measure(scan, blind).status == "not_measurable"
    true = truth.lesions[0]
    result = corrected(scan, blind, fix.AddLesion(start_px=true.start_px, end_px=true.end_px))
    assert result.status == "measured"
    assert result.lesions[0].diameter_stenosis_percent == pytest.approx(65, abs=4)
    with pytest.raises(InputError, match="nothing dark"):
        corrected(scan, blind, fix.AddLesion(start_px=(440, 60), end_px=(470, 90)))


def test_calibration_on_the_catheter(case):
    made, scan, _, marks = case
    start, end = map(tuple, made.axis_px(made.catheter)[[20, 90]].tolist())
    clicks = fix.CalibrateOnCatheter(start_px=start, end_px=end, french=3 * made.catheter.diameter_mm[0])
    calibration = corrected(replace(scan, calibration=Calibration()), marks, clicks).calibration
    assert (calibration.mm_per_pixel, calibration.source) == (pytest.approx(0.27, rel=0.08), "catheter")


def test_a_given_mask_is_measured_without_its_catheter(case, true_marks, tmp_path):
    _, scan, truth, _ = case
    path = tmp_path / "mask.png"
    cv2.imwrite(str(path), cv2.resize((truth.lumen | truth.catheter) * np.uint8(255), (1024, 1024)))
    marks = true_marks(scan, truth, mask=str(path))
    assert (dict(masks(scan, marks))["vessel"][truth.catheter] > 0).mean() < 0.1
    assert [round(each.diameter_stenosis_percent, -1) for each in measure(scan, marks).lesions] in (
        [60],
        [70],
    )
    cv2.imwrite(str(path), ~truth.lumen * np.uint8(255))
    with pytest.raises(InputError, match="make its background 0"):
        true_marks(scan, truth, mask=str(path))
    cv2.imwrite(str(path), np.zeros((100, 512), np.uint8))
    with pytest.raises(InputError, match="give the mask of this picture"):
        true_marks(scan, truth, mask=str(path))


def test_a_mask_drawn_as_a_centreline_gives_the_same_lesion(case, true_marks, tmp_path):
    made, scan, truth, _ = case
    line = cv2.polylines(
        np.zeros((512, 512), np.uint8), [np.int32(made.axis_px(made.tubes[0]))], False, 255, 2
    )
    cv2.imwrite(str(tmp_path / "line.png"), line)
    result = measure(scan, true_marks(scan, truth, mask=str(tmp_path / "line.png")))
    assert result.lesions[0].diameter_stenosis_percent == pytest.approx(65, abs=6)


def test_a_gap_in_the_mask_over_a_healthy_vessel_is_no_lesion(case, true_marks):
    _, _, truth, _ = case
    healthy = phantom()
    gap = cv2.circle(
        np.zeros((512, 512), np.uint8), np.int32(truth.lesions[0].position_px).tolist(), 14, 1, -1
    )
    result = measure(
        healthy.scan(), true_marks(healthy.scan(), truth, vessel=healthy.truth().lumen & (gap == 0))
    )
    assert (result.lesions, result.possible_occlusions) == ((), ())
