"""The shipped model on simulated pullbacks, through the public functions."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
import tifffile

import coronaria
from coronaria.errors import InputError
from coronaria.filters.disc import MIN_RING_STRENGTH, brightness, find_catheter, find_disc
from coronaria.filters.layouts import fit_layout
from coronaria.oct.recognise import looks_like_oct
from coronaria.phantoms.angio import simulate
from coronaria.phantoms.ct_pictures import draw_pictures
from coronaria.phantoms.oct import Pullback, artery, demo_pullback
from coronaria.phantoms.oct_display import Display
from coronaria.reports.shown import Shown
from coronaria.scans.write import write_dicom

CONSOLE = Display(size=480, console=True, cut_angle=1.0)


def analysed(pullback, frames=None, **options):
    frames = np.stack(list(pullback.scan().frames)) if frames is None else frames
    return coronaria.analyze(frames, modality="oct", pixel_size=pullback.display.mm_per_pixel, **options)


def test_the_disc_is_found_on_a_console_screen():
    screen = np.pad(Pullback([artery()], CONSOLE).frame(0), ((30, 0), (200, 10), (0, 0)), constant_values=40)
    disc = find_disc(screen)
    assert disc.centre_px == pytest.approx((519.5, 269.5), abs=3)
    assert disc.radius_px == pytest.approx(240, rel=0.04)


@pytest.mark.parametrize("name", ["polar", "disc"])
def test_a_layout_brings_a_mask_back_to_its_place(name):
    pullback = Pullback([artery()], CONSOLE)
    layout, lumen = fit_layout(name, pullback.frame(0), (224, 224)), pullback.labels(0) == 1
    back = layout.backward(layout.forward(lumen.astype(np.float32))) > 0.5
    assert (back ^ lumen).sum() < 0.005 * lumen.sum()


def test_a_round_spot_in_a_ct_reformat_is_no_catheter():
    _, picture, *_ = draw_pictures(np.random.default_rng(4), None, None, 4, varied=True)
    assert find_catheter(brightness(picture.image))[1] > MIN_RING_STRENGTH
    assert not looks_like_oct(picture.image)


def test_oct_is_told_from_an_angiogram():
    frame, angiogram = Pullback([artery()], CONSOLE).frame(0), simulate(1).frame()
    assert all(map(looks_like_oct, (frame, frame[..., 0], frame[:480, 80:560])))
    assert not any(map(looks_like_oct, (angiogram, 255 - angiogram, np.zeros((64, 64), np.uint8))))


def test_the_demo_pullback_from_a_dicom_file(tmp_path):
    pullback = demo_pullback(frames=24)
    write_dicom(tmp_path / "pullback.dcm", pullback.scan())
    result = coronaria.analyze(tmp_path / "pullback.dcm")
    for found, true in zip(result.frames, pullback.sections, strict=True):
        assert ("guide_catheter" in found.flags) == true.in_guide
        if true.branch:
            assert "side_branch" in found.flags
        else:
            assert found.lumen_area_mm2 == pytest.approx(true.area_mm2, rel=0.05)
    assert result.lesions[0].diameter_stenosis_percent == pytest.approx(56, abs=3)
    assert result.oct.thin_caps[0].minimal_cap_um == pytest.approx(50, abs=20)


@pytest.mark.parametrize(
    "display",
    [Display(size=384, orange=False), Display(size=1000, field_mm=10), Display(field_mm=5), CONSOLE],
)
def test_the_export_does_not_change_the_lumen(display):
    (found,) = analysed(Pullback([artery(1.3)], display, seed=5)).frames
    assert found.lumen_area_mm2 == pytest.approx(np.pi * 1.3**2, rel=0.03)
    assert not found.flags


@pytest.mark.parametrize("cap_um", [40, 65, 120, 200])
def test_caps_are_measured_within_20_um(cap_um):
    pullbacks = [Pullback([artery(1.2, cap_mm=cap_um / 1000)], seed=seed) for seed in (1, 2, 3)]
    caps = [analysed(each).frames[0].minimal_cap_um or np.inf for each in pullbacks]
    assert np.median(caps) == pytest.approx(cap_um, abs=20)


def test_bad_frames_are_flagged_and_the_rest_measured():
    sections = [artery(1.4), artery(1.4), replace(artery(0.8), blood=1.0), artery(1.4), artery(1.2)]
    pullback = Pullback(sections, Display(size=384), seed=5)
    frames = np.stack(list(pullback.scan().frames))
    frames[0], frames[3] = 0, np.random.default_rng(0).integers(256, size=frames[3].shape)
    result = analysed(pullback, frames)
    assert [each.flags[:1] for each in result.frames] == [
        ("unreadable",),
        (),
        ("blood",),
        ("unreadable",),
        (),
    ]
    assert result.oct.minimal_lumen_frame == 5


def test_other_images_are_not_measurable(tmp_path):
    pullback = Pullback([artery()], Display(size=256))
    raw = np.uint8(255 * pullback.lines(0).signal)
    for picture in (simulate(1).frame(), raw, np.zeros((300, 300), np.uint8), np.ones((5, 900), np.uint8)):
        assert coronaria.analyze(picture, modality="oct").status == "not_measurable"
    write_dicom(tmp_path / "ivus.dcm", pullback.scan(), Modality="IVUS")
    assert "IVUS" in coronaria.analyze(tmp_path / "ivus.dcm").reason


def test_a_users_mask_takes_the_models_place(tmp_path):
    pullback = Pullback([artery(1.2, cap_mm=0.15, arc_deg=120)], Display(field_mm=5))
    labels = pullback.labels(0)
    cv2.imwrite(str(tmp_path / "labels.png"), labels)
    tifffile.imwrite(tmp_path / "channels.tiff", np.uint8(255) * (labels[..., None] == np.arange(1, 5)))
    for name in ("labels.png", "channels.tiff"):
        (found,) = analysed(pullback, mask=str(tmp_path / name)).frames
        assert found.lumen_area_mm2 == pytest.approx(np.pi * 1.2**2, rel=0.005)
        assert found.minimal_cap_um == pytest.approx(150, abs=8)
    cv2.imwrite(str(tmp_path / "small.png"), labels[::2, ::2])
    with pytest.raises(InputError, match="own size"):
        analysed(pullback, mask=str(tmp_path / "small.png"))


def test_the_report_shows_the_disc_alone_and_calls_plaque_provisional(tmp_path):
    pullback = Pullback([artery(1.4), artery(0.9, cap_mm=0.1), artery(1.4)], CONSOLE, seed=3)
    write_dicom(tmp_path / "screen.dcm", pullback.scan())
    coronaria.analyze_cohort([tmp_path / "screen.dcm"], out=tmp_path / "out")
    (report,) = (tmp_path / "out").glob("*/report.html")
    for words in (
        "Long view",
        "Plaque, provisional",
        "Cap thickness",
        "not told apart",
        "Frame 2: minimal lumen",
    ):
        assert words in report.read_text("utf-8")
    result = coronaria.analyze(tmp_path / "screen.dcm")
    assert max(Shown(*result.shown, result).cropped(2)[0].shape) <= 480


def test_real_frames_and_their_console_screens_agree(data):
    for screen, disc in (("001_001", "001/images/001"), ("003_060", "003/images/060")):
        areas = [
            coronaria.analyze(path).frames[0].lumen_area_px2
            for path in (data / f"formats/oct_console/{screen}.png", data / f"oct/{disc}.jpg")
        ]
        assert areas[0] == pytest.approx(areas[1], rel=0.02)
