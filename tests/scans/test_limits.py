import gzip
import random
import struct
import subprocess
import sys
import zipfile
import zlib

import cv2
import imagecodecs
import nibabel
import nrrd
import numpy as np
import pytest
import tifffile
from archives import compressed, content, ct_slices, dataset, lossless_jpeg, ramps, save
from pydicom import uid

from coronaria.errors import InputError
from coronaria.scans.labels import read_mask
from coronaria.scans.read import read_scan
from coronaria.scans.survey import survey
from coronaria.scans.walk import walk
from coronaria.scans.write import encode_picture, write_volume


def png_claiming(side):
    whole = encode_picture(ramps()[0])
    header = b"IHDR" + struct.pack(">II", side, side) + whole[24:29]
    return whole[:12] + header + struct.pack(">I", zlib.crc32(header)) + whole[33:]


def write_giants(folder):
    """Small files whose headers claim far more."""
    save(folder / "wide.dcm", dataset(Rows=60000, Columns=60000))
    deflated = dataset(Rows=60000, Columns=60000, PixelData=bytes(2**25))
    deflated.file_meta.TransferSyntaxUID = uid.DeflatedExplicitVRLittleEndian
    save(folder / "deflated.dcm", deflated)
    save(folder / "long.dcm", dataset(NumberOfFrames=10**7))
    save(folder / "heavy.dcm", dataset(Rows=6000, Columns=6000, NumberOfFrames=5000))
    save(folder / "wide.png", png_claiming(9000))
    save(folder / "wider.png", png_claiming(100_000))
    header = nibabel.Nifti1Header()
    header.set_data_shape((2000, 2000, 2000))
    save(folder / "a.nii.gz", gzip.compress(header.binaryblock + bytes(100)))
    save(folder / "a.nrrd", b"NRRD0004\ntype: uchar\ndimension: 3\nsizes: 2000 2000 2000\nencoding: gzip\n\n")
    tifffile.imwrite(folder / "a.tif", ramps()[0])
    with tifffile.TiffFile(folder / "a.tif", mode="r+b") as tiff:
        for tag in "ImageWidth", "ImageLength":
            tiff.pages[0].tags[tag].overwrite(60000)
    with zipfile.ZipFile(folder / "a.zip", "w") as archive:
        archive.writestr("a.dcm", content(dataset()))
        archive.filelist[0].file_size = 50 * 2**30


CAPPED = """
import resource, sys
resource.setrlimit(resource.RLIMIT_AS, (2 * 10**9,) * 2)
from coronaria.errors import InputError
from coronaria.scans.read import read_scan
from coronaria.scans.walk import walk
for path in walk(sys.argv[1:]):
    try:
        read_scan(path)
    except InputError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="the memory cap is Linux's")
def test_a_file_past_a_limit_is_refused_from_its_header_under_a_memory_cap(tmp_path):
    write_giants(tmp_path)
    said = subprocess.run(
        [sys.executable, "-c", CAPPED, tmp_path], capture_output=True, text=True, check=True
    )
    assert ["past the limit" in line for line in said.stdout.splitlines()] == [True] * 10, said.stdout


@pytest.mark.parametrize(
    ("syntax", "encode"),
    [
        (uid.JPEGBaseline8Bit, imagecodecs.jpeg8_encode),
        (uid.JPEGLSLossless, imagecodecs.jpegls_encode),
        (uid.JPEG2000, imagecodecs.jpeg2k_encode),
    ],
)
def test_a_stream_larger_than_its_header_is_a_bad_frame(tmp_path, syntax, encode):
    header = compressed(dataset(ramps(1)), syntax, [encode(np.zeros((500, 500), np.uint8))])
    with pytest.raises(InputError, match="damaged"):
        read_scan(save(tmp_path / "a", header)).frames[0]


def test_a_zips_members_are_read_in_place_whatever_their_names(tmp_path):
    path = tmp_path / "deep" / "down" / "disc.zip"
    path.parent.mkdir(parents=True)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in "../../up.dcm", f"{tmp_path}/root.dcm", "..\\windows.dcm", "IMAGES/IM1":
            archive.writestr(name, content(dataset()))
    members = list(walk([path]))
    assert len(members) == 4
    for member in members:
        assert path in member.parents
        assert ".." not in member.parts
        np.testing.assert_array_equal(list(read_scan(member).frames), ramps())
    assert [each for each in tmp_path.rglob("*") if each.is_file()] == [path]


def test_a_link_back_to_its_folder_ends_the_walk(tmp_path):
    save(tmp_path / "a" / "IM1", dataset())
    (tmp_path / "a" / "loop").symlink_to(tmp_path)
    assert list(walk([tmp_path])) == [tmp_path / "a" / "IM1"]


@pytest.fixture(scope="module")
def seeds(tmp_path_factory):
    folder = tmp_path_factory.mktemp("seeds")
    named = {"PatientName": "Zebedee^Quill", "FrameTimeVector": [0, 30, 30], "ImagerPixelSpacing": [0.3, 0.3]}
    save(
        folder / "native.dcm",
        dataset(ShutterShape="POLYGONAL", VerticesOfThePolygonalShutter=[1, 1, 20, 3, 9, 30], **named),
    )
    save(folder / "jpeg.dcm", lossless_jpeg(ramps(), fragments_per_frame=2, has_bot=False))
    save(folder / "ct.dcm", next(ct_slices([1])))
    save(folder / "a.png", encode_picture(ramps()[0]))
    save(folder / "a.jpg", encode_picture(ramps()[0], ".jpg"))
    tifffile.imwrite(folder / "a.tif", ramps(), photometric="minisblack")
    write_volume(folder / "a.nii", ramps().astype(np.int16), np.eye(4))
    nrrd.write(str(folder / "a.nrrd"), ramps().T, {"space": "LPS", "space directions": np.eye(3)})
    with zipfile.ZipFile(folder / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(folder / "native.dcm", "IM1")
    writer = cv2.VideoWriter(str(folder / "a.avi"), cv2.VideoWriter_fourcc(*"MJPG"), 15, (32, 24), False)
    for frame in ramps():
        writer.write(frame)
    writer.release()
    return {path.name: path.read_bytes() for path in sorted(folder.iterdir())}


def mutated(original, draw):
    damaged = bytearray(original)
    for _ in range(draw.choice([1, 1, 2, 8])):
        place = draw.randrange(min(len(damaged), draw.choice([400, 1200, len(damaged)])) or 1)
        run = draw.choice([1, 1, 2, 4])
        damaged[place : place + run] = draw.choice([draw.randbytes(run), b"\xff" * run, bytes(run), b""])
    return bytes(damaged[: draw.randrange(len(damaged))] if draw.random() < 0.1 else damaged)


def read_in_every_way(path):
    """Return the messages; any other exception escapes."""
    messages = []
    for member in walk([path]):
        for read in survey, read_mask, lambda file: list(read_scan(file).frames[:5]):
            try:
                read(member)
            except InputError as error:
                messages.append(str(error))
    return messages


def test_a_seeded_fuzz_gives_only_clear_errors(tmp_path, seeds):
    draw = random.Random(0)
    for name, original in seeds.items():
        for turn in range(60):
            path = save(tmp_path / f"{turn}-{name}", mutated(original, draw))
            for message in read_in_every_way(path):
                assert message.startswith(str(path))
                assert "; " in message
                assert "Zebedee" not in message
