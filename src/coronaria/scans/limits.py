"""How large an input may be. Each limit is checked on the header, before a pixel is decoded."""

from coronaria.errors import InputError

GIB = 2**30

MAX_PIXELS = 40_000_000
"""In one frame; the largest flat panels have 10 million."""
MAX_FRAMES = 20_000
"""In one scan; a long pullback has 540."""
MAX_STREAMED_BYTES = 32 * GIB
"""Of all the frames of a scan, which are decoded one at a time."""
MAX_UNPACKED_BYTES = 4 * GIB
"""Of a file that is unpacked whole: a zip's member or deflated DICOM. Native DICOM cannot be larger."""
MAX_VOLUME_BYTES = 2 * GIB
"""Of voxels that are held in memory."""
MAX_TABLE_BYTES = 256 * 2**20
"""Of a manifest or a table of reads."""


def check_size(
    path: object, frames: int, rows: int, columns: int, pixel_bytes: int, limit: int = MAX_STREAMED_BYTES
) -> None:
    """Refuse an image that is empty or past a limit."""
    if min(frames, rows, columns) < 1:
        raise InputError(f"{path}: the image has no pixels; export it again")
    if rows * columns > MAX_PIXELS:
        raise InputError(
            f"{path}: a frame of {columns} x {rows} is past the limit of {MAX_PIXELS:,} pixels; "
            "export it at its acquired size"
        )
    if frames > MAX_FRAMES:
        raise InputError(f"{path}: {frames:,} frames are past the limit of {MAX_FRAMES:,}; split the scan")
    check_unpacked(path, frames * rows * columns * pixel_bytes, limit)


def check_unpacked(path: object, size: int, limit: int = MAX_UNPACKED_BYTES) -> None:
    if size > limit:
        raise InputError(
            f"{path}: it unpacks to {size / GIB:,.1f} GiB, past the limit of {limit // GIB} GiB; "
            "export a smaller part"
        )
