import cv2
import imagecodecs
import nibabel
import nrrd
import numpy as np
import pytest
import tifffile
from archives import content, ct_slices, ramps, save
from PIL import Image

from coronaria.errors import InputError
from coronaria.scans.labels import picture_size, read_label_picture, read_mask
from coronaria.scans.read import read_picture, read_scan
from coronaria.scans.volumes import read_volume
from coronaria.scans.write import write_picture, write_volume

FRAMES = ramps()
GREY, DEEP = FRAMES[0], ramps(bits=12)[0]
COLOUR = np.dstack([GREY, GREY // 2, GREY // 4])


def paletted(path):
    image = Image.fromarray(255 - GREY)
    image.putpalette(np.repeat(np.arange(255, -1, -1), 3).tolist())
    image.save(path, "PNG")


def turned(path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(GREY)).save(path, "PNG", exif=exif)


PICTURES = {
    "16 bit": (lambda path: Image.fromarray(DEEP).save(path, "PNG"), DEEP),
    "16-bit RGB": (lambda path: path.write_bytes(imagecodecs.png_encode(np.dstack([DEEP] * 3))), DEEP),
    "palette": (paletted, GREY),
    "RGBA": (lambda path: Image.fromarray(GREY).convert("RGBA").save(path, "PNG"), GREY),
    "grey and alpha": (lambda path: Image.fromarray(GREY).convert("LA").save(path, "PNG"), GREY),
    "colour": (lambda path: Image.fromarray(COLOUR).save(path, "BMP"), COLOUR),
    "turned by EXIF": (turned, GREY),
    "ASCII PGM": (
        lambda path: path.write_text(f"P2\n# a remark\n32 24\n255\n{' '.join(map(str, GREY.flat))}\n"),
        GREY,
    ),
    "TIFF with white as 0": (lambda path: tifffile.imwrite(path, ~GREY, photometric="miniswhite"), GREY),
    "TIFF in planes": (
        lambda path: tifffile.imwrite(
            path, np.moveaxis(COLOUR, 2, 0), photometric="rgb", planarconfig="separate"
        ),
        COLOUR,
    ),
    "big-endian TIFF": (lambda path: tifffile.imwrite(path, DEEP, byteorder=">", compression="lzw"), DEEP),
}


@pytest.mark.parametrize("name", PICTURES)
def test_a_picture_gives_the_clean_pixels_whatever_its_name(tmp_path, name):
    write, expected = PICTURES[name]
    write(tmp_path / "sténose 1.dcm")
    np.testing.assert_array_equal(read_picture(tmp_path / "sténose 1.dcm"), expected)
    assert picture_size(tmp_path / "sténose 1.dcm") == (24, 32)


def test_labels_keep_their_values(tmp_path):
    paletted(tmp_path / "mask.png")
    np.testing.assert_array_equal(read_label_picture(tmp_path / "mask.png"), 255 - GREY)


@pytest.mark.parametrize("level", [1, 255])
def test_a_mask_is_the_same_at_any_level(tmp_path, level):
    write_picture(tmp_path / "mask.png", (GREY > 70).astype(np.uint8) * level)
    np.testing.assert_array_equal(read_mask(tmp_path / "mask.png").voxels[0], GREY > 70)


def test_a_folder_is_stacked_in_natural_order_and_a_bad_frame_keeps_its_place(tmp_path):
    for name, frame in zip(("f2", "F10", "f11"), FRAMES, strict=True):
        write_picture(tmp_path / f"{name}.png", frame)
    (tmp_path / "f3.png").write_bytes((tmp_path / "f2.png").read_bytes()[:60])
    (tmp_path / "notes.txt").write_text("not a frame")
    (tmp_path / "._f2.png").write_bytes(bytes(99))
    frames = read_scan(tmp_path).frames
    np.testing.assert_array_equal([frames[0], *frames[2:]], FRAMES)
    with pytest.raises(InputError, match=r"f3\.png"):
        frames[1]


def test_a_tiff_stack_and_an_array_give_the_same_frames(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", FRAMES, photometric="minisblack")
    for source in tmp_path / "a.tif", FRAMES, np.stack([FRAMES] * 3, axis=-1):
        np.testing.assert_array_equal(list(read_scan(source).frames), FRAMES)


@pytest.mark.parametrize(
    "array", [np.zeros(5), np.zeros((0, 9)), np.full((9, 9), np.nan), np.full((9, 9), "a")]
)
def test_an_array_that_is_no_image_is_refused(array):
    with pytest.raises(InputError, match="array: "):
        read_scan(array).frames[0]


@pytest.mark.parametrize(("name", "codec"), [("vidéo.avi", "MJPG"), ("a.mp4", "mp4v")])
def test_a_video_gives_each_frame_in_any_order(tmp_path, name, codec):
    writer = cv2.VideoWriter(str(tmp_path / name), cv2.VideoWriter_fourcc(*codec), 15, (64, 48))
    for level in range(0, 240, 8):
        writer.write(np.full((48, 64, 3), (0, level // 2, level), np.uint8))
    writer.release()
    frames = read_scan(tmp_path / name).frames
    order = [17, 18, 3, 29, 0]
    assert len(frames) == 30
    assert [frames[index][..., 0].mean() for index in order] == pytest.approx([8 * n for n in order], abs=3.9)
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[: (tmp_path / name).stat().st_size * 3 // 4])
    with pytest.raises(InputError, match="the video"):
        read_scan(tmp_path / name)


VOXELS = np.arange(5 * 24 * 32, dtype=np.int16).reshape(5, 24, 32) - 1000
SHEARED = np.array([[0, 0, 0.4, -10], [0.02, 0.5, 0, -20], [2, 0, 0, 2], [0, 0, 0, 1]])


def test_nifti_and_nrrd_agree_on_where_a_voxel_lies(tmp_path):
    in_ras = np.array([[-0.4, 0, 0, 10], [0, -0.5, -0.02, 20], [0, 0, 2, 2], [0, 0, 0, 1]])
    nibabel.save(nibabel.Nifti1Image(VOXELS.T, in_ras), tmp_path / "a.nii.gz")
    nibabel.save(nibabel.Nifti2Image(VOXELS.T[..., None], in_ras), tmp_path / "b.nii")
    place = {"space directions": in_ras[:3, :3].T, "space origin": in_ras[:3, 3]}
    nrrd.write(str(tmp_path / "c.nrrd"), VOXELS.T, {"space": "right-anterior-superior", **place})
    write_volume(tmp_path / "d.nii.gz", VOXELS, SHEARED)
    for path in tmp_path.iterdir():
        scan = read_scan(path)
        np.testing.assert_array_equal(list(scan.frames), VOXELS)
        np.testing.assert_allclose(scan.affine_mm, SHEARED, atol=1e-6)
        assert (scan.modality, scan.in_hounsfield) == ("ct", True)
        assert scan.calibration.mm_per_pixel == pytest.approx(0.4)


def test_several_phases_in_one_volume_are_refused(tmp_path):
    nibabel.save(nibabel.Nifti1Image(np.zeros((8, 8, 8, 3), np.int16), np.eye(4)), tmp_path / "a.nii")
    with pytest.raises(InputError, match="3 volumes, such as heart phases"):
        read_scan(tmp_path / "a.nii")


def test_slicers_layers_become_named_labels(tmp_path):
    layers = np.zeros((2, 6, 5, 4), np.uint8)
    layers[0, 1, 2, 3] = layers[1, 4, 2, 0] = 1
    header = {"space": "LPS", "space directions": np.vstack([np.full(3, np.nan), np.eye(3)])}
    for layer, name in enumerate(("LAD", "RCA")):
        header |= {
            f"Segment{layer}_{key}": value
            for key, value in {"Name": name, "Layer": layer, "LabelValue": 1}.items()
        }
    nrrd.write(str(tmp_path / "a.seg.nrrd"), layers, header)
    volume = read_volume(tmp_path / "a.seg.nrrd")
    assert (volume.names[volume.voxels[3, 2, 1]], volume.names[volume.voxels[0, 2, 4]]) == ("LAD", "RCA")


def test_a_dicom_segmentation_lies_where_its_slices_do(tmp_path):
    import highdicom
    from pydicom import uid
    from pydicom.sr.codedict import codes

    tags = {"FrameOfReferenceUID": uid.generate_uid(), "SliceThickness": 2}
    slices = list(ct_slices([2, 4, 6, 8, 10], **tags))
    mask = np.zeros((5, 24, 32), np.uint8)
    mask[1, 3, 7] = mask[4, 20, 9] = 1
    segment = highdicom.seg.SegmentDescription(1, "LAD", codes.SCT.Tissue, codes.SCT.Artery, "MANUAL")
    made = highdicom.seg.Segmentation(
        slices, mask, "BINARY", [segment], uid.generate_uid(), 2, uid.generate_uid(), 1, "a", "b", "c", "d"
    )
    volume = read_mask(save(tmp_path / "seg", content(made)))
    places = [(volume.affine_mm @ [*index, 1])[:3] for index in np.argwhere(volume.voxels)]
    np.testing.assert_allclose(places, [[-10 + 2.8, -20 + 1.5, 4], [-10 + 3.6, -20 + 10, 10]])
    assert volume.names == {1: "LAD"}
