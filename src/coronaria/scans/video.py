"""Video files, through OpenCV's reader."""

import os
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2

from coronaria.arrays import Array
from coronaria.errors import InputError
from coronaria.scans.frames import Frames, grey_or_rgb
from coronaria.scans.limits import check_size
from coronaria.scans.opening import open_file, reading
from coronaria.scans.scan import Scan

os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")


def read_video(path: Path) -> Scan:
    """A video's frame rate is how it plays, so the scan gets no frame times."""
    # OpenCV can crash on a damaged video that it is given as a stream, so a zip's member needs a name.
    unpacked = None if path.is_file() else TemporaryDirectory()
    local = Path(unpacked.name, "video") if unpacked else path.absolute()
    with reading(path, "the video is damaged, cut short or in a codec that OpenCV lacks"):
        cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
        if unpacked:
            with open_file(path) as member, local.open("wb") as copy:
                shutil.copyfileobj(member, copy)
        capture = cv2.VideoCapture(str(local), cv2.CAP_FFMPEG)
        if not capture.isOpened():
            raise ValueError
        stated, rows, columns = (
            int(capture.get(what))
            for what in (cv2.CAP_PROP_FRAME_COUNT, cv2.CAP_PROP_FRAME_HEIGHT, cv2.CAP_PROP_FRAME_WIDTH)
        )
        check_size(path, max(stated, 1), rows, columns, 3)
        # Some containers only estimate their length, so the frames are counted.
        count = 0
        while capture.grab():
            count += 1
            check_size(path, count, rows, columns, 3)
    if count < max(1, 0.9 * stated):
        raise InputError(f"{path}: the video ends at frame {count} of {stated}; export it again")
    following: int | None = None

    def decode(index: int) -> Array:
        nonlocal following
        if index != following:
            capture.set(cv2.CAP_PROP_POS_FRAMES, index)
        following = None
        pixels = cv2.cvtColor(capture.read()[1], cv2.COLOR_BGR2RGB)
        following = index + 1
        return grey_or_rgb(pixels, path)

    def close() -> None:
        capture.release()
        if unpacked:
            unpacked.cleanup()

    return Scan(frames=Frames(path, count, decode, close), source=str(path))
