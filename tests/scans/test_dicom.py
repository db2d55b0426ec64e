from io import BytesIO

import imagecodecs
import numpy as np
import pytest
from archives import compressed, content, ct_slices, dataset, item, lossless_jpeg, ramps, save
from pydicom import dcmwrite, uid

from coronaria.errors import InputError
from coronaria.results.options import Options
from coronaria.scans.read import read_scan

EIGHT, TWELVE = ramps(), ramps(bits=12)
COLOUR = np.stack([EIGHT, EIGHT // 2, EIGHT // 4], axis=-1)


def encoded(syntax, pixels, encode, **tags):
    return compressed(dataset(pixels, **tags), syntax, map(encode, pixels))


def with_syntax(header, syntax):
    header.file_meta.TransferSyntaxUID = syntax
    return header


def rle(pixels):
    header = dataset(pixels)
    header.compress(uid.RLELossless)
    return header


def bare(implicit):
    header, file = dataset(), BytesIO()
    del header.file_meta
    dcmwrite(file, header, implicit_vr=implicit, little_endian=True)
    return file.getvalue()


def changed(header, **tags):
    header.update(tags)
    return header


def with_icon():
    icon = item(Rows=4, Columns=4, SamplesPerPixel=1, BitsAllocated=8)
    icon.add_new("PixelData", "OB", bytes(16))
    return changed(lossless_jpeg(EIGHT), IconImageSequence=[icon])


def palette():
    header = dataset(PhotometricInterpretation="PALETTE COLOR")
    for colour, divisor in ("Red", 1), ("Green", 2), ("Blue", 4):
        header.add_new(f"{colour}PaletteColorLookupTableDescriptor", "US", [256, 0, 16])
        header.add_new(
            f"{colour}PaletteColorLookupTableData",
            "OW",
            (np.arange(256) // divisor * 257).astype("<u2").tobytes(),
        )
    return header


def ybr():
    luma = COLOUR @ [0.299, 0.587, 0.114]
    planes = [luma, 128 + (COLOUR[..., 2] - luma) / 1.772, 128 + (COLOUR[..., 0] - luma) / 1.402]
    return dataset(np.stack(planes, axis=-1).round().astype(np.uint8), PhotometricInterpretation="YBR_FULL")


ODD_FILES = {
    "plain": (dataset, EIGHT, 0),
    "MONOCHROME1": (lambda: dataset(255 - EIGHT, PhotometricInterpretation="MONOCHROME1"), EIGHT, 0),
    "MONOCHROME1 of 12 bits": (
        lambda: dataset(4095 - TWELVE, PhotometricInterpretation="MONOCHROME1", BitsStored=12),
        TWELVE,
        0,
    ),
    "implicit VR": (lambda: with_syntax(dataset(TWELVE), uid.ImplicitVRLittleEndian), TWELVE, 0),
    "big endian": (
        lambda: with_syntax(
            changed(dataset(TWELVE), PixelData=TWELVE.byteswap().tobytes()), uid.ExplicitVRBigEndian
        ),
        TWELVE,
        0,
    ),
    "deflated": (lambda: with_syntax(dataset(), uid.DeflatedExplicitVRLittleEndian), EIGHT, 0),
    "JPEG Lossless": (lambda: lossless_jpeg(TWELVE, 12), TWELVE, 0),
    "JPEG of 8 bits in 16": (lambda: changed(lossless_jpeg(EIGHT), BitsAllocated=16), EIGHT, 0),
    "12-bit JPEG": (
        lambda: encoded(
            uid.JPEGExtended12Bit,
            TWELVE,
            lambda frame: imagecodecs.jpeg8_encode(frame, 100, bitspersample=12),
            BitsStored=12,
        ),
        TWELVE,
        3,
    ),
    "JPEG-LS": (lambda: encoded(uid.JPEGLSLossless, TWELVE, imagecodecs.jpegls_encode), TWELVE, 0),
    "JPEG 2000": (
        lambda: encoded(
            uid.JPEG2000Lossless, TWELVE, lambda frame: imagecodecs.jpeg2k_encode(frame, codecformat="j2k")
        ),
        TWELVE,
        0,
    ),
    "JPEG 2000 in colour": (
        lambda: encoded(
            uid.JPEG2000Lossless,
            COLOUR,
            lambda frame: imagecodecs.jpeg2k_encode(frame, codecformat="j2k"),
            PhotometricInterpretation="YBR_RCT",
        ),
        COLOUR,
        0,
    ),
    "JPEG-LS in colour": (lambda: encoded(uid.JPEGLSLossless, COLOUR, imagecodecs.jpegls_encode), COLOUR, 0),
    "RLE": (lambda: rle(TWELVE), TWELVE, 0),
    "RLE in colour": (lambda: rle(COLOUR), COLOUR, 0),
    "YBR": (ybr, COLOUR, 2),
    "YBR JPEG": (
        lambda: encoded(
            uid.JPEGBaseline8Bit,
            COLOUR,
            lambda frame: imagecodecs.jpeg8_encode(frame, 100, subsampling="422"),
            PhotometricInterpretation="YBR_FULL_422",
        ),
        COLOUR,
        4,
    ),
    "colour planes": (
        lambda: dataset(COLOUR, PlanarConfiguration=1, PixelData=np.moveaxis(COLOUR, 3, 1).tobytes()),
        COLOUR,
        0,
    ),
    "grey as RGB": (lambda: dataset(np.stack([EIGHT] * 3, axis=-1)), EIGHT, 0),
    "palette": (palette, COLOUR, 0),
    "no preamble": (lambda: content(dataset())[132:], EIGHT, 0),
    "prefix without preamble": (lambda: content(lossless_jpeg(EIGHT))[128:], EIGHT, 0),
    "no file meta": (lambda: bare(implicit=True), EIGHT, 0),
    "no file meta, explicit VR": (lambda: bare(implicit=False), EIGHT, 0),
    "fragments without offsets": (
        lambda: lossless_jpeg(EIGHT, fragments_per_frame=3, has_bot=False),
        EIGHT,
        0,
    ),
    "too many frames stated": (lambda: dataset(NumberOfFrames=5), EIGHT, 0),
    "too few frames stated": (lambda: dataset(NumberOfFrames=1), EIGHT, 0),
    "too many frames stated, JPEG": (lambda: changed(lossless_jpeg(EIGHT), NumberOfFrames=5), EIGHT, 0),
    "as many frames stated as fragments": (
        lambda: changed(lossless_jpeg(EIGHT, fragments_per_frame=2, has_bot=False), NumberOfFrames=6),
        EIGHT,
        0,
    ),
    "too few frames stated, JPEG": (
        lambda: changed(lossless_jpeg(EIGHT, has_bot=False), NumberOfFrames=1),
        EIGHT,
        0,
    ),
    "icon": (with_icon, EIGHT, 0),
    "Modality LUT": (lambda: dataset(RescaleSlope=-2, RescaleIntercept=9), EIGHT, 0),
}


@pytest.mark.parametrize("name", ODD_FILES)
def test_an_odd_file_gives_the_clean_pixels(tmp_path, name):
    make, expected, tolerance = ODD_FILES[name]
    scan = read_scan(save(tmp_path / "café é" / "IM 1", make()))
    np.testing.assert_allclose(np.stack(list(scan.frames)), expected, atol=tolerance, rtol=0)
    assert scan.modality == "angio"


@pytest.mark.parametrize("make", [dataset, lambda: lossless_jpeg(EIGHT)])
def test_a_cut_file_says_where_it_ends(tmp_path, make):
    with pytest.raises(InputError, match=r"run3\.dcm: the pixel data ends at frame 3 of 3; export"):
        read_scan(save(tmp_path / "run3.dcm", content(make())[:-60]))


@pytest.mark.parametrize(
    "damage", [lambda stream: bytes(len(stream)), lambda stream: stream[: len(stream) // 2]]
)
def test_one_bad_frame_keeps_its_place(tmp_path, damage):
    streams = [imagecodecs.jpeg8_encode(frame, lossless=True) for frame in EIGHT]
    streams[1] = damage(streams[1])
    frames = read_scan(save(tmp_path / "a", compressed(dataset(), uid.JPEGLosslessSV1, streams))).frames
    with pytest.raises(InputError, match="frame 2 is damaged"):
        frames[1]
    np.testing.assert_array_equal([frames[0], frames[2]], EIGHT[::2])


DETECTOR = {"ImagerPixelSpacing": [0.3, 0.3]}
DISTANCES = {"DistanceSourceToDetector": 1200, "DistanceSourceToPatient": 800}


def shared(**macros):
    return {"SharedFunctionalGroupsSequence": [item(**{name: [each] for name, each in macros.items()})]}


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        ({"PixelSpacing": [0.25, 0.25], **DETECTOR, **DISTANCES}, 0.25),
        (
            {"PixelSpacing": [0.3, 0.3], "PixelSpacingCalibrationType": "FIDUCIAL", **DETECTOR, **DISTANCES},
            0.3,
        ),
        ({"PixelSpacing": [0.3, 0.3], **DETECTOR, **DISTANCES}, 0.2),
        (
            {
                **shared(
                    ProjectionPixelCalibrationSequence=item(ObjectPixelSpacingInCenterOfBeam=[0.125, 0.125])
                ),
                **DETECTOR,
                **DISTANCES,
            },
            0.125,
        ),
        (
            shared(
                FramePixelDataPropertiesSequence=item(**DETECTOR),
                XRayGeometrySequence=item(DistanceSourceToDetector=1000, DistanceSourceToIsocenter=500),
            ),
            0.15,
        ),
        ({"EstimatedRadiographicMagnificationFactor": 1.25, **DETECTOR}, 0.24),
        ({"EstimatedRadiographicMagnificationFactor": 1, **DETECTOR}, None),
        ({"DistanceSourceToDetector": 1200, "DistanceSourceToPatient": 0, **DETECTOR}, None),
        ({"PixelSpacing": [0.3, 0.3], **DETECTOR}, None),
        ({"PixelSpacing": [0.3, 0.3]}, None),
        ({"PixelSpacing": [0, 0], "PixelSpacingCalibrationType": "GEOMETRY"}, None),
        (DETECTOR, None),
        (DISTANCES, None),
    ],
)
def test_an_angiograms_scale_follows_the_order_of_trust(tmp_path, tags, expected):
    path = save(tmp_path / "a", dataset(**tags))
    assert read_scan(path).calibration.mm_per_pixel == pytest.approx(expected)
    given = read_scan(path, Options(pixel_size_mm=0.11)).calibration
    assert (given.mm_per_pixel, given.source) == (0.11, "user")


def test_pairs_are_row_spacing_first(tmp_path):
    calibration = read_scan(
        save(tmp_path / "a", dataset(ImagerPixelSpacing=[0.6, 0.3], **DISTANCES))
    ).calibration
    assert (calibration.mm_per_pixel, calibration.pixel_aspect) == pytest.approx((0.2, 2))


def region(across_cm, down_cm):
    units = {"PhysicalUnitsXDirection": 3, "PhysicalUnitsYDirection": 3}
    return item(PhysicalDeltaX=across_cm, PhysicalDeltaY=down_cm, **units)


@pytest.mark.parametrize(
    ("tags", "across", "along"),
    [
        ({"SequenceOfUltrasoundRegions": [region(0.007, 0.003), region(0.001, 0.001)]}, 0.01, None),
        (
            shared(PixelMeasuresSequence=item(PixelSpacing=[0.007, 0.007], SpacingBetweenSlices=0.2)),
            0.007,
            0.2,
        ),
        ({"IVUSPullbackRate": 20, "FrameTime": 10}, None, 0.2),
        ({"IVUSPullbackRate": 20, "FrameTime": 100}, None, None),
        ({"IVUSPullbackRate": 20, "FrameTime": 10, "Manufacturer": "St. Jude Medical"}, None, None),
    ],
)
def test_a_pullbacks_spacing_is_found_but_never_taken_from_playback(tmp_path, tags, across, along):
    calibration = read_scan(save(tmp_path / "a", dataset(modality="oct", **tags))).calibration
    assert (calibration.mm_per_pixel, calibration.mm_per_frame) == pytest.approx((across, along))


def test_frame_times_angles_and_shutter(tmp_path):
    tags = {"FrameTimeVector": [0, 30, 50], "PositionerPrimaryAngle": -30, "PositionerSecondaryAngle": 20}
    shutter = {"ShutterShape": "CIRCULAR", "CenterOfCircularShutter": [12, 16], "RadiusOfCircularShutter": 10}
    scan = read_scan(save(tmp_path / "a", dataset(**tags, **shutter)))
    assert scan.frame_times_s == pytest.approx((0, 0.03, 0.08))
    assert scan.angles_deg == (-30, 20)
    assert np.flatnonzero(scan.field_mask[11]).tolist() == list(range(5, 26))


def polar(**tags):
    lines = np.zeros((1, 370, 200), np.uint8)
    lines[0, 85:96, 98:103] = 255  # a quarter of a turn on, 100 samples deep
    raw = uid.IntravascularOpticalCoherenceTomographyImageStorageForProcessing
    return dataset(lines, "oct", SOPClassUID=raw, NumberOfPaddedALines=10, **tags)


@pytest.mark.parametrize(("turning", "side"), [("CW", 1), ("CC", -1)])
def test_polar_data_becomes_a_disc_at_its_scale(tmp_path, turning, side):
    tags = {"ALinePixelSpacing": 0.015, "EffectiveRefractiveIndex": 1.5, "OCTZOffsetCorrection": 20}
    scan = read_scan(save(tmp_path / "a", polar(CatheterDirectionOfRotation=turning, **tags)))
    spot = np.argwhere(scan.frames[0] > 128).mean(axis=0) - 511.5
    assert spot * scan.calibration.mm_per_pixel == pytest.approx([0, side * 1.2], abs=0.01)


def test_polar_data_without_its_spacing_is_refused(tmp_path):
    with pytest.raises(InputError, match="raw polar OCT data without ALinePixelSpacing"):
        read_scan(save(tmp_path / "a", polar()))


def series(folder, heights, **tags):
    for name, header in enumerate(ct_slices(heights, **tags)):
        save(folder / f"{name}.IMA", header)
    return folder


def test_ct_slices_are_sorted_by_position_into_a_volume(tmp_path):
    scan = read_scan(series(tmp_path, [6, 2, 10, 4, 8]))
    assert scan.in_hounsfield
    assert [frame[0, 0] for frame in scan.frames] == [2, 4, 6, 8, 10]
    assert scan.affine_mm @ [1, 2, 10, 1] == pytest.approx([-10 + 4, -20 + 1, 4, 1])
    assert [origin.header.InstanceNumber for origin in scan.origins] == [2, 4, 1, 5, 3]


@pytest.mark.parametrize(
    ("heights", "cause"),
    [([0, 1, 2, 4, 5], "a gap of 2.00 mm follows slice 3"), ([0, 1, 2, 3] * 2, "heart phases")],
)
def test_a_series_that_is_no_one_volume_names_the_cause(tmp_path, heights, cause):
    with pytest.raises(InputError, match=cause):
        read_scan(series(tmp_path, heights))


def test_views_that_repeat_one_position_are_no_volume(tmp_path):
    scan = read_scan(series(tmp_path, [5] * 13))
    assert (len(scan.frames), scan.affine_mm) == (13, None)


def test_views_at_different_zooms_never_share_one_scale(tmp_path):
    for index, header in enumerate(ct_slices([5, 5])):
        save(tmp_path / str(index), changed(header, PixelSpacing=[0.3 + index / 10] * 2))
    with pytest.raises(InputError, match="differ in pixel size"):
        read_scan(tmp_path)


def test_a_cut_file_of_a_series_is_one_bad_frame(tmp_path):
    cut = series(tmp_path, [5, 5, 5]) / "1.IMA"
    cut.write_bytes(cut.read_bytes()[:-9])
    frames = read_scan(tmp_path).frames
    assert frames[2][0, 0] == 5
    with pytest.raises(InputError, match=r"1\.IMA: the pixel data ends"):
        frames[1]


def test_a_screen_capture_of_ct_is_not_in_hounsfield(tmp_path):
    header = dataset(modality="ct", RescaleIntercept=0, RescaleSlope=1)
    assert not read_scan(save(tmp_path / "a", header)).in_hounsfield


def test_makers_files(data):
    assert read_scan(data / "formats/ge_phantom/IM6").calibration.mm_per_pixel == pytest.approx(
        0.2995, abs=5e-5
    )
    assert read_scan(data / "formats/ge_phantom/IM4").calibration.mm_per_pixel is None
    frames = {path.name[4:]: read_scan(path).frames[0] for path in (data / "formats/nema_wg04").iterdir()}
    for name, frame in frames.items():
        error = np.abs(frame.astype(int) - frames["RLE"]).mean()
        assert error < 3 if name in ("J2KI", "JLSN", "JPLY") else error == 0


@pytest.mark.parametrize("frames", [1, 3])
def test_a_folder_of_several_runs_is_not_taken_for_one(tmp_path, frames):
    one_series = {"SeriesInstanceUID": uid.generate_uid()} if frames > 1 else {}
    for name in "ab":
        save(tmp_path / name, dataset(ramps(frames), **one_series))
    with pytest.raises(InputError, match="several scans"):
        read_scan(tmp_path)
