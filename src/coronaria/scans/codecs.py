"""imagecodecs as a pydicom decoding plugin: it is the fastest at JPEG Lossless, and not GPL."""

import struct
from functools import cache
from typing import Any

from pydicom import uid
from pydicom.pixels.decoders.base import Decoder, DecodeRunner, get_decoder

PLUGIN = "coronaria"
JPEG_2000_START = b"\xff\x4f\xff\x51"
_LOSSY_JPEG = (uid.JPEGBaseline8Bit, uid.JPEGExtended12Bit)
DECODER_DEPENDENCIES = dict.fromkeys(
    (*uid.JPEGTransferSyntaxes, *uid.JPEGLSTransferSyntaxes, *uid.JPEG2000TransferSyntaxes), ("imagecodecs",)
)


def is_available(syntax: str) -> bool:
    return syntax in DECODER_DEPENDENCIES


@cache
def decoder_for(syntax: uid.UID) -> tuple[Decoder, str]:
    """Return pydicom's decoder and the plugin to ask it for."""
    decoder = get_decoder(syntax)
    if not is_available(syntax):
        return decoder, ""
    decoder.add_plugin(PLUGIN, (__name__, decode_frame.__name__))
    return decoder, PLUGIN


def decode_frame(stream: bytes, runner: DecodeRunner) -> bytes:
    import imagecodecs

    # A stream that claims to be larger than its header fails on this buffer instead of filling the memory.
    room: Any = bytearray(runner.rows * runner.columns * runner.samples_per_pixel * 4)
    if runner.transfer_syntax in uid.JPEG2000TransferSyntaxes:
        # OpenJPEG allocates before it looks at the buffer, so its SIZ marker is read first (T.800 A.5.1).
        right, bottom, left, top = struct.unpack_from(">4L", stream, stream.index(JPEG_2000_START) + 8)
        if (bottom - top, right - left) != (runner.rows, runner.columns):
            raise ValueError("the stream's size is not the header's")
        pixels = imagecodecs.jpeg2k_decode(stream, out=room)
        if runner.photometric_interpretation in ("YBR_ICT", "YBR_RCT"):
            runner.set_option("photometric_interpretation", "RGB")
    elif runner.transfer_syntax in uid.JPEGLSTransferSyntaxes:
        pixels = imagecodecs.jpegls_decode(stream, out=room)
    else:
        # libjpeg fills a cut stream with grey and only warns.
        if b"\xff\xd9" not in stream.rstrip(b"\0")[-64:]:
            raise ValueError("the JPEG stream has no end")
        colours: dict[str, Any] = {}
        if runner.photometric_interpretation.startswith("YBR") and runner.transfer_syntax in _LOSSY_JPEG:
            colours = {"colorspace": "YCbCr", "outcolorspace": "RGB"}
            runner.set_option("photometric_interpretation", "RGB")
        pixels = imagecodecs.jpeg8_decode(stream, out=room, **colours)
    if pixels.shape[:2] != (runner.rows, runner.columns):
        raise ValueError("the stream's size is not the header's")
    runner.set_option("bits_allocated", 8 * pixels.itemsize)
    runner.set_option("planar_configuration", 0)
    return bytes(pixels.tobytes())
