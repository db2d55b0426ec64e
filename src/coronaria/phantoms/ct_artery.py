"""One diseased artery as a scanner would see it if it were straight: a block of cross-sections."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import cv2
import numpy as np
from numpy.random import Generator
from scipy import ndimage

from coronaria.arrays import BoolArray, FloatArray, IntArray
from coronaria.lumen.path import smooth

ALONG_MM = 0.3
ACROSS_MM = 0.18
OFFSETS_MM = np.arange(-29, 30, dtype=np.float32) * np.float32(ACROSS_MM)
Calcium = Literal["none", "spotty", "calcified"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Scanner:
    blur_mm: float = 0.35
    """The standard deviation of the point spread function."""
    noise_hu: float = 20.0
    lumen_hu: float = 420.0
    distal_loss: float = 0.1
    """The share of the contrast that is lost from ostium to tip."""
    fat_hu: float = -80.0
    wall_mm: float = 0.25


@dataclass(frozen=True, slots=True, kw_only=True)
class CtLesion:
    """The truth about one plaque."""

    at_mm: float
    percent: float
    """Of the diameter of a circle with the lumen's area; 100 is an occlusion."""
    length_mm: float = 12.0
    plateau: float = 0.2
    """The share of the length that is at its narrowest."""
    eccentricity: float = 0.0
    """0 leaves the lumen on the axis; 1 pushes it against the healthy wall."""
    flattening: float = 1.0
    """The lumen's long axis over its short one."""
    angle_rad: float = 0.0
    """The side on which the plaque is thickest."""
    remodelling_index: float = 1.0
    plaque_hu: float = 70.0
    calcium: Calcium = "none"
    calcium_hu: float = 900.0
    calcium_arc_rad: float = 2.0

    @property
    def vulnerable(self) -> bool:
        return sum((self.plaque_hu < 30, self.remodelling_index > 1.1, self.calcium == "spotty")) >= 2

    def depth(self, along_mm: FloatArray) -> FloatArray:
        """From 0 outside the lesion to 1 at its narrowest."""
        out = (np.abs(along_mm - self.at_mm) / (self.length_mm / 2) - self.plateau) / (1 - self.plateau)
        return np.asarray(np.cos(np.clip(out, 0, 1) * np.pi / 2) ** 2 * (out < 1))


def draw_scanner(rng: Generator) -> Scanner:
    return Scanner(
        blur_mm=rng.uniform(0.22, 0.55),
        noise_hu=rng.uniform(6, 42),
        lumen_hu=rng.uniform(280, 620),
        distal_loss=rng.uniform(0, 0.22),
        fat_hu=rng.uniform(-115, -45),
        wall_mm=rng.uniform(0, 0.45),
    )


def draw_lesion(rng: Generator, at_mm: float, percent: float, length_mm: float) -> CtLesion:
    calcium: Calcium = ("none", "none", "spotty", "calcified")[rng.integers(4)]
    return CtLesion(
        at_mm=at_mm,
        percent=percent,
        length_mm=length_mm,
        plateau=0.7 if percent == 100 else rng.uniform(0.05, 0.5),
        eccentricity=rng.uniform(0.4, 1) * (rng.random() < 0.5),
        flattening=rng.uniform(1, 1.6) if rng.random() < 0.3 else 1.0,
        angle_rad=rng.uniform(0, 2 * np.pi),
        remodelling_index=rng.uniform(1.18, 1.5) if rng.random() < 0.4 else rng.uniform(0.88, 1.04),
        plaque_hu=rng.uniform(-20, 15) if rng.random() < 0.3 else rng.uniform(50, 130),
        calcium=calcium,
        calcium_hu=rng.uniform(700, 1500),
        calcium_arc_rad=rng.uniform(1, 1.6) if calcium == "spotty" else rng.uniform(1.4, 4),
    )


@dataclass(frozen=True)
class Artery:
    """Each array has a row for every `ALONG_MM` from the ostium."""

    name: str
    points_mm: FloatArray
    reference_mm: FloatArray
    """The healthy radius."""
    lesions: Sequence[CtLesion]
    scanner: Scanner

    @property
    def along_mm(self) -> FloatArray:
        return np.arange(len(self.points_mm)) * ALONG_MM

    @cached_property
    def lumen(self) -> tuple[FloatArray, FloatArray]:
        """The radius, and the centre's two offsets from the axis."""
        radius, centre = self.reference_mm.copy(), np.zeros((len(self.points_mm), 2))
        for lesion in self.lesions:
            lost = radius * lesion.depth(self.along_mm) * lesion.percent / 100
            radius -= lost
            centre -= np.outer(lost * lesion.eccentricity, _unit(lesion.angle_rad))
        return radius, centre

    @cached_property
    def outer_mm(self) -> FloatArray:
        outer = self.reference_mm + self.scanner.wall_mm
        for lesion in self.lesions:
            outer = outer * (1 + (lesion.remodelling_index - 1) * lesion.depth(self.along_mm))
        return np.asarray(np.maximum(outer, self.lumen[0] + np.hypot(*self.lumen[1].T)))

    def diseased(self, lesions: Sequence[CtLesion]) -> BoolArray:
        depths = (lesion.depth(self.along_mm) for lesion in lesions)
        return np.asarray(sum(depths, np.zeros(len(self.points_mm))) > 0.15)

    @cached_property
    def block(self) -> FloatArray:
        """Along, across, across, and two channels: HU times cover, and how much the artery covers."""
        radius, wall_hu = self.reference_mm, np.full(len(self.points_mm), 50.0)
        u, v = OFFSETS_MM[None, :, None], OFFSETS_MM[None, None, :]
        from_axis = np.hypot(u, v)
        lumen, cover = _inside(from_axis, radius), _inside(from_axis, self.outer_mm)
        calcium = np.zeros_like(cover)
        for lesion in self.lesions:
            depth = lesion.depth(self.along_mm)
            rows = np.flatnonzero(depth > 0)
            wall_hu += (lesion.plaque_hu - 50) * np.minimum(1, 2 * depth)
            lumen[rows], cover[rows], deposit = self._sections(lesion, rows, u, v)
            calcium[rows] = deposit * (lesion.calcium_hu - _column(wall_hu[rows]))
        blood = self.scanner.lumen_hu * (1 - self.scanner.distal_loss * np.linspace(0, 1, len(radius)))
        values = cover * _column(wall_hu) + lumen * _column(blood - wall_hu) + calcium
        return np.stack([self._blurred(values), self._blurred(cover)], axis=-1)

    def _sections(
        self, lesion: CtLesion, rows: IntArray, u: FloatArray, v: FloatArray
    ) -> tuple[FloatArray, FloatArray, FloatArray]:
        """Return the share of each cell that is lumen, that is artery, and that is calcium."""
        along, (radius, centre) = self.along_mm[rows], (each[rows] for each in self.lumen)
        cosine, sine = _unit(lesion.angle_rad).tolist()
        du, dv = u - _column(centre[:, 0]), v - _column(centre[:, 1])
        inward, sideways = du * cosine + dv * sine, dv * cosine - du * sine
        squeeze = _column(np.sqrt(1 + (lesion.flattening - 1) * lesion.depth(along)))
        from_centre = np.hypot(inward * squeeze, sideways / squeeze)
        lumen = _inside(from_centre, radius) * _column(radius > 0.01)
        bulge = np.maximum(0, self.outer_mm[rows] - self.reference_mm[rows] - self.scanner.wall_mm)
        shift = _column(bulge * lesion.eccentricity)
        wall = _inside(np.hypot(u - shift * cosine, v - shift * sine), self.outer_mm[rows])
        deposit = np.zeros_like(lumen)
        if lesion.calcium != "none":
            half_mm = 1.1 if lesion.calcium == "spotty" else max(2.5, 0.35 * lesion.length_mm)
            size = np.sqrt(np.clip(1 - ((along - lesion.at_mm) / half_mm) ** 2, 0, 1))
            room = self.outer_mm[rows] + shift.ravel() + np.hypot(*centre.T) - radius
            thickness = np.clip(0.7 * room, 0.7, 1.7) * size
            inner = radius + 0.15 * room
            turn = np.abs(np.arctan2(sideways, inward))
            arc = np.clip((_column(size * lesion.calcium_arc_rad / 2) - turn) * 6 + 0.5, 0, 1)
            deposit = (_inside(from_centre, inner + thickness) - _inside(from_centre, inner)) * arc
        return lumen, np.maximum(wall, np.minimum(1, lumen + deposit)), deposit

    def _blurred(self, block: FloatArray) -> FloatArray:
        sigma, width = self.scanner.blur_mm, len(OFFSETS_MM)
        across = cv2.GaussianBlur(block.reshape(-1, width), (0, 0), sigma / ACROSS_MM)
        along = cv2.getGaussianKernel(2 * int(3 * sigma / ALONG_MM) + 3, sigma / ALONG_MM)
        rows = cv2.filter2D(across.reshape(len(block), -1), -1, along, borderType=cv2.BORDER_REPLICATE)
        return np.asarray(rows.reshape(block.shape), np.float32)

    def look_up(self, along_mm: FloatArray, u_mm: FloatArray, v_mm: FloatArray) -> list[FloatArray]:
        """Interpolate both channels of `block`."""
        at = [along_mm / ALONG_MM, (u_mm - OFFSETS_MM[0]) / ACROSS_MM, (v_mm - OFFSETS_MM[0]) / ACROSS_MM]
        cells = np.stack(np.broadcast_arrays(*at))
        return [ndimage.map_coordinates(self.block[..., k], cells, order=1, mode="nearest") for k in (0, 1)]


def healthy_radius(rng: Generator, traced_mm: FloatArray) -> FloatArray:
    """Turn a mask's radius into one without disease: falling, with the slight waviness of a real artery."""
    falling = np.maximum.accumulate(smooth(traced_mm, 3 / ALONG_MM)[::-1])[::-1]
    falling = smooth(falling, rng.uniform(2, 12) / ALONG_MM)
    waves = smooth(rng.normal(size=len(falling) + 200), 2.5 / ALONG_MM)[100:-100]
    return np.asarray(falling * (1 + rng.uniform(0, 0.03) * waves / waves.std()))


def _unit(angle_rad: float) -> FloatArray:
    return np.array([np.cos(angle_rad), np.sin(angle_rad)])


def _column(values: FloatArray | BoolArray) -> FloatArray:
    return values.astype(np.float32)[:, None, None]


def _inside(distance_mm: FloatArray, radius_mm: FloatArray) -> FloatArray:
    return np.asarray(np.clip((_column(radius_mm) - distance_mm) / np.float32(ACROSS_MM) + 0.5, 0, 1))
