from dataclasses import replace

import cv2
import numpy as np
import pytest
import skimage.data
from ct_tubes import reformat, scan_of

import coronaria
from coronaria.ct.recognise import looks_like_ct
from coronaria.errors import InputError, UsageError
from coronaria.phantoms.angio import simulate
from coronaria.phantoms.ct import as_scan, demo_scan, drawn_patient, render_views
from coronaria.phantoms.ct_artery import CtLesion
from coronaria.phantoms.ct_display import windowed
from coronaria.phantoms.ct_views import Workstation
from coronaria.reports.ct import artery_reports
from coronaria.results.calibration import Calibration
from coronaria.results.corrections import MarkPoint, MarkStretch, MoveContour, RejectLesion, RenameSegment


@pytest.fixture(scope="module")
def sixty():
    return reformat([(50, 60)])


@pytest.fixture(scope="module")
def demo():
    views = demo_scan()
    return replace(views, frames=views.frames[::3])


def worst(result):
    return result.lesions[0].diameter_stenosis_percent


def on_tube(along_mm):
    return (25 + 8 * np.sin(along_mm / 18)) / 0.35, along_mm / 0.35


@pytest.mark.parametrize("percent", [35, 55, 75, 88])
def test_a_lesion_reads_its_true_size(read, percent):
    (lesion,) = read(scan_of([reformat([(50, percent)])])).lesions
    assert lesion.diameter_stenosis_percent == pytest.approx(percent, abs=5)
    assert lesion.reference_diameter_mm == pytest.approx(3.2, abs=0.25)
    assert lesion.position_px == pytest.approx(on_tube(50), abs=5)


def test_a_healthy_artery_has_no_finding_and_no_negative_is_claimed(read):
    result = read(scan_of([reformat()]), artery="rca")
    assert (result.lesions, result.possible_occlusions, result.cad_rads) == ((), (), "CAD-RADS 0")
    assert "does not exclude" in artery_reports(result)[0]


def test_calcium_is_not_lumen_and_has_a_figure_only_in_hu(read):
    picture = reformat([(50, 60)], calcium=[50])
    in_hu = read(scan_of([picture]))
    shown = read(scan_of([windowed(picture, (-300, 1100))], None, in_hounsfield=False))
    assert [worst(in_hu), worst(shown)] == pytest.approx([60, 60], abs=9)
    assert 0.2 < in_hu.ct.arteries[0].calcium_percent < 3
    (plaque,) = shown.ct.arteries[0].plaques
    assert (shown.ct.arteries[0].calcium_percent, plaque.lowest_hu, plaque.composition) == (None,) * 3
    assert shown.lesions[0].minimal_diameter_mm is None


@pytest.mark.parametrize(
    "change",
    [
        np.rot90,
        np.flipud,
        lambda picture: cv2.resize(picture, None, fx=3, fy=3, interpolation=cv2.INTER_CUBIC),
        lambda picture: np.pad(picture, ((300, 400), (900, 800))),
        lambda picture: cv2.polylines(
            cv2.cvtColor(picture, cv2.COLOR_GRAY2RGB),
            [np.int32([on_tube(at) for at in range(110)])],
            False,
            (0, 255, 0),
        ),
    ],
    ids=["turned", "upside down", "magnified", "in a screenshot", "with a coloured centreline"],
)
def test_how_a_picture_was_saved_changes_nothing(sixty, change):
    picture = np.ascontiguousarray(change(windowed(sixty, (-200, 700))))
    result = coronaria.analyze(picture, modality="ct")
    assert looks_like_ct(picture)
    assert worst(result) == pytest.approx(60, abs=7)
    (vessel,) = result.vessels
    assert vessel.reference_px[0] > vessel.reference_px[-1]


def test_pixels_that_are_not_square(read, sixty):
    scan = scan_of([cv2.resize(sixty, None, fx=1, fy=0.7, interpolation=cv2.INTER_AREA)])
    result = read(replace(scan, calibration=Calibration(mm_per_pixel=0.35, pixel_aspect=1 / 0.7)))
    assert worst(result) == pytest.approx(60, abs=6)
    assert result.lesions[0].position_px[1] == pytest.approx(0.7 * on_tube(50)[1], abs=4)


def test_half_maximum_is_selectable_and_overstates_a_thin_lumen(read):
    scan = scan_of([reformat([(50, 80)])])
    fit, paper = (worst(read(scan, method=method)) for method in ("fit", "half-maximum"))
    assert 40 < paper < fit - 8
    with pytest.raises(UsageError, match="half-maximum"):
        read(scan, method="fwhm")


def test_views_that_start_at_different_places_are_joined(read):
    pictures = [reformat([(50, 65)], bend=bend, seed=bend)[cut:] for bend, cut in ((8, 0), (2, 30), (5, 55))]
    result = read(scan_of(pictures))
    assert result.ct.views == 3
    assert [each.diameter_stenosis_percent for each in result.lesions] == pytest.approx([65], abs=5)


def test_a_view_of_another_artery_is_pointed_out(read):
    healthy = [reformat(seed=seed) for seed in range(3)]
    assert "view 4 only" in read(scan_of([*healthy, reformat([(50, 75)])])).doubts[0]


def test_a_second_artery_in_the_picture_is_pointed_out(read, sixty):
    assert "Another artery" in read(scan_of([np.hstack([sixty, reformat()])])).doubts[0]


def test_plaque_features(read, demo):
    result = read(demo)
    assert [each.diameter_stenosis_percent for each in result.lesions] == pytest.approx([62, 35], abs=7)
    soft, hard = result.ct.arteries[0].plaques
    assert soft.features == ("low attenuation", "positive remodelling")
    assert soft.remodelling_index == pytest.approx(1.35, abs=0.17)
    assert (hard.vulnerable, hard.composition != "non-calcified") == (False, True)
    assert result.cad_rads == "CAD-RADS 3/HRP"


def test_a_napkin_ring_counts_as_one_feature(read):
    station = Workstation(curved=False)
    patient = drawn_patient({"RCA": [CtLesion(at_mm=40, percent=55, calcium="spotty", calcium_hu=1400)]})
    scan = as_scan(render_views(patient, "RCA", station, 4), "RCA", station)
    before = read(scan)
    lesion = before.lesions[0]
    other_view = lesion.frame % 4 + 1
    after = read(scan, MarkPoint(frame=other_view, what="napkin_ring", position_px=lesion.position_px))
    assert before.ct.arteries[0].plaques[0].features == ("spotty calcium",)
    assert (before.cad_rads, after.cad_rads) == ("CAD-RADS 3", "CAD-RADS 3/HRP")


def test_a_reader_removes_a_false_plaque_but_not_a_lesion_s(read):
    scan = scan_of([reformat([(30, 60)], calcium=[75])])
    marks = [MarkPoint(frame=1, what="no_plaque", position_px=on_tube(at)) for at in (30, 75)]
    before, after = (result.ct.arteries[0].plaques for result in (read(scan), read(scan, *marks)))
    assert len(before) == 2
    assert after == before[:1]


def test_a_reader_settles_the_left_main(read):
    scan = scan_of([reformat([(18, 60)])], description="CPR LAD")
    assert read(scan).cad_rads == "CAD-RADS 3; left main not excluded: possibly 4B"
    assert read(scan, artery="RCA").cad_rads == "CAD-RADS 3"
    early, late = (MarkPoint(what="left_main_end", position_px=on_tube(at)) for at in (8, 28))
    assert read(scan, early).cad_rads == "CAD-RADS 3"
    assert read(scan, late).cad_rads == "CAD-RADS 4B/P1"
    assert read(scan, late, early).cad_rads == "CAD-RADS 3"
    with pytest.raises(InputError, match="does not start with the left main"):
        read(scan, early, artery="RCA")


@pytest.mark.parametrize(
    ("correction", "code"),
    [
        (RejectLesion(position_px=on_tube(50)), "0"),
        (MarkPoint(what="occlusion", position_px=on_tube(50)), "5"),
        (MarkStretch(what="unreadable", start_px=on_tube(35), end_px=on_tube(65)), "N"),
        (MarkStretch(what="stent", start_px=on_tube(80), end_px=on_tube(90)), "3/S"),
        (RenameSegment(position_px=on_tube(50), name="2"), "3/P1"),
    ],
)
def test_corrections_reach_the_category(read, sixty, correction, code):
    assert read(scan_of([sixty]), correction, artery="RCA").cad_rads == f"CAD-RADS {code}"


def test_a_dragged_contour_reads_its_width(read, demo):
    (vessel,) = read(demo).vessels
    right, left = np.array(vessel.right_edge_px[40:50]), np.array(vessel.left_edge_px[40:50])
    edge = right + (left - right) / np.linalg.norm(left - right, axis=1, keepdims=True) * 2.5
    move = MoveContour(
        frame=vessel.frame, position_px=vessel.centreline_px[45], side="left", edge_px=tuple(map(tuple, edge))
    )
    assert read(demo, move).lesions[0].minimal_diameter_px == pytest.approx(2.5, abs=0.01)


def test_an_artery_that_stops_at_full_width_may_be_occluded(read):
    picture = reformat(taper=0.002)
    picture[170:] = np.random.default_rng(0).normal(-70, 15, picture[170:].shape)
    (occlusion,) = read(scan_of([picture])).possible_occlusions
    assert occlusion.position_px[1] == pytest.approx(170, abs=15)


@pytest.mark.parametrize(
    ("change", "pixel", "reason"),
    [
        (np.zeros_like, 0.35, "no contrast-filled"),
        (lambda picture: np.random.default_rng(0).normal(0, 40, picture.shape), 0.35, "no contrast-filled"),
        (lambda picture: picture // 4, 0.35, "contrast"),
        (lambda picture: picture, 1.5, "too coarse"),
    ],
)
def test_what_cannot_be_measured_is_never_normal(read, sixty, change, pixel, reason):
    result = read(scan_of([change(sixty)], pixel))
    assert (result.status, result.cad_rads) == ("not_measurable", None)
    assert reason in result.reason


@pytest.mark.parametrize("name", ["astronaut", "camera", "coffee", "rocket", "page"])
def test_a_photograph_is_not_measured(name):
    assert coronaria.analyze(getattr(skimage.data, name)(), modality="ct").status == "not_measurable"


def test_an_angiogram_is_not_taken_for_ct():
    frames = [simulate(seed).frame() for seed in range(3)]
    assert not any(looks_like_ct(each) for frame in frames for each in (frame, 255 - frame))


@pytest.mark.parametrize(
    ("name", "start", "end"),
    [
        ("lad_25_percent", (184, 95), (312, 470)),
        ("straightened", (192, 10), (192, 380)),
        ("stretched", (180, 88), (197, 298)),
    ],
)
def test_real_reformats_are_followed_from_end_to_end(data, name, start, end):
    result = coronaria.analyze(data / "ct" / "pictures" / f"{name}.png")
    (vessel,) = result.vessels
    assert vessel.centreline_px[0] == pytest.approx(start, abs=20)
    assert vessel.centreline_px[-1] == pytest.approx(end, abs=20)
    assert all(each.diameter_stenosis_percent < 50 for each in result.lesions)


def test_a_mild_plaque_does_not_draw_the_reference_down(read):
    (artery,) = read(scan_of([reformat([(50, 21)], seed=seed, noise=8) for seed in range(4)])).ct.arteries
    assert [plaque.stenosis_percent for plaque in artery.plaques] == [pytest.approx(21, abs=4)]


def test_a_view_that_strays_at_one_end_shows_no_narrowing(read):
    assert not read(demo_scan()).doubts
