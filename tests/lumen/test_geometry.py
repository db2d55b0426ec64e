import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter1d
from skimage.morphology import thin

from coronaria.lumen.chord_model import SAMPLES
from coronaria.lumen.chords import Sections, fit_chords, section_offsets
from coronaria.lumen.edges import half_maximum
from coronaria.lumen.path import arc_length, point_labels, resample, smooth, stretches
from coronaria.lumen.skeleton import skeleton_links
from coronaria.lumen.tree import trace_tree


def drawn(*lines):
    mask = np.zeros((200, 200), np.uint8)
    for start, end, width in lines:
        cv2.line(mask, start, end, 1, width)
    return mask > 0


def test_resampling_keeps_ends_and_length():
    points = resample(np.array([[0.0, 0], [30, 40]]))
    assert len(points) == 51
    assert points[-1] == pytest.approx([30, 40])
    assert arc_length(points)[-1] == pytest.approx(50)


def test_smoothing_leaves_a_straight_line_alone():
    line = np.linspace([0, 5], [20, -3], 12)
    assert smooth(line, 8) == pytest.approx(line)


@given(st.lists(st.sampled_from(["", "a", "b"]), max_size=30))
def test_stretches_and_point_labels_are_inverses(labels):
    assert point_labels(stretches(labels), len(labels)).tolist() == labels


def test_the_skeleton_is_that_of_scikit_image():
    mask = drawn(((20, 30), (180, 120), 11), ((100, 75), (60, 180), 6))
    ours = np.zeros_like(mask)
    for link in skeleton_links(mask):
        ours[link.points[:, 1].astype(int), link.points[:, 0].astype(int)] = True
    assert (ours == thin(mask)).all()


def test_a_tree_starts_at_its_widest_end_and_a_side_branch_is_a_child():
    trunk, side = trace_tree(
        drawn(((180, 100), (100, 100), 13), ((100, 100), (15, 100), 9), ((100, 100), (50, 180), 5))
    )
    assert trunk.points[0] == pytest.approx([180, 100], abs=4)
    assert trunk.points[-1] == pytest.approx([15, 100], abs=4)
    assert (trunk.parent, side.parent) == (None, 0)
    assert trunk.points[trunk.forks[0]] == pytest.approx([100, 100], abs=6)


def test_two_vessels_that_cross_stay_two_vessels():
    trunk, side = ((10, 100), (190, 100), 9), ((40, 100), (80, 40), 6)
    _, crossing = trace_tree(drawn(trunk, side, ((80, 40), (140, 190), 6)))
    assert crossing.points[[0, -1]] == pytest.approx(np.array([[40, 100], [140, 190]]), abs=7)


def test_a_gap_is_bridged_only_between_pieces_that_line_up():
    (whole,) = trace_tree(drawn(((10, 100), (85, 100), 9), ((115, 100), (190, 100), 9)), max_gap_px=50)
    ((first, last),) = whole.bridged
    assert sorted(whole.points[[first, last], 0]) == pytest.approx([85, 115], abs=4)
    assert len(trace_tree(drawn(((10, 100), (85, 100), 9), ((95, 135), (190, 135), 9)), max_gap_px=50)) == 2


def test_a_branch_parted_from_its_parent_is_joined_to_it():
    _, side = trace_tree(drawn(((10, 50), (190, 50), 11), ((100, 75), (100, 180), 8)), max_gap_px=50)
    assert side.parent == 0
    assert side.bridged


@pytest.mark.parametrize("mask", [np.zeros((30, 30), bool), np.ones((30, 30), bool), np.eye(3, dtype=bool)])
def test_a_mask_without_a_vessel_has_no_long_branch(mask):
    assert all(len(branch.points) < 30 for branch in trace_tree(mask, max_gap_px=20))


def test_half_maximum_of_a_gaussian():
    offsets = np.arange(-15, 15.1, 0.25)
    left, right = half_maximum(10 + np.exp(-0.5 * ((offsets[None] - 1) / 2) ** 2), offsets, 3)
    assert (left[0], right[0]) == pytest.approx((1 - 2.355, 1 + 2.355), abs=0.02)


def test_chords_read_a_lumen_narrower_than_the_blur():
    along, across = np.arange(160), np.arange(-20, 20, 0.05)
    diameter = 12 - 10 * np.exp(-0.5 * ((along - 80) / 12) ** 2)
    chord = 2 * np.sqrt(np.maximum((diameter[:, None] / 2) ** 2 - (across - 0.7) ** 2, 0))
    picture = 0.04 * gaussian_filter1d(chord, 1.5 / 0.05, axis=1) + 0.003 * across + 1
    guess = diameter / 2 + 1
    offsets = section_offsets(guess)
    values = np.array([np.interp(at, across, row) for at, row in zip(offsets, picture, strict=True)])
    sections = Sections(
        values=values,
        offsets=offsets,
        usable=np.ones((160, SAMPLES)),
        radius_px=guess,
        plain=np.ones(160, bool),
    )
    (chords,) = fit_chords([sections])
    assert chords.diameter == pytest.approx(diameter, abs=0.15)
    assert chords.centre == pytest.approx(0.7, abs=0.05)
    assert chords.blur_px == pytest.approx(1.5, abs=0.1)


@pytest.mark.parametrize("shape", [(60,), (60, 1), (60, 24), (60, 3, 2)])
@pytest.mark.parametrize("order", ["C", "F"])
def test_smoothing_is_that_of_scipy_away_from_the_ends(shape, order):
    values = np.asarray(np.random.default_rng(0).random(shape), order=order)
    assert smooth(values, 2.0)[7:-7] == pytest.approx(gaussian_filter1d(values, 2.0, axis=0, radius=7)[7:-7])
