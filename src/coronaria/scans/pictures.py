"""PNG, JPEG, TIFF and their like, with one frame or many."""

from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from PIL import ExifTags, Image, ImageOps

from coronaria.arrays import Array
from coronaria.errors import InputError
from coronaria.scans.frames import Frames, grey_or_rgb
from coronaria.scans.limits import MAX_FRAMES, MAX_PIXELS, MAX_VOLUME_BYTES, check_size
from coronaria.scans.opening import open_file, reading

_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "PPM", "WEBP", "JPEG2000")
_PLAIN_MODES = ("1", "L", "LA", "RGB", "RGBA", "I", "I;16", "F")
_QUARTER_TURNS = (5, 6, 7, 8)
"""The EXIF orientations that swap rows and columns."""


def open_picture(path: Path, *, intact: bool = False) -> tuple[Frames, tuple[int, int]]:
    """Return the frames, and their rows and columns.

    With `intact`, a palette's indices and every channel are given as stored, as labels need.
    """
    file = open_file(path, random_access=True)
    with reading(path):
        is_tiff = file.read(2) in (b"II", b"MM")
        file.seek(0)
        return (_open_tiff if is_tiff else _open_other)(path, file, intact)


def _open_other(path: Path, file: BinaryIO, intact: bool) -> tuple[Frames, tuple[int, int]]:
    try:
        image = Image.open(file, formats=_FORMATS)
    except Image.DecompressionBombError:
        raise InputError(
            f"{path}: the picture is past the limit of {MAX_PIXELS:,} pixels; export it at its acquired size"
        ) from None
    # A camera's JPEG holds previews as further frames.
    count = 1 if image.format == "MPO" else getattr(image, "n_frames", 1)
    check_size(path, count, image.height, image.width, len(image.getbands()))
    turned = "exif" in image.info and image.getexif().get(ExifTags.Base.Orientation) in _QUARTER_TURNS
    is_deep_colour = image.format == "PNG" and image.tile[0].args in ("RGB;16B", "RGBA;16B", "LA;16B")

    def decode(index: int) -> Array:
        if is_deep_colour:  # Pillow would keep only the upper 8 bits
            import imagecodecs

            file.seek(0)
            pixels: Array = imagecodecs.png_decode(file.read())
        else:
            image.seek(index)
            upright = ImageOps.exif_transpose(image)
            pixels = np.asarray(upright if intact or upright.mode in _PLAIN_MODES else upright.convert("RGB"))
        return pixels if intact else grey_or_rgb(pixels, path)

    size = (image.width, image.height) if turned else (image.height, image.width)
    return Frames(path, count, decode, file.close), size


def _open_tiff(path: Path, file: BinaryIO, intact: bool) -> tuple[Frames, tuple[int, int]]:
    import tifffile

    pages: list[Any] = []
    for page in tifffile.TiffFile(file, name=path.name).pages:
        if not page.aspage().is_reduced:
            pages.append(page.aspage())
        if len(pages) > MAX_FRAMES:
            break
    for each in pages:
        depth = each.samplesperpixel * each.imagedepth * each.dtype.itemsize
        check_size(path, len(pages), each.imagelength, each.imagewidth, depth)
        check_size(path, 1, each.imagelength, each.imagewidth, depth, MAX_VOLUME_BYTES)

    def decode(index: int) -> Array:
        page = pages[index]
        pixels: Array = page.asarray(maxworkers=1)
        if page.axes == "SYX":
            pixels = np.moveaxis(pixels, 0, -1)
        if intact:
            return pixels
        if page.photometric == tifffile.PHOTOMETRIC.PALETTE:
            pixels = (page.colormap.T[pixels] >> 8).astype(np.uint8)
        elif page.photometric == tifffile.PHOTOMETRIC.MINISWHITE:
            pixels = -pixels if pixels.dtype.kind == "f" else ~pixels
        return grey_or_rgb(pixels, path)

    return Frames(path, len(pages), decode, file.close), (pages[0].imagelength, pages[0].imagewidth)
