"""The samples along a catheter's A-lines, and the random textures laid on them."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.random import Generator

from coronaria.arrays import Array, FloatArray

LINES, DEPTHS = 360, 448


@dataclass(frozen=True)
class Beam:
    """`LINES` rows, clockwise on screen from three o'clock, by `DEPTHS` columns from the catheter's axis."""

    field_radius_mm: float
    rng: Generator

    @property
    def step_mm(self) -> float:
        return self.field_radius_mm / DEPTHS

    @cached_property
    def angle(self) -> FloatArray:
        return (np.arange(LINES, dtype=np.float32) + 0.5) * (2 * np.pi / LINES)

    @cached_property
    def reach(self) -> FloatArray:
        return (np.arange(DEPTHS, dtype=np.float32) + 0.5) * self.step_mm

    @cached_property
    def x(self) -> FloatArray:
        return np.outer(np.cos(self.angle), self.reach)

    @cached_property
    def y(self) -> FloatArray:
        return np.outer(np.sin(self.angle), self.reach)

    def between(self, low: float, high: float) -> float:
        return float(self.rng.uniform(low, high))

    def texture(self, first: Array, second: Array) -> FloatArray:
        """Return smooth noise of about unit size that changes over one unit of either coordinate."""
        tile = cv2.resize(
            self.rng.standard_normal((48, 48), np.float32), (192, 192), interpolation=cv2.INTER_CUBIC
        )
        return np.asarray(
            cv2.remap(tile, 4 * first, 4 * second, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)
        )

    def speckle(self, size_mm: float) -> FloatArray:
        """Return the Rayleigh-distributed amplitude of many scatterers, with a mean of 1."""
        phasors = self.rng.random((LINES, DEPTHS, 2), np.float32) - 0.5
        field = cv2.GaussianBlur(phasors, (5, 3), size_mm / self.step_mm, sigmaY=0.55)
        amplitude = np.sqrt(field[..., 0] ** 2 + field[..., 1] ** 2)
        return np.asarray(amplitude / amplitude.mean(), np.float32)

    def spot(self, angle: float, reach_mm: float, wide_mm: float, deep_mm: float) -> FloatArray:
        """Return a Gaussian of height 1."""
        return np.outer(self.sector(angle, wide_mm / reach_mm, 2), bell((self.reach - reach_mm) / deep_mm))

    def sector(self, angle: float, half_width: float, sharpness: int = 8) -> FloatArray:
        """Return, for each A-line, 1 within the sector and 0 outside it."""
        turn = np.abs((self.angle - angle + np.pi) % (2 * np.pi) - np.pi) / half_width
        return np.asarray(np.exp(-(np.minimum(turn, 4) ** sharpness).clip(max=16)), np.float32)


def bell(values: Array) -> FloatArray:
    return np.asarray(np.exp(-np.minimum(values * values, 16)), np.float32)


def edge(values: Array) -> FloatArray:
    """Rise from 0 to 1 as the values go from -0.5 to 0.5."""
    return np.asarray(np.clip(values + 0.5, 0, 1), np.float32)
