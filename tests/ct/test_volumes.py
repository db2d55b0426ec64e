import tracemalloc
from dataclasses import replace

import cv2
import nrrd
import numpy as np
import pytest
from ct_tubes import scan_of, volume

import coronaria
from coronaria.ct.detect import UNUSED_MASK
from coronaria.ct.given_mask import _numbered
from coronaria.ct.pictures import as_shown, pictures
from coronaria.ct.tree import trace_trees
from coronaria.errors import InputError
from coronaria.phantoms.ct import drawn_patient
from coronaria.phantoms.ct_anatomy import read_tree
from coronaria.phantoms.ct_artery import CtLesion
from coronaria.phantoms.ct_volume import render_volume
from coronaria.results.calibration import Calibration
from coronaria.results.corrections import RejectLesion
from coronaria.scans.write import write_volume

GRID = np.array([[0, 0, 0.45, 0], [0, 0.45, 0, 0], [-0.45, 0, 0, 0], [0, 0, 0, 1]])


@pytest.fixture(scope="module")
def tube():
    return volume([(35, 65)])


@pytest.fixture(scope="module")
def heart(tmp_path_factory):
    lesions = {
        "LAD": [CtLesion(at_mm=45, percent=78)],
        "LCX": [CtLesion(at_mm=40, percent=100, length_mm=14, plateau=0.7)],
        "RCA": [CtLesion(at_mm=55, percent=55, eccentricity=0.8)],
    }
    patient = drawn_patient(lesions)
    scan, mask = render_volume(np.random.default_rng(0), patient, pixel_mm=0.55, slice_mm=0.6)
    path = tmp_path_factory.mktemp("heart") / "mask.nii"
    write_volume(path, mask.astype(np.uint8), scan.affine_mm)
    return patient, scan, str(path)


def saved(folder, mask, affine=GRID):
    write_volume(folder / "mask.nii.gz", mask.astype(np.uint8), affine)
    return str(folder / "mask.nii.gz")


def test_a_tree_is_named_measured_and_graded(read, heart):
    patient, scan, mask = heart
    result = read(scan, mask=mask)
    worst = {each.artery: each.worst_stenosis_percent for each in result.ct.arteries}
    assert worst == pytest.approx({"LM": 0, "LAD": 78, "LCX": 95, "RCA": 55}, abs=8)
    assert result.cad_rads == "CAD-RADS 4A/P2; possible occlusion of the LCX"
    lesion = next(each for each in result.lesions if each.artery == "RCA")
    place = scan.affine_mm @ [lesion.frame - 1, *lesion.position_px[::-1], 1]
    assert place[:3] == pytest.approx(patient.arteries["RCA"].points_mm[round(55 / 0.3)], abs=3)
    assert lesion.segment == "2"


def test_a_mask_on_another_grid_and_a_correction_on_our_reformat(read, marks_of, tube, tmp_path):
    hu, mask = tube
    loose = np.stack([cv2.dilate(each.astype(np.uint8), np.ones((3, 3))) for each in mask])
    turned = loose[::-2].transpose(2, 0, 1)
    affine = GRID @ np.array([[0, -2, 0, len(mask) - 1], [0, 0, 1, 0], [1, 0, 0, 0], [0, 0, 0, 1]])
    scan, path = scan_of(hu, 0.45, affine_mm=GRID), saved(tmp_path, turned, affine)
    result = read(scan, mask=path, artery="LAD")
    (lesion,) = result.lesions
    assert lesion.diameter_stenosis_percent == pytest.approx(65, abs=5)
    assert (lesion.frame, *lesion.position_px) == pytest.approx((35 / 0.45 + 1, 22, 22), abs=3)
    assert (lesion.artery, result.possible_occlusions) == ("LAD", ())

    (shown,) = as_shown(result).lesions
    picture = pictures(scan, marks_of(scan, mask=path))[shown.frame - 1]
    column, row = np.rint(shown.position_px).astype(int)
    assert 150 < picture[row, column] < 0.9 * picture[row - 30, column]
    assert not read(scan, RejectLesion(frame=shown.frame, position_px=shown.position_px), mask=path).lesions


def test_a_mask_that_ends_early_may_be_an_occlusion(read, tmp_path):
    hu, mask = volume(end=40)
    (occlusion,) = read(scan_of(hu, 0.45, affine_mm=GRID), mask=saved(tmp_path, mask)).possible_occlusions
    assert occlusion.frame == pytest.approx(40 / 0.45, abs=6)


def test_a_masks_own_names_are_used_and_its_veins_left_out(read, tube, tmp_path):
    hu, mask = tube
    labels = mask + 2 * np.roll(mask, 14, axis=2).astype(np.uint8)
    header = {"space": "left-posterior-superior", "space directions": GRID[:3, 2::-1].T}
    for index, name in enumerate(("Right coronary artery", "Middle cardiac vein")):
        header |= {f"Segment{index}_Name": name, f"Segment{index}_LabelValue": str(index + 1)}
    nrrd.write(str(tmp_path / "mask.seg.nrrd"), labels.T, header)
    result = read(scan_of(hu, 0.45, affine_mm=GRID), mask=str(tmp_path / "mask.seg.nrrd"))
    assert [each.artery for each in result.vessels] == ["RCA"]


def test_a_volume_that_cannot_be_graded_says_what_is_needed(read, tube, tmp_path):
    hu, mask = tube
    wide = scan_of(np.pad(hu, ((0, 0), (70, 70), (70, 70)))[:40], 0.45, affine_mm=GRID)
    assert "--mask" in read(wide).reason
    scan = scan_of(hu, 0.45, affine_mm=GRID)
    assert "no vessel" in read(scan, mask=saved(tmp_path, mask * 0)).reason
    assert (
        "1 mm or less"
        in read(replace(scan, affine_mm=GRID * [4, 1, 1, 1]), mask=saved(tmp_path, mask)).reason
    )
    with pytest.raises(InputError, match="outside the volume"):
        read(scan, mask=saved(tmp_path, mask, GRID + np.outer([1, 0, 0, 0], [0, 0, 0, 90])))


@pytest.mark.parametrize("spacing", [0.45, None])
def test_a_stack_of_cross_sections(read, tube, spacing):
    scan = replace(scan_of(tube[0][::-1]), calibration=Calibration(mm_per_pixel=0.45, mm_per_frame=spacing))
    result = read(scan)
    (lesion,) = result.lesions
    assert result.ct.kind == "sections"
    assert lesion.diameter_stenosis_percent == pytest.approx(65, abs=5)
    assert lesion.frame == pytest.approx(len(tube[0]) - 35 / 0.45, abs=3)
    assert lesion.length_mm == (spacing and pytest.approx(13, abs=4))


def test_a_stack_says_that_it_uses_no_mask(tmp_path, marks_of, tube):
    assert marks_of(scan_of(tube[0]), mask=saved(tmp_path, tube[1])).ct.notes == (UNUSED_MASK,)


def test_a_large_fourth_label_takes_little_memory():
    rng = np.random.default_rng(0)
    sizes = {1: (1000, 8), 2: (6000, 40), 3: (6000, 40), 4: (50_000, 60)}
    clouds = {label: rng.random((count, 3)) * side_mm for label, (count, side_mm) in sizes.items()}
    tracemalloc.start()
    names, peak = _numbered(clouds), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert names == {1: "LM"}
    assert peak < clouds[4].nbytes


def test_an_aorta_in_the_mask_is_cut_away():
    z, y, x = np.indices((110, 50, 50)) * 0.8
    mask = ((np.hypot(x - 20, y - 20) < 1.8) & (z < 70)) | (np.hypot(np.hypot(x - 20, y - 20), z - 72) < 13)
    ((limb,),) = trace_trees(mask, np.diag([0.8, 0.8, 0.8, 1])[[2, 1, 0, 3]])
    assert limb.points_mm[[0, -1], 2] == pytest.approx([58, 0], abs=3)


def test_real_trees_get_their_three_arteries(data):
    for number in (0, 28):
        mains = {
            each.artery: each
            for each in read_tree(data / f"ct/trees/{number}.nii.gz").courses
            if not each.is_branch
        }
        middles = {name: np.mean(each.points[:80], axis=0) for name, each in mains.items()}
        assert middles["RCA"][0] < middles["LAD"][0]
        assert middles["LAD"][1] < middles["LCX"][1]
        assert 4 < mains["LAD"].segments[1][0] / 2 < 20


def test_the_coarse_public_volume_is_refused(data):
    assert "too coarse" in coronaria.analyze(data / "ct/heart_1.5mm.nii.gz").reason
