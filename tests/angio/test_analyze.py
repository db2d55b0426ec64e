"""From pixels to a result, with the shipped model."""

from math import dist

import cv2
import numpy as np
import pytest

import coronaria
from coronaria.phantoms.angio import LesionPlan, demo_scan, simulate

PHANTOM = simulate(11, mm_per_pixel=0.27, side="right", lesions=[LesionPlan(65)])
FRAME = PHANTOM.frame()


def worst(pixels, **options):
    return coronaria.analyze(pixels, modality="angio", **options).lesions[0]


def test_a_phantoms_lesion_is_found_and_sized():
    lesion, true = worst(FRAME, pixel_size=0.27), PHANTOM.truth().lesions[0]
    assert lesion.diameter_stenosis_percent == pytest.approx(65, abs=5)
    assert lesion.reference_diameter_mm == pytest.approx(true.reference_diameter_mm, abs=0.15)
    assert dist(lesion.position_px, true.position_px) < 10
    assert lesion.score > 0.5


@pytest.mark.parametrize(
    "changed",
    [
        cv2.resize(FRAME, (1024, 1024), interpolation=cv2.INTER_CUBIC),
        cv2.resize(FRAME, (384, 384), interpolation=cv2.INTER_AREA),
        FRAME.astype(np.uint16) * 16,
        255 - FRAME,
        4095 - FRAME.astype(np.uint16) * 16,
        np.rot90(FRAME),
        FRAME[:, ::-1],
        np.dstack([FRAME] * 3),
    ],
    ids=["larger", "smaller", "12 bit", "negative", "12-bit negative", "turned", "mirrored", "colour"],
)
def test_the_same_picture_gives_the_same_stenosis(changed):
    assert worst(changed).diameter_stenosis_percent == pytest.approx(
        worst(FRAME).diameter_stenosis_percent, abs=2.5
    )


@pytest.mark.parametrize(
    "pixels",
    [
        np.full((512, 512), 90, np.uint8),
        np.random.default_rng(0).integers(0, 256, (512, 512), np.uint8),
        FRAME[:40, :40],
        np.stack([PHANTOM.frame(phase, filling=0) for phase in (0, 0.2, 0.4, 0.6, 0.8)]),
    ],
    ids=["blank", "noise", "tiny", "no contrast"],
)
def test_what_shows_no_artery_is_not_measurable(pixels):
    result = coronaria.analyze(pixels, modality="angio")
    assert (result.status, result.lesions) == ("not_measurable", ())
    assert result.reason


def test_a_run_and_its_negative_give_the_same_frame_and_lesion():
    frames = np.stack(demo_scan().frames)
    run, negative = (coronaria.analyze(each, modality="angio") for each in (frames, 255 - frames))
    assert run.frame == negative.frame > 9
    assert negative.angio.inverted
    assert run.lesions[0].diameter_stenosis_percent == pytest.approx(72, abs=6)


def test_a_real_right_coronary_is_measured_in_a_filled_frame(data):
    result = coronaria.analyze(data / "cines/0002.DCM")
    assert 35 <= result.frame <= 90
    assert result.vessels[0].artery == "RCA"
    assert result.calibration.mm_per_pixel is None
    assert coronaria.analyze(data / "cines/0002.DCM", frame=3).status == "not_measurable"


def test_a_cerebral_angiogram_is_not_measurable(data):
    assert coronaria.analyze(data / "formats/nema_wg04/XA1_JPLL").status == "not_measurable"
