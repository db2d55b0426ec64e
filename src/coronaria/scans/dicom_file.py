"""One DICOM file: its header, and its stored frames one at a time."""

import os
import struct
import weakref
import zlib
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryFile
from typing import BinaryIO, NamedTuple, cast

import numpy as np
from pydicom import Dataset, dcmread, uid
from pydicom.encaps import encapsulate
from pydicom.filereader import read_dataset
from pydicom.pixels.utils import as_pixel_options

from coronaria.arrays import Array
from coronaria.errors import InputError
from coronaria.scans.codecs import JPEG_2000_START, decoder_for
from coronaria.scans.header import number, text
from coronaria.scans.limits import check_size, check_unpacked
from coronaria.scans.opening import open_file, reading

Span = tuple[int, int]
"""An offset into the file, and a length."""

_PIXEL_DATA = 0x7FE00010
_ITEM, _SEQUENCE_END = b"\xfe\xff\x00\xe0", b"\xfe\xff\xdd\xe0"
_UNDEFINED_LENGTH = 0xFFFFFFFF
_STREAM_STARTS = (b"\xff\xd8\xff", JPEG_2000_START, b"\x00\x00\x00\x0cjP")
_PREAMBLE_BYTES = 132
_HEADER_BYTES = 2**24
"""How much of a deflated file is inflated to read its header."""
_RAW = -zlib.MAX_WBITS


def read_header(path: Path) -> Dataset:
    """Read all that comes before the pixels."""
    return _read_head(path).header


def stated_frames(header: Dataset) -> int:
    return int(number(header, "NumberOfFrames") or 1)


class DicomFile:
    """Frames are found in the pixel data itself, since NumberOfFrames and offset tables can be wrong."""

    def __init__(self, path: Path) -> None:
        head = _read_head(path)
        self.path, self.header = path, head.header
        with reading(path, "the DICOM header is damaged"):
            if "Rows" not in self.header:
                raise InputError(f"{path}: a DICOM file without an image, or cut short; give an image")
            self._options = as_pixel_options(self.header, number_of_frames=1, pixel_keyword="PixelData")
            self._options.pop("extended_offsets", None)
            self._syntax: uid.UID = self.header.file_meta.TransferSyntaxUID
            self._check_size(stated_frames(self.header))
            try:
                self._decoder, self._plugin = decoder_for(self._syntax)
            except NotImplementedError:
                known = self._syntax.name if self._syntax.is_transfer_syntax else "a private encoding"
                raise InputError(f"{path}: {known} cannot be read; export it uncompressed") from None
            self.file = _open_body(path, head)
            weakref.finalize(self, self.file.close)
            self._spans = self._find_frames(head.end)
            self._check_size(len(self))

    def __len__(self) -> int:
        return len(self._spans)

    def encoded(self, index: int) -> bytes:
        parts = []
        for offset, length in self._spans[index]:
            self.file.seek(offset)
            parts.append(self.file.read(length))
        return b"".join(parts)

    def stored(self, index: int) -> Array:
        """Decode a frame to its stored values, with YBR as RGB."""
        stream = self.encoded(index)
        if self._syntax.is_encapsulated:
            stream = encapsulate([stream])
        pixels, _ = self._decoder.as_array(stream, decoding_plugin=self._plugin, **self._options)
        return np.asarray(pixels, pixels.dtype.newbyteorder("="))

    def _check_size(self, frames: int) -> None:
        depth = self._options["samples_per_pixel"] * max(1, self._options["bits_allocated"] // 8)
        if not 1 <= depth <= 8:
            raise ValueError("no image has such pixels")
        check_size(self.path, frames, self._options["rows"], self._options["columns"], depth)

    def _find_frames(self, start: int) -> list[list[Span]]:
        file, order = self.file, "<" if self._syntax.is_little_endian else ">"
        end = file.seek(0, os.SEEK_END)
        file.seek(start)
        opening = file.read(12)
        if len(opening) < 12:
            raise self._cut(0)
        if struct.unpack(f"{order}HH", opening[:4]) != divmod(_PIXEL_DATA, 0x10000):
            raise InputError(f"{self.path}: its pixels are floating point; export it as integers")
        # Some writers use implicit VR whatever their file meta says.
        start += 12 if opening[4:6] in (b"OB", b"OW", b"UN") else 8
        file.seek(start - 4)
        (length,) = struct.unpack(f"{order}L", file.read(4))
        if length == _UNDEFINED_LENGTH:
            return self._encapsulated_frames(start, end)
        samples = self._options["samples_per_pixel"]
        if self._options["photometric_interpretation"] == "YBR_FULL_422":
            samples = 2
        size = -(-self._options["rows"] * self._options["columns"] * samples * self.header.BitsAllocated // 8)
        if start + length > end or length < size:
            raise self._cut(min(length, end - start) // size)
        self._check_size(length // size)
        return [[(start + index * size, size)] for index in range(length // size)]

    def _encapsulated_frames(self, position: int, end: int) -> list[list[Span]]:
        fragments: list[tuple[Span, bool]] = []
        while True:
            self.file.seek(position)
            item = self.file.read(16)
            length = int.from_bytes(item[4:8], "little")
            if not item.startswith(_ITEM) or position + 8 + length > end:
                break
            fragments.append(((position + 8, length), item[8:].startswith(_STREAM_STARTS)))
            position += 8 + length
        fragments = fragments[1:]  # the offset table
        stated = stated_frames(self.header)
        # A damaged frame may have lost its start marker, and must still keep its place in the run.
        most_start = 2 * sum(starts for _, starts in fragments) > len(fragments)
        one_each = self._syntax == uid.RLELossless or (len(fragments) == stated and most_start)
        frames: list[list[Span]] = []
        ended = True
        for span, starts in fragments:
            if starts or ended or one_each:
                frames.append([])
            frames[-1].append(span)
            self.file.seek(sum(span) - 3)
            ended = b"\xff\xd9" in self.file.read(3)
        if not frames or (not item.startswith(_SEQUENCE_END) and len(frames) < stated):
            raise self._cut(len(frames))
        return frames

    def _cut(self, whole_frames: int) -> InputError:
        return InputError(
            f"{self.path}: the pixel data ends at frame {whole_frames + 1} of {stated_frames(self.header)}; "
            "export the run again"
        )


class _Head(NamedTuple):
    header: Dataset
    end: int
    """Where the pixel data's tag stands; in a deflated file, within what it inflates to."""
    deflated_from: int | None = None


def _read_head(path: Path) -> _Head:
    with reading(path, "the DICOM header is damaged"), open_file(path) as file:
        opening = file.read(1024)
        start = next((end for end in (_PREAMBLE_BYTES, 4) if opening[end - 4 : end] == b"DICM"), 0)
        if start != 4 and uid.DeflatedExplicitVRLittleEndian.encode() not in opening:
            file.seek(0)
            header: Dataset = dcmread(file, force=True, stop_before_pixels=True)
            if not text(header.file_meta, "TransferSyntaxUID"):
                is_little_endian = header.original_encoding[1]
                header.file_meta.TransferSyntaxUID = (
                    uid.ImplicitVRLittleEndian if is_little_endian else uid.ExplicitVRBigEndian
                )
            return _Head(header, file.tell())
        # pydicom knows no prefix without a preamble, and would inflate without a limit.
        file.seek(start)
        meta = read_dataset(file, False, True, stop_when=lambda tag, *_: tag.group != 2)
        syntax, body, deflated_from = uid.UID(text(meta, "TransferSyntaxUID")), file, None
        if syntax.is_deflated:
            syntax, deflated_from = uid.ExplicitVRLittleEndian, file.tell()
            body = BytesIO(zlib.decompressobj(_RAW).decompress(file.read(_HEADER_BYTES), _HEADER_BYTES))
        header = read_dataset(
            body, syntax.is_implicit_VR, syntax.is_little_endian, stop_when=lambda tag, *_: tag >= _PIXEL_DATA
        )
        header.ensure_file_meta()
        header.file_meta.TransferSyntaxUID = syntax
        return _Head(header, body.tell(), deflated_from)


def _open_body(path: Path, head: _Head) -> BinaryIO:
    file = open_file(path, random_access=True)
    if head.deflated_from is None:
        return file
    inflated, stream = TemporaryFile(), zlib.decompressobj(_RAW)  # noqa: SIM115
    with file:
        file.seek(head.deflated_from)
        while chunk := file.read(2**15):
            inflated.write(stream.decompress(chunk))
            check_unpacked(path, inflated.tell())
    return cast(BinaryIO, inflated)
