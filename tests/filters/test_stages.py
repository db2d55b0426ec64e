import numpy as np
import pytest
from skimage.filters import threshold_otsu

from coronaria.errors import InputError
from coronaria.filters.curvature import RELIEF, principal_curvature
from coronaria.filters.otsu import adaptive_otsu, otsu_threshold
from coronaria.filters.stages import find_stages
from coronaria.filters.steps import preprocess
from coronaria.filters.wiener import estimate_noise, wiener

Y, X = np.mgrid[-64:65, -80:81].astype(np.float32)


def across(angle_deg):
    return Y * np.cos(np.radians(angle_deg)) - X * np.sin(np.radians(angle_deg))


def tube(angle_deg=30, sigma=3.0):
    return (0.7 - 0.3 * np.exp(-(across(angle_deg) ** 2) / (2 * sigma**2))).astype(np.float32)


def noisy(picture, sigma=0.04):
    return picture + np.random.default_rng(0).normal(0, sigma, picture.shape).astype(np.float32)


@pytest.mark.parametrize("sigma", [0.01, 0.08])
def test_the_noise_level_is_found_beside_a_shutter(sigma):
    picture = noisy(tube(), sigma)
    picture[:, :90] = 0
    assert estimate_noise(picture) == pytest.approx(sigma, rel=0.06)


@pytest.mark.parametrize("angle_deg", [0, 45, 90, 135])
def test_wiener_removes_most_noise_and_keeps_the_artery_dark(angle_deg):
    clean = tube(angle_deg)
    filtered = wiener(noisy(clean))
    assert np.std(filtered - clean) < 0.04 / 2.5
    assert 0.7 - filtered[np.abs(across(angle_deg)) < 0.5].mean() > 0.85 * 0.3


def test_wiener_leaves_a_picture_without_noise_alone():
    np.testing.assert_allclose(wiener(tube()), tube(), atol=1e-3)
    np.testing.assert_array_equal(wiener(np.ones((9, 9), np.float32)), 1)


def test_a_parabolic_valley_has_the_curvature_of_its_formula():
    found = principal_curvature(1e-4 * X**2, scales_px=[2])
    assert found.strength[64, 80] == pytest.approx(2 * 1e-4 * RELIEF * 2**2, rel=1e-3)
    assert principal_curvature(1 - 1e-4 * (X**2 + Y**2)).strength[64, 80] == 0


@pytest.mark.parametrize("angle_deg", [10, 60, 90, 140])
def test_the_angle_runs_along_the_artery(angle_deg):
    found = principal_curvature(tube(angle_deg))
    assert np.degrees(found.angle_rad[64, 80]) == pytest.approx(angle_deg, abs=1)


def test_thin_and_wide_arteries_answer_alike_and_more_than_an_edge():
    thin, wide = (principal_curvature(tube(sigma=sigma)).strength[64, 80] for sigma in (1.5, 4))
    edge = principal_curvature(0.55 + 0.15 * np.tanh(X)).strength.max()
    assert thin == pytest.approx(wide, rel=0.15)
    assert edge < wide / 2


def test_otsu_agrees_with_scikit_image():
    picture = noisy(np.where(X > 20, 0.6, 0.3).astype(np.float32), 0.08)
    assert otsu_threshold(picture) == pytest.approx(threshold_otsu(picture), abs=0.005)


def test_adaptive_otsu_keeps_a_faint_artery_that_one_threshold_loses():
    picture = np.zeros((128, 128), np.float32)
    picture[:64] = np.linspace(0, 1, 128) ** 4
    picture[110:114] = 0.95 * otsu_threshold(picture)
    assert (picture[110:114] < otsu_threshold(picture)).all()
    assert adaptive_otsu(picture)[110:114].all()
    assert not adaptive_otsu(picture)[64:100].any()


def test_the_stages_cut_out_the_artery_at_any_bit_depth():
    picture = (noisy(tube(), 0.02) * 255).astype(np.uint8)
    stages = find_stages(picture)
    assert stages.binary[np.abs(across(30)) < 1].mean() > 0.97
    assert stages.binary[np.abs(across(30)) > 8].mean() < 0.01
    np.testing.assert_array_equal(stages.masked, np.where(stages.binary, stages.original, 0))
    assert (find_stages(picture.astype(np.uint16) * 16).binary != stages.binary).mean() < 0.001


def test_a_flat_picture_gets_a_message_but_a_model_can_still_run_on_it():
    flat = np.full((40, 40), 7, np.uint8)
    with pytest.raises(InputError, match="flat"):
        find_stages(flat)
    channels = preprocess(flat, ["window", "ascaris"])
    assert channels.shape == (40, 40, 7)
    assert np.isfinite(channels).all()
