import numpy as np
import pytest
from scipy import stats
from skimage.feature import graycomatrix, graycoprops
from skimage.measure import regionprops

from coronaria.errors import InputError
from coronaria.filters.features import GROUPS, region_features

Y, X = np.mgrid[-100:101, -100:101]
PICTURE = np.random.default_rng(0).gamma(2, 10, X.shape) + X / 4
DISC = np.hypot(X, Y) <= 60


def band(angle_deg, length=160, width=10):
    cosine, sine = np.cos(np.radians(angle_deg)), np.sin(np.radians(angle_deg))
    return (np.abs(X * cosine + Y * sine) < length / 2) & (np.abs(Y * cosine - X * sine) < width / 2)


def test_there_are_five_features_of_colour_four_of_texture_and_nine_of_shape():
    assert [len(names) for names in GROUPS.values()] == [5, 4, 9]
    assert len(region_features(PICTURE, DISC)) == 18


def test_colour_agrees_with_scipy():
    found, values = region_features(PICTURE, DISC), PICTURE[DISC]
    assert [found[name] for name in ("mean", "standard_deviation", "skewness", "kurtosis")] == pytest.approx(
        [values.mean(), values.std(), stats.skew(values), stats.kurtosis(values, fisher=False)]
    )
    assert region_features(np.where(DISC, 40, 100), DISC)["local_intensity"] == -60


def test_texture_agrees_with_scikit_image_and_ignores_the_surround():
    levels = np.clip(PICTURE / 3, 0, 31).astype(np.uint8)
    angles = np.radians([0, 45, 90, 135])
    matrix = graycomatrix(np.where(DISC, levels, 32), [1], angles, 33, symmetric=True)[:32, :32]
    pooled = matrix.sum(axis=3, keepdims=True)
    found = region_features(np.where(DISC, levels, 255), DISC)
    for ours, theirs in {"correlation": "correlation", "homogeneity": "homogeneity", "asm": "ASM"}.items():
        assert found[ours] == pytest.approx(graycoprops(pooled, theirs).item())
    assert found["entropy_bits"] == pytest.approx(stats.entropy(pooled.ravel(), base=2))


@pytest.mark.parametrize("angle_deg", [20, 70, 125])
def test_a_band_has_its_own_size_and_angle(angle_deg):
    found = region_features(PICTURE, band(angle_deg))
    assert [found[name] for name in ("diameter_px", "length_px", "area_px2")] == pytest.approx(
        [10, 160, 1600], rel=0.02
    )
    assert found["angle_deg"] == pytest.approx(angle_deg, abs=0.2)
    assert found["roundness"] == pytest.approx(4 * np.pi * 1600 / 340**2, rel=0.04)
    assert found["dispersion"] == pytest.approx(np.pi * (80**2 + 5**2) / 1600, rel=0.02)
    assert found["eccentricity"] == pytest.approx(regionprops(band(angle_deg).view(np.uint8))[0].eccentricity)


def test_a_disc_is_round_and_a_cross_is_hollow():
    disc, cross = region_features(PICTURE, DISC), region_features(PICTURE, band(30) | band(120))
    for name in ("roundness", "dispersion", "convexity", "solidity"):
        assert disc[name] == pytest.approx(1, abs=0.02)
    assert cross["solidity"] == pytest.approx(3100 / (160**2 - 2 * 75**2), rel=0.03)
    assert cross["convexity"] == pytest.approx((40 + 4 * 75 * np.sqrt(2)) / 640, rel=0.03)


@pytest.mark.parametrize("mask", [DISC, (X == 0) & (Y == 0), np.ones_like(DISC)])
def test_what_is_undefined_is_none_and_never_nan(mask):
    found = region_features(np.full(X.shape, 0.1), mask)
    assert found["skewness"] is None
    assert np.isfinite([value for value in found.values() if value is not None]).all()


def test_an_empty_mask_gets_a_message():
    with pytest.raises(InputError, match="mask is empty"):
        region_features(PICTURE, np.zeros_like(DISC))
