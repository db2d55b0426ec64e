"""A scan with its result, as pictures that the viewer and the sections draw."""

from collections.abc import Sequence
from functools import cached_property

import cv2
import numpy as np
from markupsafe import Markup

from coronaria.arrays import Array, BoolArray, ByteArray
from coronaria.errors import InputError
from coronaria.reports import blocks
from coronaria.reports.markup import tag
from coronaria.reports.overlay import overlay
from coronaria.reports.parts import parts_of
from coronaria.reports.pictures import around_vessels, grey_window, shrunk, to_bytes, without_margins
from coronaria.results.marks import Marks
from coronaria.results.result import Result
from coronaria.scans.scan import Scan

_LONGEST_SIDE = 768
_FIGURE_WIDTH_PX = 420
"""The screen width for which labels are sized where no script runs."""

Box = tuple[int, int, int, int]
"""Left, top, width and height."""


class Shown:
    """Frames count from 1, and `result` has its findings on `pictures`."""

    def __init__(self, scan: Scan, marks: Marks, result: Result) -> None:
        self.scan, self.marks = scan, marks
        self.parts = parts_of(result.modality)
        self.is_measured = result.status == "measured"
        self.result = self.parts.as_shown(result) if self.is_measured else result
        self._visible: dict[object, BoolArray] = {}

    @cached_property
    def pictures(self) -> Sequence[Array]:
        return self.parts.pictures(self.scan, self.marks) if self.is_measured else self.scan.frames

    @cached_property
    def key_frames(self) -> list[int]:
        frames = self.parts.key_frames(self.result) if self.is_measured else []
        return frames or [self.result.frame or (len(self.pictures) + 1) // 2]

    @cached_property
    def window(self) -> tuple[float, float]:
        return self.parts.window(self.scan) or grey_window(self.pictures[self.key_frames[0] - 1])

    def whole_picture(self, frame: int) -> ByteArray:
        """With its margins, so only for the review app, which stays on the user's machine."""
        return to_bytes(self.pictures[frame - 1], self.window)

    def picture(self, frame: int) -> ByteArray:
        picture = self.whole_picture(frame)
        return without_margins(picture, self._visible_pixels(frame, picture))

    def cropped(self, frame: int) -> tuple[ByteArray, Box]:
        """Return `picture` cut down to its visible pixels, and where those lie."""
        picture = self.picture(frame)
        left, top, width, height = cv2.boundingRect(self._visible_pixels(frame, picture).astype(np.uint8))
        if not width:
            raise InputError(f"frame {frame}: too small to show; export it at its full size")
        return picture[top : top + height, left : left + width], (left, top, width, height)

    def layer(self, frame: int, *, whole: bool = False) -> tuple[Markup, Box]:
        """Return one frame with its outlines, as an SVG group, and the part of the picture that it covers."""
        if whole:
            picture = self.whole_picture(frame)
            box = (0, 0, picture.shape[1], picture.shape[0])
            address = blocks.data_address(picture, ".png" if picture.ndim == 2 else ".jpg")
        else:
            picture, box = self.cropped(frame)
            address = blocks.data_address(shrunk(picture, _LONGEST_SIDE))
        left, top, width, height = box
        # A point is counted from the centre of the first pixel, half a pixel inside the image's corner.
        pixels = tag(
            "image",
            href=address,
            x=left - 0.5,
            y=top - 0.5,
            width=width,
            height=height,
            preserveAspectRatio="none",
        )
        return tag("g", pixels, overlay(self.result, frame), class_="layer", data_frame=frame), box

    def stage(self, frame: int) -> Markup:
        """Return one frame as a whole SVG, which needs no script."""
        layer, (left, top, width, height) = self.layer(frame)
        aspect = self.result.calibration.pixel_aspect
        return tag(
            "svg",
            tag("g", layer, class_="world", transform=f"scale(1 {aspect:g})"),
            class_="stage",
            viewBox=f"{left} {top * aspect:g} {width} {height * aspect:g}",
            style=f"--px:{max(width, height) / _FIGURE_WIDTH_PX:.3f}",
            role="img",
            aria_label=f"Frame {frame} with its outlines",
        )

    def figure(self, frame: int, caption: str = "") -> Markup:
        return blocks.figure(self.stage(frame), caption)

    def _visible_pixels(self, frame: int, picture: ByteArray) -> BoolArray:
        shape = (picture.shape[0], picture.shape[1])
        vessels = [each for each in self.result.vessels if each.frame == frame]
        key = (shape, frame if vessels else None)
        if key not in self._visible:
            if self.parts.visible and self.is_measured:
                self._visible[key] = self.parts.visible(self.marks, shape)
            else:
                self._visible[key] = around_vessels(vessels or self.result.vessels, shape)
        return self._visible[key]
